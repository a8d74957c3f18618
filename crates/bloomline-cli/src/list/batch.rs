//! A reused buffer of input, with the places of its lines and keys.

use std::io::{self, Read};
use std::ops::Range;

use bloomline::{KeyHash, KeyHasher};

/// Small enough to stay in cache, and large enough that waking the other thread is rare.
pub const READ_BYTES: usize = 256 << 10;

/// The longest line, or row of a table, without its line end. About ten buffers may each hold one,
/// and together they must stay within the promised 64 MiB.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// The most text in a batch: an unfinished line, its CR, and one more read.
pub const MAX_TEXT_BYTES: usize = MAX_LINE_BYTES + 1 + READ_BYTES;

/// A range in half the bytes, as each one travels from one core to another.
#[derive(Clone, Copy)]
struct Span(u32, u32);

impl Span {
    fn new(range: Range<usize>) -> Self {
        // The limit on a line keeps every buffer far below 4 GiB.
        Self(range.start as u32, range.end as u32)
    }

    #[inline]
    fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.0 as usize..self.1 as usize]
    }
}

/// Input as it was read. The buffer keeps its length, so that it is zeroed only once.
pub struct Text {
    buffer: Vec<u8>,
    filled: usize,
}

impl Text {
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

/// What a splitter found in a [`Text`].
#[derive(Default)]
pub struct Found {
    lines: Vec<Span>,
    /// The key of each line, where the lines themselves are not the keys.
    cells: Vec<Span>,
    cell_bytes: Vec<u8>,
    pub header: Vec<u8>,
}

impl Found {
    #[inline]
    pub fn push_line(&mut self, line: Range<usize>) {
        self.lines.push(Span::new(line));
    }

    pub fn push_row(&mut self, row: Range<usize>, key: &[u8]) {
        self.push_line(row);
        let start = self.cell_bytes.len();
        self.cell_bytes.extend_from_slice(key);
        self.cells.push(Span::new(start..self.cell_bytes.len()));
    }

    fn keys<'a>(&'a self, text: &'a Text) -> impl Iterator<Item = &'a [u8]> {
        let (spans, bytes) = if self.cells.is_empty() {
            (&self.lines, text.bytes())
        } else {
            (&self.cells, &self.cell_bytes[..])
        };
        spans.iter().map(|span| span.of(bytes))
    }
}

/// Consecutive lines of one source.
pub struct Batch {
    pub(super) text: Text,
    pub(super) found: Found,
    hashes: Vec<KeyHash>,
    /// The source ended in the middle of this line, which may have been cut short.
    pub lacks_line_end: bool,
}

impl Batch {
    /// Pages cost nothing until they are used, where a buffer that grew would leave copies behind.
    pub(super) fn new() -> Self {
        let room = || Vec::with_capacity(MAX_TEXT_BYTES);
        Self {
            text: Text {
                buffer: room(),
                filled: 0,
            },
            found: Found {
                cell_bytes: room(),
                ..Found::default()
            },
            hashes: Vec::new(),
            lacks_line_end: false,
        }
    }

    pub fn len(&self) -> usize {
        self.found.lines.len()
    }

    pub fn is_empty(&self) -> bool {
        self.found.lines.is_empty()
    }

    pub fn keys(&self) -> Vec<&[u8]> {
        self.keys_iter().collect()
    }

    pub fn keys_iter(&self) -> impl Iterator<Item = &[u8]> {
        self.found.keys(&self.text)
    }

    /// The whole record of each key, without its line end.
    pub fn records(&self) -> impl Iterator<Item = &[u8]> {
        self.found
            .lines
            .iter()
            .map(|line| line.of(self.text.bytes()))
    }

    /// The header of the records' table, or nothing.
    pub fn header(&self) -> &[u8] {
        &self.found.header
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

    /// The keys' hashes, if the reading thread had the time to work them out.
    pub fn hashes(&self) -> Option<&[KeyHash]> {
        (!self.hashes.is_empty()).then_some(&self.hashes)
    }

    pub(super) fn hash_keys(&mut self, hasher: &KeyHasher) {
        self.hashes
            .extend(self.found.keys(&self.text).map(|key| hasher.hash(key)));
    }

    pub(super) fn clear(&mut self) {
        self.text.filled = 0;
        self.hashes.clear();
        self.lacks_line_end = false;
        self.found.lines.clear();
        self.found.cells.clear();
        self.found.cell_bytes.clear();
        self.found.header.clear();
    }
}
