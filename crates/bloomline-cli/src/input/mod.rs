//! Keys from files and pipes, in batches.
//!
//! A second thread reads and splits the next batch while the caller hashes and probes this one.
//! A batch is whatever one `read` returned, so a slow pipe is answered line by line.

mod batch;
mod header;
mod lines;
mod reader;
mod row;
mod rule;
mod source;
mod table;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use anyhow::{Result, bail};
use same_file::Handle;

pub use batch::{Batch, Printer};
pub use rule::{Expect, KeyRule};

use crate::console::Progress;
use reader::Reader;
use source::Source;

/// One batch being filled, one waiting and one in use.
const BATCHES: usize = 3;

/// Where the keys are, and how they are laid out.
#[derive(clap::Args, Clone)]
pub struct Input {
    /// Files with a key on each line (at most 4 MiB a line); none or "-" is standard input
    #[arg(value_name = "KEYS", default_value = "-", hide_default_value = true)]
    paths: Vec<PathBuf>,

    /// Lines end with NUL, not newline, in input and output
    #[arg(short = 'z', long, help_heading = "Input")]
    null_data: bool,

    /// Read CSV or TSV, and take the keys from the column with this header
    #[arg(
        long,
        value_name = "NAME",
        conflicts_with = "null_data",
        help_heading = "Input"
    )]
    column: Option<String>,
}

impl Input {
    /// Calls `each` on every batch in order. Keys before a bad line are delivered, then its error.
    pub fn for_each_batch(
        &self,
        activity: &'static str,
        rule: KeyRule,
        each: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        self.for_each_batch_until(|| false, activity, rule, each)
    }

    /// Like [`Self::for_each_batch`], but ends early once `stop` says so, even on a silent pipe.
    pub fn for_each_batch_until(
        &self,
        stop: impl Fn() -> bool,
        activity: &'static str,
        rule: KeyRule,
        mut each: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        let progress = Progress::start(activity, self.total_bytes()?);
        let typed_by_hand = self.sources().any(|s| s.is_stdin()) && io::stdin().is_terminal();

        let (send_full, full) = mpsc::channel();
        let (recycle, empty) = mpsc::channel();
        for _ in 0..BATCHES {
            recycle.send(Batch::new())?;
        }
        let reader = Reader {
            input: self.clone(),
            rule,
            empty,
            full: send_full,
        };
        // Not scoped: an early return must not wait for a reader that is blocked on a pipe.
        let reader = thread::Builder::new().spawn(move || reader.read_all())?;

        while !stop() {
            match full.recv_timeout(Duration::from_millis(100)) {
                Ok(mut batch) => {
                    each(&batch)?;
                    batch.clear();
                    let _ = recycle.send(batch); // The reader may have finished.
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return reader
                        .join()
                        .unwrap_or_else(|cause| panic::resume_unwind(cause));
                }
            }
            if !typed_by_hand {
                progress.show_if_slow();
            }
        }
        Ok(())
    }

    /// Counts the keys, repeats included, unless reading would use them up.
    pub fn count_keys(&self, rule: KeyRule) -> Result<Option<u64>> {
        if self.total_bytes()?.is_none() {
            return Ok(None);
        }
        let mut count = 0;
        self.for_each_batch("Counting", rule, |batch| {
            count += batch.len() as u64;
            Ok(())
        })?;
        Ok(Some(count))
    }

    /// A printer of these inputs' lines. Refuses `keys >> keys`, which would never end.
    pub fn printer(&self) -> Result<Printer> {
        if let Some(source) = Handle::stdout()
            .ok()
            .and_then(|out| self.source_that_is(&out))
        {
            bail!("{source} is both the input and the output; print to another file");
        }
        Ok(Printer::new(self.terminator()))
    }

    /// Refuses to save a filter over the keys, which no filter can give back.
    pub fn ensure_distinct_from(&self, filter: &Path) -> Result<()> {
        let filter = filter
            .is_file()
            .then(|| Handle::from_path(filter).ok())
            .flatten();
        if let Some(source) = filter.and_then(|filter| self.source_that_is(&filter)) {
            bail!("{source} is both the list of keys and the filter; name two different files");
        }
        Ok(())
    }

    fn source_that_is(&self, file: &Handle) -> Option<Source<'_>> {
        let is_regular = file.as_file().metadata().is_ok_and(|about| about.is_file());
        self.sources()
            .find(|source| is_regular && source.handle().as_ref() == Some(file))
    }

    /// The size of the input, if it is all regular files. A missing one fails before any work.
    fn total_bytes(&self) -> Result<Option<u64>> {
        let sizes: Vec<_> = self
            .sources()
            .map(|source| source.size())
            .collect::<Result<_>>()?;
        Ok(sizes.into_iter().sum())
    }

    fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        self.paths.iter().map(|path| Source(path))
    }

    fn terminator(&self) -> u8 {
        if self.null_data { b'\0' } else { b'\n' }
    }
}
