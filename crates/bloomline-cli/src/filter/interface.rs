//! What the commands ask of a filter.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomline::plumbing::Lock;

use crate::console;
use crate::input::{Batch, Input, KeyRule};
use crate::report::Report;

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
        let mut count = 0;
        input.for_each_batch("Adding", self.rule(Purpose::Write), |batch| {
            count += batch.len() as u64;
            self.insert(batch)
        })?;
        Ok(count)
    }
}

/// A filter that lives in a file.
pub trait FilterFile: LineFilter {
    /// Replaces the file in one step, and warns if it is overfull. The caller holds its [`lock`].
    fn save(&self, path: &Path) -> Result<()>;
    fn describe(&self, report: &mut Report);
    fn capacity(&self) -> u64;
}

/// Waits for any other program that is writing `target`, which need not exist yet.
pub fn lock(target: &Path) -> Result<Lock> {
    ensure!(
        target != Path::new("-"),
        "cannot write -: a filter is saved to a regular file"
    );
    let announce = || {
        if io::stderr().is_terminal() {
            console::tell(format_args!("waiting to write {}", target.display()));
        }
    };
    Lock::acquire(target, announce).with_context(|| format!("cannot write {}", target.display()))
}
