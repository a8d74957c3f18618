//! When a filter's Redis keys expire.

use std::time::{Duration, SystemTime};

use crate::{Error, Result};

/// The longest period, retention or time to live.
pub(crate) const CENTURY: Duration = Duration::from_secs(36_525 * 86_400);

/// Milliseconds since 1970, or 0 for never.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Expiry(pub u64);

impl Expiry {
    pub const NEVER: Self = Self(0);

    /// `ttl` from now, by this machine's clock.
    pub fn after(ttl: Duration) -> Result<Self> {
        if !(Duration::from_secs(1)..=CENTURY).contains(&ttl) {
            return Err(Error::InvalidArgument(format!(
                "the time to live must be from one second to a century, not {ttl:?}"
            )));
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Ok(Self((now + ttl).as_millis() as u64))
    }

    pub fn time(self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH
            .checked_add(Duration::from_millis(self.0))
            .filter(|_| self != Self::NEVER)
    }

    pub fn has_passed(self) -> bool {
        self.time().is_some_and(|time| time <= SystemTime::now())
    }
}
