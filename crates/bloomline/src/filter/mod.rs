//! The public API: one type for every kind, with its builder and its plan.

#[cfg(feature = "std")]
pub(crate) mod at_scale;
mod builder;
mod collector;
#[cfg(feature = "std")]
mod concurrent_cuckoo;
mod cuckoo;
#[cfg(feature = "std")]
pub(crate) mod direct;
#[cfg(feature = "std")]
mod dynamic;
mod fixed;
pub(crate) mod guards;
mod insert;
mod merge;
#[cfg(feature = "std")]
mod options;
#[cfg(feature = "rayon")]
mod parallel;
mod plan;
#[cfg(feature = "std")]
pub(crate) mod plumbing;
mod query;
mod raw;
mod ribbon;
#[cfg(feature = "std")]
mod rotating;
mod scalable;
#[cfg(feature = "std")]
mod shared;
#[cfg(feature = "std")]
pub(crate) mod threads;

use core::fmt;

pub use builder::Builder;
pub use collector::Collector;
pub use cuckoo::CuckooFilter;
pub use fixed::{BlockedFilter, ClassicFilter, CompactFilter, CountingFilter, WordFilter};
pub use plan::Plan;
pub use raw::Location;
pub use ribbon::StaticFilter;
pub use scalable::ScalableFilter;
#[cfg(feature = "std")]
pub use {
    concurrent_cuckoo::ConcurrentCuckooFilter,
    dynamic::DynFilter,
    rotating::RotatingFilter,
    shared::{ConcurrentFilter, ConcurrentWordFilter},
};

use crate::kind::AnyKind;
use crate::{FilterKind, Health, Kernel, Key, KeyHash, KeyHasher, KeySettings};

/// A Bloom filter of any kind. Use it through an alias such as [`BlockedFilter`].
///
/// A key that was inserted is found, short of the few [ways to lose one](crate#false-negatives).
/// Any other key is found with the false-positive probability (FPP) that the filter was sized for,
/// as long as it holds no more than its capacity.
///
/// Kinds differ in how they take keys:
///
/// | Kinds | Inserts take | and |
/// |---|---|---|
/// | blocked, word, classic, compact, counting | `&mut self` | cannot fail |
/// | concurrent, rotating | `&self` | cannot fail |
/// | scalable | `&mut self` | return an error if the filter cannot grow |
/// | cuckoo | `&mut self`, or `&self` if concurrent | return an error if the key does not fit |
/// | static | nothing: it is built from all its keys | |
/// | any, in a `DynFilter` | `&mut self` | are `try_insert` and its like |
///
/// [`try_insert`](Self::try_insert) and its like are the same on them all, for generic code.
/// Every call that takes `keys` and `out` panics if they differ in length.
///
/// [`BlockedFilter`]: crate::BlockedFilter
#[derive(Clone)]
pub struct Filter<K> {
    pub(crate) bits: K,
    pub(crate) hasher: KeyHasher,
    pub(crate) kernel: Kernel,
}

impl<K: AnyKind> Filter<K> {
    /// Its kind. A concurrent filter has that of its layout.
    pub fn kind(&self) -> FilterKind {
        K::kind(self.bits.parameters().1)
    }

    /// Hashes `key` once, for use with any filter that has the same seed and key settings.
    #[inline]
    pub fn hash<Q: Key + ?Sized>(&self, key: &Q) -> KeyHash {
        self.hasher.hash(key)
    }

    /// How full the filter is and what rate it gives now. This reads all of its bits.
    ///
    /// ```
    /// let mut filter = bloomline::BlockedFilter::new(10_000, 0.01)?;
    /// filter.extend(0..20_000);
    /// let health = filter.health();
    /// assert!(health.over_capacity && health.fpp > 0.1);
    /// assert!(health.estimated_keys.abs_diff(20_000) < 500);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn health(&self) -> Health {
        self.bits.health()
    }

    /// The memory that its bits take.
    pub fn size_in_bytes(&self) -> usize {
        self.bits.size_in_bytes()
    }

    /// The distinct keys that it holds at its rate: before it next grows if it is scalable, and in
    /// each bucket if it rotates.
    pub fn capacity(&self) -> u64 {
        self.bits.capacity()
    }

    /// The false-positive probability that it was made for. A scalable filter keeps the one that was
    /// asked. Other kinds give that of their plan at capacity, which is at most the one asked.
    ///
    /// ```
    /// use bloomline::{BlockedFilter, ScalableFilter};
    ///
    /// assert_eq!(ScalableFilter::new(1000, 0.01)?.target_fpp(), 0.01);
    /// assert!((0.009..=0.01).contains(&BlockedFilter::new(100_000, 0.01)?.target_fpp()));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn target_fpp(&self) -> f64 {
        let (shape, options) = self.bits.parameters();
        K::target_fpp(shape, options)
    }

    /// The bits set for each key; in the first layer if it is scalable. In a cuckoo filter, the bits
    /// of a fingerprint.
    pub fn k(&self) -> u32 {
        self.bits.parameters().0.k
    }

    /// Its [layout](Builder::layout). A saved filter keeps the one that it was made with.
    pub fn layout(&self) -> u32 {
        self.bits.parameters().0.layout
    }

    /// The seed of its hash.
    pub fn seed(&self) -> u64 {
        self.hasher.seed()
    }

    /// What it hashes keys with.
    pub fn hasher(&self) -> KeyHasher {
        self.hasher
    }

    /// How it reads keys.
    pub fn key_settings(&self) -> KeySettings {
        self.hasher.settings
    }

    /// Declares how keys are read from now on.
    ///
    /// Keys already inserted are not hashed again. They stay findable only if they were in the
    /// form that the new settings give: trimmed, in lower case, and of the declared type. A change
    /// of `quick_integers` hides every integer.
    pub fn set_key_settings(&mut self, settings: KeySettings) {
        self.hasher.settings = settings;
    }

    /// The instruction set that it runs on.
    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// Forces a kernel. No bit and no answer changes.
    pub fn set_kernel(&mut self, kernel: Kernel) {
        self.kernel = kernel;
    }
}

impl<K> Filter<K> {
    pub(crate) fn of(bits: K, hasher: KeyHasher, kernel: Kernel) -> Self {
        Self {
            bits,
            hasher,
            kernel,
        }
    }

    /// A filter with the same hasher and kernel, of bits that are held another way.
    fn convert<O>(self, convert: impl FnOnce(K) -> O) -> Filter<O> {
        Filter::of(convert(self.bits), self.hasher, self.kernel)
    }
}

/// Leaves out the bits, and the seed, which may be a secret.
impl<K: AnyKind> fmt::Debug for Filter<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter")
            .field("kind", &self.kind())
            .field("layout", &self.layout())
            .field("capacity", &self.capacity())
            .field("k", &self.k())
            .field("size_in_bytes", &self.size_in_bytes())
            .field("kernel", &self.kernel)
            .finish_non_exhaustive()
    }
}
