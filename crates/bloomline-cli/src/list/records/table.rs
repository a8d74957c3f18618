//! Rows under a header, with the keys in a column of some name.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::header::{Header, HeaderSearch, Verdict};
use super::row::RowParser;
use super::rows::{RowReader, Step};
use super::splitter::ensure_within_limit;
use crate::list::batch::Found;
use crate::list::key::Sieve;
use crate::list::message::Topic;

const MAX_LINES_ABOVE_HEADER: u64 = 100;

pub struct Table {
    search: HeaderSearch,
    header: Option<Header>,
    /// A row of data has followed the header, so nothing can replace it.
    settled: bool,
    key: Vec<u8>,
}

impl Table {
    pub fn new(column: &str, parser: RowParser) -> Self {
        Self {
            search: HeaderSearch::new(column, parser),
            header: None,
            settled: false,
            key: Vec::new(),
        }
    }

    /// Takes the header, or a line above it. At the first row of data, it settles instead.
    fn seek_header(&mut self, text: &[u8], line: &[u8], sieve: &mut Sieve) -> Step {
        match (self.search.look_at(text), &self.header) {
            (Verdict::Header(next), old)
                if old.as_ref().is_none_or(|old| old.is_title_of(&next)) =>
            {
                self.check_is_no_data(&next, sieve)?;
                Ok(Some(self.header.insert(next).text.len()))
            }
            (_, Some(_)) => {
                let separators = &self.search.parser.separators;
                self.settled = !line.iter().all(|byte| separators.contains(byte));
                Ok(Some(line.len()))
            }
            (Verdict::Unfinished, None) => Ok(None),
            _ if sieve.place.line > MAX_LINES_ABOVE_HEADER => Err(self.search.failure()),
            _ => Ok(Some(line.len())),
        }
    }

    /// In a table with no header, some row may hold the name by chance. Most likely that is a
    /// number, as in `--column 2`.
    fn check_is_no_data(&self, header: &Header, sieve: &mut Sieve) -> Result<()> {
        let name = &self.search.column;
        if name
            .parse()
            .is_ok_and(|position: usize| (1..=header.cells).contains(&position))
        {
            let advice =
                format!("for column number {name} of a table with no header, pass --field {name}");
            ensure!(
                !header.has_like_above,
                "this row has a cell {name:?}, but looks like data and not like a header; {advice}"
            );
            sieve.warn(
                Topic::Layout,
                format_args!(
                    "this row is taken for the header, as it has a cell {name:?}; {advice}"
                ),
            );
        } else if header.has_like_above && header.named_cells > 1 {
            sieve.warn(
                Topic::Layout,
                format_args!(
                    "this row is taken for the header, as it has a cell {name:?}, and rows like it \
                     above are skipped; --field N reads a table with no header"
                ),
            );
        }
        Ok(())
    }

    /// Takes the row of data at `text[start..]`.
    fn take_row(
        &mut self,
        text: &[u8],
        start: usize,
        found: &mut Found,
        sieve: &mut Sieve,
    ) -> Step {
        let header = self.header.as_ref().expect("rows come after the header");
        if let Some(rival) = header.rival_cell {
            let (first, second) = (header.key_cell + 1, rival + 1);
            bail!(
                "columns {first} and {second} are both named {:?}; rename one",
                self.search.column
            );
        }
        if header.named_cells == 1
            && sieve.place.line <= MAX_LINES_ABOVE_HEADER
            && let Verdict::Header(later) = self.search.look_at(&text[start..])
            && later.named_cells > 1
        {
            bail!("this looks like the header, but so did a line above it; delete one of them");
        }
        let parser = &mut self.search.parser;
        let Some(row) = parser.pick(
            header.separator,
            &text[start..],
            header.key_cell,
            &mut self.key,
        )?
        else {
            return Ok(None);
        };
        let record = start..start + row.length;
        ensure_within_limit(row.length)?;
        // Files joined by `cat` each bring the header. In a single column it could be a key.
        let repeats_header = header.named_cells > 1 && text[record.clone()] == header.text;
        if row.filled_cells > 0 && !repeats_header {
            ensure!(
                !header.is_reordered_in(&text[record.clone()], &self.key),
                "this is the header again, with its columns in another order; \
                 pass each table as a file of its own"
            );
            ensure!(
                header.key_cell < row.cells && row.filled_cells <= header.cells,
                "the header has {} cells but this row has {}, so its {:?} is in doubt",
                header.cells,
                row.cells,
                self.search.column
            );
            if found.header.is_empty() {
                found.header.clone_from(&header.text);
            }
            sieve.take_field(found, record, &self.key)?;
        }
        Ok(Some(row.length))
    }
}

impl RowReader for Table {
    fn take(
        &mut self,
        text: &[u8],
        line: Range<usize>,
        found: &mut Found,
        sieve: &mut Sieve,
    ) -> Step {
        if !self.settled {
            let step = self.seek_header(&text[line.start..], &text[line.clone()], sieve)?;
            if !self.settled {
                return Ok(step);
            }
        }
        self.take_row(text, line.start, found, sieve)
    }

    fn finish(&self, sieve: &mut Sieve) -> Result<()> {
        if self.header.is_none() && self.search.saw_a_row() {
            sieve.place.line = 1;
            return Err(self.search.failure());
        }
        Ok(())
    }
}
