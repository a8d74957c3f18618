//! Rows with no header, with the keys in the fields at some positions.

use std::ops::{Range, RangeInclusive};

use anyhow::{Result, bail, ensure};

use super::row::RowParser;
use super::rows::{RowReader, Step};
use crate::list::key::Sieve;
use crate::list::message::excerpt;

pub struct Fields {
    wanted: RangeInclusive<usize>,
    parser: RowParser,
    /// The one that split a row first.
    separator: Option<u8>,
    /// The cells of the row before.
    width: Option<usize>,
    rows: u64,
    /// Those that are one cell with no quotes, so that `--field` changes nothing.
    whole_rows: u64,
}

impl Fields {
    pub fn new(wanted: &RangeInclusive<usize>, parser: RowParser) -> Self {
        Self {
            wanted: wanted.clone(),
            parser,
            separator: None,
            width: None,
            rows: 0,
            whole_rows: 0,
        }
    }

    /// The one separator that splits the row that starts `text`, if any does.
    fn find_separator(&self, text: &[u8]) -> Result<Option<u8>> {
        let mut splitting = self.parser.separators.iter().copied().filter(|&separator| {
            let mut cells = 0;
            let parsed = self.parser.parse(separator, text, |_| cells += 1);
            // A row that is unfinished has one more cell, whose quote is still open.
            cells > usize::from(matches!(parsed, Ok(Some(_))))
        });
        match (splitting.next(), splitting.next()) {
            (Some(first), Some(second)) => bail!(
                "either {:?} or {:?} could separate the fields; name one with --delimiter",
                char::from(first),
                char::from(second)
            ),
            (only, _) => Ok(only),
        }
    }
}

impl RowReader for Fields {
    fn take(&mut self, text: &[u8], line: Range<usize>, sieve: &mut Sieve) -> Step {
        let rest = &text[line.start..];
        if self.separator.is_none() {
            self.separator = self.find_separator(rest)?;
        }
        let separator = self.separator.unwrap_or(self.parser.separators[0]);
        let shape = (line.len(), self.width);
        let Some(row) = self.parser.pick(separator, rest, &self.wanted, shape)? else {
            return Ok(None);
        };
        if row.filled_cells > 0 {
            ensure!(
                !row.keys.is_empty(),
                "{} has no field {}; check --delimiter, or skip such lines with --comment",
                excerpt(&rest[..row.length]),
                self.wanted.start() + 1
            );
            self.width = Some(row.cells);
            self.rows += 1;
            self.whole_rows += u64::from(row.cells == 1 && rest[0] != b'"');
            sieve.take_fields(line.start..line.start + row.length, &row.keys)?;
        }
        Ok(Some(row.length))
    }

    fn finish(&self, sieve: &mut Sieve) -> Result<()> {
        // A guessed separator may be a stray one, from a title or a single key.
        let is_in_doubt = self.separator.is_none() || self.parser.separators.len() > 1;
        if is_in_doubt && self.whole_rows > self.rows / 2 {
            let advice =
                "so whole rows are the keys; --delimiter C names what separates the fields";
            let what = "most rows have no second field,";
            sieve.hint(sieve.place.source, what, advice);
        }
        Ok(())
    }
}
