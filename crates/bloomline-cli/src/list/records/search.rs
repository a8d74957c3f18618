//! Finds the header: the first row that names the column, or else a comment above the first row.

use anyhow::{Error, Result, anyhow, ensure};

use super::header::{Header, cells_named, names};
use super::row::{Dialect, Length, Row, readings, settle};
use crate::list::batch::MAX_LINE_BYTES;
use crate::list::key::Sieve;
use crate::list::layout::{Layout, SEPARATORS};
use crate::list::source::excerpt;
use crate::list::text::ensure_decoded;

pub const MAX_LINES_ABOVE_HEADER: u64 = 100;
const MAX_TITLES_WITH_CELLS: usize = 10;
const MAX_NAMES_SHOWN: usize = 20;

#[derive(Default)]
pub struct Search<'a> {
    column: &'a str,
    /// The ones that the table may have.
    pub dialects: Vec<Dialect>,
    /// Once it is found, it never changes.
    pub header: Option<Header>,
    /// The last of the widest comments that name the column.
    comment: Option<Header>,
    /// The rows above the header, each with its line number and its line end.
    titles: Vec<(u64, Vec<u8>)>,
}

impl<'a> Search<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self {
            column: layout.column.as_deref().unwrap_or_default().trim(),
            dialects: Dialect::all(layout, &SEPARATORS),
            ..Self::default()
        }
    }

    pub fn is_named_in(&self, row: &Row) -> bool {
        !cells_named(row, self.column).is_empty()
    }

    /// Takes the row that starts `text`, unless a comment turns out to be the header.
    pub fn look_at(&mut self, text: &[u8], sieve: &mut Sieve) -> Result<Length> {
        let line = sieve.place.line;
        if let Some(comment) = &self.comment
            && let Ok(Some(row)) = comment.dialect.parse(text)
            && row.cells == comment.cells
        {
            let is_named = self.is_named_in(&row);
            ensure!(!is_named || names(&row) == comment.names, rival(comment));
            // In a single column the name is a key, and any other row could be a wider header.
            if is_named == (comment.cells == 1) {
                return self.accept(None, sieve);
            }
        }
        let Some(row) = settle(&self.dialects, text, |row| self.is_named_in(row))? else {
            return Ok(None);
        };
        let header = Header::of(&row, self.column, line)?;
        if header.is_some() || self.comment.is_some() && row.width > 0 {
            return self.accept(header, sieve);
        }
        ensure_decoded(row.text)?;
        let held: usize = self.titles.iter().map(|(_, text)| text.len()).sum();
        let may_go_on = line <= MAX_LINES_ABOVE_HEADER && held <= MAX_LINE_BYTES;
        ensure!(may_go_on, self.failure());
        let text = &text[..=row.text.len()];
        if text.starts_with(b"#") {
            self.look_at_comment(text, line);
        }
        if row.width > 0 {
            self.titles.push((line, text.to_vec()));
        }
        Ok(Some(row.text.len()))
    }

    /// Sees a comment with its line end.
    pub fn look_at_comment(&mut self, text: &[u8], line: u64) {
        let after_mark = &text.trim_ascii_start()[1..];
        if let Ok(Some(row)) = settle(&self.dialects, after_mark, |row| self.is_named_in(row))
            && let Ok(Some(mut header)) = Header::of(&row, self.column, line)
            && (self.comment.as_ref()).is_none_or(|old| header.cells >= old.cells)
        {
            (header.text, header.is_comment) = (text[..text.len() - 1].to_vec(), true);
            self.comment = Some(header);
        }
    }

    /// Takes the row's `own` header, or else the comment, unless it has the name only by chance.
    fn accept(&mut self, own: Option<Header>, sieve: &mut Sieve) -> Result<Length> {
        let header = (own.or(self.comment.take())).expect("one of them names the column");
        let (column, line) = (self.column, header.line);
        let mut with_cells = 0;
        for (above, text) in self.titles.iter().filter(|(above, _)| *above < line) {
            let Ok(Some(row)) = header.dialect.parse(text) else {
                continue;
            };
            let values = row.values().count();
            let is_full = row.cells >= header.cells && values >= header.names.len();
            // In a single column only an empty line sets a title apart.
            let is_data = is_full && (values > 1 || above + 1 == line);
            with_cells += usize::from(values > 1);
            ensure!(
                !is_data && with_cells <= MAX_TITLES_WITH_CELLS,
                "line {line} has a cell {column:?}, but what is above it could be data; --field N \
                 reads a table with no header, and `tail -n +{line}` drops the lines above it"
            );
        }
        if with_cells > 1 {
            let what = format!("skipped {with_cells} rows above this header,");
            sieve.hint(sieve.place, what, "as they are narrower than it");
        }
        if (column.parse()).is_ok_and(|position: usize| (1..=header.cells).contains(&position)) {
            let what = format!("this row is taken for the header; pass --field {column}");
            sieve.hint(sieve.place, what, "for a table with no header");
        }
        Ok(Some(self.header.insert(header).text.len()))
    }

    /// Checks a source that ended with no header. It may be empty.
    pub fn finish(&self, sieve: &mut Sieve) -> Result<()> {
        sieve.place.line = 1;
        let is_empty = self.titles.is_empty() || self.comment.is_some();
        ensure!(is_empty, self.failure());
        Ok(())
    }

    fn failure(&self) -> Error {
        let rows = (self.titles.iter().rev()).flat_map(|(_, text)| readings(&self.dialects, text));
        let fullest = rows.max_by_key(|row| row.values().count());
        let names = fullest.iter().flat_map(Row::values).take(MAX_NAMES_SHOWN);
        anyhow!(
            "no column is named {:?}; the likeliest header has {}; --field N reads a table with \
             no header, and --delimiter C names another separator",
            self.column,
            names.map(excerpt).collect::<Vec<_>>().join(", ")
        )
    }
}

/// Says that the row at hand could be the header too.
pub fn rival(header: &Header) -> Error {
    anyhow!(
        "this row could be the header, and so could line {}; delete that line if it is a title, \
         or else name the separator with --delimiter, or the column with --field N",
        header.line
    )
}
