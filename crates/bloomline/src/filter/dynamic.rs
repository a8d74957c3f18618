//! The filter whose kind is picked at run time.

use core::time::Duration;
use std::time::SystemTime;

use super::guards::check_removal;
use crate::batch::Batch;
use crate::kind::dynamic::{OneOf, Variant};
use crate::kind::{AnyKind, Atomic, Build, Dynamic, Fixed, Layout, Rotating, Shared};
use crate::{Ability, Clock, Error, Filter, FilterKind, Key, KeySorts, TimestampSorts};

/// The checked filter: of a kind that a setting or a file names at run time, and with every guard.
/// The command and the other languages are thin layers over it.
///
/// It has all the methods that every [`Filter`] has, and picks the kind's code once for each batch.
/// It refuses these calls, and is then unchanged:
///
/// | Call | Error |
/// |---|---|
/// | What its kind [cannot](FilterKind::can) do | [`Error::Unsupported`] |
/// | De-duplicating far past the capacity, with `try_insert_if_new` or its batch | [`Error::OverCapacity`] |
/// | Asking for keys of other [sorts](KeySorts) than it holds | [`Error::WrongKey`] |
/// | Adding keys to a filter of [events](Clock::Events), before [`rotate_to`](Self::rotate_to) | [`Error::NoEventTime`] |
/// | [`remove_many`](Self::remove_many) with the wrong list | [`Error::WrongList`] |
/// | A [`union`](Self::union) that would break the rate | [`Error::MergeBreaksRate`] |
/// | A [`save`](Filter::save) over a file that is not a filter | [`Error::ForeignFile`] |
/// | A save of a [blank](Self::is_blank) filter over one with keys | [`Error::WouldLoseKeys`] |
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

impl<K: Variant + AnyKind> From<Filter<K>> for DynFilter {
    fn from(filter: Filter<K>) -> Self {
        filter.convert(Dynamic::new)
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

impl DynFilter {
    /// An empty filter of this kind, as that kind's own `new` makes it. A rotating one has two buckets.
    pub fn new(kind: FilterKind, capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(capacity).kind(kind).fpp(fpp).build()
    }

    /// [`contains`](Filter::contains), unless the key fails the [`check`](Self::check).
    #[inline(always)]
    pub fn try_contains<Q: Key + ?Sized>(&self, key: &Q) -> Result<bool, Error> {
        self.check_keys(&[key]).map(|()| self.contains(key))
    }

    /// Passes if it can answer for keys of these sorts. Call it before you ask with a batch, or with
    /// hashes of your own.
    ///
    /// # Errors
    ///
    /// [`Error::WrongKey`] if it holds timestamps of the other sort, or was filled from columns of
    /// another number or sort.
    #[inline(always)]
    pub fn check(&self, sorts: KeySorts) -> Result<(), Error> {
        self.check_sorts(sorts)
    }

    /// Notes the sorts of keys that are about to go in as hashes. The first keys of an empty filter
    /// start its record, if they are a [column](KeySorts::of_column). Later ones only widen it.
    ///
    /// # Errors
    ///
    /// [`Error::WrongKey`] for timestamps of the other sort, or a column that its key type excludes.
    #[inline(always)]
    pub fn record(&mut self, sorts: KeySorts) -> Result<(), Error> {
        self.record_sorts(sorts)
    }

    /// As [`record`](Self::record), for a filter that was just built from hashes of such keys alone.
    pub fn declare(&mut self, sorts: KeySorts) -> Result<(), Error> {
        self.change_record(sorts, true)
    }

    /// Its record of the sorts of key that it holds.
    pub fn sorts(&self) -> KeySorts {
        self.bits.1.sorts
    }

    /// How many more new keys de-duplication is sure to take, or [`Error::OverCapacity`] if none.
    /// If [`known_room`](Self::known_room) is 0, this reads all of its bits.
    pub fn room(&mut self) -> Result<u64, Error> {
        match self.known_room() {
            0 => self.recount(),
            room => Ok(room),
        }
    }

    /// What is left of its last count of its [`room`](Self::room).
    #[inline(always)]
    pub fn known_room(&self) -> u64 {
        self.bits.1.room
    }

    /// Whether it has no keys, though none were cleared, removed or rotated out. That is what a failed
    /// download gives, so such a filter may not replace one that has keys.
    pub fn is_blank(&self) -> bool {
        !self.bits.1.was_emptied && self.holds_no_keys()
    }

    /// Forgets every key, and their sorts.
    pub fn clear(&mut self) {
        self.hasher.settings.timestamps = TimestampSorts::default();
        self.bits.clear();
    }

    /// Adds every key of `other`, which must have the same kind, size, k, seed and key settings.
    pub fn union(&mut self, other: &Self) -> Result<(), Error> {
        let kind = self.kind();
        let sorts = match (self.holds_no_keys(), other.holds_no_keys()) {
            (_, true) => self.sorts(),
            (true, false) => other.sorts(),
            (false, false) => self.sorts().or(other.sorts()).as_record(),
        };
        self.merge(other, |ours, theirs| match &mut ours.0 {
            OneOf::Blocked(ours) => ours.unite(theirs.as_kind()),
            OneOf::Classic(ours) => ours.unite(theirs.as_kind()),
            OneOf::Compact(ours) => ours.unite(theirs.as_kind()),
            OneOf::Counting(ours) => ours.unite(theirs.as_kind()),
            OneOf::Word(ours) => ours.unite(theirs.as_kind()),
            OneOf::Cuckoo(_) | OneOf::Scalable(_) | OneOf::Rotating(_) | OneOf::Static(_) => {
                Err(kind.cannot(Ability::Union))
            }
        })?;
        self.bits.1.sorts = sorts;
        self.bits.1.forget_count();
        Ok(())
    }

    /// Keeps the keys that are also in `other`, which must be alike as for a [`union`](Self::union).
    /// It refuses filters that were filled from columns that never match.
    pub fn intersect(&mut self, other: &Self) -> Result<(), Error> {
        let kind = self.kind();
        kind.require(Ability::Intersect)?;
        self.check(other.sorts().known())?;
        self.merge(other, |ours, theirs| match &mut ours.0 {
            OneOf::Blocked(ours) => ours.intersect(theirs.as_kind()),
            OneOf::Classic(ours) => ours.intersect(theirs.as_kind()),
            OneOf::Counting(ours) => ours.intersect(theirs.as_kind()),
            OneOf::Word(ours) => ours.intersect(theirs.as_kind()),
            OneOf::Compact(_)
            | OneOf::Cuckoo(_)
            | OneOf::Scalable(_)
            | OneOf::Rotating(_)
            | OneOf::Static(_) => Err(kind.cannot(Ability::Intersect)),
        })?;
        self.bits.1.forget_count();
        Ok(())
    }

    /// Undoes one insert of `key`, as a [`CountingFilter`](crate::CountingFilter) does. Remove only
    /// keys that you inserted.
    pub fn remove<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<bool, Error> {
        let mut removed = [false];
        self.take_out(&[key], &mut removed).map(|()| removed[0])
    }

    /// Sets `out[i]` to whether `keys[i]` was removed, in order. If any is absent, it reads all the
    /// bits to learn its rate.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`], even with no keys. [`Error::WrongList`] if so many are absent that
    /// the list is the wrong one, or has false positives, whose removal would lose other keys.
    #[track_caller]
    pub fn remove_many<Q: Key>(&mut self, keys: &[Q], out: &mut [bool]) -> Result<(), Error> {
        // Only removing them shows the keys that the list has more often than the filter.
        self.check_keys(keys)?;
        let absent = if let OneOf::Cuckoo(table) = &mut self.bits.0 {
            table.rehearse_removal(keys.iter().map(|key| key.hash_key(&self.hasher)))?
        } else {
            self.take_out(keys, out)?;
            if !out.contains(&false) {
                return Ok(());
            }
            let removed = keys.iter().zip(&*out).filter(|&(_, &removed)| removed);
            for (key, _) in removed.rev() {
                self.write::<()>(key)?;
            }
            out.iter().filter(|&&removed| !removed).count() as u64
        };
        if absent > 0 {
            out.fill(false);
            check_removal(self.health().fpp, keys.len() as u64 - absent, absent)?;
        }
        self.take_out(keys, out)
    }

    #[track_caller]
    fn take_out<Q: Key>(&mut self, keys: &[Q], out: &mut [bool]) -> Result<(), Error> {
        self.kind().require(Ability::Remove)?;
        self.check_keys(keys)?;
        let batch = Batch::new(&self.hasher, keys, out);
        match &mut self.bits.0 {
            OneOf::Counting(array) => array.remove_batch(self.kernel, batch),
            OneOf::Cuckoo(table) => table.remove_batch(self.kernel, batch),
            OneOf::Blocked(_) | OneOf::Classic(_) | OneOf::Compact(_) | OneOf::Word(_) => {}
            OneOf::Scalable(_) | OneOf::Rotating(_) | OneOf::Static(_) => {}
        }
        self.bits.1.was_emptied |= out.contains(&true);
        Ok(())
    }

    /// How many buckets it has, if it is a rotating filter.
    pub fn buckets(&self) -> Option<u32> {
        self.plan().buckets()
    }

    /// How long it keeps a key at least, if it is a rotating filter with a window.
    pub fn window(&self) -> Option<Duration> {
        self.bits.parameters().1.window.length
    }

    /// Whose time it follows, if it has a window.
    pub fn clock(&self) -> Option<Clock> {
        self.ring().ok()?.clock()
    }

    /// Has it follow that clock from now on, as a [`RotatingFilter`](crate::RotatingFilter) does.
    ///
    /// # Errors
    ///
    /// If it is not a rotating filter with a window.
    pub fn set_clock(&self, clock: Clock) -> Result<(), Error> {
        self.ring()?.set_clock(clock)
    }

    /// The time that each bucket covers, if it is a rotating filter with a window.
    pub fn period(&self) -> Option<Duration> {
        self.bits.parameters().1.window.period()
    }

    /// Drops the oldest bucket, as a [`RotatingFilter`](crate::RotatingFilter) does.
    pub fn rotate(&self) -> Result<(), Error> {
        self.ring().map(Rotating::rotate_once)
    }

    /// Gives it the time of an event, as to a [`RotatingFilter`](crate::RotatingFilter).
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
            _ => Err(self.kind().cannot(Ability::Expire)),
        }
    }
}
