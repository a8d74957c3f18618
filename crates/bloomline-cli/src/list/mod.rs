//! Keys from files and pipes, in batches.
//!
//! A source passes four stages: `bytes` unpacks it, `text` decodes it, `records` splits it and
//! picks each record's key, and `key` checks that key. `hints` points out keys that
//! are only unusual.
//!
//! A second thread runs them for the next batch while the caller hashes and probes this one.
//! A batch is whatever one `read` returned, so a slow pipe is answered line by line.

mod batch;
mod bytes;
mod hints;
mod key;
mod layout;
mod reader;
mod records;
mod source;
mod text;
mod unpack;

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use anyhow::{Context, Result};

pub use batch::Batch;
pub use indicatif::ProgressBar;
pub use key::{Expect, KeyRule};
pub use layout::Layout;
pub use source::Source;

use reader::Reader;

/// One batch being filled, one waiting and one in use.
const BATCHES: usize = 3;

/// Where the keys are, and how they are laid out.
#[derive(clap::Args, Clone)]
pub struct List {
    /// Files with a key on each line, plain or compressed; none or "-" is standard input
    #[arg(value_name = "KEYS", default_value = "-", hide_default_value = true)]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub layout: Layout,
}

impl List {
    /// Calls `each` on every batch in order, for as long as it returns `true`. Keys before a bad line
    /// are delivered, then its error. A silent pipe gives ten empty batches a second.
    ///
    /// The reading thread calls `warn`, and moves `progress` by each read, before unpacking.
    pub fn read(
        &self,
        rule: KeyRule,
        warn: fn(&str),
        progress: ProgressBar,
        mut each: impl FnMut(&Batch) -> Result<bool>,
    ) -> Result<()> {
        let (send_full, full) = mpsc::channel();
        let (recycle, empty) = mpsc::channel();
        for _ in 0..BATCHES {
            recycle.send(Batch::default())?;
        }
        let reader = Reader {
            layout: self.layout.clone(),
            rule,
            empty,
            full: send_full,
        };
        let paths = self.paths.clone();
        // Not scoped: an early return must not wait for a reader that is blocked on a pipe.
        let reader = thread::Builder::new().spawn(move || reader.read_all(&paths, warn, &progress));
        let reader = reader.context("cannot start a thread; allow more memory or processes")?;

        loop {
            let received = full.recv_timeout(Duration::from_millis(100));
            let goes_on = each(received.as_ref().unwrap_or(&Batch::default()))?;
            match received {
                _ if !goes_on => return Ok(()),
                Ok(batch) => drop(recycle.send(batch.cleared())), // The reader may have finished.
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        (reader.join()).unwrap_or_else(|cause| panic::resume_unwind(cause))
    }

    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        self.paths.iter().map(|path| Source(path))
    }

    /// The size of the list, if it is all regular files. A missing one fails before any work.
    pub fn total_bytes(&self) -> Result<Option<u64>> {
        let sizes: Vec<_> = self.sources().map(Source::size).collect::<Result<_>>()?;
        Ok(sizes.into_iter().sum())
    }

    /// Whether a second pass is possible and cheap, as it is over files that are not compressed.
    pub fn is_plain_files(&self) -> Result<bool> {
        Ok(self.total_bytes()?.is_some() && !self.sources().any(bytes::is_compressed))
    }
}
