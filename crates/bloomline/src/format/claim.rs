//! The lock files that this process has open.
//!
//! A lock lasts while any process has its file open. So a forked child closes them all, or it would
//! keep other writers waiting after its parent's death.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::vec::Vec;
use std::{fs::File, io};

use same_file::Handle;

type Claims = Vec<(ThreadId, Arc<Handle>)>;

fn claims() -> MutexGuard<'static, Claims> {
    static CLAIMS: Mutex<Claims> = Mutex::new(Vec::new());
    CLAIMS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An open lock file, which a thread has locked or is waiting for.
#[derive(Debug)]
pub(super) struct Claim(Arc<Handle>);

impl Claim {
    pub(super) fn new(file: File) -> io::Result<Self> {
        #[cfg(unix)]
        close_in_children();
        let handle = Arc::new(Handle::from_file(file)?);
        claims().push((thread::current().id(), handle.clone()));
        Ok(Self(handle))
    }

    /// A forked child has none.
    pub(super) fn handle(&self) -> io::Result<&Handle> {
        if claims().iter().any(|(_, open)| Arc::ptr_eq(open, &self.0)) {
            return Ok(&self.0);
        }
        Err(io::Error::other(
            "a forked child does not hold its parent's lock; start the change again in the child",
        ))
    }

    /// Whether this thread had claimed the file already. Waiting for it would then never end.
    pub(super) fn is_repeated(&self) -> bool {
        let ours = (thread::current().id(), self.0.clone());
        claims().iter().filter(|&claim| *claim == ours).count() > 1
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        claims().retain(|(_, open)| !Arc::ptr_eq(open, &self.0));
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn close_in_children() {
    use std::{cell::Cell, mem, os::fd::AsRawFd, sync::Once};

    std::thread_local! {
        /// Held across a fork, so that the child gets the list whole and unlocked.
        static HELD: Cell<Option<MutexGuard<'static, Claims>>> = const { Cell::new(None) };
    }
    extern "C" fn before() {
        let _ = HELD.try_with(|held| held.set(Some(claims())));
    }
    extern "C" fn in_parent() {
        let _ = HELD.try_with(Cell::take);
    }
    extern "C" fn in_child() {
        let mut claims = HELD.try_with(Cell::take).ok().flatten();
        for (_, handle) in claims.iter_mut().flat_map(|claims| claims.drain(..)) {
            // SAFETY: a file that is off the list is not used again, and the leak keeps it from
            // being closed twice.
            unsafe { libc::close(handle.as_raw_fd()) };
            mem::forget(handle);
        }
    }

    static ONCE: Once = Once::new();
    // SAFETY: the handlers do not unwind, and the child's only closes files and unlocks the list.
    ONCE.call_once(|| unsafe {
        libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child));
    });
}
