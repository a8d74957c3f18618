//! Rows of keys, once they are hashed.

use bloomline::{KeySorts, Prehashed};
use pyo3::prelude::*;

use crate::error::{check_room, reserve, to_python};
use crate::key::Hashed;
use crate::locked::Gil;

/// The most rows in a batch: enough to repay a lock and to keep the prefetches under way.
pub const ROWS: usize = 4096;

/// More than reading one batch allocates for its own use.
const SCRATCH_BYTES: usize = 1 << 20;

/// Takes each batch in turn. One that has only nulls has no sorts, whatever its column's type.
pub type Sink<'a> = dyn FnMut(Gil<'_>, &Batch) -> PyResult<()> + Send + 'a;

#[derive(Default)]
pub struct Batch {
    /// One for each row that is not null.
    pub hashes: Vec<Prehashed>,
    /// The other rows, in rising order.
    pub nulls: Vec<usize>,
    pub sorts: KeySorts,
    /// Whether it has text that `sorts` leaves out, as it spells no value.
    pub spares_text: bool,
}

impl Batch {
    pub fn rows(&self) -> usize {
        self.hashes.len() + self.nulls.len()
    }

    #[inline(always)]
    pub fn push(&mut self, key: Option<Hashed>) {
        match key {
            Some(key) => self.hashes.push(key.hash),
            None => self.nulls.push(self.rows()),
        }
    }

    /// Gives a `MemoryError` while there is still room to read the next batch.
    pub fn append(&mut self, other: &Self) -> PyResult<()> {
        reserve(&mut self.hashes, other.hashes.len())?;
        reserve(&mut self.nulls, other.nulls.len())?;
        let rows = self.rows();
        self.nulls.extend(other.nulls.iter().map(|row| rows + row));
        self.hashes.extend_from_slice(&other.hashes);
        self.sorts = self.sorts.join(other.sorts).map_err(to_python)?;
        self.spares_text |= other.spares_text;
        check_room(SCRATCH_BYTES)
    }

    pub fn clear(&mut self) {
        self.hashes.clear();
        self.nulls.clear();
    }

    /// Appends an answer for each row: that of `ask` for a hash, and `false` for a null.
    pub fn answer(
        &self,
        answers: &mut Vec<bool>,
        ask: impl FnOnce(&mut [bool]) -> PyResult<()>,
    ) -> PyResult<()> {
        let mut given = Vec::new();
        reserve(&mut given, self.hashes.len())?;
        reserve(answers, self.rows())?;
        given.resize(self.hashes.len(), false);
        ask(&mut given)?;
        self.spread(&given, false, answers);
        Ok(())
    }

    /// Appends a value for each row: the next of `given` for a hash, and `null` for a null.
    pub fn spread<T: Copy>(&self, given: &[T], null: T, values: &mut Vec<T>) {
        let mut start = 0;
        for (earlier_nulls, row) in self.nulls.iter().enumerate() {
            let end = row - earlier_nulls;
            values.extend_from_slice(&given[start..end]);
            values.push(null);
            start = end;
        }
        values.extend_from_slice(&given[start..]);
    }

    /// Makes these rows nulls, in rising order, and moves its own rows down past them.
    pub fn insert_nulls(&mut self, mut rows: Vec<usize>) {
        let mut passed = 0;
        for null in &mut self.nulls {
            while rows.get(passed).is_some_and(|&row| row <= *null + passed) {
                passed += 1;
            }
            *null += passed;
        }
        self.nulls.append(&mut rows);
        self.nulls.sort();
    }
}
