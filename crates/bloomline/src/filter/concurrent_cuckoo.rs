//! The filter that threads insert into and remove from.

use crate::batch::{Batch, unwanted};
use crate::kind::ConcurrentCuckoo;
use crate::{CuckooFilter, DynFilter, Error, Filter, Key};

/// A [`CuckooFilter`] that many threads insert into, remove from and query at once.
///
/// A query takes no lock, and finds every key that stays inserted while it runs. A writer locks one
/// region, of about 120,000 keys. So does a save or a [`snapshot`](Self::snapshot), for as long as it
/// takes to copy that region.
///
/// It has the bits and the files of a cuckoo filter, and `From` converts either way without a copy.
///
/// ```
/// let rows = bloomline::ConcurrentCuckooFilter::new(1000, 0.001)?;
/// rows.insert_many(&[1, 2])?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| assert!(rows.remove(&1)));
///     scope.spawn(|| assert!(rows.contains(&2)));
/// });
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type ConcurrentCuckooFilter = Filter<ConcurrentCuckoo>;

impl ConcurrentCuckooFilter {
    /// An empty filter that holds `capacity` distinct keys with a false-positive probability of at
    /// most `fpp`.
    pub fn new(capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(capacity).fpp(fpp).build()
    }

    /// Adds `key`, even if it is present.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] or [`Error::Repeated`]. The filter is then unchanged.
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&self, key: &Q) -> Result<(), Error> {
        self.bits.insert_shared(key.hash_key(&self.hasher))
    }

    /// Adds `key`, even if it is present, and returns whether it tested absent before. However many
    /// threads race with one key, at most one gets `true`, and each of their inserts counts.
    #[inline]
    pub fn insert_if_new<Q: Key + ?Sized>(&self, key: &Q) -> Result<bool, Error> {
        self.bits.insert_shared(key.hash_key(&self.hasher))
    }

    /// Adds all of `keys`, overlapping their cache misses. It does not allocate.
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert). None of the keys stays, though other threads may have found some.
    #[inline]
    pub fn insert_many<Q: Key>(&self, keys: &[Q]) -> Result<(), Error> {
        let batch = Batch::new(&self.hasher, keys, unwanted(keys.len()));
        self.bits.insert_batch_shared(self.kernel, batch)
    }

    /// Sets `out[i]` to `insert_if_new(&keys[i])`, in order. It does not allocate.
    ///
    /// # Errors
    ///
    /// As [`insert_many`](Self::insert_many). `out` is then all `false`.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[inline]
    #[track_caller]
    pub fn insert_many_if_new<Q: Key>(&self, keys: &[Q], out: &mut [bool]) -> Result<(), Error> {
        let batch = Batch::new(&self.hasher, keys, out);
        self.bits.insert_batch_shared(self.kernel, batch)
    }

    /// Undoes one insert of `key`. If it tests absent, changes nothing and returns `false`.
    ///
    /// Remove a key only once for each insert of it that has returned `Ok`. Any other removal may take
    /// the fingerprint of another key, which then tests absent.
    #[inline]
    pub fn remove<Q: Key + ?Sized>(&self, key: &Q) -> bool {
        self.bits.remove(key.hash_key(&self.hasher))
    }

    /// Sets `out[i]` to `remove(&keys[i])`, in order. It does not allocate.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[inline]
    #[track_caller]
    pub fn remove_many<Q: Key>(&self, keys: &[Q], out: &mut [bool]) {
        let batch = Batch::new(&self.hasher, keys, out);
        self.bits.remove_batch(self.kernel, batch);
    }

    /// Forgets every key. One that is inserted during the call may be forgotten too.
    pub fn clear(&self) {
        self.bits.clear();
    }

    /// A copy with every key that stays inserted during the call. Readers and writers carry on.
    pub fn snapshot(&self) -> Result<CuckooFilter, Error> {
        Ok(Filter::of(self.bits.snapshot()?, self.hasher, self.kernel))
    }
}

impl From<CuckooFilter> for ConcurrentCuckooFilter {
    fn from(filter: CuckooFilter) -> Self {
        filter.convert(ConcurrentCuckoo::new)
    }
}

impl From<ConcurrentCuckooFilter> for CuckooFilter {
    fn from(filter: ConcurrentCuckooFilter) -> Self {
        filter.convert(ConcurrentCuckoo::into_plain)
    }
}

impl From<ConcurrentCuckooFilter> for DynFilter {
    fn from(filter: ConcurrentCuckooFilter) -> Self {
        CuckooFilter::from(filter).into()
    }
}

impl TryFrom<DynFilter> for ConcurrentCuckooFilter {
    type Error = Error;

    fn try_from(filter: DynFilter) -> Result<Self, Error> {
        CuckooFilter::try_from(filter).map(Self::from)
    }
}
