//! `dedup --state`: saves the filter as it goes, and never with a line that was not delivered.

use std::cell::RefCell;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::delivery::Delivery;
use super::{ACTIVITY, Local, Sieve, rule};
use crate::console::{self, ClosedPipe};
use crate::input::{Batch, Input};
use crate::interrupt::Interrupt;

/// Checkpoints are so many times further apart than they are long.
const WORK_PER_SAVE: u32 = 9;

/// Prints the new lines. It saves every `interval`, and when the input, a signal or an error stops it.
pub fn print_and_save(
    input: &Input,
    seen: &mut Local,
    path: &Path,
    interval: Duration,
    interrupt: Interrupt,
) -> Result<()> {
    let rule = rule(seen);
    let run = RefCell::new(Run {
        sieve: Sieve::new(input)?,
        delivery: Delivery::watch(),
        seen,
        path,
        interrupt,
        interval,
        pause: interval,
        saved_at: Instant::now(),
        has_unsaved_lines: false,
    });
    // This is asked on a silent pipe too, whose last lines must not wait for the next.
    let failure = RefCell::new(Ok(()));
    let stop = || {
        interrupt.came() || {
            *failure.borrow_mut() = run.borrow_mut().save_if_due();
            failure.borrow().is_err()
        }
    };
    let read =
        input.for_each_batch_until(stop, ACTIVITY, rule, |batch| run.borrow_mut().take(batch));
    failure.into_inner()?;
    run.into_inner().finish(read)
}

struct Run<'a, 'b> {
    seen: &'a mut Local<'b>,
    path: &'a Path,
    sieve: Sieve,
    delivery: Delivery,
    interrupt: Interrupt,
    interval: Duration,
    /// From the last save to the next: `interval`, or more if saving is slow.
    pause: Duration,
    saved_at: Instant,
    has_unsaved_lines: bool,
}

impl Run<'_, '_> {
    fn take(&mut self, batch: &Batch) -> Result<()> {
        // Ctrl-C also ends the command that writes to us, perhaps in the middle of a line.
        if batch.lacks_line_end && self.interrupt.is_coming() {
            return Ok(());
        }
        let mut next = 0;
        while next < batch.len() && !self.interrupt.came() {
            let passed = (self.sieve).pass(self.seen, batch, next, Some(&self.delivery));
            let printed = self.sieve.printed();
            self.has_unsaved_lines |= printed > 0;
            next = passed?;
            self.delivery.keep_pace(printed)?;
            self.save_if_due()?;
        }
        Ok(())
    }

    fn save_if_due(&mut self) -> Result<()> {
        if self.has_unsaved_lines && self.saved_at.elapsed() >= self.pause {
            self.save()?;
        }
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        if self.has_unsaved_lines {
            self.delivery.confirm()?;
        }
        let start = Instant::now();
        self.seen.filter.write(self.path)?;
        self.pause = self.interval.max(start.elapsed() * WORK_PER_SAVE);
        (self.saved_at, self.has_unsaved_lines) = (Instant::now(), false);
        Ok(())
    }

    fn finish(mut self, read: Result<()>) -> Result<()> {
        let Err(error) = read else {
            return self.save();
        };
        if self.has_unsaved_lines
            && !self.sieve.lost_lines
            && let Err(unsaved) = self.save()
            && !unsaved.is::<ClosedPipe>()
        {
            console::tell(format_args!("{unsaved:#}"));
        }
        Err(error)
    }
}
