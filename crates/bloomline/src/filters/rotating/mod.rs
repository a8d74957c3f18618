//! A ring of concurrent filters, of which the oldest is emptied to become the newest.

mod estimates;
#[cfg(test)]
mod model_check;
mod ring;
mod tally;
mod window;
mod wipes;

use core::convert::Infallible;
use core::ops::RangeBounds;
use core::sync::atomic::{AtomicUsize, fence};
use core::time::Duration;
use std::time::SystemTime;
use std::vec::Vec;

pub(crate) use ring::Bucket;
pub use ring::Rotating;
pub(crate) use tally::Tally;
pub(crate) use window::Window;

use super::concurrent::Concurrent;
use super::shared::{Shared, SharedOps};
use crate::block::Block;
use crate::chunk::{CHUNK, Chunk};
use crate::filter::Answer;
use crate::health::either;
use crate::kernel::{ChunkSimd, Lanes, Simd, prefetch};
use crate::kind::KindOps;
use crate::mask::BIT;
use crate::options::Options;
use crate::sizing::{Request, Shape, Target, checked_fpp, lanes};
use crate::storage::AtomicBlocks;
use crate::storage::CACHED_BYTES;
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

impl KindOps for Shared<Rotating> {
    type Refusal = Infallible;
    const DEFAULT_KIND: FilterKind = FilterKind::Rotating;

    fn plan(request: Request, options: Options) -> Result<(Shape, Options), Error> {
        let window = options.window;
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
        let shape = lanes::BLOCKED.size(Request { target, ..request });
        Ok((
            shape.map_err(|error| error.for_whole_filter(Self::DEFAULT_KIND, share))?,
            options,
        ))
    }

    #[inline(always)]
    fn planned_size(shape: Shape, Options { window, .. }: Options) -> u64 {
        let tally = Tally::shape_beside(shape, window.buckets);
        (shape.size_in_bytes() + tally.size_in_bytes()) * u64::from(window.buckets)
    }

    fn planned_fpp(shape: Shape, Options { window, .. }: Options, keys: u64) -> f64 {
        core::iter::repeat_n(lanes::BLOCKED.fpp(shape, keys), window.buckets as usize)
            .fold(0.0, either)
    }

    fn create(shape: Shape, options: Options) -> Result<Self, Error> {
        let window = options.window;
        // Each bucket alone might be granted where all of them cannot be had.
        drop(AtomicBlocks::zeroed(
            Self::planned_size(shape, options) / Block::BYTES,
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
            false,
        )))
    }

    #[inline(always)]
    fn parameters(&self) -> (Shape, Options) {
        let options = Options {
            window: self.0.window,
            ..Options::of(Self::DEFAULT_KIND)
        };
        (self.0.buckets[0].keys.shape, options)
    }

    fn health(&self) -> Health {
        self.0.paused(estimates::health)
    }

    fn clear(&mut self) {
        self.clear_shared();
    }

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Infallible> {
        Ok(self.insert_shared(simd, hash))
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        for bucket in &self.0.buckets {
            prefetch(bucket.keys.blocks.pick(hash));
        }
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        self.0.wipes.undisturbed(
            #[inline(always)]
            || self.0.scan(simd, hash),
        )
    }

    /// The buckets have one shape, so a key has the same place and row in them all.
    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        let Concurrent {
            blocks,
            rows,
            shape,
        } = &self.0.buckets[0].keys;
        blocks.locate(simd, chunk);
        simd.pick_rows(rows, chunk);
        if shape.size_in_bytes() * self.0.buckets.len() as u64 > CACHED_BYTES as u64 {
            for bucket in &self.0.buckets {
                bucket.keys.blocks.prefetch_chunk(chunk);
            }
        }
    }

    #[inline(always)]
    fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, out: &mut [bool; CHUNK]) {
        self.0.wipes.undisturbed(
            #[inline(always)]
            || {
                *out = [false; CHUNK];
                for Bucket { keys, .. } in &self.0.buckets {
                    simd.mark_keys(
                        chunk,
                        #[inline(always)]
                        |chunk, index| simd.load_shared(keys.blocks.pick_at(chunk, index)),
                        out,
                    );
                }
            },
        );
    }
}

impl Rotating {
    /// Whether any bucket has the key, unless one is emptied meanwhile.
    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, hash: u64) -> bool {
        let mask = self.buckets[0].keys.rows.mask(simd, BIT, hash);
        let mut found = false;
        for bucket in &self.buckets {
            found |= simd.load_shared(bucket.keys.blocks.pick(hash)).covers(mask);
        }
        found
    }
}

impl SharedOps for Shared<Rotating> {
    const FORGETS: bool = true;

    #[inline(always)]
    fn before_insert(&self) {
        self.0.catch_up();
    }

    #[inline(always)]
    fn set<S: Simd>(&self, simd: S, hash: u64) {
        let Bucket { keys, tally } = self.0.newest();
        keys.insert(simd, hash);
        tally.record(hash);
    }

    fn clear_shared(&self) {
        self.0.reset();
    }
}

impl Builder<RotatingFilter> {
    /// Sets the number of buckets, from 1 to 1024; the default is 2. A query reads one cache line
    /// in each. The capacity is that of one bucket, and the rate and memory are for them all.
    pub fn buckets(mut self, buckets: u32) -> Self {
        self.options.window.buckets = buckets;
        self
    }

    /// Lets [`rotate_to`](Filter::rotate_to) keep each key for at least `window`.
    ///
    /// One bucket is always part full, so each covers `window / (buckets - 1)`, and a key may stay
    /// that much longer. Periods count from the Unix epoch: seven days in eight buckets rotate at
    /// midnight UTC.
    pub fn window(mut self, window: Duration) -> Self {
        self.options.window.length = Some(window);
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
        self.bits.0.paused(|buckets| {
            let chosen = (0..).zip(buckets).filter(|(age, _)| ages.contains(age));
            estimates::distinct_keys(&chosen.map(|(_, &bucket)| bucket).collect::<Vec<_>>()).round()
                as u64
        })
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
