//! Filters that are sized once all their keys are known.

use alloc::vec::Vec;
use core::fmt;

use super::plan::Planned;
use crate::kind::{AnyKind, Collected, checked_fpp};
use crate::{Builder, Error, Filter, Key, KeySorts, Prehashed, batch};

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
pub struct Collector<F: Planned> {
    builder: Builder<F>,
    hashes: Vec<Prehashed>,
    sorts: KeySorts,
    /// The bytes that the hashes would have needed, once memory has run out.
    lacking: Option<u64>,
}

impl<K: AnyKind> Builder<Filter<K>> {
    /// Leaves the capacity to the keys that are collected. The builder's own is the least that the
    /// filter gets, and may be 0.
    pub fn collector(self) -> Collector<Filter<K>> {
        Collector {
            builder: self,
            hashes: Vec::new(),
            sorts: KeySorts::default(),
            lacking: None,
        }
    }
}

impl<K: AnyKind> Collector<Filter<K>> {
    /// Adds `key` to the filter to come.
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&mut self, key: &Q) {
        self.sorts = self.sorts.or(key.sorts());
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
    pub fn build(self) -> Result<Filter<K>, Error> {
        if let Some(bytes) = self.lacking {
            return Err(Error::OutOfMemory { bytes });
        }
        let request = self.builder.checked_request()?;
        let (hashes, kernel) = (self.hashes, self.builder.kernel);
        let keys = Collected {
            hashes,
            request,
            kernel,
        };
        let bits = K::collect(keys, self.builder.options)?;
        let mut filter = Filter::of(bits, self.builder.hasher, kernel);
        filter.change_record(self.sorts, true).map(|()| filter)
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

impl<K: AnyKind, Q: Key> Extend<Q> for Collector<Filter<K>> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        let (hasher, mut sorts) = (self.builder.hasher, self.sorts);
        let note_sorts = |key: &Q| sorts = sorts.or(key.sorts());
        let keys = keys.into_iter().inspect(note_sorts);
        batch::in_batches!(hasher, keys, |keys| {
            if let Some(slots) = self.grow(keys.len()) {
                batch::prehash(&hasher, keys, slots);
            }
        });
        self.sorts = sorts;
    }
}

impl<F: Planned> fmt::Debug for Collector<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collector")
            .field("keys", &self.hashes.len())
            .finish_non_exhaustive()
    }
}

impl<K: AnyKind> Filter<K> {
    /// A filter of `keys`, which may repeat, sized for their distinct number to within 2%. With no
    /// keys it is empty. A bad `fpp` is refused before any key is taken. A [`Collector`] has the
    /// other options.
    ///
    /// ```
    /// let words = "to be or not to be".split(' ');
    /// let filter = bloomline::BlockedFilter::from_keys(words, 0.01)?;
    /// assert!(filter.capacity() == 4 && filter.contains("not"));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn from_keys(keys: impl IntoIterator<Item: Key>, fpp: f64) -> Result<Self, Error> {
        let mut collector = Self::builder(0).fpp(checked_fpp(fpp)?).collector();
        collector.extend(keys);
        collector.build()
    }
}
