//! The filter that forgets.

use core::ops::RangeBounds;
use core::time::Duration;
use std::time::SystemTime;

use crate::kind::{Rotating, Shared};
use crate::{Builder, Clock, Error, Filter};

/// A filter that forgets: "seen in the last 24 hours?" in fixed memory, from many threads.
///
/// Keys go in the newest of several buckets, and a query tries them all, at the requested rate
/// overall. A key is dropped by the `buckets`-th rotation after its latest insert, whether or not
/// `insert_if_new` called it new. Rotate by hand, or give it a window, and it follows the system's
/// clock by itself:
///
/// ```
/// use bloomline::RotatingFilter;
/// use std::time::{Duration, SystemTime};
///
/// const HOUR: Duration = Duration::from_secs(3600);
/// let recent = RotatingFilter::builder(10_000).buckets(5).window(24 * HOUR).build()?;
/// recent.insert("ada");
/// assert!(recent.contains("ada")); // for 24 to 30 hours
///
/// // To replay a log, give it the times of the events.
/// let start = SystemTime::UNIX_EPOCH + 1000 * HOUR;
/// recent.rotate_to(start)?;
/// recent.insert("grace");
/// recent.rotate_to(start + 24 * HOUR)?;
/// assert!(recent.contains("grace"));
/// recent.rotate_to(start + 30 * HOUR)?;
/// assert!(!recent.contains("grace"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type RotatingFilter = Filter<Shared<Rotating>>;

impl Builder<RotatingFilter> {
    /// Sets the number of buckets, from 1 to 1024; the default is 2. A query reads one cache line
    /// in each. The capacity is that of one bucket, and the rate and memory are for them all. A key
    /// that comes back after a rotation counts again.
    pub fn buckets(mut self, buckets: u32) -> Self {
        self.options.buckets = buckets;
        self
    }

    /// Keeps each key for at least `window` from the start of the call that inserts it. The first
    /// call in each period empties a bucket; inserts wait for that, and other queries do not.
    ///
    /// One bucket is always part full, so each covers `window / (buckets - 1)`, and a key may stay
    /// that much longer. Periods count from the Unix epoch: seven days in eight buckets rotate at
    /// midnight UTC.
    pub fn window(mut self, window: Duration) -> Self {
        self.options.length = Some(window);
        self
    }

    /// Says whose time the window is in; the default is the system's.
    pub fn clock(mut self, clock: Clock) -> Self {
        self.options.clock = Some(clock);
        self
    }
}

impl RotatingFilter {
    /// An empty filter to [`rotate`](Self::rotate) by hand. With every bucket at capacity, its
    /// false-positive probability is at most `fpp`.
    ///
    /// # Errors
    ///
    /// If `buckets` is not from 1 to 1024, and as [`BlockedFilter::new`](Filter::new).
    pub fn new(capacity_per_bucket: u64, fpp: f64, buckets: u32) -> Result<Self, Error> {
        Self::builder(capacity_per_bucket)
            .fpp(fpp)
            .buckets(buckets)
            .build()
    }

    /// Drops the oldest bucket and starts a new one. Queries and inserts carry on meanwhile. So does
    /// a save, which then holds a copy of that bucket until it ends.
    pub fn rotate(&self) {
        self.bits.0.rotate_once();
    }

    /// Gives it the time of an event, and rotates once for each period that has begun since the latest.
    /// From then on it follows [`Clock::Events`], and never the system's clock.
    ///
    /// Call it before you insert, also after loading, as a key's age counts from that time; it is cheap
    /// when nothing is due. On a new filter, the first call only sets the clock. A time in the past
    /// rotates nothing, so a clock that steps back keeps keys longer, never shorter. After a wrong
    /// time far in the future, [`clear`](Filter::clear) resets the clock.
    ///
    /// # Errors
    ///
    /// If the filter was built without a [`window`](Builder::window).
    pub fn rotate_to(&self, now: SystemTime) -> Result<(), Error> {
        self.bits.0.rotate_to(now)
    }

    /// Has it follow that clock from now on. Keys keep their dates, so a change to the system's clock
    /// drops those that are older than the window by it.
    ///
    /// # Errors
    ///
    /// As [`rotate_to`](Self::rotate_to).
    pub fn set_clock(&self, clock: Clock) -> Result<(), Error> {
        self.bits.0.set_clock(clock)
    }

    /// Whose time it follows, if it has a window.
    pub fn clock(&self) -> Option<Clock> {
        self.bits.0.clock()
    }

    /// How long it keeps a key at least, if it has a window.
    pub fn window(&self) -> Option<Duration> {
        self.bits.0.window.length
    }

    /// About how many distinct keys are in the buckets of these ages, where the newest is 0.
    /// Ages that it does not have hold none.
    ///
    /// So that this works across many full buckets, each keeps a sample of its keys in a bitmap. That
    /// adds an eighth to a bucket's memory, and at most 32 KiB.
    ///
    /// ```
    /// let users = bloomline::RotatingFilter::new(100_000, 0.01, 7)?;
    /// users.insert_many(&Vec::from_iter(0..50_000));
    /// users.rotate();
    /// users.insert_many(&Vec::from_iter(30_000..70_000));
    /// assert!(users.estimated_keys(0..1).abs_diff(40_000) < 400);
    /// assert!(users.estimated_keys(..).abs_diff(70_000) < 700);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn estimated_keys(&self, ages: impl RangeBounds<u32>) -> u64 {
        self.bits.0.estimated_keys(ages)
    }

    /// How many buckets it has.
    pub fn buckets(&self) -> u32 {
        self.bits.0.window.buckets
    }

    /// The time that each bucket covers, if it has a window.
    pub fn period(&self) -> Option<Duration> {
        self.bits.0.window.period()
    }
}
