//! What every layout of records does.

use anyhow::{Result, ensure};

use crate::list::batch::{Found, MAX_LINE_BYTES};
use crate::list::key::Sieve;

/// Finds the records of one source, and gives them to a sieve.
pub trait Splitter {
    /// Whether a line may end in `bytes`. It saves splitting a long line over and over.
    fn may_end_line(&self, bytes: &[u8]) -> bool;

    /// Takes the complete records of `text`, and returns where the rest starts.
    fn split(&mut self, text: &[u8], found: &mut Found, sieve: &mut Sieve) -> Result<usize>;

    /// Checks the end of the source. `last` is the text that `split` saw last, `rest` its result.
    fn finish(&self, last: &[u8], rest: usize, sieve: &mut Sieve) -> Result<()>;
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
