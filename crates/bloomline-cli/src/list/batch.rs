//! A reused buffer of input, with the places of its lines and keys.

use std::io::{self, Read};
use std::mem;
use std::ops::Range;

use anyhow::{Result, ensure};
use bloomline::plumbing::Text;
use bloomline::{Key, KeyHasher, KeySorts};

/// Small enough to stay in cache, and large enough that waking the other thread is rare.
pub const READ_BYTES: usize = 256 << 10;

/// The longest line, or row of a table, without its line end. Buffers grow only when they meet one.
pub const MAX_LINE_BYTES: usize = 64 << 20;

#[inline]
pub fn ensure_within_limit(line_bytes: usize) -> Result<()> {
    ensure!(
        line_bytes <= MAX_LINE_BYTES,
        "the line is longer than the limit of {} MiB; look for an unclosed quote \
         (--quotes none reads it as text), or for line ends other than LF and CRLF (-z reads NUL)",
        MAX_LINE_BYTES >> 20
    );
    Ok(())
}

/// A range in half the bytes, as each one travels from one core to another. The limit on a line
/// keeps every buffer far below 4 GiB.
type Span = (u32, u32);

#[inline]
fn part(bytes: &[u8], (start, end): Span) -> &[u8] {
    &bytes[start as usize..end as usize]
}

/// Input as it was read. The buffer keeps its length, so that it is zeroed only once.
#[derive(Default)]
pub struct Buffer {
    buffer: Vec<u8>,
    filled: usize,
}

impl Buffer {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    /// Appends the result of one read, and returns its length.
    pub fn read_from(&mut self, reader: &mut dyn Read) -> io::Result<usize> {
        let read = loop {
            match reader.read(self.room(READ_BYTES)) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => break result?,
            }
        };
        self.filled += read;
        Ok(read)
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.filled += bytes.len();
    }

    fn room(&mut self, bytes: usize) -> &mut [u8] {
        let end = self.filled + bytes;
        self.buffer.resize(self.buffer.len().max(end), 0);
        &mut self.buffer[self.filled..end]
    }
}

/// What a splitter found in a [`Buffer`].
#[derive(Default)]
pub struct Found {
    /// The record of each key. One that has several keys is repeated.
    lines: Vec<Span>,
    /// The key of each line, where the lines themselves are not the keys.
    cells: Vec<Span>,
    cell_bytes: Vec<u8>,
    /// The header of the records' table, or nothing.
    pub header: Vec<u8>,
}

impl Found {
    #[inline]
    pub fn push_line(&mut self, line: Range<usize>) {
        self.lines.push((line.start as u32, line.end as u32));
    }

    pub fn push_row(&mut self, row: Range<usize>, key: &[u8]) {
        self.push_line(row);
        let start = self.cell_bytes.len() as u32;
        self.cell_bytes.extend_from_slice(key);
        self.cells.push((start, self.cell_bytes.len() as u32));
    }

    fn keys<'a>(&'a self, text: &'a Buffer) -> impl Iterator<Item = Text<'a>> {
        let (spans, bytes) = if self.cells.is_empty() {
            (&self.lines, text.bytes())
        } else {
            (&self.cells, &self.cell_bytes[..])
        };
        spans.iter().map(|&span| Text(part(bytes, span)))
    }
}

/// The hash of a line's text, in a quarter of the room of a `KeyHash`.
pub struct Hashed(u64);

impl Key for Hashed {
    fn hash_key(&self, _: &KeyHasher) -> u64 {
        self.0
    }

    fn sorts(&self) -> KeySorts {
        KeySorts::TEXT
    }
}

/// Consecutive lines of one source.
#[derive(Default)]
pub struct Batch {
    pub(super) text: Buffer,
    pub found: Found,
    hashes: Vec<Hashed>,
    hasher: KeyHasher,
    pub(super) is_last: bool,
    /// The source ended in the middle of this line, which may have been cut short.
    pub lacks_line_end: bool,
}

impl Batch {
    /// The number of keys.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.found.lines.len()
    }

    pub fn keys(&self) -> Vec<Text<'_>> {
        self.keys_iter().collect()
    }

    /// As text, which a filter of digests decodes, where it would take bytes as they are.
    pub fn keys_iter(&self) -> impl Iterator<Item = Text<'_>> {
        self.found.keys(&self.text)
    }

    /// The records whose answer is `wanted`, without their line ends. `answers` has one for each
    /// key, and a record's is true if that of any of its keys is.
    pub fn selected(&self, answers: &[bool], wanted: bool) -> impl Iterator<Item = &[u8]> {
        let lines = &self.found.lines;
        let mut any = false;
        (lines.iter().zip(answers).enumerate()).filter_map(move |(index, (line, &answer))| {
            any |= answer;
            let is_whole = !self.record_goes_on(index) || index + 1 == answers.len();
            (is_whole && mem::take(&mut any) == wanted).then(|| part(self.text.bytes(), *line))
        })
    }

    /// How many records are [`selected`](Self::selected).
    pub fn count(&self, answers: &[bool], wanted: bool) -> usize {
        if self.found.cells.is_empty() {
            return answers.iter().filter(|&&answer| answer == wanted).count();
        }
        self.selected(answers, wanted).count()
    }

    /// The index after the last key of the record that has `key`.
    pub fn record_end(&self, key: usize) -> usize {
        let lines = &self.found.lines[key..];
        key + lines.iter().take_while(|&line| *line == lines[0]).count()
    }

    /// Whether the next key is of the same record.
    #[inline]
    pub fn record_goes_on(&self, key: usize) -> bool {
        self.found.lines.get(key + 1) == self.found.lines.get(key)
    }

    /// Every key in one slice, which may have line ends between them.
    pub(super) fn key_bytes(&self) -> &[u8] {
        match self.found.lines.last() {
            Some(last) if self.found.cells.is_empty() => &self.text.bytes()[..last.1 as usize],
            _ => &self.found.cell_bytes,
        }
    }

    pub(super) fn text_before(&self, record: usize) -> &[u8] {
        &self.text.bytes()[..self.found.lines[record].0 as usize]
    }

    /// The keys' hashes under `hasher`, if the reading thread had the time to work them out.
    pub fn hashes(&self, hasher: KeyHasher) -> Option<&[Hashed]> {
        (!self.hashes.is_empty() && self.hasher == hasher).then_some(&self.hashes)
    }

    pub(super) fn hash_keys(&mut self, hasher: &KeyHasher) {
        let hash = |key: Text| Hashed(key.hash_key(hasher));
        self.hashes.extend(self.found.keys(&self.text).map(hash));
        self.hasher = *hasher;
    }

    pub(super) fn cleared(mut self) -> Self {
        self.text.filled = 0;
        self.hashes.clear();
        self.lacks_line_end = false;
        self.found.lines.clear();
        self.found.cells.clear();
        self.found.cell_bytes.clear();
        self.found.header.clear();
        self
    }
}
