//! Lets one command at a time replace a filter file.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomline::plumbing;

use crate::console;

/// The right to replace one file, until dropped.
pub struct Lock {
    _held: plumbing::Lock,
}

impl Lock {
    /// Waits for any other program that is writing `target`, which need not exist yet.
    pub fn acquire(target: &Path) -> Result<Self> {
        ensure!(
            target != Path::new("-"),
            "cannot write -: a filter is saved to a regular file"
        );
        let announce = || {
            if io::stderr().is_terminal() {
                console::tell(format_args!("waiting to write {}", target.display()));
            }
        };
        let held = plumbing::Lock::acquire(target, announce)
            .with_context(|| format!("cannot write {}", target.display()))?;
        Ok(Self { _held: held })
    }
}
