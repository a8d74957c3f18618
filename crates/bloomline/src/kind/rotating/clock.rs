//! Whose time a filter with a window follows, and the system's time.

use core::fmt;
use core::str::FromStr;
use core::time::Duration;
use std::time::SystemTime;

use crate::Error;

/// Whose time a filter with a window follows. It is saved with the filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clock {
    /// The system's, which the filter reads by itself. This is the default.
    System,
    /// The times of events, such as those in a log. Only `rotate_to` moves it.
    Events,
}

impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::System => "system",
            Self::Events => "events",
        })
    }
}

/// Reads its name in any letter case, with any white space around it.
impl FromStr for Clock {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_ascii_lowercase().as_str() {
            "system" => Ok(Self::System),
            "events" => Ok(Self::Events),
            _ => Err(Error::invalid("clock", "system or events", text)),
        }
    }
}

/// What a ring knows of the time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Time {
    /// The newest bucket's period, counting from 1 at the Unix epoch. 0 until its clock starts.
    pub(super) tick: u64,
    /// `None` if nobody chose one. It then follows the system's, until it is given a time.
    pub(super) clock: Option<Clock>,
    /// Whether it was given a time since it was made or loaded.
    pub(super) was_told: bool,
}

impl Time {
    pub(super) fn new(clock: Option<Clock>) -> Self {
        Self {
            clock,
            ..Self::default()
        }
    }

    /// As two words of a file's state.
    pub(super) fn to_words(self) -> [u64; 2] {
        let clock = match (self.clock, self.tick) {
            (None, 0) | (Some(Clock::Events), 1..) => 0,
            (None | Some(Clock::System), _) => 1,
            (Some(Clock::Events), 0) => 2,
        };
        [self.tick, clock]
    }

    pub(super) fn from_words(words @ [tick, _]: [u64; 2]) -> Option<Self> {
        let clocks = [Some(Clock::System), Some(Clock::Events), None].into_iter();
        let mut times = clocks.map(|clock| Self {
            tick,
            ..Self::new(clock)
        });
        times.find(|time| time.to_words() == words)
    }
}

/// Where `std` has no clock, a filter moves only when it is given the time.
pub(super) const HAS_SYSTEM_CLOCK: bool =
    cfg!(not(all(target_family = "wasm", target_os = "unknown")));

/// Nanoseconds since the Unix epoch, where an earlier time counts as 0.
pub(super) fn nanos(time: SystemTime) -> u128 {
    let elapsed = time.duration_since(SystemTime::UNIX_EPOCH);
    elapsed.as_ref().map_or(0, Duration::as_nanos)
}

/// Whether the system's time is `moment` or later, in [`nanos`].
#[inline(always)]
pub(super) fn has_come(moment: u64) -> bool {
    may_have_come(moment) && nanos(SystemTime::now()) >= moment.into()
}

/// Asks the clock that the kernel advances every few milliseconds, which is several times quicker to read.
#[cfg(target_os = "linux")]
#[inline(always)]
#[allow(unsafe_code)]
fn may_have_come(moment: u64) -> bool {
    /// Far more than that clock lags, even in a busy virtual machine.
    const LAG: u64 = 250_000_000;

    let mut now = core::mem::MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: it writes only to `now`, of which zeros are a valid value too.
    let (failed, now) = unsafe {
        let status = libc::clock_gettime(libc::CLOCK_REALTIME_COARSE, now.as_mut_ptr());
        (status != 0, now.assume_init())
    };
    let nanos = (now.tv_sec as u64).wrapping_mul(1_000_000_000);
    failed || nanos.wrapping_add(now.tv_nsec as u64 + LAG) >= moment
}

#[cfg(not(target_os = "linux"))]
fn may_have_come(_: u64) -> bool {
    true
}
