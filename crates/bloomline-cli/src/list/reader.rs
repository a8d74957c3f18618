//! The reading thread: runs the stages to fill empty batches with whole records, and hands them over.

use std::io::Read;
use std::mem;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};

use anyhow::{Context, Result, bail};
use memchr::memchr2;

use super::batch::{Batch, MAX_LINE_BYTES, READ_BYTES};
use super::hints::Hints;
use super::key::{KeyRule, Sieve};
use super::layout::Layout;
use super::message::Watcher;
use super::records::{self, ensure_within_limit};
use super::source::{Place, Source};
use super::{bytes, flaws, text};

pub struct Reader {
    pub layout: Layout,
    pub rule: KeyRule,
    pub watcher: Watcher,
    pub empty: Receiver<Batch>,
    pub full: Sender<Batch>,
}

impl Reader {
    pub fn read_all(self, paths: &[PathBuf]) -> Result<()> {
        let start_of = |path| Place {
            source: Source(path),
            line: 1,
        };
        let mut sieve = Sieve::new(&self.rule, start_of("-".as_ref()), self.watcher.warn);
        for path in paths {
            sieve.place = start_of(path);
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
        let mut text = text::decode(bytes, &head, &self.layout);
        let mut batch = self.empty.recv()?;
        let result = self.pump(&mut text, &mut batch, sieve);
        // Whatever went wrong, the records before it are delivered.
        self.full.send(batch)?;
        result.with_context(|| sieve.place.to_string())
    }

    /// Sends every batch but the last, which is left in `batch`.
    fn pump<'a>(
        &'a self,
        input: &mut dyn Read,
        batch: &mut Batch,
        sieve: &mut Sieve<'a>,
    ) -> Result<()> {
        let (layout, terminator) = (&self.layout, self.layout.terminator());
        let mut splitter = records::splitter(layout)?;
        let mut hints = Hints::new(layout, sieve);
        // A long row is split anew from its start. Trying ever more seldom keeps the time linear.
        let mut next_try = 0;
        loop {
            let old = batch.text.bytes().len();
            let is_last = batch.text.read_from(input)? == 0;
            if is_last {
                batch.lacks_line_end = old > 0;
                batch.text.append(&[terminator]);
            }
            let text = batch.text.bytes();
            let flaw = flaws::first(text, old, is_last, layout, sieve);
            let may_end =
                text.len() >= next_try && memchr2(terminator, b'\r', &text[old..]).is_some();
            if !(may_end || is_last || flaw.is_some() || text.len() > MAX_LINE_BYTES) {
                continue;
            }
            let rest = splitter.split(flaw.map_or(text, |(at, _)| &text[..at]), sieve);
            mem::swap(&mut batch.found, &mut sieve.found);
            let rest = rest?;
            if let Some((_, cause)) = flaw {
                bail!(cause);
            }
            hints.look_at(batch, is_last, sieve);
            if is_last {
                return splitter.finish(rest == text.len(), sieve);
            }
            // The last byte may be the first half of a CRLF.
            ensure_within_limit((text.len() - rest).saturating_sub(1))?;
            next_try = if rest > 0 {
                self.hand_over(batch, rest)?;
                0
            } else {
                (2 * text.len()).saturating_sub(READ_BYTES)
            };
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
