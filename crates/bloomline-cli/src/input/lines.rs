//! Input with one key on each line.

use anyhow::{Result, bail};
use memchr::{memchr, memchr_iter};
use wide::u8x64;

use super::batch::Found;
use super::reader::{Splitter, ensure_within_limit};
use super::source::Place;
use super::{Expect, KeyRule};

pub struct Lines {
    terminator: u8,
    rule: KeyRule,
}

impl Lines {
    pub fn new(terminator: u8, rule: KeyRule) -> Self {
        Self { terminator, rule }
    }
}

impl Splitter for Lines {
    fn may_end_line(&self, bytes: &[u8]) -> bool {
        memchr(self.terminator, bytes).is_some()
    }

    fn split(&mut self, text: &[u8], found: &mut Found, place: &mut Place) -> Result<usize> {
        let strips_cr = self.terminator == b'\n';
        let has_integers = matches!(self.rule.expect, Expect::Integer(_));
        let mut start = 0;
        try_each_position(self.terminator, text, |end| {
            let line = match &text[start..end] {
                [line @ .., b'\r'] if strips_cr => line,
                line => line,
            };
            ensure_within_limit(line.len())?;
            if has_integers {
                // Spaces cannot be part of a number, so they need no --trim.
                if self.rule.admits(line.trim_ascii(), place)? {
                    found.push_row(start..start + line.len(), line.trim_ascii());
                }
            } else if self.rule.admits(line, place)? {
                found.push_line(start..start + line.len());
            }
            start = end + 1;
            place.line += 1;
            Ok(())
        })?;
        Ok(start)
    }

    fn finish(&self, last: &[u8], _rest: usize, place: &mut Place) -> Result<()> {
        // A lone CR is part of a key, but a file with several and no LF is not one long key.
        let had_no_lf = self.terminator == b'\n' && place.line == 2;
        if had_no_lf && memchr_iter(b'\r', last).count() > 1 {
            place.line = 1;
            bail!("the lines end with CR alone; convert them with: tr '\\r' '\\n'");
        }
        Ok(())
    }
}

/// Visits each place of `byte` in `text`. Lines are short, so one comparison for every 64 bytes
/// takes far fewer instructions than a call of `memchr` for every line.
#[inline]
fn try_each_position(
    byte: u8,
    text: &[u8],
    mut visit: impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    let (chunks, tail) = text.as_chunks();
    let mut padded = [!byte; 64];
    padded[..tail.len()].copy_from_slice(tail);
    let wanted = u8x64::splat(byte);
    for index in 0..=chunks.len() {
        let chunk = chunks.get(index).unwrap_or(&padded);
        let mut matches = u8x64::from_array(*chunk).simd_eq(wanted).to_bitmask();
        while matches != 0 {
            visit(index * 64 + matches.trailing_zeros() as usize)?;
            matches &= matches - 1;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_agree_with_memchr_at_every_length() {
        let text: Vec<u8> = (0..200_u32).map(|n| (n * n % 7) as u8).collect();
        for (length, byte) in (0..text.len()).flat_map(|length| [(length, 0), (length, 1)]) {
            let mut found = Vec::new();
            let record = |position| {
                found.push(position);
                Ok(())
            };
            try_each_position(byte, &text[..length], record).unwrap();
            assert!(found.into_iter().eq(memchr_iter(byte, &text[..length])));
        }
    }
}
