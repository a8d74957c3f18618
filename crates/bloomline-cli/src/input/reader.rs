//! The reading thread: fills empty batches with whole lines and hands them over.

use std::io::Read;
use std::mem;
use std::sync::mpsc::{Receiver, Sender};

use anyhow::{Context, Result, ensure};

use super::batch::{Batch, Found, MAX_LINE_BYTES};
use super::lines::Lines;
use super::source::{Place, Source};
use super::table::Table;
use super::{Input, KeyRule};

/// Finds the keys of one source.
pub trait Splitter {
    /// Whether a line may end in `bytes`. It saves splitting a long line over and over.
    fn may_end_line(&self, bytes: &[u8]) -> bool;

    /// Records the complete lines of `text`, and returns where the rest starts.
    /// `place` follows along, so that it is right when an error comes.
    fn split(&mut self, text: &[u8], found: &mut Found, place: &mut Place) -> Result<usize>;

    /// Checks the end of the source. `last` is the text that `split` saw last, `rest` its result.
    fn finish(&self, last: &[u8], rest: usize, place: &mut Place) -> Result<()>;
}

#[inline]
pub fn ensure_within_limit(line_bytes: usize) -> Result<()> {
    ensure!(
        line_bytes <= MAX_LINE_BYTES,
        "the line is longer than the limit of {} MiB; look for an unclosed quote, \
         or for line ends other than LF and CRLF (-z reads NUL)",
        MAX_LINE_BYTES >> 20
    );
    Ok(())
}

pub struct Reader {
    pub input: Input,
    pub rule: KeyRule,
    pub empty: Receiver<Batch>,
    pub full: Sender<Batch>,
}

impl Reader {
    pub fn read_all(self) -> Result<()> {
        self.input
            .sources()
            .try_for_each(|source| match &self.input.column {
                Some(column) => self.read(source, Table::new(column, self.rule.clone())),
                None => self.read(
                    source,
                    Lines::new(self.input.terminator(), self.rule.clone()),
                ),
            })
    }

    fn read(&self, source: Source, splitter: impl Splitter) -> Result<()> {
        let mut bytes = source.open().with_context(|| source.to_string())?;
        let mut place = Place { source, line: 1 };
        let mut batch = self.empty.recv()?;
        let result = self.pump(&mut bytes, splitter, &mut batch, &mut place);
        self.full.send(batch)?;
        result.with_context(|| place.to_string())
    }

    /// Sends every batch but the last, which is left in `batch`.
    fn pump(
        &self,
        bytes: &mut dyn Read,
        mut splitter: impl Splitter,
        batch: &mut Batch,
        place: &mut Place,
    ) -> Result<()> {
        loop {
            let old = batch.text.bytes().len();
            if batch.text.read_from(bytes)? == 0 {
                batch.text.append(&[self.input.terminator()]);
                let rest = splitter.split(batch.text.bytes(), &mut batch.found, place)?;
                return splitter.finish(batch.text.bytes(), rest, place);
            }
            let text = batch.text.bytes();
            let mut rest = 0;
            if splitter.may_end_line(&text[old..]) {
                rest = splitter.split(text, &mut batch.found, place)?;
            }
            // The last byte may be the first half of a CRLF.
            ensure_within_limit((text.len() - rest).saturating_sub(1))?;
            if rest > 0 {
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
