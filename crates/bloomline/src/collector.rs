//! Filters that are sized once all their keys are known.

use alloc::vec::Vec;
use core::fmt;

use crate::block::{Block, next_hash, scale};
use crate::health::Census;
use crate::kind::{Fixed, Kind, Layout};
use crate::{Builder, Error, Filter, Key, Prehashed, pipeline};

/// Gathers keys, and then builds a filter that fits them. Get one from [`Builder::collector`].
///
/// It keeps each key's hash: 8 bytes for every key given, repeats included, and at most an eighth
/// more as room to grow.
///
/// ```
/// use bloomline::CompactFilter;
///
/// let mut keys = CompactFilter::builder(0).fpp(0.001).seed(7).ignore_case().collector();
/// for name in ["Ada", "Grace", "ADA"] {
///     keys.insert(name);
/// }
/// let names = keys.build()?;
/// assert!(names.capacity() == 2 && names.contains("ada"));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct Collector<F> {
    builder: Builder<F>,
    hashes: Vec<Prehashed>,
}

impl<K: Kind> Builder<Filter<K>> {
    /// Leaves the capacity to the keys that are collected. The builder's own is the least that the
    /// filter gets, and may be 0.
    pub fn collector(self) -> Collector<Filter<K>> {
        Collector {
            builder: self,
            hashes: Vec::new(),
        }
    }
}

impl<K: Kind> Collector<Filter<K>> {
    /// Adds `key` to the filter to come.
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&mut self, key: &Q) {
        grow(&mut self.hashes, 1)[0] = Prehashed(key.hash_key(&self.builder.hasher));
    }

    /// A filter of all the keys, inserted in order. Its capacity is their distinct number to within
    /// 2%, and at least 1.
    ///
    /// # Errors
    ///
    /// As [`Builder::build`].
    pub fn build(mut self) -> Result<Filter<K>, Error> {
        let capacity = &mut self.builder.request.capacity;
        *capacity = distinct(&self.hashes).max(*capacity).max(1);
        let mut filter = self.builder.build()?;
        filter.try_insert_many(&self.hashes)?;
        Ok(filter)
    }
}

impl<K: Kind, Q: Key> Extend<Q> for Collector<Filter<K>> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        let hasher = self.builder.hasher;
        pipeline::in_batches!(hasher, keys, |batch| {
            pipeline::prehash(&hasher, batch, grow(&mut self.hashes, batch.len()));
        });
    }
}

impl<F> fmt::Debug for Collector<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collector")
            .field("keys", &self.hashes.len())
            .finish_non_exhaustive()
    }
}

impl<L: Layout> Filter<Fixed<L>> {
    /// A filter of `keys`, sized for their distinct number to within 2%. With no keys it is empty.
    /// A [`Collector`] has the other options.
    ///
    /// ```
    /// let words = "to be or not to be".split(' ');
    /// let filter = bloomline::BlockedFilter::from_keys(words, 0.01)?;
    /// assert!(filter.capacity() == 4 && filter.contains("not"));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new). A bad `fpp` is refused before any key is taken.
    pub fn from_keys(keys: impl IntoIterator<Item: Key>, fpp: f64) -> Result<Self, Error> {
        let mut collector = Self::builder(0)
            .fpp(crate::sizing::checked_fpp(fpp)?)
            .collector();
        collector.extend(keys);
        collector.build()
    }
}

/// Adds `more` slots, and lends them. The room grows by an eighth, where a `Vec`'s would double.
#[inline]
fn grow(hashes: &mut Vec<Prehashed>, more: usize) -> &mut [Prehashed] {
    let len = hashes.len();
    if hashes.capacity() - len < more {
        hashes.reserve_exact(more.max(len / 8).max(16));
    }
    hashes.resize(len + more, Prehashed(0));
    &mut hashes[len..]
}

/// Counts by the bits that the hashes leave clear in a bitmap, which is many times faster than
/// sorting them and keeps their order.
fn distinct(hashes: &[Prehashed]) -> u64 {
    // At this size the standard error is at most 0.15%. Four of them are added, to err on the side
    // of the rate.
    const LEAST_BITS: u64 = 1 << 18;
    const MARGIN: f64 = 1.006;

    let given = hashes.len() as u64;
    let blocks = (2 * given).max(LEAST_BITS).div_ceil(Block::BITS);
    let mut bitmap = alloc::vec![Block([0; 64]); blocks as usize];
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut bitmap);
    for &Prehashed(hash) in hashes {
        let bit = scale(next_hash(hash), blocks * Block::BITS);
        bytes[(bit / 8) as usize] |= 1 << (bit % 8);
    }
    let estimate = Census::take(blocks, Block::BITS, |index| bitmap[index]).keys(1);
    given.min(libm::round(estimate * MARGIN) as u64)
}
