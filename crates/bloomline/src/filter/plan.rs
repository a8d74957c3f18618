//! A filter's parameters, settled but not yet allocated.

use crate::kind::{AnyKind, Shape};
use crate::{Error, Filter, FilterKind, Kernel, KeyHasher};

/// A filter's type, by the options that its kind has.
pub(crate) trait Planned {
    type Options: Copy + core::fmt::Debug + Send + Sync;
}

impl<K: AnyKind> Planned for Filter<K> {
    type Options = K::Options;
}

/// What a filter will cost and deliver, by the model of its layout.
///
/// Planning is a search, and building from a plan is one allocation. So plan once if you need
/// many filters alike.
///
/// ```
/// use bloomline::{BlockedFilter, Plan};
///
/// let huge = BlockedFilter::builder(1_000_000_000).fpp(0.01).plan()?;
/// assert!(huge.size_in_bytes() < 1_300_000_000);
///
/// let per_user: Plan<BlockedFilter> = BlockedFilter::builder(100).fpp(0.01).plan()?;
/// assert_eq!(per_user.build()?.size_in_bytes(), 128);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Debug)]
pub struct Plan<F: Planned> {
    pub(crate) shape: Shape,
    pub(crate) options: F::Options,
    pub(crate) hasher: KeyHasher,
    pub(crate) kernel: Kernel,
}

impl<F: Planned> Copy for Plan<F> {}

impl<F: Planned> Clone for Plan<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: AnyKind> Plan<Filter<K>> {
    /// Creates an empty filter.
    pub fn build(&self) -> Result<Filter<K>, Error> {
        let bits = K::create(self.shape, self.options)?;
        Ok(Filter::of(bits, self.hasher, self.kernel))
    }

    /// The kind of the filters that it builds.
    pub fn kind(&self) -> FilterKind {
        K::kind(self.options)
    }

    /// The keys that it is sized for: at first in a scalable filter, per bucket in a rotating one.
    pub fn capacity(&self) -> u64 {
        self.shape.capacity
    }

    /// The bits set for each key.
    pub fn k(&self) -> u32 {
        self.shape.k
    }

    /// The [layout](crate::Builder::layout) of the filters that it builds.
    pub fn layout(&self) -> u32 {
        self.shape.layout
    }

    /// The memory that the new filter's bits take.
    pub fn size_in_bytes(&self) -> u64 {
        K::planned_size(self.shape, self.options)
    }

    /// The bits for each key of the capacity; in each bucket, if it rotates.
    pub fn bits_per_key(&self) -> f64 {
        self.shape.size_in_bytes() as f64 * 8.0 / self.capacity() as f64
    }

    /// The expected false-positive probability at capacity.
    pub fn fpp(&self) -> f64 {
        self.fpp_at(self.capacity())
    }

    /// The expected false-positive probability with so many distinct keys. A scalable filter has
    /// grown to hold them, and a rotating filter has that many in each bucket.
    pub fn fpp_at(&self, keys: u64) -> f64 {
        K::planned_fpp(self.shape, self.options, keys)
    }

    /// The hasher of the filters that it builds.
    pub fn hasher(&self) -> KeyHasher {
        self.hasher
    }
}

impl<K: AnyKind> Filter<K> {
    /// Its parameters, which also build empty filters like it.
    pub fn plan(&self) -> Plan<Self> {
        let (shape, options) = self.bits.parameters();
        Plan {
            shape,
            options,
            hasher: self.hasher,
            kernel: self.kernel,
        }
    }
}
