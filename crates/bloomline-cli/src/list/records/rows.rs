//! Records that are rows of cells, which may span lines.

use std::ops::Range;

use anyhow::{Result, ensure};
use memchr::memchr2;

use super::row::UNCLOSED_QUOTE;
use super::splitter::{Splitter, ensure_within_limit};
use crate::list::key::Sieve;
use crate::list::text;

/// How much of the text a step used, up to a line end; `None` if it needs more text.
pub type Step = Result<Option<usize>>;

/// Finds the key in each row.
pub trait RowReader {
    /// Takes the row that starts with `line` of `text`, which is neither empty nor a comment.
    fn take(&mut self, text: &[u8], line: Range<usize>, sieve: &mut Sieve) -> Step;

    /// Sees a line that is a comment, with its line end.
    fn see_comment(&mut self, _line: &[u8], _sieve: &Sieve) -> Result<()> {
        Ok(())
    }

    fn finish(&self, sieve: &mut Sieve) -> Result<()>;
}

pub struct Rows<R> {
    reader: R,
    comment: Option<u8>,
    after_cr: bool,
}

impl<R> Rows<R> {
    pub fn new(reader: R, comment: Option<u8>) -> Self {
        Self {
            reader,
            comment,
            after_cr: false,
        }
    }

    /// Counts LF, CR and CRLF as one line end each, wherever a read cut them.
    fn count_lines(&mut self, bytes: &[u8]) -> u64 {
        let mut lines = 0;
        for &byte in bytes {
            lines += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_cr));
            self.after_cr = byte == b'\r';
        }
        lines
    }
}

impl<R: RowReader> Splitter for Rows<R> {
    fn split(&mut self, text: &[u8], sieve: &mut Sieve) -> Result<usize> {
        let mut start = 0;
        while let Some(length) = memchr2(b'\n', b'\r', &text[start..]) {
            ensure_within_limit(length)?;
            let end = start + length;
            start += text::marks(&text[start..end]);
            let first = text[start..end].trim_ascii_start().first().copied();
            let used = if first.is_none() {
                end - start
            } else if first == self.comment {
                self.reader.see_comment(&text[start..=end], sieve)?;
                end - start
            } else if let Some(used) = self.reader.take(text, start..end, sieve)? {
                used
            } else {
                break;
            };
            self.after_cr &= length == 0;
            start += used + 1;
            sieve.place.line += self.count_lines(&text[end..start]);
        }
        Ok(start)
    }

    fn finish(&self, took_all: bool, sieve: &mut Sieve) -> Result<()> {
        ensure!(took_all, UNCLOSED_QUOTE);
        self.reader.finish(sieve)
    }
}
