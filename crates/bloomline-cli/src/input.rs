//! A list as the commands use it: with a progress bar, warnings, and a printer of its records.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Result, bail};
use bloomline_cli::list::{List, Source};
use same_file::Handle;

pub use bloomline_cli::list::{Batch, Expect, KeyRule};

use crate::console::{self, Progress};
use crate::interrupt;

#[derive(clap::Args)]
pub struct Input {
    #[command(flatten)]
    pub list: List,
}

impl Input {
    /// Calls `each` on every batch in order, and returns how many keys they had. Keys before a bad
    /// line are delivered, then its error.
    ///
    /// A silent pipe gives ten empty batches a second, and a signal that was put off ends the list.
    pub fn for_each_batch(
        &self,
        activity: &'static str,
        rule: KeyRule,
        each: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<u64> {
        self.pass(activity, |message| console::warn(message), rule, each)
    }

    /// Counts the keys, repeats included. Warnings are left to the pass that follows.
    pub fn count_keys(&self, rule: KeyRule) -> Result<u64> {
        self.pass("Counting", |_| {}, rule, |_| Ok(()))
    }

    fn pass(
        &self,
        activity: &'static str,
        warn: fn(&str),
        rule: KeyRule,
        mut each: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<u64> {
        let progress = Progress::of_bytes(activity, self.list.total_bytes()?);
        let typed_by_hand = self.list.sources().any(Source::is_stdin) && io::stdin().is_terminal();
        let mut keys = 0;
        self.list.read(rule, warn, progress.0.clone(), |batch| {
            if !typed_by_hand {
                progress.show_if_slow();
            }
            keys += batch.len() as u64;
            each(batch).map(|()| !interrupt::came())
        })?;
        Ok(keys)
    }

    /// A printer of these inputs' lines. Refuses `keys >> keys`, which would never end.
    pub fn printer(&self) -> Result<Printer> {
        if let Some(source) = self.source_that_is(Handle::stdout().ok()) {
            bail!("{source} is both the input and the output; print to another file");
        }
        Ok(Printer {
            terminator: self.list.layout.terminator(),
            last_header: Vec::new(),
        })
    }

    /// Refuses to save a filter over the keys, which no filter can give back.
    pub fn ensure_distinct_from(&self, filter: &Path) -> Result<()> {
        if let Some(source) = self.source_that_is(Source(filter).handle()) {
            bail!("{source} is both the list of keys and the filter; name two different files");
        }
        Ok(())
    }

    fn source_that_is(&self, file: Option<Handle>) -> Option<Source<'_>> {
        let is_regular = file.as_ref()?.as_file().metadata().ok()?.is_file();
        (self.list.sources()).find(|source| is_regular && source.handle() == file)
    }
}

/// Prints chosen records of batches, and a table's header above its first printed row.
pub struct Printer {
    terminator: u8,
    last_header: Vec<u8>,
}

impl Printer {
    /// Prints the records whose answer is `wanted`. `before` is given the length of each in turn.
    pub fn print(
        &mut self,
        batch: &Batch,
        answers: &[bool],
        wanted: bool,
        before: impl Fn(&mut console::Buffered, usize) -> io::Result<()>,
    ) -> Result<()> {
        let mut records = batch.selected(answers, wanted).peekable();
        if records.peek().is_none() {
            return Ok(());
        }
        console::write(|out| {
            let mut print = |line: &[u8]| {
                before(out, line.len())?;
                out.write_all(line)?;
                out.write_all(&[self.terminator])
            };
            if self.last_header != batch.found.header {
                self.last_header.clone_from(&batch.found.header);
                print(&batch.found.header)?;
            }
            records.try_for_each(print)
        })
    }
}
