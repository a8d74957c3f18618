//! Finds a table's header: a row that names the column, under whichever separator makes it so.

use std::collections::BinaryHeap;

use anyhow::{Error, anyhow};
use memchr::memmem;

use super::row::RowParser;
use crate::list::message::excerpt;

const MAX_NAMES_SHOWN: usize = 20;
/// A longer cell is data, and is not worth decoding and folding.
const MAX_NAME_BYTES: usize = 4096;

pub struct Header {
    pub text: Vec<u8>,
    /// An index into the parser's separators.
    pub separator: usize,
    pub cells: usize,
    pub named_cells: usize,
    pub key_cell: usize,
    /// Another cell with the same name.
    pub rival_cell: Option<usize>,
    /// A row above it has as many values, as if both were data.
    pub has_like_above: bool,
}

impl Header {
    /// Whether this row was only a title that happens to hold the column's name.
    pub fn is_title_of(&self, next: &Header) -> bool {
        next.cells > self.cells || (self.named_cells == 1 && next.named_cells > 1)
    }

    /// Whether `row` is this header with another of its names, `key`, in the key's column.
    pub fn is_reordered_in(&self, row: &[u8], key: &[u8]) -> bool {
        let sorted = |bytes: &[u8]| BinaryHeap::from(bytes.to_vec()).into_sorted_vec();
        row.len() == self.text.len()
            && self.named_cells > 1
            && memmem::find(&self.text, key).is_some()
            && sorted(row) == sorted(&self.text)
    }
}

pub enum Verdict {
    Header(Header),
    Other,
    Unfinished,
}

pub struct HeaderSearch {
    pub column: String,
    pub parser: RowParser,
    /// The fullest row so far, to show if the column is never found.
    likeliest_names: Vec<String>,
}

impl HeaderSearch {
    pub fn new(column: &str, parser: RowParser) -> Self {
        Self {
            column: column.trim().to_owned(),
            parser,
            likeliest_names: Vec::new(),
        }
    }

    /// Judges the row that starts `text`. The separator that gives it the most cells wins,
    /// and the first of those.
    pub fn look_at(&mut self, text: &[u8]) -> Verdict {
        let widest_above = self.likeliest_names.len();
        (0..self.parser.separators.len()).fold(Verdict::Other, |best, separator| {
            match (best, self.look_with(separator, text, widest_above)) {
                (Verdict::Header(old), Verdict::Header(new)) if new.cells > old.cells => {
                    Verdict::Header(new)
                }
                (best @ Verdict::Header(_), _) | (best, Verdict::Other) => best,
                (_, verdict) => verdict,
            }
        })
    }

    fn look_with(&mut self, separator: usize, text: &[u8], widest_above: usize) -> Verdict {
        let folded = self.column.to_lowercase();
        let (mut cells, mut named_cells) = (0, 0);
        let (mut exact, mut loose, mut names) = (Vec::new(), Vec::new(), Vec::new());
        let parsed = self.parser.parse(separator, text, |cell| {
            let name = String::from_utf8_lossy(&cell[..cell.len().min(MAX_NAME_BYTES)]);
            let matches = if name.trim() == self.column {
                &mut exact
            } else {
                &mut loose
            };
            if matches.len() < 2 && name.trim().to_lowercase() == folded {
                matches.push(cells);
            }
            if !cell.is_empty() && names.len() < MAX_NAMES_SHOWN {
                names.push(excerpt(cell));
            }
            cells += 1;
            named_cells += usize::from(!cell.is_empty());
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
            return Verdict::Other;
        };
        let (text, rival_cell) = (text[..length].to_vec(), matches.get(1).copied());
        Verdict::Header(Header {
            text,
            separator,
            cells,
            named_cells,
            key_cell,
            rival_cell,
            has_like_above: widest_above >= named_cells.min(MAX_NAMES_SHOWN),
        })
    }

    pub fn saw_a_row(&self) -> bool {
        !self.likeliest_names.is_empty()
    }

    pub fn failure(&self) -> Error {
        let names = self.likeliest_names.join(", ");
        let hint = if names.contains("\\0") {
            "if the table is UTF-16, pass --encoding utf-16le or utf-16be"
        } else {
            "--field N reads a table with no header, and --delimiter C names another separator"
        };
        anyhow!(
            "no column is named {:?}; the likeliest header has {names}; {hint}",
            self.column
        )
    }
}
