//! The filters that remove keys in little memory.

use crate::batch::Batch;
use crate::kind::{Build, Cuckoo};
use crate::{Error, Filter, Key};

/// A filter that can [`remove`](Self::remove) keys, in a quarter of a
/// [`CountingFilter`](crate::CountingFilter)'s memory or less.
///
/// It keeps a fingerprint of [`k`](Filter::k) bits for every insert, including those by
/// `insert_if_new` that answer `false`. So a key inserted twice must be removed twice, and takes up two of
/// the capacity. One key fits eight times at most; where many keys repeat, use a counting filter.
///
/// Distinct keys up to the capacity fit, but for a chance of 1e-10. Soon after that inserts are
/// refused, and no key is lost. It reaches a rate of about 2e-9, and does not merge.
///
/// ```
/// let mut sessions = bloomline::CuckooFilter::new(1000, 0.001)?;
/// sessions.insert("ada")?;
/// assert!(sessions.remove("ada"));
/// assert!(!sessions.contains("ada"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type CuckooFilter = Filter<Cuckoo>;

impl CuckooFilter {
    /// An empty filter that holds `capacity` distinct keys with a false-positive probability of at
    /// most `fpp`. [`builder`](Self::builder) has the other options.
    pub fn new(capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(capacity).fpp(fpp).build()
    }

    /// Adds `key`, even if it is present.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] or [`Error::Repeated`]. The filter is then unchanged.
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<(), Error> {
        self.try_insert(key)
    }

    /// Adds `key`, even if it is present, and returns whether it tested absent before. A key that
    /// tests present may be a false positive, which would vanish with another key if it were left out.
    #[inline]
    pub fn insert_if_new<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<bool, Error> {
        self.try_insert_if_new(key)
    }

    /// Adds all of `keys`, overlapping their cache misses. It does not allocate.
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert). None of the keys is then added.
    #[inline]
    pub fn insert_many<Q: Key>(&mut self, keys: &[Q]) -> Result<(), Error> {
        self.try_insert_many(keys)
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
    pub fn insert_many_if_new<Q: Key>(
        &mut self,
        keys: &[Q],
        out: &mut [bool],
    ) -> Result<(), Error> {
        self.try_insert_many_if_new(keys, out)
    }

    /// Undoes one insert of `key`. If it tests absent, changes nothing and returns `false`.
    ///
    /// Remove only keys that you inserted. A false positive cannot be told from one of those, and
    /// removing it takes the fingerprint of another key, which then tests absent.
    #[inline]
    pub fn remove<Q: Key + ?Sized>(&mut self, key: &Q) -> bool {
        self.bits.remove(key.hash_key(&self.hasher))
    }

    /// Sets `out[i]` to `remove(&keys[i])`, in order. It does not allocate.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[inline]
    #[track_caller]
    pub fn remove_many<Q: Key>(&mut self, keys: &[Q], out: &mut [bool]) {
        let batch = Batch::new(&self.hasher, keys, out);
        self.bits.remove_batch(self.kernel, batch);
    }

    /// Forgets every key, and keeps the memory.
    pub fn clear(&mut self) {
        self.bits.clear();
    }
}

/// Filters are equal if they have the same parameters and the same bits, which depend on the order
/// of their inserts.
impl PartialEq for CuckooFilter {
    fn eq(&self, other: &Self) -> bool {
        self.hasher == other.hasher
            && self.bits.parameters() == other.bits.parameters()
            && self.bits.blocks.bytes() == other.bits.blocks.bytes()
    }
}

impl Eq for CuckooFilter {}
