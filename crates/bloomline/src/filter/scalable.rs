//! The filter that grows.

use crate::kind::Scalable;
use crate::{Builder, Error, Filter, Key};

/// A filter that grows, for when the number of keys is unknown. Its rate holds as it grows.
///
/// When its newest layer is full it adds one twice as large. A query tries every layer, so a good
/// guess at the initial capacity pays in speed and memory. Keys that test present take no room.
/// It does not merge, as the same layer of two filters would be overfull once combined.
///
/// Layer i gets `fpp / 10 * (7/8)^i`, so the sum stays under the rate. Growing fails past the
/// `memory_limit`, when memory runs out, or when a layer would need a lower rate than a blocked
/// filter reaches: by the 30th layer at 1e-7 and the 12th at 1e-8, and sooner if layers are very large.
///
/// ```
/// let mut seen = bloomline::ScalableFilter::new(100, 0.01)?;
/// for id in 0..10_000 {
///     seen.insert(&id)?;
/// }
/// assert!(seen.contains(&42) && seen.health().fpp < 0.01);
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type ScalableFilter = Filter<Scalable>;

impl Builder<ScalableFilter> {
    /// Refuses to grow past `bytes`. Layers double, so up to half of the limit may go unused.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.options.memory_limit = Some(bytes);
        self
    }
}

impl ScalableFilter {
    /// An empty filter whose false-positive probability stays under `fpp` however much it grows.
    pub fn new(initial_capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(initial_capacity).fpp(fpp).build()
    }

    /// Adds `key`, growing if need be. [`try_insert`](Self::try_insert) says when it cannot.
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<(), Error> {
        self.try_insert(key)
    }

    /// Adds `key`, and returns whether it tested absent before.
    #[inline]
    pub fn insert_if_new<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<bool, Error> {
        self.try_insert_if_new(key)
    }

    /// Another name for [`try_insert_many`](Self::try_insert_many).
    #[inline]
    pub fn insert_many<Q: Key>(&mut self, keys: &[Q]) -> Result<(), Error> {
        self.try_insert_many(keys)
    }

    /// Another name for [`try_insert_many_if_new`](Self::try_insert_many_if_new).
    #[inline]
    #[track_caller]
    pub fn insert_many_if_new<Q: Key>(
        &mut self,
        keys: &[Q],
        out: &mut [bool],
    ) -> Result<(), Error> {
        self.try_insert_many_if_new(keys, out)
    }

    /// Forgets every key, and frees all layers but the first.
    pub fn clear(&mut self) {
        self.bits.clear();
    }

    /// How many layers it has grown to.
    pub fn layers(&self) -> usize {
        self.bits.layers.len()
    }

    /// Replaces the memory limit, so that a filter that reached it can go on. A limit below its
    /// size only stops it growing.
    pub fn set_memory_limit(&mut self, bytes: Option<u64>) {
        self.bits.growth.memory_limit = bytes;
    }
}
