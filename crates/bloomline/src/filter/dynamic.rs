//! The filter whose kind is picked at run time.

use core::time::Duration;
use std::time::SystemTime;

use crate::batch::Batch;
use crate::kind::dynamic::{OneOf, Variant};
use crate::kind::{AnyKind, Atomic, Build, Dynamic, Fixed, Layout, Rotating, Shared, SharedInsert};
use crate::{Builder, Error, Filter, FilterKind, Key};

/// A filter whose kind is known only at run time, from a setting or from the file that it is in.
///
/// It has all the methods that every [`Filter`] has, and picks the kind's code once for each batch.
/// What its kind cannot do, such as `remove` or `rotate`, is an [`Error::Unsupported`].
///
/// `From` and `TryFrom` convert from and to the typed filters without a copy; a failed conversion
/// drops the filter, so ask [`kind`](Filter::kind) first if you would keep it.
///
/// ```
/// use bloomline::{CountingFilter, DynFilter};
///
/// let mut sessions = DynFilter::new("Counting".parse()?, 10_000, 0.01)?;
/// sessions.try_insert_many(&["ada", "grace"])?;
/// assert!(sessions.remove("ada")?);
///
/// let copy = DynFilter::from_bytes(&sessions.to_bytes())?;
/// assert!(CountingFilter::try_from(copy)?.contains("grace"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type DynFilter = Filter<Dynamic>;

impl<K: Variant> From<Filter<K>> for DynFilter {
    fn from(filter: Filter<K>) -> Self {
        filter.convert(|bits| Dynamic(bits.wrap()))
    }
}

impl<K: Variant + AnyKind> TryFrom<DynFilter> for Filter<K> {
    type Error = Error;

    fn try_from(filter: DynFilter) -> Result<Self, Error> {
        let (expected, found) = (K::kind(K::Options::default()), filter.kind());
        let bits = K::unwrap(filter.bits.0).ok_or(Error::WrongKind { expected, found })?;
        Ok(Self::of(bits, filter.hasher, filter.kernel))
    }
}

impl<L: Layout> From<Filter<Shared<Atomic<L>>>> for DynFilter
where
    Fixed<L>: Variant,
{
    fn from(filter: Filter<Shared<Atomic<L>>>) -> Self {
        Filter::<Fixed<L>>::from(filter).into()
    }
}

impl<L: Layout> TryFrom<DynFilter> for Filter<Shared<Atomic<L>>>
where
    Fixed<L>: Variant,
    Shared<Atomic<L>>: AnyKind,
{
    type Error = Error;

    fn try_from(filter: DynFilter) -> Result<Self, Error> {
        Filter::<Fixed<L>>::try_from(filter).map(Self::from)
    }
}

impl Builder<DynFilter> {
    /// Sets the kind; the default is blocked.
    ///
    /// ```
    /// use bloomline::{DynFilter, FilterKind};
    ///
    /// let plan = DynFilter::builder(1_000_000).kind(FilterKind::Compact).fpp(1e-4).plan()?;
    /// assert!(plan.bits_per_key() < 20.0);
    /// assert_eq!(plan.build()?.kind(), FilterKind::Compact);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn kind(mut self, kind: FilterKind) -> Self {
        self.options.kind = Some(kind);
        self
    }

    /// As a [`RotatingFilter`](crate::RotatingFilter)'s builder has it. Other kinds refuse any
    /// number but the default.
    pub fn buckets(mut self, buckets: u32) -> Self {
        self.options.window.buckets = buckets;
        self
    }

    /// As a [`RotatingFilter`](crate::RotatingFilter)'s builder has it. Other kinds refuse it.
    pub fn window(mut self, window: Duration) -> Self {
        self.options.window.length = Some(window);
        self
    }

    /// As a [`ScalableFilter`](crate::ScalableFilter)'s builder has it. Other kinds refuse it.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.options.growth.memory_limit = Some(bytes);
        self
    }
}

impl DynFilter {
    /// An empty filter of this kind, as that kind's own `new` makes it. A rotating one has two buckets.
    ///
    /// # Errors
    ///
    /// As [`Builder::build`].
    pub fn new(kind: FilterKind, capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(capacity).kind(kind).fpp(fpp).build()
    }

    /// Forgets every key.
    pub fn clear(&mut self) {
        match &mut self.bits.0 {
            OneOf::Blocked(array) => array.clear(),
            OneOf::Classic(array) => array.clear(),
            OneOf::Compact(array) => array.clear(),
            OneOf::Counting(array) => array.clear(),
            OneOf::Word(array) => array.clear(),
            OneOf::Scalable(layers) => layers.clear(),
            OneOf::Rotating(ring) => ring.clear(),
            OneOf::Static(layers) => layers.clear(),
        }
    }

    /// Adds every key of `other`.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if they differ in kind, size, k, seed or key settings,
    /// [`Error::MergeBreaksRate`], and [`Error::Unsupported`] if they are scalable, rotating or static.
    /// `self` is then unchanged.
    pub fn union(&mut self, other: &Self) -> Result<(), Error> {
        let kind = self.kind();
        self.merge(other, |ours, theirs| match &mut ours.0 {
            OneOf::Blocked(ours) => ours.unite(theirs.as_kind()),
            OneOf::Classic(ours) => ours.unite(theirs.as_kind()),
            OneOf::Compact(ours) => ours.unite(theirs.as_kind()),
            OneOf::Counting(ours) => ours.unite(theirs.as_kind()),
            OneOf::Word(ours) => ours.unite(theirs.as_kind()),
            OneOf::Scalable(_) | OneOf::Rotating(_) | OneOf::Static(_) => {
                Err(kind.cannot("be merged"))
            }
        })
    }

    /// Keeps the keys that are also in `other`.
    ///
    /// # Errors
    ///
    /// As [`union`](Self::union), and [`Error::Unsupported`] if they are compact.
    pub fn intersect(&mut self, other: &Self) -> Result<(), Error> {
        let kind = self.kind();
        self.merge(other, |ours, theirs| match &mut ours.0 {
            OneOf::Blocked(ours) => ours.intersect(theirs.as_kind()),
            OneOf::Classic(ours) => ours.intersect(theirs.as_kind()),
            OneOf::Counting(ours) => ours.intersect(theirs.as_kind()),
            OneOf::Word(ours) => ours.intersect(theirs.as_kind()),
            OneOf::Compact(_) | OneOf::Scalable(_) | OneOf::Rotating(_) | OneOf::Static(_) => {
                Err(kind.cannot("be intersected"))
            }
        })
    }

    /// Undoes one insert of `key`, as a [`CountingFilter`](crate::CountingFilter) does. Remove only
    /// keys that you inserted.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] unless it is a counting filter.
    pub fn remove<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<bool, Error> {
        let mut removed = [false];
        self.remove_many(&[key], &mut removed).map(|()| removed[0])
    }

    /// Sets `out[i]` to whether `keys[i]` was removed, in order.
    ///
    /// # Errors
    ///
    /// As [`remove`](Self::remove), even with no keys.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[track_caller]
    pub fn remove_many<Q: Key>(&mut self, keys: &[Q], out: &mut [bool]) -> Result<(), Error> {
        let OneOf::Counting(array) = &mut self.bits.0 else {
            return Err(self.kind().cannot("remove keys"));
        };
        array.remove_batch(self.kernel, Batch::new(&self.hasher, keys, out));
        Ok(())
    }

    /// The time that each bucket covers, if it is a rotating filter with a window.
    pub fn period(&self) -> Option<Duration> {
        self.bits.parameters().1.window.period()
    }

    /// Drops the oldest bucket, as a [`RotatingFilter`](crate::RotatingFilter) does.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] unless it is a rotating filter.
    pub fn rotate(&self) -> Result<(), Error> {
        self.ring().map(Rotating::rotate_once)
    }

    /// Rotates up to `now`, as a [`RotatingFilter`](crate::RotatingFilter) does. If there is a
    /// [`period`](Self::period), call it before you insert: a key's age counts from that time.
    ///
    /// # Errors
    ///
    /// If it is not a rotating filter with a window.
    pub fn rotate_to(&self, now: SystemTime) -> Result<(), Error> {
        self.ring()?.rotate_to(now)
    }

    fn ring(&self) -> Result<&Rotating, Error> {
        match &self.bits.0 {
            OneOf::Rotating(Shared(ring)) => Ok(ring),
            _ => Err(self.kind().cannot("rotate")),
        }
    }
}
