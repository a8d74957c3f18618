//! Puts off Ctrl-C and SIGTERM until a command has saved its work. A second signal acts at once.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::low_level;

/// Signals this close together have one cause: `timeout` signals its command and then the group,
/// and Ctrl-C reaches the commands of a pipeline one by one.
const MOMENT: Duration = Duration::from_millis(50);

static SIGNAL: AtomicI32 = AtomicI32::new(0);
/// When the first signal came, in milliseconds from [`Interrupt::catch`].
static FIRST_AT: AtomicU64 = AtomicU64::new(u64::MAX);

pub struct Interrupt(());

impl Interrupt {
    pub fn catch() -> Result<Self> {
        let start = Instant::now();
        for signal in [SIGINT, SIGTERM]
            .into_iter()
            .filter(|&signal| !is_ignored(signal))
        {
            let handler = move || {
                let now = start.elapsed().as_millis() as u64;
                let first = FIRST_AT.fetch_min(now, SeqCst);
                SIGNAL.store(signal, SeqCst);
                if Duration::from_millis(now.saturating_sub(first)) > MOMENT {
                    let _ = low_level::emulate_default_handler(signal);
                }
            };
            // SAFETY: the handler reads the clock, uses atomics and raises a signal. All of that
            // is async-signal-safe, and none of it panics.
            unsafe { low_level::register(signal, handler) }?;
        }
        Ok(Self(()))
    }

    pub fn came(&self) -> bool {
        SIGNAL.load(SeqCst) != 0
    }

    /// Like [`Self::came`], but waits for a signal that has so far reached only another command.
    pub fn is_coming(&self) -> bool {
        thread::sleep(MOMENT);
        self.came()
    }

    /// Dies of the signal if one came, as only then does a shell script stop on Ctrl-C.
    pub fn deliver(self) -> Result<()> {
        if self.came() {
            low_level::emulate_default_handler(SIGNAL.load(SeqCst))?;
        }
        Ok(())
    }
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
