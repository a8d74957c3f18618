//! De-duplicating with other processes, where a line that is recorded cannot be taken back.

use anyhow::{Result, bail};

use super::delivery::Delivery;
use super::{ACTIVITY, Seen, Sieve, rule};
use crate::console::ClosedPipe;
use crate::input::Input;
use crate::interrupt::{self, Interrupt};

/// Prints the new lines. A signal waits for those in hand, and a reader that leaves is an error.
pub fn print_at_most_once(input: &Input, seen: &mut impl Seen) -> Result<()> {
    let interrupt = Interrupt::catch()?;
    let (mut sieve, mut printed) = (Sieve::new(input)?, 0);
    let stop = || interrupt.came();
    let mut outcome = input.for_each_batch_until(stop, ACTIVITY, rule(seen), |batch| {
        // Ctrl-C also ends the command that writes to us, perhaps in the middle of a line.
        if batch.lacks_line_end && interrupt.is_coming() {
            return Ok(());
        }
        let mut next = 0;
        while next < batch.len() && !stop() {
            next = sieve.pass(seen, batch, next, None)?;
            printed += sieve.printed();
        }
        Ok(())
    });
    if outcome.is_ok() && printed > 0 && !stop() {
        outcome = Delivery::watch().confirm();
    }
    match outcome {
        Err(error) if error.is::<ClosedPipe>() => {
            bail!("{error}, so no run will print the lines that were recorded and not read")
        }
        outcome => outcome.map(|()| interrupt::deliver()),
    }
}
