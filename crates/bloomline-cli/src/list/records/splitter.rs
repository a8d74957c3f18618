//! What every layout of records does.

use anyhow::{Result, ensure};

use crate::list::batch::MAX_LINE_BYTES;
use crate::list::key::Sieve;

/// Finds the records of one source, and gives them to a sieve.
pub trait Splitter {
    /// Takes the complete records of `text`, and returns where the rest starts.
    fn split(&mut self, text: &[u8], sieve: &mut Sieve) -> Result<usize>;

    /// Checks the end of the source, given whether `split` took all of it.
    fn finish(&self, _took_all: bool, _sieve: &mut Sieve) -> Result<()> {
        Ok(())
    }
}

#[inline]
pub fn ensure_within_limit(line_bytes: usize) -> Result<()> {
    ensure!(
        line_bytes <= MAX_LINE_BYTES,
        "the line is longer than the limit of {} MiB; look for an unclosed quote \
         (--quotes none reads it as text), or for line ends other than LF and CRLF (-z reads NUL)",
        MAX_LINE_BYTES >> 20
    );
    Ok(())
}
