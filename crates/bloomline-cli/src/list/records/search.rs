//! Finds the header: the first row that names the column, or else a comment above the first row.

use anyhow::{Error, Result, anyhow, ensure};

use super::header::{Header, cells_named, names};
use super::row::{Parser, Row};
use crate::list::key::Sieve;
use crate::list::message::excerpt;
use crate::list::text::ensure_decoded;

pub const MAX_LINES_ABOVE_HEADER: u64 = 100;
const MAX_TITLES_WITH_CELLS: usize = 10;
const MAX_NAMES_SHOWN: usize = 20;

pub enum Verdict {
    Header(Header),
    /// A row of this many bytes.
    Title(usize),
    Unfinished,
}

struct Title {
    line: u64,
    separator: u8,
    cells: usize,
    values: usize,
}

#[derive(Default)]
pub struct Search<'a> {
    column: &'a str,
    /// The last of the widest comments that name the column.
    comment: Option<Header>,
    /// Each reading of each row above the header.
    titles: Vec<Title>,
    /// The fullest of them, to show if the column is never found.
    likeliest: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(column: &'a str) -> Self {
        Self {
            column: column.trim(),
            ..Self::default()
        }
    }

    pub fn is_named_in(&self, row: &Row) -> bool {
        !cells_named(row, self.column).is_empty()
    }

    /// Judges the row that starts `text`. If a comment is the header, that row is data.
    pub fn look_at(&mut self, parser: &Parser, text: &[u8], sieve: &mut Sieve) -> Result<Verdict> {
        let line = sieve.place.line;
        if let Some(comment) = &self.comment
            && let Ok(Some(row)) = parser.parse(comment.separator, text)
            && row.cells.len() == comment.cells
        {
            let is_named = self.is_named_in(&row);
            ensure!(!is_named || names(&row) == comment.names, rival(comment));
            // In a single column the name is a key, and any other row could be a wider header.
            if is_named == (comment.cells == 1) {
                return self.accept(None, sieve);
            }
        }
        let Some(row) = parser.settle(text, |row| self.is_named_in(row))? else {
            return Ok(Verdict::Unfinished);
        };
        let header = Header::of(&row, self.column, line)?;
        if header.is_some() || self.comment.is_some() && row.width() > 0 {
            return self.accept(header, sieve);
        }
        ensure_decoded(row.text)?;
        ensure!(line <= MAX_LINES_ABOVE_HEADER, self.failure());
        if row.text.starts_with(b"#") {
            self.look_at_comment(parser, &text[..=row.text.len()], line);
        }
        for row in parser.readings(text).filter(|_| self.comment.is_none()) {
            let values = row.values().count();
            self.titles.push(Title {
                line,
                separator: row.separator,
                cells: row.cells.len(),
                values,
            });
            if values.min(MAX_NAMES_SHOWN) > self.likeliest.len() {
                self.likeliest = row.values().take(MAX_NAMES_SHOWN).map(excerpt).collect();
            }
        }
        Ok(Verdict::Title(row.text.len()))
    }

    /// Sees a comment with its line end.
    pub fn look_at_comment(&mut self, parser: &Parser, text: &[u8], line: u64) {
        let after_mark = &text.trim_ascii_start()[1..];
        if let Ok(Some(row)) = parser.settle(after_mark, |row| self.is_named_in(row))
            && let Ok(Some(mut header)) = Header::of(&row, self.column, line)
            && (self.comment.as_ref()).is_none_or(|old| header.cells >= old.cells)
        {
            (header.text, header.is_comment) = (text[..text.len() - 1].to_vec(), true);
            self.comment = Some(header);
        }
    }

    /// Takes `header`, or else the comment, unless it is a row that has the name by chance.
    fn accept(&mut self, header: Option<Header>, sieve: &mut Sieve) -> Result<Verdict> {
        let header = (header.or(self.comment.take())).expect("one of them names the column");
        let (column, line) = (self.column, header.line);
        self.titles
            .retain(|title| title.separator == header.separator);
        // In a single column only an empty line sets a title apart.
        let is_data = |title: &Title| {
            let is_full = title.cells >= header.cells && title.values >= header.names.len();
            is_full && (title.values > 1 || title.line + 1 == line)
        };
        let with_cells = self.titles.iter().filter(|title| title.values > 1).count();
        ensure!(
            with_cells <= MAX_TITLES_WITH_CELLS && !self.titles.iter().any(is_data),
            "line {line} has a cell {column:?}, but what is above it could be data; --field N \
             reads a table with no header, and `tail -n +{line}` drops the lines above it"
        );
        if with_cells > 1 {
            let what = format!("skipped {with_cells} rows above this header,");
            sieve.hint(sieve.place, what, "as they are narrower than it");
        }
        if (column.parse()).is_ok_and(|position: usize| (1..=header.cells).contains(&position)) {
            let what = format!("this row is taken for the header; pass --field {column}");
            sieve.hint(sieve.place, what, "for a table with no header");
        }
        Ok(Verdict::Header(header))
    }

    /// Checks a source that ended with no header. It may be empty.
    pub fn finish(&self, sieve: &mut Sieve) -> Result<()> {
        sieve.place.line = 1;
        let is_empty = self.likeliest.is_empty() || self.comment.is_some();
        ensure!(is_empty, self.failure());
        Ok(())
    }

    fn failure(&self) -> Error {
        anyhow!(
            "no column is named {:?}; the likeliest header has {}; --field N reads a table with \
             no header, and --delimiter C names another separator",
            self.column,
            self.likeliest.join(", ")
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
