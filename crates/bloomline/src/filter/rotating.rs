//! The filter that forgets.

use core::ops::RangeBounds;
use core::time::Duration;
use std::time::SystemTime;

use crate::kind::{Rotating, Shared};
use crate::{Builder, Error, Filter};

/// A filter that forgets: "seen in the last 24 hours?" in fixed memory, from many threads.
///
/// Keys go in the newest of several buckets, and a query tries them all, at the requested rate
/// overall. A key is dropped by the `buckets`-th rotation after its latest insert, whether or not
/// `insert_if_new` called it new. Rotate by hand, or give it a window and tell it the time:
///
/// ```
/// use bloomline::RotatingFilter;
/// use std::time::{Duration, SystemTime};
///
/// const HOUR: Duration = Duration::from_secs(3600);
/// let recent = RotatingFilter::builder(10_000).buckets(25).window(24 * HOUR).build()?;
///
/// let now = SystemTime::now();
/// recent.rotate_to(now)?;
/// recent.insert("ada");
/// recent.rotate_to(now + 24 * HOUR)?;
/// assert!(recent.contains("ada"));
/// recent.rotate_to(now + 25 * HOUR)?;
/// assert!(!recent.contains("ada"));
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

    /// Lets [`rotate_to`](Filter::rotate_to) keep each key for at least `window`.
    ///
    /// One bucket is always part full, so each covers `window / (buckets - 1)`, and a key may stay
    /// that much longer. Periods count from the Unix epoch: seven days in eight buckets rotate at
    /// midnight UTC.
    pub fn window(mut self, window: Duration) -> Self {
        self.options.length = Some(window);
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

    /// Rotates once for each period that has begun since the latest time it was given.
    ///
    /// Call it before you insert, as a key's age counts from that time; it is cheap when nothing is
    /// due. The first call only sets the clock. A time in the past changes nothing, so a clock that
    /// steps back keeps keys longer, never shorter. After a wrong time far in the future,
    /// [`clear`](Filter::clear) resets the clock.
    ///
    /// A filter saves whether `now` was the system's time. If so, it catches up by itself at its
    /// first insert after loading, and the command and Python rotate it too. If not, only you do.
    ///
    /// # Errors
    ///
    /// If the filter was built without a [`window`](Builder::window).
    pub fn rotate_to(&self, now: SystemTime) -> Result<(), Error> {
        self.bits.0.rotate_to(now)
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
