//! The checked filter, for threads that change it at once.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::guards::{over_capacity, try_contains_many};
use super::merge::check_same_placement;
use crate::{
    Ability, BlockedFilter, ConcurrentFilter, DynFilter, Error, FilterKind, Health, Key, KeySorts,
};

/// A [`DynFilter`] of any kind whose calls all take `&self`. Each is that filter's call of the same
/// name. Its keys must have no timestamps, as it may not record their sorts.
pub struct SharedFilter(Way);

enum Way {
    /// A blocked filter with no record of sorts to keep. Lookups and inserts take no lock.
    Atomic(ConcurrentFilter, Budget),
    Locked(RwLock<DynFilter>),
}

impl From<DynFilter> for SharedFilter {
    fn from(filter: DynFilter) -> Self {
        if filter.kind() != FilterKind::Blocked || filter.sorts() != KeySorts::ANY {
            return Self(Way::Locked(RwLock::new(filter)));
        }
        let filter = filter.try_into().expect("its kind was checked");
        Self(Way::Atomic(filter, Budget::default()))
    }
}

#[allow(missing_docs, reason = "they are those of `DynFilter`")]
impl SharedFilter {
    #[inline]
    pub fn try_contains(&self, key: &impl Key) -> Result<bool, Error> {
        match &self.0 {
            Way::Atomic(filter, _) => Ok(filter.contains(key)),
            Way::Locked(lock) => read(lock).try_contains(key),
        }
    }

    pub fn try_contains_many(&self, keys: &[impl Key], out: &mut [bool]) -> Result<(), Error> {
        match &self.0 {
            Way::Atomic(filter, _) => try_contains_many(filter, keys, out),
            Way::Locked(lock) => try_contains_many(&read(lock), keys, out),
        }
    }

    #[inline]
    pub fn try_insert(&self, key: &impl Key) -> Result<(), Error> {
        match &self.0 {
            Way::Atomic(filter, budget) => {
                filter.insert(key);
                budget.spend(1);
                Ok(())
            }
            Way::Locked(lock) => write(lock).try_insert(key),
        }
    }

    pub fn try_insert_many(&self, keys: &[impl Key]) -> Result<(), Error> {
        match &self.0 {
            Way::Atomic(filter, budget) => {
                filter.insert_many(keys);
                budget.spend(keys.len());
                Ok(())
            }
            Way::Locked(lock) => write(lock).try_insert_many(keys),
        }
    }

    #[inline]
    pub fn try_insert_if_new(&self, key: &impl Key) -> Result<bool, Error> {
        match &self.0 {
            Way::Atomic(filter, budget) => {
                budget.admit(filter, core::slice::from_ref(key))?;
                let is_new = filter.insert_if_new(key);
                budget.spend(is_new.into());
                Ok(is_new)
            }
            Way::Locked(lock) => write(lock).try_insert_if_new(key),
        }
    }

    pub fn try_insert_many_if_new(&self, keys: &[impl Key], out: &mut [bool]) -> Result<(), Error> {
        match &self.0 {
            Way::Atomic(filter, budget) => {
                (budget.admit(filter, keys)).inspect_err(|_| out.fill(false))?;
                filter.insert_many_if_new(keys, out);
                budget.spend(out.iter().filter(|&&is_new| is_new).count());
                Ok(())
            }
            Way::Locked(lock) => write(lock).try_insert_many_if_new(keys, out),
        }
    }

    pub fn union(&self, other: &DynFilter) -> Result<(), Error> {
        match &self.0 {
            Way::Atomic(filter, budget) => {
                check_same_placement(&filter.plan(), &other.plan())?;
                // Its lookups check no record, so it could not refuse what `other` does.
                let (held, given) = (
                    filter.key_settings().timestamps,
                    other.key_settings().timestamps,
                );
                if held.or(given) != held
                    || other.sorts() != KeySorts::ANY && filter.holds_no_keys()
                {
                    return Err(Error::wrong_key(
                        "the other filter holds timestamps or a table's columns, which a shared \
                         filter cannot note: merge before you share it",
                    ));
                }
                filter.union(&BlockedFilter::try_from(other.try_clone()?)?)?;
                budget.room.store(0, Relaxed);
                Ok(())
            }
            Way::Locked(lock) => write(lock).union(other),
        }
    }

    /// Lends the filter alone, for a call that needs an `ability` which a blocked filter lacks.
    pub fn lock_to(&self, ability: Ability) -> Result<RwLockWriteGuard<'_, DynFilter>, Error> {
        match &self.0 {
            Way::Atomic(filter, _) => Err(filter.kind().cannot(ability)),
            Way::Locked(lock) => Ok(write(lock)),
        }
    }

    pub fn health(&self) -> Health {
        match &self.0 {
            Way::Atomic(filter, _) => filter.health(),
            Way::Locked(lock) => read(lock).health(),
        }
    }

    /// A copy with every key inserted before the call.
    pub fn snapshot(&self) -> Result<DynFilter, Error> {
        match &self.0 {
            Way::Atomic(filter, _) => filter.snapshot().map(DynFilter::from),
            Way::Locked(lock) => read(lock).try_clone(),
        }
    }
}

fn read(lock: &RwLock<DynFilter>) -> RwLockReadGuard<'_, DynFilter> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

fn write(lock: &RwLock<DynFilter>) -> RwLockWriteGuard<'_, DynFilter> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

/// De-duplication's budget. Calls that run at once may each take the last of it. It has a cache line
/// of its own, so that spending does not slow lookups.
#[derive(Default)]
#[repr(align(64))]
struct Budget {
    /// 0 until it is first needed, so threads that only insert never write to it.
    room: AtomicU64,
    counting: Mutex<()>,
}

impl Budget {
    #[inline]
    fn spend(&self, keys: usize) {
        let less = |room: u64| (room > 0 && keys > 0).then(|| room.saturating_sub(keys as u64));
        _ = self.room.fetch_update(Relaxed, Relaxed, less);
    }

    #[inline]
    fn admit(&self, filter: &ConcurrentFilter, keys: &[impl Key]) -> Result<(), Error> {
        match keys.len() as u64 <= self.room.load(Relaxed) {
            true => Ok(()),
            false => self.make_sure_of_room(filter, keys),
        }
    }

    #[cold]
    fn make_sure_of_room(&self, filter: &ConcurrentFilter, keys: &[impl Key]) -> Result<(), Error> {
        let _alone = self.counting.lock();
        let needed = keys.iter().filter(|key| !filter.contains(key)).count();
        let fits = || needed.max(1) as u64 <= self.room.load(Relaxed);
        if !fits() {
            self.room.store(filter.count_room(), Relaxed);
        }
        match fits() {
            true => Ok(()),
            false if needed <= 1 => Err(over_capacity(&filter.plan())),
            false => DynFilter::from(filter.snapshot()?).admit::<bool>(keys),
        }
    }
}
