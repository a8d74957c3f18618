//! Input in CSV or TSV, with the keys in one column.

use anyhow::{Result, bail, ensure};
use memchr::memchr2;

use super::KeyRule;
use super::batch::Found;
use super::header::{Header, HeaderSearch, Verdict};
use super::reader::{Splitter, ensure_within_limit};
use super::row::{SEPARATORS, UNCLOSED_QUOTE};
use super::source::Place;

const MAX_LINES_ABOVE_HEADER: u64 = 100;

pub struct Table {
    search: HeaderSearch,
    rule: KeyRule,
    header: Option<Header>,
    /// A row of data has followed the header, so nothing can replace it.
    settled: bool,
    key: Vec<u8>,
    after_cr: bool,
}

/// How much of the text a step used, up to a line end; `None` if it needs more text.
type Step = Result<Option<usize>>;

impl Table {
    pub fn new(column: &str, rule: KeyRule) -> Self {
        Self {
            search: HeaderSearch::new(column),
            rule,
            header: None,
            settled: false,
            key: Vec::new(),
            after_cr: false,
        }
    }

    /// Takes the header, or a line above it. At the first row of data, it settles and takes nothing.
    fn seek_header(&mut self, text: &[u8], line: &[u8], place: &Place) -> Step {
        match (self.search.look_at(text), &self.header) {
            (Verdict::Header(next), old)
                if old.as_ref().is_none_or(|old| old.is_title_of(&next)) =>
            {
                Ok(Some(self.header.insert(next).text.len()))
            }
            (_, Some(_)) => {
                self.settled = !line.iter().all(|byte| SEPARATORS.contains(byte));
                Ok(Some(if self.settled { 0 } else { line.len() }))
            }
            (Verdict::Unfinished, None) => Ok(None),
            _ if place.line > MAX_LINES_ABOVE_HEADER => Err(self.search.failure()),
            _ => Ok(Some(line.len())),
        }
    }

    /// Takes the row of data at `text[start..]`.
    fn take_row(&mut self, text: &[u8], start: usize, found: &mut Found, place: &Place) -> Step {
        let header = self.header.as_ref().expect("rows come after the header");
        if let Some(rival) = header.rival_cell {
            let (first, second) = (header.key_cell + 1, rival + 1);
            bail!(
                "columns {first} and {second} are both named {:?}; rename one",
                self.search.column
            );
        }
        if header.named_cells == 1
            && place.line <= MAX_LINES_ABOVE_HEADER
            && let Verdict::Header(later) = self.search.look_at(&text[start..])
            && later.named_cells > 1
        {
            bail!("this looks like the header, but so did a line above it; delete one of them");
        }
        let (mut cells, mut filled_cells) = (0, 0);
        self.key.clear();
        let parsed = self
            .search
            .parser
            .parse(header.separator, &text[start..], |cell| {
                if cells == header.key_cell {
                    self.key.extend_from_slice(cell);
                }
                cells += 1;
                if !cell.is_empty() {
                    filled_cells = cells;
                }
            })?;
        let Some(length) = parsed else {
            return Ok(None);
        };
        ensure_within_limit(length)?;
        ensure!(
            filled_cells == 0 || (header.key_cell < cells && filled_cells <= header.cells),
            "the header has {} cells but this row has {cells}, so its {:?} is in doubt",
            header.cells,
            self.search.column
        );
        if self.rule.admits(&self.key, place)? {
            if found.header.is_empty() {
                found.header.clone_from(&header.text);
            }
            found.push_row(start..start + length, &self.key);
        }
        Ok(Some(length))
    }

    /// Counts LF, CR and CRLF as one line end each, wherever a read cut them.
    fn count_lines(&mut self, bytes: &[u8], place: &mut Place) {
        for &byte in bytes {
            place.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_cr));
            self.after_cr = byte == b'\r';
        }
    }
}

impl Splitter for Table {
    fn may_end_line(&self, bytes: &[u8]) -> bool {
        memchr2(b'\n', b'\r', bytes).is_some()
    }

    fn split(&mut self, text: &[u8], found: &mut Found, place: &mut Place) -> Result<usize> {
        let mut start = 0;
        while let Some(line_length) = memchr2(b'\n', b'\r', &text[start..]) {
            let line = &text[start..start + line_length];
            let step = if line.trim_ascii().is_empty() {
                Some(line_length + 1)
            } else if self.settled {
                self.take_row(text, start, found, place)?
            } else {
                self.seek_header(&text[start..], line, place)?
            };
            let Some(used) = step else { break };
            self.count_lines(&text[start..start + used], place);
            start += used;
        }
        Ok(start)
    }

    fn finish(&self, last: &[u8], rest: usize, place: &mut Place) -> Result<()> {
        ensure!(rest == last.len(), UNCLOSED_QUOTE);
        if self.header.is_none() && self.search.saw_a_row() {
            place.line = 1;
            return Err(self.search.failure());
        }
        Ok(())
    }
}
