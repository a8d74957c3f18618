//! Whole numbers as spreadsheets and data frames rewrite them: `1001.0`, `1001,00`, `1.23457E+15`.

/// A float keeps any decimal number of this many digits.
const FLOAT_DIGITS: usize = 15;

pub struct Rewritten {
    pub value: i128,
    /// The number that was typed may have had other last digits.
    pub may_be_rounded: bool,
}

/// Reads a whole number that has a fraction of zeros, or an exponent.
pub fn parse(text: &[u8]) -> Option<Rewritten> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    if !matches!(text, [b'0'..=b'9' | b'-' | b'+', .., b'0'..=b'9']) {
        return None;
    }
    let text = str::from_utf8(text).ok()?;
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        // Java writes no sign. With no point either, "12e4" is more likely hexadecimal.
        Some((mantissa, exponent)) if mantissa.contains('.') => (mantissa, Some(exponent)),
        Some((mantissa, exponent)) => (mantissa, Some(exponent.strip_prefix('+')?)),
        None => (text, None),
    };
    let (whole, fraction) = match mantissa.split_once(['.', ',']) {
        Some((whole, fraction)) => is_digits(fraction).then_some((whole, fraction))?,
        None => exponent.map(|_| (mantissa, ""))?,
    };
    let digits = whole.strip_prefix(['-', '+']).unwrap_or(whole);
    // "1.000" and "1,000" are one in some countries and a thousand in others.
    let may_be_thousands = exponent.is_none() && digits.len() <= 3 && fraction.len() == 3;
    if !is_digits(digits) || may_be_thousands {
        return None;
    }

    let shift = usize::from(exponent.map_or(Ok(0), str::parse::<u8>).ok()?);
    let (kept, dropped) = fraction.split_at(shift.min(fraction.len()));
    let value = format!("{whole}{kept:0<shift$}").parse().ok()?;
    dropped.bytes().all(|b| b == b'0').then_some(Rewritten {
        value,
        may_be_rounded: kept.len() < shift || digits.len() + shift > FLOAT_DIGITS,
    })
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn whole_numbers_are_read_and_rounding_is_noticed() {
        for (text, value, may_be_rounded) in [
            ("1001.0", 1001, false),
            ("-7,00", -7, false),
            ("1001.000", 1001, false),
            ("1.001E+03", 1001, false),
            ("1.001000e+03", 1001, false),
            ("1.0000001E7", 10_000_001, false),
            ("1E+3", 1000, true),
            ("1,23457E+15", 1_234_570_000_000_000, true),
            ("9007199254740992.0", 1 << 53, true),
        ] {
            let number = parse(text.as_bytes()).expect(text);
            assert_eq!(
                (number.value, number.may_be_rounded),
                (value, may_be_rounded),
                "{text}"
            );
        }
    }

    #[test]
    fn anything_else_is_not() {
        for text in [
            "1001", "1.5", "1.000", "12,000", "1.0.0", "12e4", "1.25E+1", "1E+99", "1E-3",
            "1.0E-3", "-.0", "1.",
        ] {
            assert!(parse(text.as_bytes()).is_none(), "{text}");
        }
    }
}
