//! Puts off Ctrl-C, SIGTERM and SIGHUP until a command has saved its work. A second signal acts at once.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{process, thread};

use anyhow::Result;
use signal_hook::{consts, low_level};

const SIGNALS: &[i32] = &[
    consts::SIGINT,
    consts::SIGTERM,
    #[cfg(unix)]
    consts::SIGHUP,
];

/// Signals this close together have one cause: `timeout` signals its command and then the group,
/// and Ctrl-C reaches the commands of a pipeline one by one.
const MOMENT: Duration = Duration::from_millis(50);

static IS_PUT_OFF: AtomicBool = AtomicBool::new(false);
static SIGNAL: AtomicI32 = AtomicI32::new(0);
/// When the first signal came, in milliseconds from the start.
static FIRST_AT: AtomicU64 = AtomicU64::new(u64::MAX);

/// Also lets signals end a container's first process, which the system shields from those it does not handle.
pub fn heed_signals() -> Result<()> {
    let start = Instant::now();
    for &signal in SIGNALS.iter().filter(|&&signal| !is_ignored(signal)) {
        let handler = move || {
            let now = start.elapsed().as_millis() as u64;
            let first = FIRST_AT.fetch_min(now, SeqCst);
            SIGNAL.store(signal, SeqCst);
            // A terminal that closes may hang up on us twice, and that is no one's impatience.
            let is_second = Duration::from_millis(now.saturating_sub(first)) > MOMENT
                && matches!(signal, consts::SIGINT | consts::SIGTERM);
            if is_second || !IS_PUT_OFF.load(SeqCst) {
                die_of(signal);
            }
        };
        // SAFETY: the handler reads the clock, uses atomics, and raises a signal or exits. All
        // of that is async-signal-safe, and none of it panics.
        unsafe { low_level::register(signal, handler) }?;
    }
    Ok(())
}

/// From here on a signal waits for [`deliver`].
pub fn put_off() {
    IS_PUT_OFF.store(true, SeqCst);
}

pub fn came() -> bool {
    SIGNAL.load(SeqCst) != 0
}

/// Like [`came`], but waits for a signal that has so far reached only another command.
pub fn is_coming() -> bool {
    if IS_PUT_OFF.load(SeqCst) {
        thread::sleep(MOMENT);
    }
    came()
}

/// Dies of a signal that was put off, if one came, as only then does a shell script stop on Ctrl-C.
pub fn deliver() {
    match SIGNAL.load(SeqCst) {
        0 => {}
        signal => die_of(signal),
    }
}

/// Keeps signals off this thread during `work`. One would fail a read from a socket with a timeout.
#[cfg(unix)]
pub fn undisturbed<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: zeros are a valid `sigset_t`, and each call only reads or fills the sets that it gets.
    let before = unsafe {
        let (mut all, mut before) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        before
    };
    let result = work();
    // SAFETY: `before` is the mask that the thread had.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut()) };
    result
}

#[cfg(not(unix))]
pub fn undisturbed<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Process 1 cannot die of its own signal, so it exits with the status that a shell would give.
fn die_of(signal: i32) -> ! {
    if process::id() != 1 {
        let _ = low_level::emulate_default_handler(signal);
    }
    low_level::exit(128 + signal)
}

/// Whether the parent asked for that, as a shell does for a command in the background.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: i32) -> bool {
    false
}
