//! Has `fork` wait until no thread is inside a filter.
//!
//! A child has only the thread that forked. A lock that another thread held would stay locked in it
//! for good, over a filter that may be half changed.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

// Bare counters, as a real lock would bring its list of waiting threads into the child.
static INSIDE: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` between forks. It must not call this again, or need the GIL, which `os.fork` holds.
pub fn held_off<T>(work: impl FnOnce() -> T) -> T {
    loop {
        let inside = Inside::enter();
        if FORKING.load(SeqCst) == 0 {
            return work();
        }
        drop(inside);
        wait_for_none(&FORKING);
    }
}

/// Call it once, before any filter is made.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn watch() -> std::io::Result<()> {
    extern "C" fn before() {
        FORKING.fetch_add(1, SeqCst);
        wait_for_none(&INSIDE);
    }
    extern "C" fn in_parent() {
        FORKING.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        FORKING.store(0, SeqCst);
        INSIDE.store(0, SeqCst);
    }

    // SAFETY: the handlers only count and sleep, and Python never unloads a module's code.
    match unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) } {
        0 => Ok(()),
        code => Err(std::io::Error::from_raw_os_error(code)),
    }
}

fn wait_for_none(threads: &AtomicUsize) {
    while threads.load(SeqCst) > 0 {
        std::thread::sleep(Duration::from_micros(100));
    }
}

struct Inside;

impl Inside {
    fn enter() -> Self {
        INSIDE.fetch_add(1, SeqCst);
        Self
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        INSIDE.fetch_sub(1, SeqCst);
    }
}
