//! How many buckets a rotating filter has, and how much time they cover.

use core::time::Duration;
use std::time::SystemTime;

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Window {
    pub(crate) buckets: u32,
    pub(crate) length: Option<Duration>,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            buckets: 2,
            length: None,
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

    /// The period that `time` is in, counting from 1 at the Unix epoch.
    pub(crate) fn tick(&self, time: SystemTime) -> Result<u64, Error> {
        let Some(period) = self.period() else {
            return Err(Error::invalid(
                "window",
                "set to rotate by time",
                format_args!("not set"),
            ));
        };
        let elapsed = time
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        Ok(u64::try_from(elapsed.as_nanos() / period.as_nanos() + 1).unwrap_or(u64::MAX))
    }
}

/// `None` where `std` has no clock.
pub(super) fn system_time() -> Option<SystemTime> {
    cfg!(not(all(target_family = "wasm", target_os = "unknown"))).then(SystemTime::now)
}

/// Whether `time` was just read from the system's clock, and is not one from a log or a test.
pub(super) fn is_system_time(time: SystemTime) -> bool {
    let age = system_time().and_then(|now| now.duration_since(time).ok());
    age.is_some_and(|age| age < Duration::from_secs(2))
}
