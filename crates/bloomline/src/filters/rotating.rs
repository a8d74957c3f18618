//! A ring of concurrent filters, of which the oldest is emptied to become the newest.

use core::ops::RangeBounds;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicU64, AtomicUsize};
use core::time::Duration;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;
use std::vec::Vec;

use super::concurrent::Concurrent;
use super::shared::{Shared, SharedEngine};
use super::tally::Tally;
use crate::block::Block;
use crate::health::{Census, either};
use crate::kernel::{Lanes, Simd, prefetch};
use crate::kind::Engine;
use crate::pipeline::Memory;
use crate::sizing::{Model, Request, Shape, Target, checked_fpp, lanes};
use crate::storage::{AtomicBlocks, SharedWords};
use crate::{Builder, Error, Filter, FilterKind, Health};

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

/// The buckets of a [`RotatingFilter`].
pub struct Rotating {
    ring: Vec<Bucket>,
    /// Published after that bucket is emptied, so that no insert is wiped or skips a stale bit.
    newest: AtomicUsize,
    window: Window,
    /// The newest bucket's period, counting from 1 at the Unix epoch. 0 until it is told the time.
    tick: AtomicU64,
    /// Held to rotate, and to stop rotation while all the buckets are read.
    rotation: Mutex<()>,
}

#[derive(Clone)]
pub(crate) struct Bucket {
    pub(crate) keys: Concurrent,
    pub(crate) tally: Tally,
}

#[derive(Clone, Copy, Debug)]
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
    fn period(&self) -> Option<Duration> {
        let nanos = self
            .length?
            .as_nanos()
            .div_ceil(u128::from(self.buckets - 1));
        Some(Duration::from_nanos(nanos as u64))
    }
}

impl Rotating {
    /// Takes the buckets newest first.
    pub(crate) fn new(ring: Vec<Bucket>, window: Window, tick: u64) -> Self {
        let (newest, rotation) = (AtomicUsize::new(0), Mutex::new(()));
        Self {
            ring,
            newest,
            window,
            tick: AtomicU64::new(tick),
            rotation,
        }
    }

    /// Calls `read` with the buckets, newest first, and the tick. Nothing rotates meanwhile.
    pub(crate) fn paused<R>(&self, read: impl FnOnce(&[&Bucket], u64) -> R) -> R {
        let _rotation = self.lock();
        let (older, newer) = self.ring.split_at(self.newest.load(Acquire));
        read(
            &newer.iter().chain(older).collect::<Vec<_>>(),
            self.tick.load(Acquire),
        )
    }

    fn lock(&self) -> MutexGuard<'_, ()> {
        self.rotation.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn rotate(&self, times: u64, _rotation: &MutexGuard<'_, ()>) {
        let count = self.ring.len();
        for _ in 0..times.min(count as u64) {
            let oldest = (self.newest.load(Acquire) + count - 1) % count;
            self.ring[oldest].keys.blocks.clear();
            self.ring[oldest].tally.blocks.clear();
            self.newest.store(oldest, Release);
        }
    }
}

impl Clone for Rotating {
    fn clone(&self) -> Self {
        self.paused(|buckets, tick| {
            Self::new(
                buckets.iter().copied().cloned().collect(),
                self.window,
                tick,
            )
        })
    }
}

fn distinct_keys(buckets: &[&Bucket]) -> f64 {
    let Some(first) = buckets.first() else {
        return 0.0;
    };
    let union_of = |array: fn(&Bucket) -> &AtomicBlocks| {
        Census::take(array(first).blocks().len() as u64, Block::BITS, |index| {
            let blocks = buckets
                .iter()
                .map(|bucket| array(bucket).blocks()[index].read());
            blocks.fold(Block([0; 64]), |union, block| {
                union.zip_with(&block, |a, b| a | b)
            })
        })
    };
    let keys = union_of(|bucket| &bucket.keys.blocks);
    let tallies = union_of(|bucket| &bucket.tally.blocks);
    if keys.fill_ratio() > 0.9 && tallies.noise() < keys.noise() {
        tallies.keys_at_chance(first.tally.chance())
    } else {
        keys.keys(first.keys.shape.k)
    }
}

/// The chance that a query passes `older` once `newer` has refused it, given each one's own rate.
/// Buckets that share keys also share false positives, so their rates do not simply add.
fn added_rate([newer, older]: [&Bucket; 2], [newer_rate, older_rate]: [f64; 2]) -> f64 {
    let both = Health::of_lanes(newer.keys.shape, Block::BITS, |index| {
        let block = |bucket: &Bucket| bucket.keys.blocks.blocks()[index].read();
        block(newer).zip_with(&block(older), |a, b| a & b)
    });
    let refused = (1.0 - newer_rate).max(f64::EPSILON);
    ((older_rate - both.fpp) / refused).clamp(0.0, 1.0)
}

impl Memory for Shared<Rotating> {
    fn size_in_bytes(&self) -> usize {
        let (shape, window) = self.design();
        Self::planned_size(shape, window) as usize
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        for bucket in &self.0.ring {
            prefetch(bucket.keys.blocks.pick(hash));
        }
    }
}

impl Engine for Shared<Rotating> {
    const KIND: FilterKind = FilterKind::Rotating;
    const MODEL: Model = lanes::BLOCKED;
    type Options = Window;

    fn plan(request: Request, window: Window) -> Result<(Shape, Window), Error> {
        window.check()?;
        let share = 1.0 / f64::from(window.buckets);
        let target = match request.target {
            Target::Fpp(fpp) => Target::Fpp((checked_fpp(fpp)? * share).max(f64::MIN_POSITIVE)),
            Target::Memory(bytes) => match bytes / u64::from(window.buckets) / Block::BYTES {
                0 | 1 => {
                    return Err(Error::invalid(
                        "memory",
                        "at least 128 bytes a bucket",
                        bytes,
                    ));
                }
                blocks => Target::Memory((blocks - Tally::blocks_beside(blocks)) * Block::BYTES),
            },
            per_key @ Target::BitsPerKey(_) => per_key,
        };
        let shape = Self::MODEL.size(Request { target, ..request });
        Ok((
            shape.map_err(|error| error.for_whole_filter(Self::KIND, share))?,
            window,
        ))
    }

    fn planned_size(shape: Shape, window: Window) -> u64 {
        let tally = Tally::shape_beside(shape, window.buckets);
        (shape.size_in_bytes() + tally.size_in_bytes()) * u64::from(window.buckets)
    }

    fn planned_fpp(shape: Shape, window: Window, keys: u64) -> f64 {
        core::iter::repeat_n(Self::MODEL.fpp(shape, keys), window.buckets as usize)
            .fold(0.0, either)
    }

    fn create(shape: Shape, window: Window) -> Result<Self, Error> {
        // Each bucket alone might be granted where all of them cannot be had.
        drop(AtomicBlocks::zeroed(
            Self::planned_size(shape, window) / Block::BYTES,
        )?);
        let tally = Tally::shape_beside(shape, window.buckets);
        let ring = (0..window.buckets).map(|_| {
            let tally = Tally {
                blocks: AtomicBlocks::zeroed(tally.blocks)?,
                shape: tally,
            };
            Ok(Bucket {
                keys: Concurrent::zeroed(shape)?,
                tally,
            })
        });
        Ok(Self(Rotating::new(
            ring.collect::<Result<_, Error>>()?,
            window,
            0,
        )))
    }

    fn design(&self) -> (Shape, Window) {
        (self.0.ring[0].keys.shape, self.0.window)
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        let mask = self.0.ring[0].keys.rows.mask(simd, hash);
        let mut found = false;
        for bucket in &self.0.ring {
            found |= simd.load_shared(bucket.keys.blocks.pick(hash)).covers(mask);
        }
        found
    }

    fn health(&self) -> Health {
        self.0.paused(|buckets, _| {
            let parts: Vec<_> = buckets
                .iter()
                .map(|bucket| (bucket.keys.health(), 1))
                .collect();
            let rate = |age: usize| parts[age].0.fpp;
            let added = (1..buckets.len()).map(|age| {
                added_rate([buckets[age - 1], buckets[age]], [rate(age - 1), rate(age)])
            });
            Health::of_parts(&parts, distinct_keys(buckets), added.fold(rate(0), either))
        })
    }
}

impl SharedEngine for Shared<Rotating> {
    const FORGETS: bool = true;

    #[inline(always)]
    fn insert<S: Simd>(&self, simd: S, hash: u64) {
        let Bucket { keys, tally } = &self.0.ring[self.0.newest.load(Acquire)];
        keys.insert(simd, hash);
        tally.record(hash);
    }

    fn clear(&self) {
        let rotation = self.0.lock();
        self.0.rotate(u64::MAX, &rotation);
        self.0.tick.store(0, Release);
    }
}

impl Builder<RotatingFilter> {
    /// Sets the number of buckets, from 1 to 1024; the default is 2. A query reads one cache line
    /// in each. The capacity is that of one bucket, and the rate and memory are for them all.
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

    /// Drops the oldest bucket and starts a new one. Queries and inserts carry on meanwhile.
    pub fn rotate(&self) {
        self.engine.0.rotate(1, &self.engine.0.lock());
    }

    /// Rotates once for each period that has begun since the latest time it was given.
    ///
    /// Call it before you insert, as a key's age counts from that time; it is cheap when nothing is
    /// due. The first call only sets the clock. A time in the past changes nothing, so a clock that
    /// steps back keeps keys longer, never shorter. After a wrong time far in the future,
    /// [`clear`](Filter::clear) resets the clock.
    ///
    /// # Errors
    ///
    /// If the filter was built without a [`window`](Builder::window).
    pub fn rotate_to(&self, now: SystemTime) -> Result<(), Error> {
        let ring = &self.engine.0;
        let Some(period) = self.period() else {
            return Err(Error::invalid(
                "window",
                "set to rotate by time",
                format_args!("not set"),
            ));
        };
        let elapsed = now
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        let tick = u64::try_from(elapsed.as_nanos() / period.as_nanos() + 1).unwrap_or(u64::MAX);
        if tick > ring.tick.load(Acquire) {
            let rotation = ring.lock();
            let last = ring.tick.load(Acquire);
            if last != 0 {
                ring.rotate(tick.saturating_sub(last), &rotation);
            }
            ring.tick.store(tick.max(last), Release);
        }
        Ok(())
    }

    /// About how many distinct keys are in the buckets of these ages, where the newest is 0.
    /// Ages that it does not have hold none.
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
        self.engine.0.paused(|buckets, _| {
            let chosen = (0..).zip(buckets).filter(|(age, _)| ages.contains(age));
            distinct_keys(&chosen.map(|(_, &bucket)| bucket).collect::<Vec<_>>()).round() as u64
        })
    }

    /// How many buckets it has.
    pub fn buckets(&self) -> u32 {
        self.engine.0.window.buckets
    }

    /// The time that each bucket covers, if it has a window.
    pub fn period(&self) -> Option<Duration> {
        self.engine.0.window.period()
    }
}
