//! Records lines, and prints the new ones.

use std::mem;
use std::ops::Range;

use anyhow::Result;

use super::delivery::Delivery;
use super::output::Output;
use crate::input::{Batch, Input, KeyRule, Printer};
use crate::{console, interrupt};

/// The lines that were printed.
pub trait Seen {
    fn rule(&self) -> KeyRule;

    /// Where the lines from `start` on must be cut so that the new ones fit, and are no more than
    /// `most`. `None` if they proved to be all repeats.
    fn end_of_slice(&mut self, batch: &Batch, start: usize, most: u64) -> Result<Option<usize>>;

    /// Records `lines`, and marks the new ones. Those that it marks are printed even if it fails.
    fn record(&mut self, batch: &Batch, lines: Range<usize>, is_new: &mut [bool]) -> Result<()>;
}

pub struct Sieve<'a, S> {
    input: &'a Input,
    pub seen: &'a mut S,
    printer: Printer,
    delivery: Delivery,
    /// Whether lines were printed since the last [`confirm`](Self::confirm).
    pub is_unconfirmed: bool,
    /// Whether a write failed, so that the filter holds lines that were not printed.
    pub lost_lines: bool,
}

impl<'a, S: Seen> Sieve<'a, S> {
    /// It keeps pace with the reader of `output`, where that has one.
    pub fn new(input: &'a Input, seen: &'a mut S, output: Output) -> Result<Self> {
        console::ensure_writable()?;
        Ok(Self {
            input,
            seen,
            printer: input.printer()?,
            delivery: Delivery::to(output),
            is_unconfirmed: false,
            lost_lines: false,
        })
    }

    /// Takes lines until the input ends or a signal comes. `between` runs between any two slices of
    /// them, and on a silent pipe too, whose last lines must not wait for the next.
    pub fn run(&mut self, mut between: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut rule = self.seen.rule();
        rule.takes_any_line = true;
        let read = self.input.for_each_batch("De-duplicating", rule, |batch| {
            // Ctrl-C also ends the command that writes to us, perhaps in the middle of a line.
            if batch.lacks_line_end && interrupt::is_coming() {
                return Ok(());
            }
            let mut next = 0;
            while !interrupt::came() {
                between(self)?;
                if next == batch.len() {
                    break;
                }
                next = self.take_slice(batch, next)?;
            }
            Ok(())
        });
        read.map(drop)
    }

    /// Returns once the lines that were printed are delivered.
    pub fn confirm(&mut self) -> Result<()> {
        if mem::take(&mut self.is_unconfirmed) {
            self.delivery.confirm()?;
        }
        Ok(())
    }

    /// Takes lines from `start` on, no faster than they are delivered. Returns where it stopped.
    fn take_slice(&mut self, batch: &Batch, start: usize) -> Result<usize> {
        let Some(end) = self.seen.end_of_slice(batch, start, self.delivery.stride)? else {
            return Ok(batch.len());
        };
        let mut is_new = vec![false; batch.len()];
        let recorded = self.seen.record(batch, start..end, &mut is_new[start..end]);
        let count = is_new.iter().filter(|&&is_new| is_new).count();
        self.is_unconfirmed |= count > 0;
        let make_room = |out: &mut _, length| self.delivery.make_room(out, length);
        let printed = self.printer.print(batch, &is_new, true, make_room);
        self.lost_lines = printed.is_err();
        printed.and(recorded)?;
        self.delivery.keep_pace(count as u64)?;
        Ok(end)
    }
}
