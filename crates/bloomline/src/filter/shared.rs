//! The filters that threads insert into through `&self`.

use crate::batch::{self, Batch, unwanted};
use crate::kind::{AnyKind, Atomic, Concurrent, Fixed, Layout, Shared, SharedInsert, Word};
use crate::storage::SharedWords;
use crate::{Error, Filter, Key};

/// A [`BlockedFilter`](crate::BlockedFilter) that many threads insert into and query at once.
///
/// Queries never wait, and `insert` takes no lock. It has the bits and the files of a blocked
/// filter, and `From` converts either way without a copy.
///
/// ```
/// let seen = bloomline::ConcurrentFilter::new(1000, 0.001)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| seen.insert("/index.html"));
///     scope.spawn(|| seen.insert("/about.html"));
/// });
/// assert!(seen.contains("/index.html") && seen.contains("/about.html"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type ConcurrentFilter = Filter<Shared<Concurrent>>;

/// A [`WordFilter`](crate::WordFilter) that many threads insert into and query at once.
///
/// No call takes a lock, not even `insert_if_new`. It has the bits and the files of a word filter,
/// and `From` converts either way without a copy.
///
/// ```
/// let seen = bloomline::ConcurrentWordFilter::new(1000, 0.01)?;
/// seen.insert("/index.html");
/// assert!(seen.contains("/index.html"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type ConcurrentWordFilter = Filter<Shared<Atomic<Word>>>;

impl<S> Filter<Shared<S>>
where
    Shared<S>: SharedInsert,
{
    /// Adds `key`, without a lock. Every query that happens after this call finds it, until it is
    /// cleared or rotated out.
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&self, key: &Q) {
        self.bits
            .insert_one_shared(self.kernel, key.hash_key(&self.hasher))
    }

    /// Adds `key`, and returns whether it tested absent before. However many threads race with one
    /// key, at most one gets `true`.
    ///
    /// Except in a word filter, a key that looks absent takes a brief lock, which queries and plain
    /// inserts never wait for.
    ///
    /// Past the capacity ever more new keys get `false`. Unless their number is known, de-duplicate
    /// with a [`DynFilter`](crate::DynFilter) or a [`ScalableFilter`](crate::ScalableFilter).
    #[inline]
    pub fn insert_if_new<Q: Key + ?Sized>(&self, key: &Q) -> bool {
        self.bits
            .insert_one_shared(self.kernel, key.hash_key(&self.hasher))
    }

    /// Adds all of `keys`, overlapping their cache misses. It does not allocate.
    #[inline]
    pub fn insert_many<Q: Key>(&self, keys: &[Q]) {
        let batch = Batch::new(&self.hasher, keys, unwanted(keys.len()));
        self.bits.insert_batch_shared(self.kernel, batch);
    }

    /// Sets `out[i]` to `insert_if_new(&keys[i])`, in order. It does not allocate.
    #[inline]
    #[track_caller]
    pub fn insert_many_if_new<Q: Key>(&self, keys: &[Q], out: &mut [bool]) {
        let batch = Batch::new(&self.hasher, keys, out);
        self.bits.insert_batch_shared(self.kernel, batch);
    }

    /// Forgets every key. One that is inserted during the call may be forgotten too.
    pub fn clear(&self) {
        self.bits.clear();
    }
}

impl<S, Q: Key> Extend<Q> for Filter<Shared<S>>
where
    Shared<S>: SharedInsert,
{
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        batch::in_batches!(self.hasher, keys, |batch| self.insert_many(batch));
    }
}

impl<L: Layout> Filter<Shared<Atomic<L>>>
where
    Shared<Atomic<L>>: AnyKind,
{
    /// An empty filter that holds `capacity` distinct keys with a false-positive probability of at
    /// most `fpp`.
    pub fn new(capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(capacity).fpp(fpp).build()
    }

    /// A copy with every key inserted before the call. Writers carry on meanwhile.
    pub fn snapshot(&self) -> Result<Filter<Fixed<L>>, Error> {
        let bits = Fixed::new(self.bits.0.shape, self.bits.0.blocks.snapshot()?);
        Ok(Filter::of(bits, self.hasher, self.kernel))
    }

    /// A blocked filter's `union`, while readers and writers carry on. For any other merge, convert it.
    pub fn union(&self, other: &Filter<Fixed<L>>) -> Result<(), Error> {
        self.check_mergeable(other)?;
        (other.bits).check_union(self.bits.0.shape, |index| self.bits.0.block(index))?;
        for (ours, theirs) in self.bits.0.blocks.blocks().iter().zip(&*other.bits.blocks) {
            ours.set(theirs);
        }
        Ok(())
    }
}

impl<L: Layout> From<Filter<Fixed<L>>> for Filter<Shared<Atomic<L>>>
where
    Shared<Atomic<L>>: AnyKind,
{
    fn from(filter: Filter<Fixed<L>>) -> Self {
        filter.convert(|array| Shared(Atomic::new(array)))
    }
}

impl<L: Layout> From<Filter<Shared<Atomic<L>>>> for Filter<Fixed<L>> {
    fn from(filter: Filter<Shared<Atomic<L>>>) -> Self {
        filter.convert(|Shared(array)| Fixed::new(array.shape, array.blocks.into_inner()))
    }
}
