//! What keys are made of, so that a filter can refuse those that could never match its own.

use alloc::format;

use super::zones::{EVERY_PART, PARTS};
use super::{KeySettings, KeyType, TimestampSorts};
use crate::error::Error;

/// What some keys are made of: how many parts they have, and the sort of value in each.
///
/// Databases and data frames call `42` and `"42"` equal, and a filter without a key type does not.
/// So a `DynFilter` that is filled from a table's columns saves their sorts, and refuses other keys.
/// Only code that hashes keys itself needs this type, as [`Key::sorts`](crate::Key::sorts) describes
/// any other key. The default says nothing, as befits a null.
///
/// ```
/// use bloomline::{DynFilter, FilterKind, KeySorts};
///
/// let mut orders = DynFilter::new(FilterKind::Blocked, 1000, 0.01)?;
/// orders.record(KeySorts::row(&[KeySorts::NUMBER, KeySorts::TEXT]).of_column())?;
/// orders.try_insert(&(42, "teapot"))?;
/// assert!(orders.try_contains(&(42, "teapot"))?);
/// assert!(orders.try_contains(&("42", "teapot")).is_err() && orders.try_contains(&42).is_err());
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeySorts {
    /// Sets of parts: those with a number, with text, and with another value. Then the set of widths.
    bits: u64,
    pub(crate) timestamps: TimestampSorts,
}

/// Where each set starts.
const NUMBER: usize = 0;
const TEXT: usize = PARTS;
const OTHER: usize = 2 * PARTS;
const WIDTHS: usize = 3 * PARTS;
const IS_COLUMN: u64 = 1 << (4 * PARTS);

const VALUES: [(usize, &str); 3] = [
    (NUMBER, "numbers"),
    (TEXT, "text"),
    (OTHER, "values such as UUIDs or dates"),
];
/// Every sort of value in the first part.
const ANY_VALUE: u64 = 1 << NUMBER | 1 << TEXT | 1 << OTHER;

impl KeySorts {
    /// Integers, floats and decimals.
    pub const NUMBER: Self = Self::single(1 << NUMBER, TimestampSorts::NONE);
    /// Text.
    pub const TEXT: Self = Self::single(1 << TEXT, TimestampSorts::NONE);
    /// Bytes, which may stand for a value of any sort.
    pub const BYTES: Self = Self::single(0, TimestampSorts::NONE);
    /// Booleans, UUIDs and addresses.
    pub const OTHER: Self = Self::single(1 << OTHER, TimestampSorts::NONE);
    /// Dates, and timestamps with no zone.
    pub const LOCAL_TIME: Self = Self::single(1 << OTHER, TimestampSorts::LOCAL);
    /// Timestamps with a zone.
    pub const ZONED_TIME: Self = Self::single(1 << OTHER, TimestampSorts::ZONED);

    /// Those of a filter that keeps no record.
    pub(crate) const ANY: Self = Self::of(IS_COLUMN - 1);

    const fn of(bits: u64) -> Self {
        let timestamps = TimestampSorts::NONE;
        Self { bits, timestamps }
    }

    const fn single(value: u64, timestamps: TimestampSorts) -> Self {
        let bits = value | 1 << WIDTHS;
        Self { bits, timestamps }
    }

    /// The sorts of a tuple that has these parts.
    ///
    /// # Panics
    ///
    /// Unless there are 2 to 12.
    #[inline(always)]
    pub fn row(parts: &[Self]) -> Self {
        assert!((2..=PARTS).contains(&parts.len()), "2 to {PARTS} parts");
        let mut row = Self::of(1 << (WIDTHS + parts.len() - 1));
        for (index, part) in parts.iter().enumerate() {
            let is_tuple = part.set(WIDTHS) > 1;
            let value = if is_tuple { 1 << OTHER } else { part.bits };
            row.bits |= (value & ANY_VALUE) << index;
            row.timestamps = row.timestamps.or(part.timestamps.in_part(index));
        }
        row
    }

    /// The same sorts, for keys that are the rows of a table's columns.
    #[must_use]
    pub fn of_column(mut self) -> Self {
        self.bits |= IS_COLUMN;
        self
    }

    /// The sorts of the keys of both, unless one has timestamps with a zone where the other has them without.
    #[inline]
    pub fn join(self, other: Self) -> Result<Self, Error> {
        self.timestamps.check(other.timestamps)?;
        Ok(self.or(other))
    }

    /// How many parts the keys have, if they all have the same number.
    pub fn columns(self) -> Option<usize> {
        let widths = self.set(WIDTHS);
        (widths.count_ones() == 1).then(|| widths.ilog2() as usize + 1)
    }

    #[inline(always)]
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            bits: self.bits | other.bits,
            timestamps: self.timestamps.or(other.timestamps),
        }
    }

    /// The keys of a filter with this record, as far as it says what they are.
    pub(crate) fn known(self) -> Self {
        let is_open = |part: &usize| self.bits >> part & ANY_VALUE == ANY_VALUE;
        let open = (0..PARTS).filter(is_open).map(|part| ANY_VALUE << part);
        let known = |_| Self::of(self.bits - open.sum::<u64>());
        self.columns().map(known).unwrap_or_default()
    }

    pub(crate) fn is_column(self) -> bool {
        self.bits & IS_COLUMN != 0
    }

    #[inline(always)]
    fn set(self, start: usize) -> u64 {
        self.bits >> start & u64::from(EVERY_PART)
    }

    /// Whether keys of the `given` sorts plainly fit this record. If not, [`check`](Self::check) decides.
    #[inline(always)]
    pub(crate) fn covers(self, given: Self) -> bool {
        given.bits & !self.bits == 0 && given.timestamps == TimestampSorts::NONE
    }

    /// Passes if keys of the `given` sorts could match those of a filter with this record.
    #[cold]
    pub(crate) fn check(mut self, given: Self, settings: KeySettings) -> Result<(), Error> {
        settings.timestamps.check(given.timestamps)?;
        given.check_key_type(settings.key_type)?;
        if self == Self::ANY && given.is_column() && settings.key_type != KeyType::Text {
            self = Self::implied_by(settings.timestamps);
        }
        if given.set(WIDTHS) & !self.set(WIDTHS) != 0 {
            let held = self.columns().map_or("more".into(), |n| format!("{n}"));
            return Err(Error::wrong_key(format_args!(
                "this filter's keys have another number of columns ({held}): give the columns \
                 that it was built from, in their order"
            )));
        }
        let times = settings.timestamps.or(given.timestamps);
        let known = self.bits | self.spelt_by_text(settings.key_type, times);
        let Some((sort, part, name)) = first_value(given.bits & !known) else {
            return Ok(());
        };
        let held = first_value(self.bits & ANY_VALUE << part & !(1 << (sort + part)));
        let place = match self.columns() {
            Some(1) => "".into(),
            _ => format!(" in column {}", part + 1),
        };
        Err(Error::wrong_key(format_args!(
            "this filter holds {}{place}, and would never find {name}: convert the keys, or build \
             it with a key type",
            held.map_or("", |(.., name)| name)
        )))
    }

    /// Refuses a column whose values are not of the declared type, and cannot spell it.
    pub(crate) fn check_key_type(self, key_type: KeyType) -> Result<(), Error> {
        let is_foreign = match key_type {
            KeyType::Unspecified | KeyType::Text => false,
            KeyType::Integer => self.set(OTHER) != 0,
            KeyType::Ip | KeyType::Uuid | KeyType::Hex => {
                self.set(NUMBER) != 0 || self.timestamps != TimestampSorts::NONE
            }
        };
        // In a row, the type only says how to read the parts that are of that type.
        if is_foreign && self.is_column() && self.columns() == Some(1) {
            return Err(Error::wrong_key(format_args!(
                "this column never matches a filter of the key type '{key_type}': use another \
                 column, or convert it"
            )));
        }
        Ok(())
    }

    /// The values that the key type makes equal to those in this record. Only the type text does so for `times`.
    fn spelt_by_text(self, key_type: KeyType, times: TimestampSorts) -> u64 {
        let sort = match key_type {
            KeyType::Unspecified | KeyType::Hex => return 0,
            KeyType::Text => return Self::ANY.bits,
            KeyType::Integer => NUMBER,
            KeyType::Ip | KeyType::Uuid => OTHER,
        };
        let parsed = !u64::from(times.parts_with_either());
        (self.set(sort) & parsed) << TEXT | (self.set(TEXT) & parsed) << sort
    }

    /// What is known of a filter whose only record is that of its timestamps.
    fn implied_by(timestamps: TimestampSorts) -> Self {
        let parts = u64::from(timestamps.parts_with_either());
        let wrong_widths = match parts {
            0 => 0,
            // A timestamp that is a whole key counts for every part.
            every if every == EVERY_PART.into() => every - 1,
            _ => ((1 << parts.ilog2()) - 1) | 1,
        };
        Self::of(Self::ANY.bits & !(parts << NUMBER | parts << TEXT | wrong_widths << WIDTHS))
    }
}

/// The sort, the part and the name of one of the values in `bits`.
fn first_value(bits: u64) -> Option<(usize, usize, &'static str)> {
    VALUES.into_iter().find_map(|(sort, name)| {
        let parts = KeySorts::of(bits).set(sort);
        (parts != 0).then(|| (sort, parts.trailing_zeros() as usize, name))
    })
}

/// A record as the header's word of key settings has it: a width, and two bits for each part.
impl KeySorts {
    const STORED_WIDTH: usize = 12;
    const STORED_VALUES: usize = 40;
    pub(crate) const STORED: u64 = 0xf << Self::STORED_WIDTH | u64::MAX << Self::STORED_VALUES;

    pub(crate) fn to_bits(self) -> u64 {
        let width = self.columns().unwrap_or(0);
        (0..width).fold((width as u64) << Self::STORED_WIDTH, |word, part| {
            let is_only = |&(sort, _): &(usize, _)| self.bits >> part & ANY_VALUE == 1u64 << sort;
            let code = VALUES.iter().position(is_only).map_or(0, |index| index + 1);
            word | (code as u64) << (Self::STORED_VALUES + 2 * part)
        })
    }

    pub(crate) fn from_bits(word: u64) -> Option<Self> {
        let width = (word >> Self::STORED_WIDTH & 0xf) as usize;
        let mut record = Self::ANY;
        if (1..=PARTS).contains(&width) {
            record.bits = ((1 << WIDTHS) - 1) | 1 << (WIDTHS + width - 1);
            for part in 0..width {
                if let code @ 1.. = (word >> (Self::STORED_VALUES + 2 * part) & 3) as usize {
                    record.bits ^= (ANY_VALUE ^ 1 << VALUES[code - 1].0) << part;
                }
            }
        }
        (record.to_bits() == word & Self::STORED).then_some(record)
    }

    /// The record of a filter that holds keys of these sorts, just as its file would give it.
    pub(crate) fn as_record(self) -> Self {
        Self::from_bits(self.to_bits()).expect("it was just written")
    }
}
