//! The reading thread: runs the stages to fill empty batches with whole records, and hands them over.

use std::io::Read;
use std::mem;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};

use anyhow::{Context, Result};

use super::batch::Batch;
use super::doubts::Doubts;
use super::key::{KeyRule, Sieve};
use super::layout::Layout;
use super::message::{Warnings, Watcher};
use super::records::{self, ensure_within_limit};
use super::source::{Place, Source};
use super::{bytes, text};

pub struct Reader {
    pub layout: Layout,
    pub rule: KeyRule,
    pub watcher: Watcher,
    pub empty: Receiver<Batch>,
    pub full: Sender<Batch>,
}

impl Reader {
    pub fn read_all(self, paths: &[PathBuf]) -> Result<()> {
        let mut starts = paths
            .iter()
            .map(|path| Place::start_of(Source(path)))
            .peekable();
        let Some(&first) = starts.peek() else {
            return Ok(());
        };
        let mut sieve = Sieve::new(&self.rule, first, Warnings::new(self.watcher));
        for start in starts {
            sieve.place = start;
            self.read(&mut sieve)?;
        }
        sieve.finish();
        Ok(())
    }

    /// Reads the source that `sieve` is at the start of.
    fn read<'a>(&'a self, sieve: &mut Sieve<'a>) -> Result<()> {
        let source = sieve.place.source;
        let (head, bytes) =
            bytes::open(source, self.watcher.advance).with_context(|| source.to_string())?;
        let encoding = text::encoding(&self.layout, &head).with_context(|| source.to_string())?;
        let mut text = text::decode(bytes, encoding)?;
        let doubts = Doubts::new(&self.layout, encoding, sieve);

        let mut batch = self.empty.recv()?;
        let result = self.pump(&mut text, &mut batch, sieve, doubts);
        self.full.send(batch)?;
        result.with_context(|| sieve.place.to_string())
    }

    /// Sends every batch but the last, which is left in `batch`.
    fn pump<'a>(
        &self,
        input: &mut dyn Read,
        batch: &mut Batch,
        sieve: &mut Sieve<'a>,
        mut doubts: Doubts<'a>,
    ) -> Result<()> {
        let mut splitter = records::splitter(&self.layout)?;
        loop {
            let old = batch.text.bytes().len();
            if batch.text.read_from(input)? == 0 {
                batch.text.append(&[self.layout.terminator()]);
                batch.lacks_line_end = old > 0;
                let rest = splitter.split(batch.text.bytes(), &mut batch.found, sieve)?;
                splitter.finish(batch.text.bytes(), rest, sieve)?;
                doubts.look_at(batch, sieve);
                doubts.finish(sieve);
                return Ok(());
            }
            let text = batch.text.bytes();
            let mut rest = 0;
            if splitter.may_end_line(&text[old..]) {
                rest = splitter.split(text, &mut batch.found, sieve)?;
            }
            // The last byte may be the first half of a CRLF.
            ensure_within_limit((text.len() - rest).saturating_sub(1))?;
            if rest > 0 {
                doubts.look_at(batch, sieve);
                self.hand_over(batch, rest)?;
            }
        }
    }

    /// Sends `batch`, and replaces it with one that starts with its text from `rest` on.
    fn hand_over(&self, batch: &mut Batch, rest: usize) -> Result<()> {
        let mut next = self.empty.try_recv().or_else(|_| {
            // The other thread is behind, so take over some of its work before waiting for it.
            if let Some(hasher) = &self.rule.hasher {
                batch.hash_keys(hasher);
            }
            self.empty.recv()
        })?;
        next.text.append(&batch.text.bytes()[rest..]);
        Ok(self.full.send(mem::replace(batch, next))?)
    }
}
