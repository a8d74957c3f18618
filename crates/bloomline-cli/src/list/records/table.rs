//! Rows under a header, with the keys in a column of some name.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::header::{Header, HeaderSearch, MAX_LINES_ABOVE_HEADER, Verdict};
use super::row::RowParser;
use super::rows::{RowReader, Step};
use crate::list::key::Sieve;
use crate::list::source::Place;

const REORDERED: &str = "this is the header again, with its columns in another order; \
                         pass each table as a file of its own";
const APART: &str = "pass each table as a file of its own";

pub struct Table {
    search: HeaderSearch,
    header: Option<Header>,
    /// A row of data has followed the header, so nothing can replace it.
    settled: bool,
}

impl Table {
    pub fn new(column: &str, parser: RowParser) -> Self {
        Self {
            search: HeaderSearch::new(column, parser),
            header: None,
            settled: false,
        }
    }

    /// Takes the header, or a line above it. At the first row of data, it settles instead.
    fn seek_header(&mut self, text: &[u8], line: &[u8], sieve: &mut Sieve) -> Step {
        let separators = &self.search.parser.separators;
        let has_values = line.iter().any(|byte| !separators.contains(byte));
        let verdict = self.search.look_at(text, sieve.place.line);
        match (verdict, self.header.as_ref()) {
            (Verdict::Header(next), old) if old.is_none_or(|old| old.is_title_of(&next)) => {
                return Ok(Some(self.header.insert(next).text.len()));
            }
            (Verdict::Unfinished, None) => return Ok(None),
            (_, None) if sieve.place.line > MAX_LINES_ABOVE_HEADER => bail!(self.search.failure()),
            (_, Some(header)) if has_values => {
                self.check_header(header, sieve)?;
                self.settled = true;
            }
            _ => {}
        }
        Ok(Some(line.len()))
    }

    /// In a table with no header, some row may hold the name by chance, as with `--column 2`.
    fn check_header(&self, header: &Header, sieve: &mut Sieve) -> Result<()> {
        let name = &self.search.parser.column;
        let place = Place {
            line: header.line,
            ..sieve.place
        };
        if self.search.has_data_above(header) {
            sieve.place = place;
            bail!(
                "this row has a cell {name:?}, but what is above it looks like data; --field N \
                 reads a table with no header, and `tail -n +{}` drops the lines above this one",
                header.line
            );
        }
        if let Some(rival) = header.rival_cell {
            sieve.place = place;
            let (first, second) = (header.key_cell + 1, rival + 1);
            bail!("columns {first} and {second} are both named {name:?}; rename one");
        }
        if (name.parse()).is_ok_and(|position: usize| (1..=header.cells).contains(&position)) {
            let what = format!("this row is taken for the header; pass --field {name}");
            sieve.hint(place, what, "for that column of a table with no header");
        }
        Ok(())
    }
}

impl RowReader for Table {
    fn take(&mut self, text: &[u8], line: Range<usize>, sieve: &mut Sieve) -> Step {
        let rest = &text[line.start..];
        if !self.settled {
            let step = self.seek_header(rest, &text[line.clone()], sieve)?;
            if !self.settled {
                return Ok(step);
            }
        }
        let header = self.header.as_ref().expect("rows come after the header");
        if header.named_cells == 1
            && sieve.place.line <= MAX_LINES_ABOVE_HEADER
            && let Verdict::Header(later) = self.search.look_at(rest, sieve.place.line)
            && later.named_cells > 1
        {
            bail!("this looks like the header, but so did a line above it; delete one of them");
        }
        let wanted = header.key_cell..=header.key_cell;
        let shape = (line.len(), Some(header.cells));
        let Some(row) = (self.search.parser).pick(header.separator, rest, &wanted, shape)? else {
            return Ok(None);
        };
        let record = &rest[..row.length];
        // Files joined by `cat` each bring the header. In a single column it could be a key.
        let repeats_header = header.named_cells > 1 && record == header.text;
        if row.filled_cells > 0 && !repeats_header {
            // A comment may start with a word that names no column, such as "#fields".
            let is_shifted = header.is_comment && row.cells < header.named_cells;
            ensure!(
                !row.keys.is_empty() && row.filled_cells <= header.cells && !is_shifted,
                "the header has {} cells but this row has {}, so its {:?} is in doubt",
                header.cells,
                row.cells,
                self.search.parser.column
            );
            ensure!(!header.is_reordered_in(&row, record), REORDERED);
            let is_in_name = |&byte: &u8| byte.is_ascii_alphabetic() || b"_ ".contains(&byte);
            if row.has_name_elsewhere && row.keys[0].iter().all(is_in_name) {
                sieve.hint(sieve.place, "if this is another table's header,", APART);
            }
            if sieve.found.header.is_empty() {
                sieve.found.header.clone_from(&header.text);
            }
            sieve.take_fields(line.start..line.start + row.length, &row.keys)?;
        }
        Ok(Some(row.length))
    }

    fn see_comment(&mut self, line: &[u8], sieve: &Sieve) -> Result<()> {
        let old = self.header.as_ref();
        if old.is_none_or(|old| old.is_comment)
            && let Some(next) = self.search.look_at_comment(line, sieve.place.line)
            && old.is_none_or(|old| next.cells >= old.cells)
        {
            if self.settled {
                let is_in_order = old.is_some_and(|old| old.key_cell == next.key_cell);
                ensure!(is_in_order, REORDERED);
            } else {
                self.header = Some(next);
            }
        }
        Ok(())
    }

    fn finish(&self, sieve: &mut Sieve) -> Result<()> {
        match &self.header {
            Some(header) if !self.settled => self.check_header(header, sieve),
            None if self.search.saw_a_row() => {
                sieve.place.line = 1;
                Err(self.search.failure())
            }
            _ => Ok(()),
        }
    }
}
