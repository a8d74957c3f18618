//! A filter's bits, and every change to them.

use bloomline::{DynFilter, Error, FilterKind, Mapped, Prehashed, TimestampSorts};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::batch::{Batch, ROWS};
use crate::error::{check_room, full, to_python};
use crate::key::Hashed;
use crate::timestamps;

pub type Merge = fn(&mut DynFilter, &DynFilter) -> Result<(), Error>;

pub struct Contents {
    bits: Bits,
    /// How many more keys de-duplication may take before the bits must be counted again.
    room: u64,
    /// A rotating filter also keeps the keys that it calls old.
    repeats_take_room: bool,
    /// Whether it was made empty, and has had no key since.
    is_blank: bool,
}

#[expect(clippy::large_enum_variant, reason = "the large one is the common one")]
enum Bits {
    Owned(DynFilter),
    /// Boxed, so that telling the two apart is a branch, which a lookup need not wait for.
    Mapped(Box<Mapped<DynFilter>>),
}

impl From<DynFilter> for Contents {
    fn from(filter: DynFilter) -> Self {
        Self {
            repeats_take_room: filter.kind() == FilterKind::Rotating,
            bits: Bits::Owned(filter),
            room: 0,
            is_blank: false,
        }
    }
}

impl From<Mapped<DynFilter>> for Contents {
    fn from(filter: Mapped<DynFilter>) -> Self {
        Self {
            bits: Bits::Mapped(Box::new(filter)),
            room: 0,
            repeats_take_room: false,
            is_blank: false,
        }
    }
}

impl Contents {
    /// Takes a new filter, which has been given keys unless it `is_blank`.
    pub fn built(filter: DynFilter, is_blank: bool) -> Self {
        Self {
            room: if is_blank { filter.capacity() } else { 0 },
            is_blank,
            ..filter.into()
        }
    }

    #[inline(always)]
    pub fn filter(&self) -> &DynFilter {
        match &self.bits {
            Bits::Owned(filter) => filter,
            Bits::Mapped(filter) => filter,
        }
    }

    #[inline(always)]
    fn filter_mut(&mut self) -> PyResult<&mut DynFilter> {
        match &mut self.bits {
            Bits::Owned(filter) => Ok(filter),
            Bits::Mapped(_) => Err(PyTypeError::new_err(
                "a mapped filter is read-only: change its copy(), or its file with Filter.edit",
            )),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.is_blank
    }

    pub fn copy(&self) -> PyResult<Self> {
        check_room(self.filter().size_in_bytes())?;
        Ok(Self {
            bits: Bits::Owned(self.filter().clone()),
            ..*self
        })
    }

    #[inline(always)]
    pub fn record(&mut self, sorts: TimestampSorts) -> PyResult<()> {
        timestamps::record(self.filter_mut()?, sorts)
    }

    #[inline(always)]
    pub fn add(&mut self, Hashed { hash, timestamps }: Hashed) -> PyResult<()> {
        self.record(timestamps)?;
        self.spend(1);
        self.filter_mut()?.try_insert(&hash).map_err(to_python)
    }

    pub fn add_many(&mut self, batch: &Batch) -> PyResult<()> {
        let hashes = &batch.hashes;
        if hashes.is_empty() {
            timestamps::check(self.filter(), batch.timestamps)?;
        } else {
            self.record(batch.timestamps)?;
        }
        self.spend(hashes.len() as u64);
        (self.filter_mut()?.try_insert_many(hashes)).map_err(to_python)
    }

    /// `None` if no room is known. Nothing has then changed.
    #[inline(always)]
    pub fn add_if_new(&mut self, Hashed { hash, timestamps }: Hashed) -> PyResult<Option<bool>> {
        // Even a repeat is refused, as an overfull filter takes every key for one.
        if self.room == 0 {
            return Ok(None);
        }
        self.record(timestamps)?;
        let is_new = (self.filter_mut()?.try_insert_if_new(&hash)).map_err(to_python)?;
        self.spend(u64::from(is_new | self.repeats_take_room));
        Ok(Some(is_new))
    }

    /// Reads all the bits to learn whether there is room.
    pub fn recount_and_add_if_new(&mut self, hash: Hashed) -> PyResult<bool> {
        timestamps::check(self.filter(), hash.timestamps)?;
        self.recount()?;
        self.add_if_new(hash)?.ok_or_else(|| full(self.filter()))
    }

    /// Appends an answer for each row. If the new keys do not all fit, none is added.
    pub fn add_many_if_new(&mut self, batches: &[Batch], answers: &mut Vec<bool>) -> PyResult<()> {
        self.check_timestamps(batches)?;
        let mut needed = count_keys(batches);
        if needed > self.room && !self.repeats_take_room {
            needed = self.count_absent(batches).max(1);
        }
        if needed > self.room {
            self.recount()?;
        }
        if needed <= self.room {
            return self.add_unchecked(batches, answers);
        }
        if self.room > 0 {
            // Repeats among the keys may let them fit, which only the bits can tell.
            let mut trial = self.copy()?;
            trial.add_unchecked(batches, answers)?;
            trial.recount()?;
            if trial.room > 0 {
                *self = trial;
                return Ok(());
            }
        }
        Err(full(self.filter()))
    }

    fn add_unchecked(&mut self, batches: &[Batch], answers: &mut Vec<bool>) -> PyResult<()> {
        batches.iter().try_for_each(|batch| {
            batch.answer(answers, |hashes, new| {
                if !hashes.is_empty() {
                    self.record(batch.timestamps)?;
                }
                (self.filter_mut()?.try_insert_many_if_new(hashes, new)).map_err(to_python)?;
                let kept = new.iter().filter(|&&new| new | self.repeats_take_room);
                self.spend(kept.count() as u64);
                Ok(())
            })
        })
    }

    pub fn remove(&mut self, key: Hashed) -> PyResult<bool> {
        timestamps::check(self.filter(), key.timestamps)?;
        self.filter_mut()?.remove(&key.hash).map_err(to_python)
    }

    /// Appends an answer for each row. If the absent keys show a wrong list, none is removed.
    pub fn remove_many(&mut self, batches: &[Batch], answers: &mut Vec<bool>) -> PyResult<()> {
        self.check_timestamps(batches)?;
        let filter = self.filter_mut()?;
        // A kind that cannot remove says so first.
        (filter.remove_many::<Prehashed>(&[], &mut [])).map_err(to_python)?;
        batches.iter().try_for_each(|batch| {
            batch.answer(answers, |hashes, removed| {
                filter.remove_many(hashes, removed).map_err(to_python)
            })
        })
    }

    pub fn merge(&mut self, other: &Self, merge: Merge) -> PyResult<()> {
        merge(self.filter_mut()?, other.filter()).map_err(to_python)?;
        self.room = 0;
        self.is_blank &= other.is_blank;
        Ok(())
    }

    pub fn clear(&mut self) -> PyResult<()> {
        self.filter_mut()?.clear();
        timestamps::set(self.filter_mut()?, TimestampSorts::default());
        self.is_blank = false;
        Ok(())
    }

    #[inline(always)]
    fn spend(&mut self, keys: u64) {
        self.room = self.room.saturating_sub(keys);
        self.is_blank &= keys == 0;
    }

    fn recount(&mut self) -> PyResult<()> {
        let filter = self.filter_mut()?;
        // A kind that takes no keys says so first.
        (filter.try_insert_many::<Prehashed>(&[])).map_err(to_python)?;
        self.room = filter.room().unwrap_or(0);
        Ok(())
    }

    fn check_timestamps(&self, batches: &[Batch]) -> PyResult<()> {
        let held = self.filter().key_settings().timestamps;
        let mut given = batches.iter().map(|batch| batch.timestamps);
        given.try_fold(held, timestamps::join).map(drop)
    }

    fn count_absent(&self, batches: &[Batch]) -> u64 {
        let mut found = [false; ROWS];
        let absent = batches.iter().map(|Batch { hashes, .. }| {
            let found = &mut found[..hashes.len()];
            self.filter().contains_many(hashes, found);
            found.iter().filter(|&&found| !found).count() as u64
        });
        absent.sum()
    }
}

fn count_keys(batches: &[Batch]) -> u64 {
    batches.iter().map(|batch| batch.hashes.len() as u64).sum()
}
