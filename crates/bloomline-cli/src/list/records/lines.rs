//! Records that are lines.

use std::ops::Range;

use anyhow::Result;
use memchr::{memchr, memchr_iter};
use wide::u8x64;

use super::splitter::{Splitter, ensure_within_limit};
use crate::list::key::{Expect, Sieve, has_plain_ends};
use crate::list::layout::Layout;
use crate::list::text;

/// As a splitter, it takes each line up to its comment for a key.
#[derive(Clone, Copy)]
pub struct Lines {
    terminator: u8,
    pub comment: Option<u8>,
}

impl Lines {
    pub fn new(layout: &Layout) -> Self {
        Self {
            terminator: layout.terminator(),
            comment: layout.comment,
        }
    }

    /// Shows `visit` each complete line, and returns where the rest starts.
    #[inline]
    pub fn for_each(
        self,
        text: &[u8],
        sieve: &mut Sieve,
        mut visit: impl FnMut(Range<usize>, &mut Sieve) -> Result<()>,
    ) -> Result<usize> {
        // One read is far below the limit, so only a line that began before it can be over.
        if let Some(end) = memchr(self.terminator, text) {
            ensure_within_limit(self.without_cr(text, 0..end).end)?;
        }
        let mut start = 0;
        try_each_position(self.terminator, text, |end| {
            visit(start..end, sieve)?;
            start = end + 1;
            sieve.place.line += 1;
            Ok(())
        })?;
        Ok(start)
    }

    /// A line without the byte-order marks before it and the CR after it.
    #[inline]
    pub fn content(self, text: &[u8], line: Range<usize>) -> Range<usize> {
        let mut line = self.without_cr(text, line);
        if self.terminator == b'\n' && text[line.start] == text::MARK[0] {
            line.start += text::marks(&text[line.clone()]);
        }
        line
    }

    #[inline]
    fn without_cr(self, text: &[u8], line: Range<usize>) -> Range<usize> {
        let has_cr = self.terminator == b'\n' && text[line.clone()].ends_with(b"\r");
        line.start..line.end - usize::from(has_cr)
    }

    fn before_comment(self, line: &[u8]) -> &[u8] {
        let starts_comment = |&at: &usize| at == 0 || line[at - 1].is_ascii_whitespace();
        (self
            .comment
            .and_then(|mark| memchr_iter(mark, line).find(starts_comment)))
        .map_or(line, |at| line[..at].trim_ascii_end())
    }
}

impl Splitter for Lines {
    fn split(&mut self, text: &[u8], sieve: &mut Sieve) -> Result<usize> {
        let lines = *self;
        if lines.comment.is_some() || sieve.rule.expect.is_value() {
            return lines.for_each(text, sieve, |line, sieve| {
                let line = lines.content(text, line);
                let key = lines.before_comment(&text[line.clone()]);
                sieve.take(line, key).map(drop)
            });
        }
        let takes_any_bytes = sieve.rule.expect == Expect::Bytes;
        let takes_crlf = takes_any_bytes && lines.terminator == b'\n';
        lines.for_each(text, sieve, |line, sieve| {
            // Nearly every line of a plain list is its key as it stands, or else without its CR.
            let line = match text[line.clone()] {
                ref key if takes_any_bytes && has_plain_ends(key) => line,
                [ref key @ .., b'\r'] if takes_crlf && has_plain_ends(key) => {
                    line.start..line.end - 1
                }
                _ => {
                    let line = lines.content(text, line);
                    return sieve.take_line(line.clone(), &text[line]);
                }
            };
            sieve.found.push_line(line);
            Ok(())
        })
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
