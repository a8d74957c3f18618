//! Lets one writer at a time replace a filter file.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{format, thread};

use same_file::Handle;

use super::claim::Claim;
use super::replace::{destination, open_if_writable};

/// The right to replace one file, until dropped.
///
/// Saving renames a new file over the old one, which would leave a lock on the filter itself
/// behind on the old one. So the lock is on an empty file beside it, `.NAME.lock`. Every release
/// must use that name, or they would not exclude each other.
#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    claim: Claim,
}

impl Lock {
    /// Waits for any other writer of `target`, which need not exist yet. If there is one,
    /// `on_wait` is called first.
    ///
    /// On a file system without locks only a new `target` may be written, as it has no keys to lose.
    pub fn acquire(target: &Path, on_wait: impl FnOnce()) -> io::Result<Self> {
        let target = destination(target)?;
        // The save would be refused, which is better learnt before the work than after.
        let is_new = open_if_writable(&target)?.is_none();
        let name = target.file_name().ok_or(ErrorKind::InvalidFilename)?;
        let path = target.with_file_name(format!(".{}.lock", name.display()));
        let mut on_wait = Some(on_wait);
        loop {
            let (file, is_ours) = open_patiently(&path)?;
            let claim = Claim::new(file)?;
            let held = claim.handle()?;
            match held.as_file().try_lock() {
                Ok(()) => {}
                // Its maker may be able to lock it, so it must stay.
                Err(TryLockError::Error(error)) if !is_ours => {
                    return Err(in_the_way(&path, error));
                }
                Err(TryLockError::Error(_)) if is_new => return Ok(Self { path, claim }),
                Err(TryLockError::Error(error)) => return Err(cannot_lock(&path, error)),
                Err(TryLockError::WouldBlock) if claim.is_repeated() => {
                    let message =
                        "this thread is updating the file already; make both changes in one update";
                    return Err(io::Error::new(ErrorKind::Deadlock, message));
                }
                Err(TryLockError::WouldBlock) => {
                    if let Some(on_wait) = on_wait.take() {
                        on_wait();
                    }
                    held.as_file().lock()?;
                }
            }
            // The last holder deleted its lock file. Only the one now at the path counts.
            match Handle::from_path(&path) {
                Ok(current) if current == *held => return Ok(Self { path, claim }),
                Err(error) if !is_passing(&error) => return Err(error),
                _ => {}
            }
        }
    }

    /// Fails in a child that was forked since the lock was taken.
    pub fn ensure_held(&self) -> io::Result<()> {
        self.claim.handle().map(drop)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Ok(held) = self.claim.handle() {
            // A lock file that stays behind is harmless: the lock ends with the process.
            let _ = fs::remove_file(&self.path);
            // Closing is not enough while a child that is starting shares the handle, and is slow
            // on Windows.
            let _ = held.as_file().unlock();
        }
    }
}

/// Removes the lock file, which we made and is of no use here.
fn cannot_lock(path: &Path, cause: io::Error) -> io::Error {
    let _ = fs::remove_file(path);
    let message = format!(
        "file locking does not work here ({cause}), so two writers could lose each other's keys; \
         keep the filter on another file system, or write a new file and move it into place"
    );
    io::Error::new(cause.kind(), message)
}

fn in_the_way(path: &Path, cause: io::Error) -> io::Error {
    let advice = "try again later, or delete it if nothing is writing the filter";
    let message = format!("cannot lock {}: {cause}; {advice}", path.display());
    io::Error::new(cause.kind(), message)
}

/// Whether another writer can cause `error` for a moment. A lock file is closed to others just
/// after it is made, and on Windows also while it is being deleted.
fn is_passing(error: &io::Error) -> bool {
    [ErrorKind::NotFound, ErrorKind::PermissionDenied].contains(&error.kind())
}

/// The lock file, and whether this call made it.
fn open_patiently(path: &Path) -> io::Result<(File, bool)> {
    for milliseconds in [0, 0, 1, 4, 16, 64, 256] {
        match open(path) {
            Err(error) if is_passing(&error) => thread::sleep(Duration::from_millis(milliseconds)),
            result => return result,
        }
    }
    open(path).map_err(|error| match fs::symlink_metadata(path) {
        Ok(_) => in_the_way(path, error),
        Err(_) => error,
    })
}

/// NFS locks only a file that is open for writing. Elsewhere, reading is enough.
fn open(path: &Path) -> io::Result<(File, bool)> {
    match File::create_new(path) {
        Ok(file) => {
            // Whatever our umask, the next user must be able to lock it. File systems that refuse
            // this have no modes to keep anyone out.
            #[cfg(unix)]
            let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            Ok((file, true))
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            let writable = File::options().read(true).write(true).open(path);
            Ok((writable.or_else(|_| File::open(path))?, false))
        }
        Err(error) => Err(error),
    }
}
