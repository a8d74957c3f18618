//! The cells of one row of a table.

use anyhow::{Result, ensure};
use csv_core::{ReadFieldResult, ReaderBuilder};
use memchr::{memchr_iter, memchr2};

use super::batch::MAX_TEXT_BYTES;

pub const UNCLOSED_QUOTE: &str = "a quote opens in this row and does not close at a cell's end";

/// Text does not contain the first. It is for a table of one column, and keeps its rows whole.
pub const SEPARATORS: [u8; 5] = [0x1f, b',', b'\t', b';', b'|'];

pub struct RowParser {
    csv: [csv_core::Reader; SEPARATORS.len()],
    unquoted: Vec<u8>,
}

impl RowParser {
    pub fn new() -> Self {
        Self {
            csv: SEPARATORS.map(|separator| ReaderBuilder::new().delimiter(separator).build()),
            unquoted: vec![0; MAX_TEXT_BYTES],
        }
    }

    /// Shows `visit` each cell of the row that starts `text`, without the spaces that lie outside
    /// quotes. Returns the row's length before its line end, or `None` if the row is unfinished.
    /// `separator` is an index into [`SEPARATORS`].
    pub fn parse(
        &mut self,
        separator: usize,
        text: &[u8],
        mut visit: impl FnMut(&[u8]),
    ) -> Result<Option<usize>> {
        let csv = &mut self.csv[separator];
        csv.reset();
        let mut at = 0;
        loop {
            let Some(spaces) = text[at..].iter().position(|&byte| byte != b' ') else {
                return Ok(None);
            };
            at += spaces;
            let (result, read, written) = csv.read_field(&text[at..], &mut self.unquoted);
            let ReadFieldResult::Field { record_end } = result else {
                return Ok(None);
            };
            let padded = &text[at..at + read - 1];
            let raw = padded.trim_ascii_end();
            let unquoted = &self.unquoted[..written.saturating_sub(padded.len() - raw.len())];
            if is_quoted_form(raw, unquoted) {
                visit(unquoted);
            } else {
                // The parser is lenient, and lets a stray quote swallow rows up to the next one.
                ensure!(memchr2(b'\n', b'\r', raw).is_none(), UNCLOSED_QUOTE);
                visit(raw);
            }
            at += read;
            if record_end {
                return Ok(Some(at - 1));
            }
        }
    }
}

/// Whether `raw` is `unquoted` between quotes, with its own quotes doubled.
fn is_quoted_form(raw: &[u8], unquoted: &[u8]) -> bool {
    matches!(raw, [b'"', .., b'"'])
        && raw.len() == unquoted.len() + 2 + memchr_iter(b'"', unquoted).count()
}
