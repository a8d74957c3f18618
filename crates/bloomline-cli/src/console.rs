//! Standard output, warnings and the progress bar, kept out of each other's way.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Error, Result};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

static BAR: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

/// Whoever read standard output has had enough, as `head` does. It is not a failure.
#[derive(Debug)]
pub struct ClosedPipe;

impl Display for ClosedPipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output is closed")
    }
}

impl std::error::Error for ClosedPipe {}

/// Runs `write` on buffered standard output, and flushes it.
pub fn write(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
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

/// One step of the work, shown if it lasts and standard error is a terminal.
pub struct Progress(());

impl Progress {
    const QUIET_FOR: Duration = Duration::from_millis(500);

    pub fn start(activity: &'static str, total_bytes: Option<u64>) -> Self {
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
        Self(())
    }

    pub fn advance(bytes: u64) {
        BAR.inc(bytes);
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
