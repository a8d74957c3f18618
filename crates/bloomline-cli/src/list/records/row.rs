//! The cells of one row of a table.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use memchr::{memchr, memchr_iter, memchr2, memchr3, memmem};

use super::splitter::ensure_within_limit;
use crate::list::layout::{Layout, Quotes, SEPARATORS};

pub const UNCLOSED_QUOTE: &str = "a quote opens in this row and does not close at a cell's end; \
                                  --quotes none reads quotes as text";

/// Text does not contain it. Tried first, it keeps the rows of a table of one column whole.
const UNIT_SEPARATOR: u8 = 0x1f;

#[derive(Default)]
pub struct Row<'t> {
    /// In bytes, before its line end.
    pub length: usize,
    pub cells: usize,
    /// The cells up to the last that is not empty.
    pub filled_cells: usize,
    pub keys: Vec<Cow<'t, [u8]>>,
    /// Whether a cell that is not wanted has the name of the keys' column.
    pub has_name_elsewhere: bool,
}

pub struct RowParser {
    /// The ones that this table may have.
    pub separators: Vec<u8>,
    /// The name of the keys' column, if the table has a header.
    pub column: String,
    comment: Option<u8>,
    quotes: Option<Quotes>,
}

impl RowParser {
    pub fn new(layout: &Layout) -> Self {
        let usual = || [&[UNIT_SEPARATOR][..], &SEPARATORS].concat();
        let mut separators = layout.delimiter.map_or_else(usual, |given| vec![given]);
        separators.retain(|&separator| Some(separator) != layout.comment);
        Self {
            separators,
            column: String::new(),
            comment: layout.comment,
            quotes: layout.quotes,
        }
    }

    /// Shows `visit` each cell of the row that starts `text`, without the spaces that lie outside
    /// quotes. Returns the row's length before its line end, or `None` if the row is unfinished.
    pub fn parse<'t>(
        &self,
        separator: u8,
        text: &'t [u8],
        mut visit: impl FnMut(Cow<'t, [u8]>),
    ) -> Result<Option<usize>> {
        // As in awk, a space stands for any run of spaces and tabs.
        let blank = if separator == b' ' { b'\t' } else { b' ' };
        let mut at = 0;
        loop {
            let blanks = text[at..].iter().take_while(|&&b| b == b' ' || b == blank);
            let start = at + blanks.count();
            let Some((quoted, end)) = self.find_cell(separator, text, start) else {
                return Ok(None);
            };
            let cell = text[start..end].trim_ascii_end();
            if quoted > 0 && quoted == cell.len() {
                visit(unquote(cell));
            } else {
                let spans_lines = quoted > 0 && memchr2(b'\n', b'\r', cell).is_some();
                ensure!(!spans_lines, UNCLOSED_QUOTE);
                visit(cell.into());
            }
            match text[end] {
                b'\n' | b'\r' => return Ok(Some(end)),
                mark if Some(mark) == self.comment => {
                    return Ok(memchr2(b'\n', b'\r', &text[end..]).map(|comment| end + comment));
                }
                _ => at = end + 1,
            }
        }
    }

    /// How much of the cell at `start` is in quotes, and where the cell ends, if it is finished.
    #[inline]
    fn find_cell(&self, separator: u8, text: &[u8], start: usize) -> Option<(usize, usize)> {
        let mut at = start;
        // A doubled quote closes one run of quoted text and opens the next.
        while *text.get(at)? == b'"' && self.quotes != Some(Quotes::None) {
            at += memchr(b'"', &text[at + 1..])? + 2;
        }
        let quoted = at - start;
        if self.comment.is_none() && separator != b' ' {
            return Some((quoted, at + memchr3(separator, b'\n', b'\r', &text[at..])?));
        }
        let twin = if separator == b' ' { b'\t' } else { separator };
        let stops = [separator, twin, b'\n', b'\r', self.comment.unwrap_or(b'\n')];
        loop {
            at += text[at..]
                .iter()
                .position(|byte| stops.iter().any(|stop| stop == byte))?;
            let is_in_word = || separator != b' ' && at > 0 && !text[at - 1].is_ascii_whitespace();
            if Some(text[at]) != self.comment || !is_in_word() {
                return Some((quoted, at));
            }
            at += 1;
        }
    }

    /// Measures the row that starts `text`, and keeps its `wanted` cells. The row's first line has
    /// `line` bytes, and the table has `width` cells a row, if that is known.
    pub fn pick<'t>(
        &self,
        separator: u8,
        text: &'t [u8],
        wanted: &RangeInclusive<usize>,
        (line, width): (usize, Option<usize>),
    ) -> Result<Option<Row<'t>>> {
        let mut row = Row::default();
        let length = self.parse(separator, text, |cell| {
            row.cells += 1;
            if !cell.is_empty() {
                row.filled_cells = row.cells;
            }
            if wanted.contains(&(row.cells - 1)) {
                row.keys.push(cell);
            } else {
                row.has_name_elsewhere |= cell.eq_ignore_ascii_case(self.column.as_bytes());
            }
        })?;
        let Some(length) = length else {
            return Ok(None);
        };
        ensure_within_limit(length)?;
        let width = width.unwrap_or(row.cells);
        if self.quotes.is_none() && (length > line || row.cells < width) {
            ensure!(
                !has_stray_quotes(&text[..length], separator, row.cells, width),
                "the quotes that open in this row may be stray ones, as they enclose what looks \
                 like other cells or rows; pass --quotes none to read quotes as text, \
                 or --quotes csv if they do enclose one cell"
            );
        }
        Ok(Some(Row { length, ..row }))
    }
}

/// Whether a row that is short or spans lines would make as much sense if its quotes were text.
#[cold]
fn has_stray_quotes(row: &[u8], separator: u8, cells: usize, width: usize) -> bool {
    let plain_cells = |text| memchr_iter(separator, text).count() + 1;
    let lines = (row.split(|byte| b"\n\r".contains(byte))).filter(|line| !line.is_empty());
    // A space follows the commas of prose, and either all those of a table or none.
    let is_in_prose = b",;".contains(&separator);
    let most_fit = |spaces: usize| {
        let fitting = lines.clone().filter(|line| {
            let count = |pair: [u8; 2]| memmem::find_iter(line, &pair).count();
            let is_evenly_spaced = !is_in_prose || count([separator, b' ']) == spaces;
            plain_cells(line) == width && is_evenly_spaced && count(*b"\"\"") == 0
        });
        2 * fitting.count() > lines.clone().count()
    };
    let hides_cells = !is_in_prose && plain_cells(row) > cells && lines.clone().count() > 1;
    row.contains(&b'"') && (hides_cells || most_fit(0) || most_fit(width - 1))
}

/// A cell without the quotes around it, and with its doubled quotes single.
fn unquote(cell: &[u8]) -> Cow<'_, [u8]> {
    let inner = &cell[1..cell.len() - 1];
    if !inner.contains(&b'"') {
        return inner.into();
    }
    let parts: Vec<_> = inner.split(|&byte| byte == b'"').step_by(2).collect();
    parts.join(&b'"').into()
}
