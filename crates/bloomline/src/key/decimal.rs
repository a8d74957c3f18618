//! Decimals and floats as keys.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::ToString;
use core::fmt::{self, LowerExp, Write};
use core::str::FromStr;

use arrayvec::ArrayString;

use super::text::hash_as_text;
use super::{Key, KeyHasher, KeyType, Tag};
use crate::error::Error;

/// A number that matches by value: `1.50` is `1.5`, and `7.0` is the integer `7`.
///
/// Make one from a coefficient and a scale, from text of any length, or from a float. A float is
/// the shortest decimal that reads back as it, so `0.1f32`, `0.1f64` and `"0.1"` are one key.
///
/// ```
/// use bloomline::{BlockedFilter, Decimal};
///
/// let mut prices = BlockedFilter::new(1000, 0.01)?;
/// prices.insert(&Decimal::new(1990, 2));
/// assert!(prices.contains(&"19.9".parse::<Decimal>()?));
/// assert!(prices.contains(&Decimal::try_from(19.9_f32)?));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decimal {
    /// It ends in 0 only if the scale is 0, so that each value has one form.
    coefficient: Coefficient,
    scale: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Coefficient {
    Narrow(i128),
    /// The sign and digits of one that is not an `i128`. If the scale is 0, it is a `u128`.
    Wide(Box<str>),
}

impl Decimal {
    /// `coefficient` divided by ten to the power of `scale`, as Arrow and Parquet store it.
    #[inline]
    pub fn new(coefficient: i128, scale: u32) -> Self {
        Self::reduced(coefficient, scale.into())
    }

    #[inline]
    fn reduced(coefficient: i128, scale: u64) -> Self {
        // Unsigned, since only that division compiles to multiplications.
        let mut digits = coefficient.unsigned_abs();
        let mut scale = if digits == 0 { 0 } else { scale };
        while scale > 0 && digits.is_multiple_of(10) {
            (digits, scale) = (digits / 10, scale - 1);
        }
        let signed = digits.cast_signed().wrapping_mul(coefficient.signum());
        let coefficient = Coefficient::Narrow(signed);
        Self { coefficient, scale }
    }

    /// The shortest decimal that reads back as `float`, which is `exact` and has a fraction.
    fn shortest<F: LowerExp + FromStr + PartialEq>(float: F, exact: f64) -> Self {
        let spell = |arguments: fmt::Arguments<'_>| {
            let mut text = ArrayString::<32>::new();
            text.write_fmt(arguments).expect("a float has 17 digits");
            text
        };
        let read = |text: &str| text.parse::<Self>().expect("a float is a decimal");
        let text = spell(format_args!("{float:e}"));
        let shortest = read(&text);

        // A float has as many decimal places as binary ones. If the shortest spelling drops only
        // the last, a 5, then two are equally near. Rust takes the larger, and Python the even one.
        let doubled = libm::scalbn(exact, shortest.scale as i32 + 1);
        if libm::fabs(libm::fmod(doubled, 2.0)) == 1.0 {
            let places = text.split(['.', 'e']).nth(1).map_or(0, str::len);
            let even = spell(format_args!("{float:.places$e}"));
            if even.parse().ok() == Some(float) {
                return read(&even);
            }
        }
        shortest
    }
}

macro_rules! from_floats {
    ($($float:ty, $limit:literal);*) => {$(
        #[doc = concat!("Refuses NaN, and a magnitude of ", $limit, " or more, at which a float no ")]
        #[doc = "longer tells one integer from the next."]
        impl TryFrom<$float> for Decimal {
            type Error = Error;

            #[inline]
            fn try_from(float: $float) -> Result<Self, Error> {
                let whole = float as i64;
                if float.is_nan() || whole.unsigned_abs() >> <$float>::MANTISSA_DIGITS != 0 {
                    let expected = concat!("a number of magnitude below ", $limit);
                    return Err(Error::invalid("a float key", expected, float));
                }
                if whole as $float == float {
                    return Ok(Self::new(whole.into(), 0));
                }
                // Prices and the like need no formatting. No two decimals of so few digits read as
                // the same float, so one that does is the shortest.
                let thousandths = (float * 1000.0 + (0.5 as $float).copysign(float)) as i64;
                let is_short = thousandths.unsigned_abs() < 10u64.pow(<$float>::DIGITS);
                if is_short && thousandths as $float / 1000.0 == float {
                    return Ok(Self::new(thousandths.into(), 3));
                }
                Ok(Self::shortest(float, float.into()))
            }
        }
    )*};
}
from_floats!(f32, "2^24"; f64, "2^53");

/// Reads digits with an optional sign, point and exponent, such as `-1.5E+3`. Refuses a whole
/// number that neither `i128` nor `u128` holds.
impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refusal = |expected| Error::invalid("a decimal key", expected, text);
        let malformed = || refusal("a finite number such as -1.5 or 15e-1");
        let too_large = || refusal("from -2^127 to 2^128 - 1 if it is whole");

        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent: i64 = exponent.parse().map_err(|_| malformed())?;
        let sign = if number.starts_with('-') { "-" } else { "" };
        let number = number.strip_prefix(['-', '+']).unwrap_or(number);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = || whole.bytes().chain(fraction.bytes());
        if digits().next().is_none() || !digits().all(|digit| digit.is_ascii_digit()) {
            return Err(malformed());
        }
        let scale = fraction.len() as i128 - i128::from(exponent);

        // The usual number takes no allocation.
        if let (..=18, Ok(scale)) = (whole.len() + fraction.len(), u64::try_from(scale)) {
            let value = digits().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
            let value = if sign.is_empty() { value } else { -value };
            return Ok(Self::reduced(value.into(), scale));
        }

        let padded = [whole, fraction].concat();
        let up_to_last = padded.trim_end_matches('0');
        let scale = scale - (padded.len() - up_to_last.len()) as i128;
        let significant = up_to_last.trim_start_matches('0');
        if significant.is_empty() {
            return Ok(Self::new(0, 0));
        }
        // With this many zeros it is too large already.
        let zeros = "0".repeat((-scale).clamp(0, 39) as usize);
        let spelt = format!("{sign}{significant}{zeros}");
        let coefficient = match spelt.parse() {
            Ok(narrow) => Coefficient::Narrow(narrow),
            _ if scale <= 0 && spelt.parse::<u128>().is_err() => return Err(too_large()),
            _ => Coefficient::Wide(spelt.into()),
        };
        let scale = scale.max(0) as u64;
        Ok(Self { coefficient, scale })
    }
}

/// Prints as `-0.015`, with no spare zeros. From 1,000 places on it prints as `15e-1000`.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelt = match &self.coefficient {
            Coefficient::Narrow(narrow) => narrow.to_string(),
            Coefficient::Wide(wide) => wide.to_string(),
        };
        let places = match self.scale {
            0 => return f.write_str(&spelt),
            places @ ..1000 => places as usize,
            places => return write!(f, "{spelt}e-{places}"),
        };
        let (sign, digits) = spelt.split_at(usize::from(spelt.starts_with('-')));
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
        write!(f, "{sign}{whole:0>1}.{fraction:0>places$}")
    }
}

impl Key for Decimal {
    super::of_sort!(NUMBER);

    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        if hasher.settings.key_type == KeyType::Text {
            return hash_as_text(*hasher, self);
        }
        let scale = self.scale.to_le_bytes();
        match (&self.coefficient, self.scale) {
            (Coefficient::Narrow(whole), 0) => whole.hash_key(hasher),
            (Coefficient::Narrow(narrow), _) => {
                let halves = [*narrow as u64, (narrow >> 64) as u64].map(u64::to_le_bytes);
                Tag::Decimal.hash(hasher, [halves[0], halves[1], scale].as_flattened())
            }
            (Coefficient::Wide(whole), 0) => {
                (whole.parse::<u128>().expect("it was checked")).hash_key(hasher)
            }
            (Coefficient::Wide(wide), _) => {
                Tag::Decimal.hash(hasher, &[wide.as_bytes(), &scale].concat())
            }
        }
    }
}
