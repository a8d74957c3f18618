//! The right to write a filter's file.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomline::Error;
use bloomline::plumbing::{Lock, check_replaceable};
use bloomline_guava::{ByteArrayFunnel, GuavaFilter, is_guava_file};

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
    check_target(target, || false).map(|()| lock)
}

/// The library's rule of what a save may replace, with Guava's files as filters too.
pub(super) fn check_target(target: &Path, is_blank: impl Fn() -> bool) -> Result<()> {
    let checked = match check_replaceable(target, &is_blank) {
        Err(Error::ForeignFile) if is_guava_file(target) => {
            let old = || GuavaFilter::load(ByteArrayFunnel, target);
            let loses_keys = is_blank() && old()?.health().fill_ratio > 0.0;
            (!loses_keys).then_some(()).ok_or(Error::WouldLoseKeys)
        }
        Err(error @ Error::Io(_)) => return Err(error.into()),
        checked => checked,
    };
    checked.with_context(|| target.display().to_string())
}
