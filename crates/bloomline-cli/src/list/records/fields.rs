//! Rows with no header, with the keys in the field at some position.

use std::num::NonZeroUsize;
use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::row::RowParser;
use super::rows::{RowReader, Step};
use super::splitter::ensure_within_limit;
use crate::list::batch::Found;
use crate::list::key::Sieve;
use crate::list::message::{Topic, excerpt};

pub struct Fields {
    field: NonZeroUsize,
    parser: RowParser,
    /// The one that split a row first, as an index into the parser's.
    separator: Option<usize>,
    rows: u64,
    /// Those that are one cell with no quotes, so that `--field` changes nothing.
    whole_rows: u64,
    key: Vec<u8>,
}

impl Fields {
    pub fn new(field: NonZeroUsize, parser: RowParser) -> Self {
        Self {
            field,
            parser,
            separator: None,
            rows: 0,
            whole_rows: 0,
            key: Vec::new(),
        }
    }

    /// The one separator that splits the row that starts `text`, if any does.
    fn find_separator(&mut self, text: &[u8]) -> Result<Option<usize>> {
        let splitting: Vec<_> = (0..self.parser.separators.len())
            .filter(|&separator| {
                let mut cells = 0;
                let parsed = self.parser.parse(separator, text, |_| cells += 1);
                matches!(parsed, Ok(Some(_))) && cells > 1
            })
            .collect();
        if let [first, second, ..] = splitting[..] {
            let show = |index: usize| char::from(self.parser.separators[index]);
            bail!(
                "either {:?} or {:?} could separate the fields; name one with --delimiter",
                show(first),
                show(second)
            );
        }
        Ok(splitting.first().copied())
    }
}

impl RowReader for Fields {
    fn take(
        &mut self,
        text: &[u8],
        line: Range<usize>,
        found: &mut Found,
        sieve: &mut Sieve,
    ) -> Step {
        let rest = &text[line.start..];
        if self.separator.is_none() {
            self.separator = self.find_separator(rest)?;
        }
        let (separator, field) = (self.separator.unwrap_or(0), self.field.get());
        let Some(row) = self
            .parser
            .pick(separator, rest, field - 1, &mut self.key)?
        else {
            return Ok(None);
        };
        ensure_within_limit(row.length)?;
        if row.filled_cells > 0 {
            ensure!(
                field <= row.cells,
                "{} has no field {field}; check --delimiter, or skip such lines with --comment",
                excerpt(&rest[..row.length])
            );
            self.rows += 1;
            self.whole_rows += u64::from(row.cells == 1 && rest[0] != b'"');
            sieve.take_field(found, line.start..line.start + row.length, &self.key)?;
        }
        Ok(Some(row.length))
    }

    fn finish(&self, sieve: &mut Sieve) -> Result<()> {
        // A guessed separator may be a stray one, from a title or a single key.
        let is_in_doubt = self.separator.is_none() || self.parser.separators.len() > 1;
        if is_in_doubt && self.whole_rows > self.rows / 2 {
            let message = "most rows have no second field, so whole rows are the keys; \
                           --delimiter C names what separates the fields";
            sieve
                .warnings
                .give(Topic::Layout, sieve.place.source, message);
        }
        Ok(())
    }
}
