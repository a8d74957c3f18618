//! The filters that are one array of a fixed size.

use crate::batch::{self, Batch, unwanted};
use crate::kind::{Blocked, Classic, Compact, Counting, Fixed, Layout, Word};
use crate::{Error, Filter, Key};

/// The default filter: a key's k bits share one cache line, and one SIMD mask tests them all.
///
/// Blocks fill unevenly, so it needs more memory than a [`ClassicFilter`],
/// and the gap widens as the rate falls. Below 1e-4, weigh it against a
/// [`CompactFilter`]. It reaches about 2.4e-10.
///
/// ```
/// let mut banned = bloomline::BlockedFilter::new(1_000_000, 0.01)?;
/// banned.insert_many(&[17, 42, 99]);
/// assert!(banned.contains(&42));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type BlockedFilter = Filter<Fixed<Blocked>>;

/// A filter whose probe is a few scalar instructions: a key's bits share one 64-bit word.
///
/// It needs a fifth more memory than a [`BlockedFilter`] at a rate of 1%, and half as much again at
/// 0.1%. Below about 0.06% it is refused.
///
/// ```
/// let mut seen = bloomline::WordFilter::builder(1_000_000).quick_integers().build()?;
/// seen.insert(&42);
/// assert!(seen.contains(&42));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type WordFilter = Filter<Fixed<Word>>;

/// The textbook layout: k bits anywhere in a flat array.
///
/// It takes the least memory and reaches any rate down to `capacity / 2^64`, but a key touches k
/// cache lines.
///
/// ```
/// let mut revoked = bloomline::ClassicFilter::new(10_000, 1e-12)?;
/// revoked.insert("token");
/// assert!(revoked.contains("token"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type ClassicFilter = Filter<Fixed<Classic>>;

/// Close to a classic filter's memory, at two cache lines a key.
///
/// A key has two candidate blocks and its bits go in the one where they cost less, which evens out
/// the load. The choice depends on what came before. So two filters may hold one key in different
/// blocks. An intersection would lose that key, so there is none. A [`union`](Filter::union) fills
/// sooner than inserts would, and is refused once it would break the rate.
///
/// ```
/// use bloomline::{BlockedFilter, CompactFilter};
///
/// let compact = CompactFilter::new(100_000, 1e-6)?;
/// assert!(compact.size_in_bytes() < BlockedFilter::new(100_000, 1e-6)?.size_in_bytes());
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type CompactFilter = Filter<Fixed<Compact>>;

/// A filter that can [`remove`](Filter::remove) keys, for a little over four times the memory.
///
/// It counts every insert, including those by `insert_if_new` that answer `false`: such a key may
/// be a false positive, and left uncounted it would vanish when others are removed. So a key
/// inserted twice must be removed twice. A union adds counts and an intersection keeps the lesser.
///
/// A counter that reaches 15 stays there. Overflow thus never loses a key, though a removed one
/// may linger.
///
/// ```
/// let mut sessions = bloomline::CountingFilter::new(1000, 0.001)?;
/// sessions.insert("ada");
/// assert!(sessions.remove("ada"));
/// assert!(!sessions.contains("ada"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type CountingFilter = Filter<Fixed<Counting>>;

impl<L: Layout> Filter<Fixed<L>> {
    /// An empty filter that holds `capacity` distinct keys with a false-positive probability of at
    /// most `fpp`. [`builder`](Self::builder) has the other options.
    ///
    /// # Errors
    ///
    /// If `capacity` is 0, `fpp` is not between 0 and 1 or is out of this kind's reach, or the
    /// memory cannot be had.
    pub fn new(capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(capacity).fpp(fpp).build()
    }

    /// Adds `key`.
    #[inline(always)]
    pub fn insert<Q: Key + ?Sized>(&mut self, key: &Q) {
        let Ok(()) = self.write(key);
    }

    /// Adds `key`, and returns whether it tested absent before. `true` is certain; a new key gets
    /// `false` at the false-positive rate.
    ///
    /// Past the capacity that rate climbs, and nothing here says so. To de-duplicate, use a
    /// `DynFilter`, which stops there, or a [`ScalableFilter`](crate::ScalableFilter), which grows.
    #[inline]
    pub fn insert_if_new<Q: Key + ?Sized>(&mut self, key: &Q) -> bool {
        let Ok(is_new) = self.write(key);
        is_new
    }

    /// Adds all of `keys`, overlapping their cache misses. It does not allocate.
    #[inline(always)]
    pub fn insert_many<Q: Key>(&mut self, keys: &[Q]) {
        let Ok(()) = self.write_many(keys, unwanted(keys.len()));
    }

    /// Sets `out[i]` to `insert_if_new(&keys[i])`, in order. It does not allocate.
    ///
    /// ```
    /// # let mut seen = bloomline::BlockedFilter::new(1000, 0.001)?;
    /// let mut is_new = [false; 3];
    /// seen.insert_many_if_new(&["a", "b", "a"], &mut is_new);
    /// assert_eq!(is_new, [true, true, false]);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn insert_many_if_new<Q: Key>(&mut self, keys: &[Q], out: &mut [bool]) {
        let Ok(()) = self.write_many(keys, out);
    }

    /// Forgets every key, and keeps the memory.
    pub fn clear(&mut self) {
        self.bits.clear();
    }

    /// Its bits, which are the same on every platform. They are aligned to 64 bytes, unless a view
    /// borrows them.
    pub fn as_bytes(&self) -> &[u8] {
        self.bits.blocks.bytes()
    }
}

impl<L: Layout, Q: Key> Extend<Q> for Filter<Fixed<L>> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        batch::in_batches!(self.hasher, keys, |batch| self.insert_many(batch));
    }
}

/// Filters are equal if they have the same parameters and the same bits.
impl<L: Layout> PartialEq for Filter<Fixed<L>> {
    fn eq(&self, other: &Self) -> bool {
        self.hasher == other.hasher
            && self.bits.shape == other.bits.shape
            && self.as_bytes() == other.as_bytes()
    }
}

impl<L: Layout> Eq for Filter<Fixed<L>> {}

impl CountingFilter {
    /// Undoes one insert of `key`. If it tests absent, changes nothing and returns `false`.
    ///
    /// Remove only keys that you inserted. A false positive cannot be told from one of those, and
    /// removing it takes counts that belong to other keys, which may then test absent.
    #[inline]
    pub fn remove<Q: Key + ?Sized>(&mut self, key: &Q) -> bool {
        let mut removed = [false];
        self.remove_many(&[key], &mut removed);
        removed[0]
    }

    /// Sets `out[i]` to `remove(&keys[i])`, in order. It does not allocate.
    #[inline]
    #[track_caller]
    pub fn remove_many<Q: Key>(&mut self, keys: &[Q], out: &mut [bool]) {
        self.bits
            .remove_batch(self.kernel, Batch::new(&self.hasher, keys, out));
    }
}
