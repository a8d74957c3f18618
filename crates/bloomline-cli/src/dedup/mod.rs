//! Printing the lines that a filter has not seen, wherever that filter is.

mod delivery;
mod local;
mod output;
mod sieve;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use crate::console::{self, ClosedPipe};
use crate::filter::DEDUP_FPP;
use crate::input::Input;
use crate::{interrupt, quantity};
use delivery::Delivery;
use output::Output;
use sieve::Sieve;

pub use local::Local;
pub use sieve::Seen;

/// Checkpoints are so many times further apart than they are long.
const WORK_PER_SAVE: u32 = 9;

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

pub fn print_new_lines(input: &Input, seen: &mut Local) -> Result<()> {
    Sieve::new(input, seen, Output::Other)?.run(|_| Ok(()))
}

/// Prints the new lines. It saves at intervals, and when the input, a signal or an error stops it,
/// but never with a line that was not delivered.
pub fn print_and_save(input: &Input, seen: &mut Local, path: &Path, every: Duration) -> Result<()> {
    interrupt::put_off();
    let mut sieve = Sieve::new(input, seen, Output::find())?;
    let (mut pause, mut saved_at) = (every, Instant::now());
    let read = sieve.run(|sieve| {
        if sieve.is_unconfirmed && saved_at.elapsed() >= pause {
            sieve.confirm()?;
            let start = Instant::now();
            sieve.seen.filter.write(path)?;
            pause = every.max(start.elapsed() * WORK_PER_SAVE);
            saved_at = Instant::now();
        }
        Ok(())
    });
    if read.is_err() && (sieve.lost_lines || !sieve.is_unconfirmed) {
        return read;
    }
    let saved = sieve.confirm().and_then(|()| seen.filter.write(path));
    if let (Err(_), Err(unsaved)) = (&read, &saved)
        && !unsaved.is::<ClosedPipe>()
    {
        console::tell(format_args!("{unsaved:#}"));
    }
    read.and(saved)
}

/// Prints the new lines of a filter that other processes share, so that a line which is recorded
/// cannot be taken back. A signal waits for those in hand, and a reader that leaves is an error.
pub fn print_at_most_once(input: &Input, seen: &mut impl Seen) -> Result<()> {
    interrupt::put_off();
    let mut sieve = Sieve::new(input, seen, Output::Other)?;
    let mut outcome = sieve.run(|_| Ok(()));
    if outcome.is_ok() && sieve.is_unconfirmed && !interrupt::came() {
        outcome = Delivery::to(Output::find()).confirm();
    }
    match outcome {
        Err(error) if error.is::<ClosedPipe>() => {
            bail!("{error}, so no run will print the lines that were recorded and not read")
        }
        outcome => outcome.map(|()| interrupt::deliver()),
    }
}
