//! Lets one writer at a time replace a filter file.

use std::cell::RefCell;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::vec::Vec;
use std::{format, thread};

use same_file::Handle;

use super::replace::{destination, open_if_writable};

std::thread_local! {
    /// The lock files that this thread took. Waiting for one of them would never end.
    static TAKEN: RefCell<Vec<Weak<Handle>>> = const { RefCell::new(Vec::new()) };
}

/// The right to replace one file, until dropped.
///
/// Saving renames a new file over the old one, which would leave a lock on the filter itself
/// behind on the old one. So the lock is on an empty file beside it, `.NAME.lock`. Every release
/// must use that name, or they would not exclude each other.
#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    held: Arc<Handle>,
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
            let held = Arc::new(Handle::from_file(open_patiently(&path)?)?);
            match held.as_file().try_lock() {
                Ok(()) => {}
                Err(TryLockError::Error(_)) if is_new => return Ok(Self { path, held }),
                Err(TryLockError::Error(error)) => return Err(cannot_lock(&path, error)),
                Err(TryLockError::WouldBlock) => {
                    ensure_not_ours(&held)?;
                    if let Some(on_wait) = on_wait.take() {
                        on_wait();
                    }
                    held.as_file().lock()?;
                }
            }
            // The last holder deleted its lock file. Only the one now at the path counts.
            match Handle::from_path(&path) {
                Ok(current) if current == *held => {
                    note_as_ours(&held);
                    return Ok(Self { path, held });
                }
                Err(error) if !is_passing(&error) => return Err(error),
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A lock file that stays behind is harmless: the lock ends with the process.
        let _ = fs::remove_file(&self.path);
        // Closing is not enough where a forked child shares the handle, and is slow on Windows.
        let _ = self.held.as_file().unlock();
    }
}

fn note_as_ours(file: &Arc<Handle>) {
    // The list is gone if a thread-local's destructor saves a filter.
    let _ = TAKEN.try_with(|taken| {
        let mut taken = taken.borrow_mut();
        taken.retain(|lock| lock.strong_count() > 0);
        taken.push(Arc::downgrade(file));
    });
}

fn ensure_not_ours(file: &Handle) -> io::Result<()> {
    let is_it = |lock: &Weak<Handle>| lock.upgrade().is_some_and(|lock| *lock == *file);
    if TAKEN.try_with(|taken| taken.borrow().iter().any(is_it)) == Ok(true) {
        let message = "this thread is updating the file already; make both changes in one update";
        return Err(io::Error::new(ErrorKind::Deadlock, message));
    }
    Ok(())
}

/// Removes the lock file, which is of no use here.
fn cannot_lock(path: &Path, cause: io::Error) -> io::Error {
    let _ = fs::remove_file(path);
    let message = format!(
        "file locking does not work here ({cause}), so two writers could lose each other's keys; \
         keep the filter on another file system, or write a new file and move it into place"
    );
    io::Error::new(cause.kind(), message)
}

/// Whether another writer can cause `error` for a moment. A lock file is closed to others just
/// after it is made, and on Windows also while it is being deleted.
fn is_passing(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::PermissionDenied
    )
}

fn open_patiently(path: &Path) -> io::Result<File> {
    for milliseconds in [0, 0, 1, 4, 16, 64, 256] {
        match open(path) {
            Err(error) if is_passing(&error) => thread::sleep(Duration::from_millis(milliseconds)),
            result => return result,
        }
    }
    open(path).map_err(|error| match fs::symlink_metadata(path) {
        Ok(_) => {
            let advice = "delete it if nothing is writing the filter";
            let message = format!("cannot open {}: {error}; {advice}", path.display());
            io::Error::new(error.kind(), message)
        }
        Err(_) => error,
    })
}

fn open(path: &Path) -> io::Result<File> {
    match File::create_new(path) {
        Ok(file) => {
            // Whatever our umask, the next user must be able to open it if we are killed. File
            // systems that refuse this have no modes to keep anyone out.
            #[cfg(unix)]
            let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));
            Ok(file)
        }
        // NFS locks only a file that is open for writing. Elsewhere, reading is enough.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            (File::options().read(true).write(true).open(path)).or_else(|_| File::open(path))
        }
        Err(error) => Err(error),
    }
}
