//! The cells of one row of a table.

use anyhow::{Result, ensure};
use csv_core::{ReadFieldResult, ReaderBuilder};
use memchr::{memchr_iter, memchr2};

use crate::list::batch::MAX_TEXT_BYTES;
use crate::list::layout::SEPARATORS;

pub const UNCLOSED_QUOTE: &str = "a quote opens in this row and does not close at a cell's end";

/// Text does not contain it. Tried first, it keeps the rows of a table of one column whole.
const UNIT_SEPARATOR: u8 = 0x1f;

/// The measures of a row.
pub struct Row {
    /// In bytes, before its line end.
    pub length: usize,
    pub cells: usize,
    /// The cells up to the last that is not empty.
    pub filled_cells: usize,
}

pub struct RowParser {
    /// The ones that this table may have.
    pub separators: Vec<u8>,
    csv: Vec<csv_core::Reader>,
    comment: Option<u8>,
    unquoted: Vec<u8>,
}

impl RowParser {
    pub fn new(delimiter: Option<u8>, comment: Option<u8>) -> Self {
        let usual = || [&[UNIT_SEPARATOR][..], &SEPARATORS].concat();
        let mut separators = delimiter.map_or_else(usual, |given| vec![given]);
        separators.retain(|&separator| Some(separator) != comment);
        let csv = |&separator| ReaderBuilder::new().delimiter(separator).build();
        Self {
            csv: separators.iter().map(csv).collect(),
            separators,
            comment,
            unquoted: vec![0; MAX_TEXT_BYTES],
        }
    }

    /// Shows `visit` each cell of the row that starts `text`, without the spaces that lie outside
    /// quotes. Returns the row's length before its line end, or `None` if the row is unfinished.
    /// `separator` is an index into [`Self::separators`].
    pub fn parse(
        &mut self,
        separator: usize,
        text: &[u8],
        mut visit: impl FnMut(&[u8]),
    ) -> Result<Option<usize>> {
        let delimiter = self.separators[separator];
        // As in awk, a space stands for any run of spaces and tabs.
        let blank = if delimiter == b' ' { b'\t' } else { b' ' };
        let twin = if delimiter == b' ' { b'\t' } else { delimiter };
        let stops = [delimiter, twin, b'\n', b'\r', self.comment.unwrap_or(b'\n')];
        let mut at = 0;
        loop {
            let Some(blanks) = text[at..].iter().position(|&b| b != b' ' && b != blank) else {
                return Ok(None);
            };
            at += blanks;
            let rest = &text[at..];
            let length = if rest[0] == b'"' {
                self.parse_quoted(separator, rest, &mut visit)?
            } else {
                (rest
                    .iter()
                    .position(|byte| stops.iter().any(|stop| stop == byte)))
                .inspect(|&length| visit(rest[..length].trim_ascii_end()))
            };
            let Some(length) = length else {
                return Ok(None);
            };
            at += length;
            match text[at] {
                b'\n' | b'\r' => return Ok(Some(at)),
                mark if Some(mark) == self.comment => {
                    return Ok(memchr2(b'\n', b'\r', &text[at..]).map(|comment| at + comment));
                }
                _ => at += 1,
            }
        }
    }

    /// Like [`Self::parse`], but copies the cell at the index `wanted` into `key`.
    pub fn pick(
        &mut self,
        separator: usize,
        text: &[u8],
        wanted: usize,
        key: &mut Vec<u8>,
    ) -> Result<Option<Row>> {
        let (mut cells, mut filled_cells) = (0, 0);
        key.clear();
        let length = self.parse(separator, text, |cell| {
            if cells == wanted {
                key.extend_from_slice(cell);
            }
            cells += 1;
            if !cell.is_empty() {
                filled_cells = cells;
            }
        })?;
        Ok(length.map(|length| Row {
            length,
            cells,
            filled_cells,
        }))
    }

    /// Visits the cell that starts `text` with a quote, and returns its length if it is finished.
    fn parse_quoted(
        &mut self,
        separator: usize,
        text: &[u8],
        visit: &mut impl FnMut(&[u8]),
    ) -> Result<Option<usize>> {
        let csv = &mut self.csv[separator];
        csv.reset();
        let (ReadFieldResult::Field { .. }, read, written) =
            csv.read_field(text, &mut self.unquoted)
        else {
            return Ok(None);
        };
        let whole = &text[..read - 1];
        let length =
            (self.comment.and_then(|mark| outside_quotes(mark, whole))).unwrap_or(whole.len());
        let raw = whole[..length].trim_ascii_end();
        let unquoted = &self.unquoted[..written.saturating_sub(whole.len() - raw.len())];
        if is_quoted_form(raw, unquoted) {
            visit(unquoted);
        } else {
            // The parser is lenient, and lets a stray quote swallow rows up to the next one.
            ensure!(memchr2(b'\n', b'\r', raw).is_none(), UNCLOSED_QUOTE);
            visit(raw);
        }
        Ok(Some(length))
    }
}

/// The first place of `mark` in `cell` that is not between quotes.
fn outside_quotes(mark: u8, cell: &[u8]) -> Option<usize> {
    let mut is_quoted = false;
    cell.iter().position(|&byte| {
        is_quoted ^= byte == b'"';
        byte == mark && !is_quoted
    })
}

/// Whether `raw` is `unquoted` between quotes, with its own quotes doubled.
fn is_quoted_form(raw: &[u8], unquoted: &[u8]) -> bool {
    matches!(raw, [b'"', .., b'"'])
        && raw.len() == unquoted.len() + 2 + memchr_iter(b'"', unquoted).count()
}
