//! The right to write a filter's file.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bloomline::plumbing::Lock;
use bloomline::{Error, FileInfo};

use super::format::other_format;
use crate::console;

/// Waits for any other program that is writing `target`, which must be a filter, empty or missing.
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
    let lock = Lock::acquire(target, announce)
        .with_context(|| format!("cannot write {}", target.display()))?;
    // A damaged filter may be rebuilt.
    match has_content(target).then(|| FileInfo::read(target)) {
        Some(Err(Error::NotAFilter)) if other_format(target).is_none() => bail!(
            "{}: this is not a filter, so it stays as it is; name another file, or delete it first",
            target.display()
        ),
        Some(Err(error @ Error::Io(_))) => Err(error.into()),
        _ => Ok(lock),
    }
}

/// Refuses to put a filter without keys in the place of another, as a failed download would.
pub fn ensure_vacant(target: &Path) -> Result<()> {
    ensure!(
        !has_content(target),
        "there are no keys, so {} stays as it is; for an empty filter, delete it first",
        target.display()
    );
    Ok(())
}

pub fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| about.len() > 0)
}
