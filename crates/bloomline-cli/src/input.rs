//! A list as the commands use it: with a progress bar, warnings, and a printer of its records.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Result, bail};
use bloomline_cli::list::{List, Source, Watcher};
use same_file::Handle;

pub use bloomline_cli::list::{Batch, Expect, KeyRule};

use crate::console::{self, Progress};

#[derive(clap::Args)]
pub struct Input {
    #[command(flatten)]
    pub list: List,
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
        each: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        self.pass(activity, |message| console::warn(message), stop, rule, each)
    }

    /// Counts the keys, repeats included. Warnings are left to the pass that follows.
    pub fn count_keys(&self, rule: KeyRule) -> Result<u64> {
        let mut count = 0;
        let add = |batch: &Batch| {
            count += batch.len() as u64;
            Ok(())
        };
        self.pass("Counting", |_| {}, || false, rule, add)?;
        Ok(count)
    }

    fn pass(
        &self,
        activity: &'static str,
        warn: fn(&str),
        stop: impl Fn() -> bool,
        rule: KeyRule,
        each: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        let progress = Progress::start(activity, self.list.total_bytes()?);
        let typed_by_hand = self.list.sources().any(Source::is_stdin) && io::stdin().is_terminal();
        let show_or_stop = || {
            if !typed_by_hand {
                progress.show_if_slow();
            }
            stop()
        };
        let advance = Progress::advance;
        self.list
            .read(rule, Watcher { warn, advance }, show_or_stop, each)
    }

    /// A printer of these inputs' lines. Refuses `keys >> keys`, which would never end.
    pub fn printer(&self) -> Result<Printer> {
        if let Some(source) = Handle::stdout()
            .ok()
            .and_then(|out| self.source_that_is(&out))
        {
            bail!("{source} is both the input and the output; print to another file");
        }
        Ok(Printer {
            terminator: self.list.layout.terminator(),
            last_header: Vec::new(),
        })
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
        (self.list.sources()).find(|source| is_regular && source.handle().as_ref() == Some(file))
    }
}

/// Prints chosen records of batches, and a table's header above its first printed row.
pub struct Printer {
    terminator: u8,
    last_header: Vec<u8>,
}

impl Printer {
    /// Prints the records whose answer is `wanted`.
    pub fn print(&mut self, batch: &Batch, answers: &[bool], wanted: bool) -> Result<()> {
        self.print_with(batch, answers, wanted, |_, _| Ok(()))
    }

    /// As [`Self::print`]. `before` is given the length of each record that is about to be written.
    pub fn print_with(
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
            if self.last_header != batch.header() {
                self.last_header = batch.header().to_vec();
                print(batch.header())?;
            }
            records.try_for_each(print)
        })
    }
}
