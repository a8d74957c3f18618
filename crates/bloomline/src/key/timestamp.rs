//! Dates and timestamps as keys.

use alloc::format;
use core::fmt;

use super::text::hash_as_text;
use super::{Key, KeyHasher, KeySettings, KeySorts, KeyType, Tag};
use crate::error::Error;

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

/// A date or a timestamp, which matches by value whatever unit a table stored it in.
///
/// There are two sorts, which never match each other. A *local* one is what a calendar and a clock
/// show, in no zone, and a date is its local midnight. A *zoned* one is an instant.
///
/// ```
/// use bloomline::{BlockedFilter, Timestamp};
/// use std::time::{Duration, UNIX_EPOCH};
///
/// let mut events = BlockedFilter::new(1000, 0.01)?;
/// events.insert(&(Timestamp::date(1970, 1, 2)?, Timestamp::zoned(1_500_000_000)));
///
/// let midnight = Timestamp::local(86_400 * 1_000_000_000);
/// let instant = Timestamp::from(UNIX_EPOCH + Duration::from_millis(1500));
/// assert!(events.contains(&(midnight, instant)));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timestamp {
    nanoseconds: i128,
    is_zoned: bool,
}

impl Timestamp {
    /// So many nanoseconds after 1970-01-01 00:00 in no zone. Every day has 86,400 seconds.
    #[inline]
    pub fn local(nanoseconds: i128) -> Self {
        Self {
            nanoseconds,
            is_zoned: false,
        }
    }

    /// The instant so many nanoseconds after 1970-01-01 00:00 UTC, leap seconds left out.
    #[inline]
    pub fn zoned(nanoseconds: i128) -> Self {
        Self {
            nanoseconds,
            is_zoned: true,
        }
    }

    /// A day of the Gregorian calendar, whose months and days count from 1. It must exist.
    pub fn date(year: i32, month: u32, day: u32) -> Result<Self, Error> {
        let date = (year.into(), month.into(), day.into());
        let days = first_day(date.0, date.1) + date.2 - 1;
        if date_of(days) != date {
            return Err(Error::invalid("a date", "a day of the calendar", date));
        }
        Ok(Self::local(days * DAY))
    }

    /// Whether it is a local midnight.
    pub fn is_date(self) -> bool {
        !self.is_zoned && self.nanoseconds % DAY == 0
    }
}

/// The days from 1970-01-01 to the start of a month.
fn first_day(year: i128, month: i128) -> i128 {
    // A year that starts in March ends with its leap day, and has 153 days in every five months.
    let months = year * 12 + month - 3;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (153 * month + 2) / 5 - 719_468
}

/// The year, month and day so many days after 1970-01-01.
fn date_of(days: i128) -> (i128, i128, i128) {
    // 400 years have 4,800 months and 146,097 days, which gives the month to within one.
    let mut months = (days * 4800).div_euclid(146_097) + 1;
    while first_day(1970, months + 1) > days {
        months -= 1;
    }
    let day = days - first_day(1970, months + 1) + 1;
    (1970 + months.div_euclid(12), months.rem_euclid(12) + 1, day)
}

#[cfg(feature = "std")]
impl From<std::time::SystemTime> for Timestamp {
    fn from(time: std::time::SystemTime) -> Self {
        Self::zoned(match time.duration_since(std::time::UNIX_EPOCH) {
            Ok(after) => after.as_nanos().cast_signed(),
            Err(before) => -before.duration().as_nanos().cast_signed(),
        })
    }
}

/// Prints a date as `2024-02-29`, and the rest as `2024-02-29T13:00:00.25`, with no spare zeros in
/// the fraction. A zoned one is in UTC, and ends in `Z`.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month, day) = date_of(self.nanoseconds.div_euclid(DAY));
        let sign = if year < 0 { "-" } else { "" };
        write!(f, "{sign}{:04}-{month:02}-{day:02}", year.abs())?;
        if self.is_date() {
            return Ok(());
        }
        let seconds = self.nanoseconds.rem_euclid(DAY) / SECOND;
        let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        let fraction = format!(".{:09}", self.nanoseconds.rem_euclid(SECOND));
        let fraction = fraction.trim_end_matches(['0', '.']);
        let zone = if self.is_zoned { "Z" } else { "" };
        write!(f, "T{hour:02}:{minute:02}:{second:02}{fraction}{zone}")
    }
}

impl Key for Timestamp {
    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        if hasher.settings.key_type == KeyType::Text {
            return hash_as_text(*hasher, *self);
        }
        // A tag for each sort would not do: in a key of 16 bytes, flipping a few bits undoes one.
        let mut bytes = [u8::from(self.is_zoned); 17];
        bytes[..16].copy_from_slice(&self.nanoseconds.to_le_bytes());
        Tag::Timestamp.hash(hasher, &bytes)
    }

    #[inline]
    fn sorts(&self) -> KeySorts {
        match self.is_zoned {
            true => KeySorts::ZONED_TIME,
            false => KeySorts::LOCAL_TIME,
        }
    }
}

impl KeySettings {
    /// Lets only dates into a filter of text, as whoever gave a timestamp may not know how it prints.
    #[inline]
    pub fn check_timestamp(self, timestamp: Timestamp) -> Result<(), Error> {
        if self.key_type == KeyType::Text && !timestamp.is_date() {
            return Err(Error::wrong_key(
                "this filter holds text, and a timestamp can be written in many ways: format it \
                 as the filter's keys were, or build the filter with no key type",
            ));
        }
        Ok(())
    }
}
