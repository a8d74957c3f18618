//! Filters that are sized once all their keys are known.

use alloc::vec::Vec;
use core::fmt;

use arrayvec::ArrayVec;

use crate::block::{Block, next_hash, scale};
use crate::health::Census;
use crate::kind::{Fixed, Kind, Layout};
use crate::storage::Blocks;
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
    /// The bytes that the hashes would have needed, once memory has run out.
    lacking: Option<u64>,
}

impl<K: Kind> Builder<Filter<K>> {
    /// Leaves the capacity to the keys that are collected. The builder's own is the least that the
    /// filter gets, and may be 0.
    pub fn collector(self) -> Collector<Filter<K>> {
        Collector {
            builder: self,
            hashes: Vec::new(),
            lacking: None,
        }
    }
}

impl<K: Kind> Collector<Filter<K>> {
    /// Adds `key` to the filter to come.
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&mut self, key: &Q) {
        let hash = Prehashed(key.hash_key(&self.builder.hasher));
        if let Some(slots) = self.grow(1) {
            slots[0] = hash;
        }
    }

    /// A filter of all the keys, inserted in order. Its capacity is their distinct number to within
    /// 2%, and at least 1.
    ///
    /// # Errors
    ///
    /// As [`Builder::build`], and [`Error::OutOfMemory`] if there was no room to collect every key.
    pub fn build(mut self) -> Result<Filter<K>, Error> {
        if let Some(bytes) = self.lacking {
            return Err(Error::OutOfMemory { bytes });
        }
        let capacity = &mut self.builder.request.capacity;
        *capacity = distinct(&self.hashes)?.max(*capacity).max(1);
        let mut filter = self.builder.build()?;
        filter.try_insert_many(&self.hashes)?;
        Ok(filter)
    }

    /// Adds `more` slots, and lends them. The room grows by an eighth, where a `Vec`'s would double.
    #[inline]
    fn grow(&mut self, more: usize) -> Option<&mut [Prehashed]> {
        let len = self.hashes.len();
        if self.hashes.capacity() - len < more {
            let room = more.max(len / 8).max(16);
            if self.lacking.is_some() || self.hashes.try_reserve_exact(room).is_err() {
                self.lacking.get_or_insert(8 * (len + room) as u64);
                self.hashes = Vec::new();
                return None;
            }
        }
        self.hashes.resize(len + more, Prehashed(0));
        Some(&mut self.hashes[len..])
    }
}

impl<K: Kind, Q: Key> Extend<Q> for Collector<Filter<K>> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        let hasher = self.builder.hasher;
        pipeline::in_batches!(hasher, keys, |batch| {
            if let Some(slots) = self.grow(batch.len()) {
                pipeline::prehash(&hasher, batch, slots);
            }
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

/// The number of distinct hashes: exact while it is small, as one miscounted key is then over 2%.
fn distinct(hashes: &[Prehashed]) -> Result<u64, Error> {
    const FEW: usize = 256;

    let mut seen = ArrayVec::<u64, FEW>::new();
    for &Prehashed(hash) in hashes {
        if let Err(place) = seen.binary_search(&hash)
            && seen.try_insert(place, hash).is_err()
        {
            return estimate_distinct(hashes);
        }
    }
    Ok(seen.len() as u64)
}

/// Counts by the bits that the hashes leave clear in a bitmap, which is many times faster than
/// sorting them and keeps their order.
fn estimate_distinct(hashes: &[Prehashed]) -> Result<u64, Error> {
    // At this size the standard error is at most 0.15%. Four of them are added, to err on the side
    // of the rate.
    const LEAST_BITS: u64 = 1 << 18;
    const MARGIN: f64 = 1.006;

    let given = hashes.len() as u64;
    let blocks = (2 * given).max(LEAST_BITS).div_ceil(Block::BITS);
    let mut bitmap = Blocks::zeroed(blocks)?;
    let bytes = bitmap.bytes_mut();
    for &Prehashed(hash) in hashes {
        let bit = scale(next_hash(hash), blocks * Block::BITS);
        bytes[(bit / 8) as usize] |= 1 << (bit % 8);
    }
    let estimate = Census::take(blocks, Block::BITS, |index| bitmap[index]).keys(1);
    Ok(given.min(libm::round(estimate * MARGIN) as u64))
}
