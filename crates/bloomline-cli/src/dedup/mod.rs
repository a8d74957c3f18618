//! Printing the lines that a filter has not seen, wherever that filter is.

mod delivery;
mod local;
mod output;
mod shared;
mod state;

use std::ops::Range;

use anyhow::{Result, ensure};

use crate::filter::DEDUP_FPP;
use crate::input::{Batch, Input, KeyRule, Printer};
use crate::{console, quantity};
use delivery::Delivery;

pub use local::Local;
pub use shared::print_at_most_once;
pub use state::print_and_save;

const ACTIVITY: &str = "De-duplicating";

/// The lines that were printed.
pub trait Seen {
    fn rule(&self) -> KeyRule;

    /// Where the lines from `start` on must be cut so that the new ones fit, and are no more than
    /// `most`. `None` if they proved to be all repeats.
    fn end_of_slice(&mut self, batch: &Batch, start: usize, most: u64) -> Result<Option<usize>>;

    /// Records `lines`, and marks the new ones. Those that it marks are printed even if it fails.
    fn record(&mut self, batch: &Batch, lines: Range<usize>, is_new: &mut [bool]) -> Result<()>;
}

/// Refuses a filter that was planned to drop more than the user accepts.
pub fn ensure_rate(planned: f64, asked: Option<f64>) -> Result<()> {
    let accepted = asked.unwrap_or(DEDUP_FPP);
    let shown = quantity::rate(planned);
    // The rate that the message offers is rounded, and must pass.
    ensure!(
        planned <= accepted * 1.006,
        "the filter was made to drop up to {shown} of new lines, which is more than {}; \
         pass --fpp {shown} to accept that, or start a new filter",
        quantity::rate(accepted)
    );
    Ok(())
}

pub fn print_new_lines(input: &Input, filter: &mut impl Seen) -> Result<()> {
    let mut sieve = Sieve::new(input)?;
    input.for_each_batch(ACTIVITY, rule(filter), |batch| {
        let mut next = 0;
        while next < batch.len() {
            next = sieve.pass(filter, batch, next, None)?;
        }
        Ok(())
    })
}

fn rule(filter: &impl Seen) -> KeyRule {
    KeyRule {
        takes_any_line: true,
        ..filter.rule()
    }
}

/// Records lines, and prints the new ones.
struct Sieve {
    printer: Printer,
    answers: Vec<bool>,
    /// Whether a write failed, so that the filter holds lines that were not printed.
    lost_lines: bool,
}

impl Sieve {
    fn new(input: &Input) -> Result<Self> {
        console::ensure_writable()?;
        Ok(Self {
            printer: input.printer()?,
            answers: Vec::new(),
            lost_lines: false,
        })
    }

    /// Takes lines from `start` on, no faster than `delivery` allows. Returns where it stopped.
    fn pass(
        &mut self,
        filter: &mut impl Seen,
        batch: &Batch,
        start: usize,
        delivery: Option<&Delivery>,
    ) -> Result<usize> {
        let most = delivery.map_or(u64::MAX, Delivery::stride);
        self.answers.clear();
        let Some(end) = filter.end_of_slice(batch, start, most)? else {
            return Ok(batch.len());
        };
        self.answers.resize(batch.len(), false);
        let recorded = filter.record(batch, start..end, &mut self.answers[start..end]);
        let printed = (self.printer).print_with(batch, &self.answers, true, |out, length| {
            delivery.map_or(Ok(()), |delivery| delivery.make_room(out, length))
        });
        printed.inspect_err(|_| self.lost_lines = true)?;
        recorded.map(|()| end)
    }

    /// How many lines the last [`pass`](Self::pass) printed.
    fn printed(&self) -> u64 {
        self.answers.iter().filter(|&&is_new| is_new).count() as u64
    }
}
