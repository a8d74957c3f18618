//! The cells of one row of a table.
//!
//! `csv-core` cannot do this: it reports no bad quote, so it would swallow rows in silence.

use std::borrow::Cow;

use anyhow::{Result, anyhow, bail};
use memchr::{memchr, memchr_iter, memchr2, memchr3};

use crate::list::layout::{Layout, Quotes};

pub const UNCLOSED_QUOTE: &str = "a quote opens in this row and does not close at a cell's end; \
                                  --quotes none reads quotes as text";

/// A row's, before its line end, or `None` if the row is unfinished.
pub type Length = Option<usize>;

/// A row remembers this many cells. It finds any others anew, so that its width costs no memory.
const KEPT_CELLS: usize = 4096;

#[derive(Clone, Copy)]
pub struct Cell<'t> {
    /// Without its quotes or the spaces outside them, but with its inner quotes still doubled.
    pub text: &'t [u8],
    is_quoted: bool,
}

impl<'t> Cell<'t> {
    pub fn unquote(self) -> Cow<'t, [u8]> {
        if !self.is_quoted || !self.text.contains(&b'"') {
            return self.text.into();
        }
        let parts = self.text.split(|&byte| byte == b'"').step_by(2);
        Vec::from_iter(parts).join(&b'"').into()
    }
}

pub struct Row<'t> {
    /// Without its line end.
    pub text: &'t [u8],
    pub dialect: Dialect,
    pub cells: usize,
    /// The number of cells up to the last that is not empty.
    pub width: usize,
    kept: Vec<Cell<'t>>,
    /// The text that it starts, and where in that the other cells do.
    others: (&'t [u8], usize),
}

impl<'t> Row<'t> {
    pub fn iter(&self) -> impl Iterator<Item = Cell<'t>> {
        let (text, mut at) = self.others;
        let again = move |_| self.dialect.next_cell(text, &mut at)?.ok();
        (self.kept.iter().copied()).chain((KEPT_CELLS..self.cells).map_while(again))
    }

    pub fn values(&self) -> impl Iterator<Item = &'t [u8]> {
        (self.iter().map(|cell| cell.text)).filter(|text| !text.is_empty())
    }

    /// Whether each line would have `cells` cells if quotes were text.
    pub fn has_lines_of(&self, cells: usize) -> bool {
        let count = |line| memchr_iter(self.dialect.separator, line).count() + 1;
        let mut lines = self.text.split(|byte| b"\n\r".contains(byte));
        lines.all(|line| line.is_empty() || count(line) == cells)
    }
}

/// The row that starts `text`, in each dialect in which it is one.
pub fn readings<'t>(dialects: &[Dialect], text: &'t [u8]) -> impl Iterator<Item = Row<'t>> {
    (dialects.iter()).filter_map(|dialect| dialect.parse(text).ok()?)
}

/// The one reading that `is_wanted`, or else another; `None` if the row is unfinished.
pub fn settle<'t>(
    dialects: &[Dialect],
    text: &'t [u8],
    is_wanted: impl Fn(&Row) -> bool,
) -> Result<Option<Row<'t>>> {
    // A CSV writer leaves no quote in a bare cell.
    let is_neat = |cell: Cell| cell.is_quoted || !cell.text.contains(&b'"');
    let rank = |row: &Row| (is_wanted(row), row.iter().all(is_neat), row.cells > 1);
    let mut rows = Vec::from_iter(readings(dialects, text).map(|row| (rank(&row), row)));
    rows.sort_by_key(|&(rank, _)| rank);
    let is_open = |dialect: &Dialect| matches!(dialect.parse(text), Ok(None));
    let is_sure = matches!(rows.last(), Some(((true, true, _), _)));
    if !is_sure && text.contains(&b'"') && dialects.iter().any(is_open) {
        return Ok(None);
    }
    match &rows[..] {
        [] => bail!(UNCLOSED_QUOTE),
        [.., (tied, one), (best @ (true, _, true), other)] if tied == best => bail!(
            "either {:?} or {:?} could separate the cells; name one with --delimiter",
            char::from(one.dialect.separator),
            char::from(other.dialect.separator)
        ),
        _ => Ok(rows.pop().map(|(_, row)| row)),
    }
}

/// One way to split rows.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    comment: Option<u8>,
    has_quotes: bool,
}

impl Dialect {
    /// The ones that a table may have, if its separator is one of these or has a flag.
    pub fn all(layout: &Layout, separators: &[u8]) -> Vec<Self> {
        let dialect = |separator| Self {
            separator,
            comment: layout.comment,
            has_quotes: layout.quotes != Some(Quotes::None),
        };
        let mut separators = layout.delimiter.map_or(separators.into(), |one| vec![one]);
        separators.retain(|&separator| Some(separator) != layout.comment);
        separators.into_iter().map(dialect).collect()
    }

    /// The row that starts `text`, or `None` if it is unfinished.
    pub fn parse(self, text: &[u8]) -> Result<Option<Row<'_>>> {
        let (mut kept, mut others) = (Vec::with_capacity(32), (text, 0));
        let (mut cells, mut width, mut at) = (0, 0, 0);
        while let Some(cell) = self.next_cell(text, &mut at).transpose()? {
            cells += 1;
            width = if cell.text.is_empty() { width } else { cells };
            if cells <= KEPT_CELLS {
                kept.push(cell);
                others.1 = at;
            }
            let end = at - 1;
            if matches!(text[end], b'\n' | b'\r') || Some(text[end]) == self.comment {
                let comment = text[end..].iter().position(|b| matches!(b, b'\n' | b'\r'));
                return Ok(comment.map(|comment| Row {
                    text: &text[..end + comment],
                    dialect: self,
                    cells,
                    width,
                    kept,
                    others,
                }));
            }
        }
        Ok(None)
    }

    /// The cell at `at`, if it is finished. `at` moves past the byte that ends it.
    #[inline(always)]
    fn next_cell<'t>(self, text: &'t [u8], at: &mut usize) -> Option<Result<Cell<'t>>> {
        // As in awk, a space stands for any run of spaces and tabs.
        let is_blank = |&&byte: &&u8| byte == b' ' || byte == b'\t' && self.separator == b' ';
        let start = *at + text[*at..].iter().take_while(is_blank).count();
        let mut quoted = 0;
        // A doubled quote closes one run of quoted text and opens the next.
        while *text.get(start + quoted)? == b'"' && self.has_quotes {
            quoted += memchr(b'"', &text[start + quoted + 1..])? + 2;
        }
        let end = self.end_of_cell(text, start + quoted)?;
        *at = end + 1;
        let (text, is_quoted) = match text[start..end].trim_ascii_end() {
            cell if quoted == 0 => (cell, false),
            cell if quoted == cell.len() => (&cell[1..quoted - 1], true),
            cell if memchr2(b'\n', b'\r', cell).is_none() => (cell, false),
            _ => return Some(Err(anyhow!(UNCLOSED_QUOTE))),
        };
        Some(Ok(Cell { text, is_quoted }))
    }

    #[inline(always)]
    fn end_of_cell(self, text: &[u8], from: usize) -> Option<usize> {
        if self.comment.is_none() && self.separator != b' ' {
            return Some(from + memchr3(self.separator, b'\n', b'\r', &text[from..])?);
        }
        (from..text.len()).find(|&at| match text[at] {
            b'\n' | b'\r' => true,
            b'\t' if self.separator == b' ' => true,
            mark if Some(mark) == self.comment => {
                self.separator == b' ' || at == 0 || text[at - 1].is_ascii_whitespace()
            }
            byte => byte == self.separator,
        })
    }
}
