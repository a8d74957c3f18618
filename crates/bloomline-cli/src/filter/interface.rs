//! What the commands ask of a filter.

use std::path::Path;

use anyhow::Result;

use crate::input::{Batch, Input, KeyRule};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Write,
}

/// A filter that takes lines as keys. They must have passed its [`rule`](Self::rule).
pub trait LineFilter {
    fn rule(&self, purpose: Purpose) -> KeyRule;
    fn insert(&mut self, batch: &Batch) -> Result<()>;
    fn contains(&mut self, batch: &Batch, answers: &mut [bool]) -> Result<()>;

    /// Inserts all of `input`, and returns how many keys that was.
    fn insert_all(&mut self, input: &Input) -> Result<u64> {
        let rule = self.rule(Purpose::Write);
        input.for_each_batch("Adding", rule, |batch| self.insert(batch))
    }
}

/// A filter that lives in a file.
pub trait FilterFile: LineFilter {
    /// Replaces the file in one step, and warns if it is overfull. The caller holds its lock.
    /// From here on a signal is put off, so that it leaves no temporary file.
    fn save(&self, path: &Path) -> Result<()>;
    fn capacity(&self) -> u64;
    /// About how many keys it holds, unless it is too full to tell.
    fn keys(&self) -> Option<u64>;
}

/// A new filter, and how many keys its list had.
pub type Built = (Box<dyn FilterFile>, u64);
