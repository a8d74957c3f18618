//! Records that are lines.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use memchr::{memchr, memchr_iter};
use wide::u8x64;

use crate::list::batch::ensure_within_limit;
use crate::list::key::{Expect, Sieve, has_plain_ends};
use crate::list::text::{ensure_decoded, marks};

const LONE_CR: &str = r"the line ends with CR alone; convert the list with: tr '\r' '\n'";
const NO_NUL: &str = "the list has lines but no NUL; leave out -z, or end the key with NUL";

#[derive(Clone, Copy)]
pub struct Lines {
    pub terminator: u8,
    pub comment: Option<u8>,
}

impl Lines {
    /// Shows `visit` each complete line, and returns where the rest starts.
    #[inline]
    pub fn for_each(
        self,
        text: &[u8],
        keeps_cr: bool,
        sieve: &mut Sieve,
        mut visit: impl FnMut(Range<usize>, &mut Sieve) -> Result<()>,
    ) -> Result<usize> {
        let minds_cr = self.terminator == b'\n' && !keeps_cr;
        let lone_cr = if minds_cr { lone_cr(text) } else { None };
        let text = &text[..lone_cr.unwrap_or(text.len())];
        // One read is far below the limit, so only a line that began before it can be over.
        if let Some(end) = memchr(self.terminator, text) {
            ensure_within_limit(end - usize::from(text[..end].ends_with(b"\r")))?;
        }
        let mut start = 0;
        try_each_position(self.terminator, text, |end| {
            visit(start..end, sieve)?;
            start = end + 1;
            sieve.place.line += 1;
            Ok(())
        })?;
        if lone_cr.is_some() {
            ensure_decoded(&text[start..])?;
            bail!(LONE_CR);
        }
        Ok(start)
    }

    /// A line without the byte-order marks before it and the CR after it.
    #[inline]
    pub fn content(self, text: &[u8], mut line: Range<usize>) -> Result<Range<usize>> {
        if self.terminator == b'\n' {
            line.end -= usize::from(text[line.clone()].ends_with(b"\r"));
            line.start += marks(&text[line.clone()]);
        }
        ensure_decoded(&text[line.clone()])?;
        Ok(line)
    }

    fn before_comment(self, line: &[u8]) -> &[u8] {
        let starts_comment = |&at: &usize| at == 0 || line[at - 1].is_ascii_whitespace();
        let find = |mark| memchr_iter(mark, line).find(starts_comment);
        (self.comment.and_then(find)).map_or(line, |at| line[..at].trim_ascii_end())
    }

    /// Takes each line, up to its comment, for a key.
    pub fn split(self, text: &[u8], is_last: bool, sieve: &mut Sieve) -> Result<usize> {
        let lacks_nul = self.terminator == 0 && is_last && sieve.place.line == 1;
        ensure!(!(lacks_nul && text.contains(&b'\n')), NO_NUL);
        let is_value = sieve.rule.expect.is_value();
        // A log's line may hold a CR, unless no LF ever follows.
        let keeps_cr = sieve.rule.takes_any_line && !is_value && !is_last;
        if self.comment.is_some() || is_value {
            return self.for_each(text, keeps_cr, sieve, |line, sieve| {
                let line = self.content(text, line)?;
                let key = self.before_comment(&text[line.clone()]);
                sieve.take(line, key).map(drop)
            });
        }
        let takes_any_bytes = sieve.rule.expect == Expect::Bytes;
        let takes_crlf = takes_any_bytes && self.terminator == b'\n';
        self.for_each(text, keeps_cr, sieve, |line, sieve| {
            // Nearly every line of a plain list is its key as it stands, or else without its CR.
            let line = match text[line.clone()] {
                ref key if takes_any_bytes && has_plain_ends(key) => line,
                [ref key @ .., b'\r'] if takes_crlf && has_plain_ends(key) => {
                    line.start..line.end - 1
                }
                _ => {
                    let line = self.content(text, line)?;
                    return sieve.take_line(line.clone(), &text[line]);
                }
            };
            sieve.found.push_line(line);
            Ok(())
        })
    }
}

/// The first CR that is followed by something other than LF.
fn lone_cr(text: &[u8]) -> Option<usize> {
    let first = memchr(b'\r', text)?;
    let pairs = text[first..].iter().zip(&text[first + 1..]);
    let mut are_lone = pairs.map(|(&byte, &next)| (byte == b'\r') & (next != b'\n'));
    // With no early exit this takes a vector at a time, which lists with CRLF need.
    let any = are_lone.clone().fold(0, |any, is| any | u8::from(is));
    (any > 0).then(|| Some(first + are_lone.position(|is| is)?))?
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
