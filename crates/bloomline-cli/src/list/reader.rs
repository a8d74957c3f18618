//! The reading thread: runs the stages to fill empty batches with whole records, and hands them over.

use std::io::Read;
use std::mem;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use memchr::memchr2;

use super::batch::{Batch, MAX_LINE_BYTES, READ_BYTES, ensure_within_limit};
use super::hints::Hints;
use super::key::{KeyRule, Sieve};
use super::layout::Layout;
use super::source::{Place, Source};
use super::{bytes, records, text};

pub struct Reader {
    pub layout: Layout,
    pub rule: KeyRule,
    pub empty: Receiver<Batch>,
    pub full: Sender<Batch>,
}

impl Reader {
    pub fn read_all(self, paths: &[PathBuf], warn: fn(&str), progress: &ProgressBar) -> Result<()> {
        let start_of = |source| Place { source, line: 1 };
        let mut sieve = Sieve::new(&self.rule, start_of(Source("-".as_ref())), warn);
        for source in paths.iter().map(|path| Source(path)) {
            sieve.place = start_of(source);
            let (head, bytes) =
                bytes::open(source, progress).with_context(|| source.to_string())?;
            let mut text = text::decode(bytes, &head, &self.layout);
            let mut batch = self.empty.recv()?;
            let result = self.pump(&mut text, &mut batch, &mut sieve);
            // Whatever went wrong, the records before it are delivered.
            self.full.send(batch)?;
            result.with_context(|| sieve.place.to_string())?;
        }
        sieve.finish();
        Ok(())
    }

    /// Sends every batch but the last, which is left in `batch`.
    fn pump(&self, input: &mut dyn Read, batch: &mut Batch, sieve: &mut Sieve) -> Result<()> {
        let (layout, terminator) = (&self.layout, self.layout.terminator());
        let mut split = records::splitter(layout)?;
        let mut hints = Hints::default();
        // A long row is split anew from its start. Trying ever more seldom keeps the time linear.
        let mut next_try = 0;
        loop {
            let old = batch.text.bytes().len();
            let is_last = batch.text.read_from(input)? == 0;
            batch.is_last = is_last;
            if is_last {
                batch.lacks_line_end = old > 0;
                batch.text.append(&[terminator]);
            }
            let text = batch.text.bytes();
            let may_end =
                text.len() >= next_try && memchr2(terminator, b'\r', &text[old..]).is_some();
            if !(may_end || is_last || text.len() > MAX_LINE_BYTES) {
                continue;
            }
            let start = sieve.place;
            let rest = split(text, is_last, sieve);
            mem::swap(&mut batch.found, &mut sieve.found);
            let rest = rest?;
            hints.look_at(batch, start, layout, sieve);
            if is_last {
                return Ok(());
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
