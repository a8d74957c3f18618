//! Lets one command at a time replace a filter file.

use std::fs::{self, File, TryLockError};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;

use crate::console;

/// The right to replace one file, until dropped.
///
/// Saving renames a new file over the old one, which would leave a lock on the filter itself
/// behind on the old one. So the lock is on an empty file beside it.
pub struct Lock {
    lock_file: PathBuf,
    _held: Handle,
}

impl Lock {
    /// Waits for any other command that is writing `target`, which need not exist yet.
    pub fn acquire(target: &Path) -> Result<Self> {
        Self::wait_for(target).with_context(|| format!("cannot write {}", target.display()))
    }

    fn wait_for(target: &Path) -> Result<Self> {
        let lock_file = lock_file_for(target)?;
        loop {
            // Another user's lock file may be read-only to us, and can be locked all the same.
            let file = (File::options().append(true).create(true).open(&lock_file))
                .or_else(|error| File::open(&lock_file).map_err(|_| error))?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::Error(error)) => return Err(error.into()),
                Err(TryLockError::WouldBlock) => {
                    if io::stderr().is_terminal() {
                        console::tell(format_args!("waiting to write {}", target.display()));
                    }
                    file.lock()?;
                }
            }
            // The last holder deleted its lock file. Only the one now at the path counts.
            let held = Handle::from_file(file)?;
            match Handle::from_path(&lock_file) {
                Ok(current) if current == held => {
                    return Ok(Self {
                        lock_file,
                        _held: held,
                    });
                }
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A lock file that stays behind is harmless: the lock ends with the process.
        let _ = fs::remove_file(&self.lock_file);
    }
}

fn lock_file_for(target: &Path) -> Result<PathBuf> {
    ensure!(
        target != Path::new("-") && (target.is_file() || !target.exists()),
        "a filter is saved to a regular file"
    );
    // Every symbolic link to one filter must lead to one lock.
    let target = fs::canonicalize(target).unwrap_or_else(|_| target.to_owned());
    let name = target.file_name().context("the path names no file")?;
    Ok(target.with_file_name(format!(".{}.lock", name.display())))
}
