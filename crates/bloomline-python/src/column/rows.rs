//! Makes one key of each row, from the hashes of its columns.

use std::ops::Range;

use bloomline::plumbing::hash_tuple;
use bloomline::{KeyHasher, KeySorts, Prehashed};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::error::to_python;
use crate::key::{self, MOST_PARTS};

pub struct Rows {
    columns: Vec<Vec<Prehashed>>,
    sorts: Vec<KeySorts>,
}

impl Rows {
    pub fn check_width(columns: usize) -> PyResult<()> {
        if (1..=MOST_PARTS).contains(&columns) {
            return Ok(());
        }
        Err(PyTypeError::new_err(format!(
            "a row key has 1 to {MOST_PARTS} columns, not {columns}: \
             select the columns that identify a row"
        )))
    }

    pub fn new(columns: usize) -> PyResult<Self> {
        Self::check_width(columns)?;
        Ok(Self {
            columns: vec![Vec::new(); columns],
            sorts: vec![KeySorts::default(); columns],
        })
    }

    /// The number of rows, if every column has the same.
    pub fn count(&self) -> Option<usize> {
        let rows = self.columns[0].len();
        (self.columns.iter().all(|column| column.len() == rows)).then_some(rows)
    }

    /// Appends `batch` to a column.
    pub fn extend(&mut self, hasher: &KeyHasher, part: usize, batch: &Batch) -> PyResult<()> {
        batch.spread(
            &batch.hashes,
            key::none(hasher).hash,
            &mut self.columns[part],
        );
        // Nulls alone are `None`s, which are of no sort.
        if !batch.hashes.is_empty() {
            self.sorts[part] = self.sorts[part].join(batch.sorts).map_err(to_python)?;
        }
        Ok(())
    }

    /// Fills `batch` from some of the rows.
    pub fn hash(&self, hasher: &KeyHasher, rows: Range<usize>, batch: &mut Batch) {
        batch.clear();
        batch.sorts = KeySorts::row(&self.sorts);
        let hash = |parts: &[[u8; 8]]| Prehashed(hash_tuple(hasher, parts));
        // A pair's hash is two multiplications, once the compiler knows its length.
        if let [first, second] = &self.columns[..] {
            let pairs = first[rows.clone()].iter().zip(&second[rows]);
            let hashes =
                pairs.map(|(first, second)| hash(&[first.0, second.0].map(u64::to_le_bytes)));
            return batch.hashes.extend(hashes);
        }
        // All are written before any is read, as a load that spans two fresh stores would stall.
        let width = self.columns.len();
        let mut parts = vec![[0; 8]; rows.len() * width];
        for (part, column) in self.columns.iter().enumerate() {
            for (row, hash) in parts.chunks_exact_mut(width).zip(&column[rows.clone()]) {
                row[part] = hash.0.to_le_bytes();
            }
        }
        batch.hashes.extend(parts.chunks_exact(width).map(hash));
    }
}
