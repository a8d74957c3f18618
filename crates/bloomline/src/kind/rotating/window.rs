//! How many buckets a rotating filter has, and how much time they cover.

use core::time::Duration;
use std::time::SystemTime;

use super::clock::{Clock, nanos};
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Window {
    pub(crate) buckets: u32,
    pub(crate) length: Option<Duration>,
    pub(crate) clock: Option<Clock>,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            buckets: 2,
            length: None,
            clock: None,
        }
    }
}

impl Window {
    pub(crate) fn check(&self) -> Result<(), Error> {
        if !(1..=1024).contains(&self.buckets) {
            return Err(Error::invalid("buckets", "from 1 to 1024", self.buckets));
        }
        match self.length {
            Some(_) if self.buckets == 1 => {
                Err(Error::invalid("buckets", "2 or more for a window", 1))
            }
            Some(length) if length.is_zero() || length.as_secs() > 500 * 365 * 86_400 => Err(
                Error::invalid("window", "longer than 0 and at most 500 years", length),
            ),
            None if self.clock.is_some() => self.require_period().map(drop),
            _ => Ok(()),
        }
    }

    /// A key that arrives at the very end of its bucket's period has only the others' left.
    pub(crate) fn period(&self) -> Option<Duration> {
        let nanos = self
            .length?
            .as_nanos()
            .div_ceil(u128::from(self.buckets - 1));
        Some(Duration::from_nanos(nanos as u64))
    }

    pub(super) fn require_period(&self) -> Result<Duration, Error> {
        let missing = || Error::invalid("window", "set to rotate by time", format_args!("not set"));
        self.period().ok_or_else(missing)
    }

    /// The period that `time` is in, counting from 1 at the Unix epoch.
    pub(super) fn tick(&self, time: SystemTime) -> Result<u64, Error> {
        let period = self.require_period()?;
        Ok(u64::try_from(nanos(time) / period.as_nanos() + 1).unwrap_or(u64::MAX))
    }
}
