//! The rules that a `DynFilter` checks. A typed filter has no [`Guard`], so they cost it nothing.
//!
//! [`Guard`]: crate::kind::Guard

use arrayvec::ArrayVec;

use crate::batch::{Answer, HELD};
use crate::key::Form;
use crate::kind::{AnyKind, Kind};
use crate::storage::check_memory;
use crate::{Ability, Error, Filter, Key, KeySettings, KeySorts, Plan, Prehashed};

/// How many more keys de-duplication may call new, in a filter of this plan that holds `held`.
///
/// Count them down, and then ask again: 0 means that it must stop. That is never within the
/// capacity, and before the chance of dropping a new key is three times the planned rate.
pub fn room_in_plan<K: AnyKind>(plan: &Plan<Filter<K>>, held: u64) -> u64 {
    // Short of three times, as `held` is an estimate.
    let highest = f64::min(2.8 * plan.fpp(), plan.fpp().midpoint(1.0));
    let (mut most, mut too_many) = (plan.capacity(), u64::MAX);
    while too_many - most > 1 {
        let middle = most.midpoint(too_many);
        if plan.fpp_at(middle) <= highest {
            most = middle;
        } else {
            too_many = middle;
        }
    }
    // Asking reads the whole filter, so the last few keys are not worth it.
    let room = most.saturating_sub(held);
    if held > plan.capacity() && room < (most - plan.capacity()) / 8 {
        return 0;
    }
    // The keys that are dropped count in the model, but the caller cannot count them.
    libm::ceil(room as f64 * (1.0 - highest)) as u64
}

/// The error of a filter of this plan that has no room.
pub fn over_capacity<K: AnyKind>(plan: &Plan<Filter<K>>) -> Error {
    let (kind, capacity) = (plan.kind(), plan.capacity());
    Error::OverCapacity { kind, capacity }
}

/// Passes unless a list to remove, of which a filter at the rate `fpp` found `present` keys and
/// lacked `absent`, looks like the wrong list, or is likely to have false positives among the former.
pub(super) fn check_removal(fpp: f64, present: u64, absent: u64) -> Result<(), Error> {
    let false_positives = absent as f64 * fpp / (1.0 - fpp);
    if (present > 0 && false_positives >= 0.1) || absent / 4 >= present.max(1) {
        return Err(Error::WrongList { present, absent });
    }
    Ok(())
}

/// `contains_many`, unless `try_contains` would refuse one of the keys.
#[inline(always)]
pub fn try_contains_many<K: AnyKind>(
    filter: &Filter<K>,
    keys: &[impl Key],
    out: &mut [bool],
) -> Result<(), Error> {
    filter
        .check_keys(keys)
        .map(|()| filter.contains_many(keys, out))
}

/// Passes if the text among `keys` passes [`KeySettings::check_text`], and there is memory to rewrite it.
#[inline(always)]
pub fn check_texts(settings: KeySettings, keys: &[impl Key]) -> Result<(), Error> {
    #[cold]
    fn check(settings: KeySettings, bytes: &[u8], is_text: bool) -> Result<(), Error> {
        // Rewriting makes copies, which may be several times as long.
        if bytes.len() > 1024 {
            check_memory(bytes.len().saturating_mul(16))?;
        }
        if is_text {
            settings.check_text(bytes)
        } else {
            Ok(())
        }
    }
    if !settings.alters_text() {
        return Ok(());
    }
    keys.iter().try_for_each(|key| match key.form() {
        Form::Bytes(bytes) => check(settings, bytes, key.sorts() == KeySorts::TEXT),
        _ => Ok(()),
    })
}

#[inline(always)]
fn sorts_of(keys: &[impl Key]) -> KeySorts {
    (keys.iter()).fold(KeySorts::default(), |sorts, key| sorts.or(key.sorts()))
}

impl<K: AnyKind> Filter<K> {
    #[inline(always)]
    pub(super) fn check_sorts(&self, given: KeySorts) -> Result<(), Error> {
        match self.bits.guard() {
            Some(guard) if !guard.sorts.covers(given) => {
                guard.sorts.check(given, self.hasher.settings)
            }
            _ => Ok(()),
        }
    }

    /// Whether its record plainly has the sorts of all these keys.
    #[inline(always)]
    pub(super) fn expects(&self, keys: &[impl Key]) -> bool {
        (self.bits.guard()).is_none_or(|guard| guard.sorts.covers(sorts_of(keys)))
    }

    #[inline(always)]
    pub(super) fn check_keys(&self, keys: &[impl Key]) -> Result<(), Error> {
        if self.expects(keys) || self.check_sorts(sorts_of(keys)).is_ok() {
            return Ok(());
        }
        (keys.iter()).try_for_each(|key| self.check_sorts(KeySorts::to_ask_for(key)))
    }

    /// Whether "absent" would mean nothing for `key`.
    #[inline(always)]
    pub(super) fn cannot_answer(&self, key: &(impl Key + ?Sized)) -> bool {
        #[cold]
        fn is_refused<K: AnyKind>(filter: &Filter<K>, key: impl Key) -> bool {
            filter.check_sorts(KeySorts::to_ask_for(&key)).is_err()
        }
        !self.expects(&[key]) && is_refused(self, key)
    }

    #[inline(always)]
    pub(super) fn record_sorts(&mut self, given: KeySorts) -> Result<(), Error> {
        match self.bits.guard() {
            Some(guard) if !guard.sorts.covers(given) => self.change_record(given, false),
            _ => Ok(()),
        }
    }

    /// A column starts the record if it is `all` that the filter holds. Other keys only widen it,
    /// and only if they can go in.
    #[cold]
    pub(super) fn change_record(&mut self, given: KeySorts, all: bool) -> Result<(), Error> {
        if !all {
            self.kind().require(Ability::Insert)?;
        }
        let starts = given.is_column() && (all || self.holds_no_keys());
        let (Some(guard), settings) = (self.bits.guard_mut(), &mut self.hasher.settings) else {
            return Ok(());
        };
        settings.timestamps.check(given.timestamps)?;
        given.check_key_type(settings.key_type)?;
        settings.timestamps = settings.timestamps.or(given.timestamps);
        guard.sorts = if starts { given } else { guard.sorts.or(given) }.as_record();
        Ok(())
    }

    pub(crate) fn holds_no_keys(&self) -> bool {
        match self.bits.guard().and_then(|guard| guard.has_keys) {
            Some(has_keys) => !has_keys,
            None => self.bits.is_empty(),
        }
    }

    /// A copy, or [`Error::OutOfMemory`] where `clone` would end the process.
    pub fn try_clone(&self) -> Result<Self, Error> {
        // Each large array takes up to a huge page more, to be aligned to one.
        let size = self.size_in_bytes();
        check_memory(size.saturating_add(size.min(64 << 20))).map(|()| self.clone())
    }

    /// Reads all the bits to learn how many more keys de-duplication may call new.
    pub(super) fn count_room(&self) -> u64 {
        if self.kind().can(Ability::Grow) {
            return u64::MAX;
        }
        let fullest = self.bits.health_of_fullest_array();
        // In a tiny filter, the estimate's error alone could use up the room.
        room_in_plan(&self.plan(), fullest.estimated_keys).max((!fullest.over_capacity).into())
    }
}

impl<K: Kind> Filter<K> {
    /// Passes if `keys` may go in. Where the answers are wanted they are a lookup too, and all the
    /// new keys must fit the budget.
    #[inline(always)]
    pub(super) fn admit<A: Answer>(&mut self, keys: &[impl Key]) -> Result<(), Error> {
        let Some(guard) = self.bits.guard() else {
            return Ok(());
        };
        if guard.expires && !keys.is_empty() && self.bits.awaits_time() {
            return Err(Error::NoEventTime);
        }
        if A::WANTED {
            self.check_keys(keys)?;
            if keys.len() as u64 > guard.room {
                self.make_sure_of_room(keys)?;
            }
        }
        self.record_sorts(sorts_of(keys))
    }

    /// Counts keys that went in with these answers.
    #[inline(always)]
    pub(super) fn spend<A: Answer>(&mut self, answers: &[A]) {
        if let Some(guard) = self.bits.guard_mut()
            && !answers.is_empty()
        {
            let kept = |answer: &&A| answer.may_be_new() | guard.expires;
            guard.room = (guard.room).saturating_sub(answers.iter().filter(kept).count() as u64);
            guard.has_keys = Some(true);
        }
    }

    #[cold]
    fn make_sure_of_room<Q: Key>(&mut self, keys: &[Q]) -> Result<(), Error> {
        let guard = *self.bits.guard().expect("only a guard has a budget");
        // As hashes, they need no copy of the batch code for their own type.
        let hasher = self.hasher;
        let hash = |key: &Q| Prehashed(key.hash_key(&hasher));
        // Even repeats need some room, as an overfull filter takes every key for one.
        let needed = match guard.expires {
            true => keys.len(),
            false => (self.contains_each(keys.iter().map(hash)))
                .filter(|(_, found)| !found)
                .count(),
        };
        let needed = needed.max(1) as u64;
        if needed <= guard.room || needed <= self.recount()? {
            return Ok(());
        }
        // Repeats among the keys may let them fit, which only the bits can tell.
        let mut trial = self.try_clone()?;
        for keys in keys.chunks(HELD) {
            trial.try_insert_many(&ArrayVec::<_, HELD>::from_iter(keys.iter().map(hash)))?;
        }
        trial.recount().map(drop)
    }

    /// Reads all the bits to learn its room, which is at least 1.
    pub(super) fn recount(&mut self) -> Result<u64, Error> {
        self.kind().require(Ability::Insert)?;
        let room = self.count_room();
        self.bits.guard_mut().expect("as above").room = room;
        match room {
            0 => Err(over_capacity(&self.plan())),
            _ => Ok(room),
        }
    }
}
