//! Records that are rows of cells, which may span lines.

use std::ops::Range;

use anyhow::{Result, ensure};
use bloomline::KeyType;
use memchr::{memchr_iter, memchr2};

use super::header::Header;
use super::row::{Dialect, Length, Row, UNCLOSED_QUOTE, readings, settle};
use super::search::{MAX_LINES_ABOVE_HEADER, Search, rival};
use crate::list::batch::ensure_within_limit;
use crate::list::key::Sieve;
use crate::list::layout::Layout;
use crate::list::source::excerpt;
use crate::list::text::{ensure_decoded, marks};

const STRAY: &str = "the quotes in this row enclose what could be other cells or rows;";
const QUOTES: &str = "pass --quotes none if they are text, or --quotes csv if they are meant";
const WHOLE: &str = "so whole rows are the keys; --delimiter C names what separates the fields";

pub struct Table<'a> {
    layout: &'a Layout,
    search: Search<'a>,
    /// The header's, or that of the first row that splits. It never changes.
    dialect: Option<Dialect>,
    /// How many more rows are one cell with no quotes, which `--field` leaves whole, than are not.
    whole_rows: i64,
    after_cr: bool,
}

impl<'a> Table<'a> {
    pub fn new(layout: &'a Layout) -> Result<Self> {
        ensure!(
            layout.comment.is_none() || layout.comment != layout.delimiter,
            "--comment and --delimiter are the same character"
        );
        Ok(Self {
            layout,
            search: Search::new(layout),
            dialect: None,
            whole_rows: 0,
            after_cr: false,
        })
    }

    pub fn split(&mut self, text: &[u8], is_last: bool, sieve: &mut Sieve) -> Result<usize> {
        let mut start = 0;
        while let Some(length) = memchr2(b'\n', b'\r', &text[start..]) {
            ensure_within_limit(length)?;
            let end = start + length;
            start += marks(&text[start..end]);
            let Some(used) = self.take(text, start..end, sieve)? else {
                break;
            };
            start += used + 1;
            // LF, CR and CRLF are one line end each, wherever a read cut them.
            self.after_cr &= length == 0;
            for &byte in &text[end..start] {
                sieve.place.line += u64::from(byte == b'\r' || byte == b'\n' && !self.after_cr);
                self.after_cr = byte == b'\r';
            }
        }
        ensure!(!is_last || start == text.len(), UNCLOSED_QUOTE);
        // A separator that no flag named may be a stray one, from a title or a single key.
        let is_in_doubt = self.dialect.is_none() || self.search.dialects.len() > 1;
        if is_last && self.seeks_header() {
            self.search.finish(sieve)?;
        } else if is_last && self.layout.field.is_some() && is_in_doubt && self.whole_rows > 0 {
            sieve.hint(sieve.place.source, "most rows have no second field,", WHOLE);
        }
        Ok(start)
    }

    fn seeks_header(&self) -> bool {
        self.search.header.is_none() && self.layout.column.is_some()
    }

    /// Takes the row that starts with `line`.
    fn take(&mut self, text: &[u8], line: Range<usize>, sieve: &mut Sieve) -> Result<Length> {
        let rest = &text[line.start..];
        if self.skips(&rest[..=line.len()], sieve.place.line)? {
            return Ok(Some(line.len()));
        }
        if self.seeks_header() {
            let length = self.search.look_at(rest, sieve)?;
            self.dialect = self.search.header.as_ref().map(|header| header.dialect);
            if !self.search.header.as_ref().is_some_and(|it| it.is_comment) {
                return Ok(length);
            }
        }
        // `sha256sum` starts a line with a backslash if the file's name has one.
        let is_escaped = rest[0] == b'\\' && sieve.rule.settings.key_type == KeyType::Hex;
        let rest = &rest[usize::from(is_escaped && self.layout.delimiter == Some(b' '))..];
        let row = match self.dialect {
            Some(dialect) => dialect.parse(rest)?,
            None => settle(&self.search.dialects, rest, |row| row.cells > 1)?,
        };
        let Some(row) = row else { return Ok(None) };
        let record = line.start..text.len() - rest.len() + row.text.len();
        ensure_within_limit(record.len())?;
        if row.cells > 1 {
            self.dialect = Some(row.dialect);
        }
        // Files joined by `cat` each bring the header. One with a single name could be a key.
        let repeats = |header: &Header| header.names.len() > 1 && row.text == header.text;
        if row.width > 0 && !self.search.header.as_ref().is_some_and(repeats) {
            self.check(&row, rest, record.end > line.end, sieve)?;
            self.take_keys(&row, record.clone(), sieve)?;
        }
        Ok(Some(record.len()))
    }

    /// Whether a line, given with its end, is no row.
    fn skips(&mut self, line: &[u8], number: u64) -> Result<bool> {
        match (line, line.trim_ascii_start()) {
            (_, []) => {}
            // Excel's way to name the separator.
            (&[b's', b'e', b'p', b'=', named, _], _) if number == 1 => {
                self.search.dialects = Dialect::all(self.layout, &[named]);
            }
            (_, [mark, after @ ..]) if Some(*mark) == self.layout.comment => {
                if self.seeks_header() {
                    self.search.look_at_comment(line, number);
                } else if let Some(header) = self.search.header.as_ref().filter(|it| it.is_comment)
                    && let Ok(Some(row)) = header.dialect.parse(after)
                {
                    header.check_order(&row)?;
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Refuses a row that can be read in two ways. It starts `text`.
    fn check(&self, row: &Row, text: &[u8], spans_lines: bool, sieve: &mut Sieve) -> Result<()> {
        let mut cells = row.cells;
        if let Some(header) = &self.search.header {
            // A title may have a cell with the name. The real header then does not fit under it.
            let fits = cells > 1 && row.width <= header.width;
            if sieve.place.line <= MAX_LINES_ABOVE_HEADER && !fits {
                let text = &text[usize::from(header.is_comment && text[0] == b'#')..];
                let is_header = |row| self.search.is_named_in(&row) && row.values().count() > 1;
                let has_rival = readings(&self.search.dialects, text).any(is_header);
                ensure!(!has_rival, rival(header));
            }
            cells = header.cells;
        }
        let is_short = row.cells < cells;
        if (spans_lines || is_short) && self.layout.quotes.is_none() && row.has_lines_of(cells) {
            // CSV has one standard, by which a full row is right. TSV has one without quotes too.
            let quotes = memchr_iter(b'"', row.text).count();
            let is_tsv = row.dialect.separator == b'\t' && cells > 1 && quotes == 2;
            ensure!(!is_short && !is_tsv, "{STRAY} {QUOTES}");
            sieve.hint(sieve.place, STRAY, QUOTES);
        }
        let mut header = self.search.header.iter();
        header.try_for_each(|header| header.check(row, self.layout.extra_cells, sieve))
    }

    fn take_keys(&mut self, row: &Row, record: Range<usize>, sieve: &mut Sieve) -> Result<()> {
        let header = self.search.header.as_ref();
        let key_cell = header.map_or(0, |header| header.key_cell);
        let (first, last) = (self.layout.field.clone().unwrap_or(key_cell..=key_cell)).into_inner();
        ensure!(
            first < row.cells,
            "{} has no field {}; check --delimiter, or skip such lines with --comment",
            excerpt(row.text),
            first + 1
        );
        let keys = row.iter().take(last.saturating_add(1)).skip(first);
        let is_whole = row.cells == 1 && row.text[0] != b'"';
        self.whole_rows += if is_whole { 1 } else { -1 };
        if let (Some(header), []) = (header, &sieve.found.header[..]) {
            sieve.found.header.clone_from(&header.text);
        }
        let keys = keys.map(|key| ensure_decoded(key.text).map(|()| key.unquote()));
        sieve.take_fields(record, keys)
    }
}
