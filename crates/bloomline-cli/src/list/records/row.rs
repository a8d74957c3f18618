//! The cells of one row of a table.
//!
//! `csv-core` cannot do this: it reports no bad quote, so it would swallow rows in silence.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use memchr::{memchr, memchr_iter, memchr2, memchr3};

use crate::list::layout::{Layout, Quotes, SEPARATORS};

pub const UNCLOSED_QUOTE: &str = "a quote opens in this row and does not close at a cell's end; \
                                  --quotes none reads quotes as text";

/// A row's, before its line end, or `None` if the row is unfinished.
pub type Length = Option<usize>;

pub struct Row<'t> {
    /// Without its line end.
    pub text: &'t [u8],
    pub separator: u8,
    /// Without their quotes, or the spaces outside them.
    pub cells: Vec<Cow<'t, [u8]>>,
}

impl Row<'_> {
    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.is_empty());
        last.map_or(0, |last| last + 1)
    }

    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        (self.cells.iter().map(AsRef::as_ref)).filter(|cell: &&[u8]| !cell.is_empty())
    }

    /// Whether each line would have `cells` cells if quotes were text.
    pub fn has_lines_of(&self, cells: usize) -> bool {
        (self.text.split(|byte| b"\n\r".contains(byte)))
            .all(|line| line.is_empty() || memchr_iter(self.separator, line).count() + 1 == cells)
    }

    /// Whether a CSV writer could have written it. A cell with a doubled quote is never borrowed.
    fn is_well_quoted(&self) -> bool {
        !(self.cells.iter()).any(|cell| matches!(cell, Cow::Borrowed(text) if text.contains(&b'"')))
    }
}

pub struct Parser {
    /// The ones that this table may have.
    pub separators: Vec<u8>,
    comment: Option<u8>,
    has_quotes: bool,
}

impl Parser {
    pub fn new(layout: &Layout) -> Self {
        let mut separators = layout.delimiter.map_or(SEPARATORS.into(), |one| vec![one]);
        separators.retain(|&separator| Some(separator) != layout.comment);
        Self {
            separators,
            comment: layout.comment,
            has_quotes: layout.quotes != Some(Quotes::None),
        }
    }

    /// The row that starts `text`, under each separator with which it is one.
    pub fn readings<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = Row<'t>> {
        (self.separators.iter()).filter_map(|&separator| self.parse(separator, text).ok()?)
    }

    /// The one reading that `is_wanted`, or else another; `None` if the row is unfinished.
    pub fn settle<'t>(
        &self,
        text: &'t [u8],
        is_wanted: impl Fn(&Row) -> bool,
    ) -> Result<Option<Row<'t>>> {
        let rank = |row: &Row| (is_wanted(row), row.is_well_quoted(), row.cells.len() > 1);
        let mut rows: Vec<_> = self.readings(text).map(|row| (rank(&row), row)).collect();
        rows.sort_by_key(|&(rank, _)| rank);
        let is_open = |&separator: &u8| matches!(self.parse(separator, text), Ok(None));
        let is_sure = matches!(rows.last(), Some(((true, true, _), _)));
        if !is_sure && text.contains(&b'"') && self.separators.iter().any(is_open) {
            return Ok(None);
        }
        match &rows[..] {
            [] => bail!(UNCLOSED_QUOTE),
            [.., (tied, one), (best @ (true, _, true), other)] if tied == best => bail!(
                "either {:?} or {:?} could separate the cells; name one with --delimiter",
                char::from(one.separator),
                char::from(other.separator)
            ),
            _ => Ok(rows.pop().map(|(_, row)| row)),
        }
    }

    /// The row that starts `text`, or `None` if it is unfinished.
    pub fn parse<'t>(&self, separator: u8, text: &'t [u8]) -> Result<Option<Row<'t>>> {
        // As in awk, a space stands for any run of spaces and tabs.
        let blank = if separator == b' ' { b'\t' } else { b' ' };
        let (mut cells, mut at) = (Vec::with_capacity(32), 0);
        loop {
            let blanks = text[at..].iter().take_while(|&&b| b == b' ' || b == blank);
            let start = at + blanks.count();
            let Some((quoted, end)) = self.find_cell(separator, text, start) else {
                return Ok(None);
            };
            let cell = text[start..end].trim_ascii_end();
            if quoted > 0 && quoted == cell.len() {
                cells.push(unquote(cell));
            } else {
                let spans_lines = quoted > 0 && memchr2(b'\n', b'\r', cell).is_some();
                ensure!(!spans_lines, UNCLOSED_QUOTE);
                cells.push(cell.into());
            }
            at = end + 1;
            if matches!(text[end], b'\n' | b'\r') || Some(text[end]) == self.comment {
                let comment = text[end..].iter().position(|b| matches!(b, b'\n' | b'\r'));
                return Ok(comment.map(|comment| Row {
                    text: &text[..end + comment],
                    separator,
                    cells,
                }));
            }
        }
    }

    /// How much of the cell at `start` is in quotes, and where the cell ends, if it is finished.
    #[inline]
    fn find_cell(&self, separator: u8, text: &[u8], start: usize) -> Option<(usize, usize)> {
        let mut at = start;
        // A doubled quote closes one run of quoted text and opens the next.
        while *text.get(at)? == b'"' && self.has_quotes {
            at += memchr(b'"', &text[at + 1..])? + 2;
        }
        let quoted = at - start;
        if self.comment.is_none() && separator != b' ' {
            return Some((quoted, at + memchr3(separator, b'\n', b'\r', &text[at..])?));
        }
        let is_end = |&at: &usize| match text[at] {
            b'\n' | b'\r' => true,
            b'\t' if separator == b' ' => true,
            mark if Some(mark) == self.comment => {
                separator == b' ' || at == 0 || text[at - 1].is_ascii_whitespace()
            }
            byte => byte == separator,
        };
        Some((quoted, (at..text.len()).find(is_end)?))
    }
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
