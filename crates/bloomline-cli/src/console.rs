//! Standard output, warnings and the progress bar, kept out of each other's way.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Error, Result, ensure};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

static BAR: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

/// Whoever read standard output has had enough, as `head` does. It is not a failure.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub struct ClosedPipe;

static IS_WRITABLE: AtomicBool = AtomicBool::new(true);

/// Runs before Rust's runtime, which puts `/dev/null` in the place of a closed standard output.
#[cfg(unix)]
#[allow(unsafe_code)]
#[used]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static CHECK_OUTPUT: extern "C" fn() = {
    extern "C" fn check() {
        // SAFETY: this only reads a descriptor's flags, and fails if it is closed.
        let flags = unsafe { libc::fcntl(libc::STDOUT_FILENO, libc::F_GETFL) };
        let is_writable = flags != -1 && flags & libc::O_ACCMODE != libc::O_RDONLY;
        IS_WRITABLE.store(is_writable, Relaxed);
    }
    check
};

/// Rust reports success for a write to a standard output that is closed or read-only.
pub fn ensure_writable() -> Result<()> {
    ensure!(
        IS_WRITABLE.load(Relaxed),
        "standard output is not open for writing; to discard the output, send it to /dev/null"
    );
    Ok(())
}

pub type Buffered = BufWriter<io::StdoutLock<'static>>;

/// Runs `write` on buffered standard output, and flushes it.
pub fn write(write: impl FnOnce(&mut Buffered) -> io::Result<()>) -> Result<()> {
    ensure_writable()?;
    let write_and_flush = || {
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        write(&mut out).and_then(|()| out.flush())
    };
    let shares_the_screen = !BAR.is_hidden() && io::stdout().is_terminal();
    let written = if shares_the_screen {
        BAR.suspend(write_and_flush)
    } else {
        write_and_flush()
    };
    written.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => Error::new(error).context("cannot write to standard output"),
    })
}

/// Prints a line on standard output.
pub fn print(line: impl Display) -> Result<()> {
    write(|out| writeln!(out, "{line}"))
}

/// Prints a line on standard error.
pub fn tell(message: impl Display) {
    let line = format!("bloomline: {message}\n");
    // If standard error is gone there is nowhere left to complain.
    let _ = BAR.suspend(|| io::stderr().write_all(line.as_bytes()));
}

pub fn warn(message: impl Display) {
    tell(format_args!("warning: {message}"));
}

/// For a name or a key from Redis, which any client can choose. It must not forge a line or drive the terminal.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if text.contains(char::is_control) {
        format!("{text:?}").into()
    } else {
        text.into()
    }
}

/// One step of the work, shown if it lasts and standard error is a terminal.
pub struct Progress(pub &'static ProgressBar);

impl Progress {
    const QUIET_FOR: Duration = Duration::from_millis(500);

    pub fn of_bytes(activity: &'static str, total_bytes: Option<u64>) -> Self {
        let template = match total_bytes {
            Some(_) => "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left",
            None => "{msg} {spinner} {bytes}, {bytes_per_sec}",
        };
        Self::with_template(activity, template, total_bytes.unwrap_or_default())
    }

    /// Work that is not measured in bytes, and that [`Self::set`] reports on.
    pub fn of_work(activity: &'static str) -> Self {
        Self::with_template(activity, "{msg} {wide_bar} {percent}%, {eta} left", 1)
    }

    fn with_template(activity: &'static str, template: &str, length: u64) -> Self {
        BAR.reset();
        BAR.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        BAR.set_length(length);
        BAR.set_message(activity);
        Self(&BAR)
    }

    pub fn set(&self, done: u64, total: u64) {
        BAR.set_length(total);
        BAR.set_position(done);
        self.show_if_slow();
    }

    pub fn show_if_slow(&self) {
        if BAR.is_hidden() && BAR.elapsed() > Self::QUIET_FOR && io::stderr().is_terminal() {
            BAR.set_draw_target(ProgressDrawTarget::stderr());
            BAR.tick();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        BAR.finish_and_clear();
        BAR.set_draw_target(ProgressDrawTarget::hidden());
    }
}
