//! Finds a table's header: a row that names the column, under whichever separator makes it so.

use std::collections::BinaryHeap;

use anyhow::{Error, anyhow};
use memchr::memmem;

use super::row::{Row, RowParser};
use crate::list::message::excerpt;

pub const MAX_LINES_ABOVE_HEADER: u64 = 100;
const MAX_TITLES_WITH_CELLS: usize = 10;
const MAX_NAMES_SHOWN: usize = 20;
/// A longer cell is data, and is not worth decoding and folding.
const MAX_NAME_BYTES: usize = 4096;

/// A row that is the header, or was tried for it, under one separator.
#[derive(Default)]
pub struct Header {
    pub text: Vec<u8>,
    pub line: u64,
    pub separator: u8,
    pub cells: usize,
    pub named_cells: usize,
    pub key_cell: usize,
    /// Another cell with the same name.
    pub rival_cell: Option<usize>,
    pub is_comment: bool,
}

impl Header {
    /// Whether this row was only a title or a remark that happens to hold the column's name.
    pub fn is_title_of(&self, next: &Header) -> bool {
        (self.is_comment && !next.is_comment)
            || next.cells > self.cells
            || (self.named_cells == 1 && next.named_cells > 1)
    }

    /// Whether `row`, spelt `text`, is this header with another of its names in the key's column.
    pub fn is_reordered_in(&self, row: &Row, text: &[u8]) -> bool {
        let letters = |text: &[u8]| {
            let unquoted = text.iter().filter(|byte| !b"\" ".contains(byte));
            BinaryHeap::from_iter(unquoted.map(u8::to_ascii_lowercase)).into_sorted_vec()
        };
        let is_as_long = self.named_cells > 1 && text.len() == self.text.len();
        (row.has_name_elsewhere || is_as_long && memmem::find(&self.text, &row.keys[0]).is_some())
            && letters(text) == letters(&self.text)
    }
}

pub enum Verdict {
    Header(Header),
    Other,
    Unfinished,
}

pub struct HeaderSearch {
    pub parser: RowParser,
    /// The first rows that do not name the column, but for comments.
    rows: Vec<Header>,
    /// The fullest row so far, to show if the column is never found.
    likeliest_names: Vec<String>,
}

impl HeaderSearch {
    pub fn new(column: &str, mut parser: RowParser) -> Self {
        parser.column = column.trim().to_owned();
        Self {
            parser,
            rows: Vec::new(),
            likeliest_names: Vec::new(),
        }
    }

    /// Judges the row that starts `text`. The separator that gives it the most cells wins,
    /// and the first of those.
    pub fn look_at(&mut self, text: &[u8], line: u64) -> Verdict {
        let separators = self.parser.separators.clone().into_iter();
        let verdicts = separators.map(|separator| self.look_with(separator, text, line));
        verdicts.fold(Verdict::Other, |best, verdict| match (best, verdict) {
            (Verdict::Header(old), Verdict::Header(new)) if new.cells > old.cells => {
                Verdict::Header(new)
            }
            (best @ Verdict::Header(_), _) | (best, Verdict::Other) => best,
            (_, verdict) => verdict,
        })
    }

    /// The header that a comment holds after its mark, if it does.
    pub fn look_at_comment(&mut self, text: &[u8], line: u64) -> Option<Header> {
        let rows = self.rows.len();
        let verdict = self.look_at(&text.trim_ascii_start()[1..], line);
        self.rows.truncate(rows);
        let Verdict::Header(mut header) = verdict else {
            return None;
        };
        (header.text, header.is_comment) = (text[..text.len() - 1].to_vec(), true);
        Some(header)
    }

    fn look_with(&mut self, separator: u8, text: &[u8], line: u64) -> Verdict {
        let folded = self.parser.column.to_lowercase();
        let mut row = Header::default();
        (row.line, row.separator) = (line, separator);
        let (mut exact, mut loose, mut names) = (Vec::new(), Vec::new(), Vec::new());
        let parsed = self.parser.parse(separator, text, |cell| {
            let name = String::from_utf8_lossy(&cell[..cell.len().min(MAX_NAME_BYTES)]);
            let matches = if name.trim() == self.parser.column {
                &mut exact
            } else {
                &mut loose
            };
            if matches.len() < 2 && name.trim().to_lowercase() == folded {
                matches.push(row.cells);
            }
            if !cell.is_empty() && names.len() < MAX_NAMES_SHOWN {
                names.push(excerpt(&cell));
            }
            row.cells += 1;
            row.named_cells += usize::from(!cell.is_empty());
        });
        let length = match parsed {
            Ok(Some(length)) => length,
            Ok(None) => return Verdict::Unfinished,
            Err(_) => return Verdict::Other,
        };
        if names.len() > self.likeliest_names.len() {
            self.likeliest_names = names;
        }
        let matches = if exact.is_empty() { loose } else { exact };
        let Some(&key_cell) = matches.first() else {
            self.rows
                .extend((line <= MAX_LINES_ABOVE_HEADER).then_some(row));
            return Verdict::Other;
        };
        (row.key_cell, row.rival_cell) = (key_cell, matches.get(1).copied());
        row.text = text[..length].to_vec();
        Verdict::Header(row)
    }

    /// Whether a row above `header` is as full as it, and so no title. In a single column any line
    /// is, and only an empty line sets titles apart.
    pub fn has_data_above(&self, header: &Header) -> bool {
        let is_above = |row: &&Header| row.line < header.line && row.separator == header.separator;
        let mut above = self.rows.iter().filter(is_above);
        // Narrower rows are data too if they are many, or if two lead up to the header.
        let split = above.clone().filter(|row| row.named_cells > 1);
        let leading = split.clone().filter(|row| row.line + 2 >= header.line);
        let is_full = |row: &Header| {
            (row.cells >= header.cells && row.named_cells >= header.named_cells)
                && (header.named_cells > 1 || row.line + 1 == header.line)
        };
        split.count() > MAX_TITLES_WITH_CELLS || leading.count() == 2 || above.any(is_full)
    }

    pub fn saw_a_row(&self) -> bool {
        self.rows.iter().any(|row| row.named_cells > 0)
    }

    pub fn failure(&self) -> Error {
        anyhow!(
            "no column is named {:?}; the likeliest header has {}; --field N reads a table with \
             no header, and --delimiter C names another separator",
            self.parser.column,
            self.likeliest_names.join(", ")
        )
    }
}
