//! Keys that are unusual, though they may be meant. Each kind gets one hint, and changes nothing.

use std::net::IpAddr;

use bloomline::plumbing::Text;
use encoding_rs::Encoding;
use memchr::{memchr_iter, memchr2, memmem};
use unicode_normalization::is_nfc;

use super::batch::Batch;
use super::key::Sieve;
use super::layout::{Layout, SEPARATORS};
use super::message::excerpt;
use super::number;
use super::source::Place;
use super::text::MARK;

/// A list's layout shows in its first lines. This many let a table's rows outnumber its titles.
const SAMPLE: usize = 100;

const NOT_UTF_8: &str = "is not UTF-8, so its bytes are the key; if the list is text, \
                         name its encoding, as in --encoding windows-1252";
const HAS_MARK: &str = "has a byte-order mark in it; if files were joined, \
                        the one before lacked its last line end";
const NOT_NFC: &str = "has a character that Unicode also spells another way, which would be \
                       another key; a bloomline filter built with --normalize takes them for the same";
const REWRITTEN: &str = "looks like a number that a spreadsheet rewrote, and is taken as that \
                         text; export the column as text or as plain digits";
const JSON: &str = "looks like JSON, and all of it is the key; --json-field NAME takes one field";
const COMMENT: &str = "is a key, comment and all; --comment '#' leaves comments out";
const TABLE: &str = "and each whole row is a key; --column NAME or --field N takes the keys from \
                     one column, and --delimiter C names the separator";

/// Looks over the batches of one source.
pub struct Hints<'a> {
    layout: &'a Layout,
    /// The line that the next batch starts with.
    start: Place<'a>,
    /// The shape of each of the first keys.
    shapes: Vec<Shape>,
}

impl<'a> Hints<'a> {
    pub fn new(layout: &'a Layout, sieve: &Sieve<'a>) -> Self {
        Self {
            layout,
            start: sieve.place,
            shapes: Vec::new(),
        }
    }

    pub fn look_at(&mut self, batch: &Batch, is_last: bool, sieve: &mut Sieve<'a>) {
        let (layout, rule) = (self.layout, sieve.rule);
        if rule.expect.is_value() {
            return;
        }
        let sample = SAMPLE - self.shapes.len();
        let (first, bytes) = (batch.keys_iter().take(sample), batch.key_bytes());
        self.shapes.extend(first.map(|key| Shape::of(key.0)));
        let mut hint = |keys, hint, is_odd: &dyn Fn(&[u8]) -> bool| {
            self.quote_first(batch, keys, sieve, hint, is_odd);
        };

        // Every key is looked at only if a test of all their bytes at once calls for it.
        let all_if = |is_odd: bool| if is_odd { usize::MAX } else { 0 };
        if !bytes.is_ascii() {
            let is_binary = |key: &[u8]| Encoding::utf8_valid_up_to(key) < key.len();
            hint(all_if(is_binary(bytes)), NOT_UTF_8, &is_binary);
            let has_mark = |key: &[u8]| !layout.null_data && memmem::find(key, MARK).is_some();
            hint(all_if(has_mark(bytes)), HAS_MARK, &has_mark);
            if !rule.settings.normalize && !rule.takes_any_line {
                let is_loose = |key: &[u8]| str::from_utf8(key).is_ok_and(|text| !is_nfc(text));
                hint(sample, NOT_NFC, &is_loose);
                // That test is slow, so further on it takes the first byte of an accent.
                let has_accent = |key: &[u8]| memchr2(0xcc, 0xcd, key).is_some();
                let is_loose = |key: &[u8]| has_accent(key) && is_loose(key);
                hint(all_if(has_accent(bytes)), NOT_NFC, &is_loose);
            }
        }
        let is_rewritten = |key: &[u8]| number::parse(key).is_some();
        let keys = sample.max(all_if(layout.column.is_some()));
        hint(keys, REWRITTEN, &is_rewritten);

        if !layout.is_table() && layout.json_field.is_none() && !rule.takes_any_line {
            hint(sample, JSON, &is_json);
            if layout.comment.is_none() {
                hint(sample, COMMENT, &has_comment);
            }
            let is_sampled = sample > 0 && (is_last || self.shapes.len() == SAMPLE);
            if is_sampled && !sieve.hinted.contains(&JSON) && are_rows(&self.shapes) {
                sieve.hint(self.start.source, "this looks like a table,", TABLE);
            }
        }
        self.start = sieve.place;
    }

    /// Quotes the first key that `is_odd`, of the first `keys` of `batch`.
    fn quote_first(
        &self,
        batch: &Batch,
        keys: usize,
        sieve: &mut Sieve,
        advice: &'static str,
        is_odd: &dyn Fn(&[u8]) -> bool,
    ) {
        let mut keys = batch.keys_iter().take(keys).enumerate();
        if !sieve.hinted.contains(&advice)
            && let Some((index, Text(key))) = keys.find(|(_, key)| is_odd(key.0))
        {
            let ends = |end| memchr_iter(end, batch.text_before(index)).count() as u64;
            // The rows of a table may end in CR alone.
            let crs = u64::from(self.layout.is_table()) * ends(b'\r');
            let line = self.start.line + ends(self.layout.terminator()).max(crs);
            sieve.hint(Place { line, ..self.start }, excerpt(key), advice);
        }
    }
}

fn is_json(line: &[u8]) -> bool {
    matches!(line, [b'{', b'"', .., b'}'] | [b'[', b'{', b'"', ..])
}

fn has_comment(line: &[u8]) -> bool {
    line.starts_with(b"# ") || line.windows(2).any(|pair| matches!(pair, b" #" | b"\t#"))
}

/// What makes a line look like a row.
struct Shape {
    /// How many of each usual separator it has outside quotes.
    separators: [usize; SEPARATORS.len()],
    is_quoted: bool,
    /// It is a digest or an address with more after it, as in `HASH:count` or a hosts file.
    has_fields: bool,
}

impl Shape {
    fn of(line: &[u8]) -> Self {
        let unquoted = line.split(|&byte| byte == b'"').step_by(2);
        let count = |mark| {
            unquoted
                .clone()
                .flat_map(|part| memchr_iter(mark, part))
                .count()
        };
        let before = |marks: &[char]| Some(str::from_utf8(line).ok()?.trim().split_once(marks)?.0);
        let is_digest =
            |text: &str| text.len() >= 16 && text.bytes().all(|b| b.is_ascii_hexdigit());
        Self {
            separators: SEPARATORS.map(count),
            is_quoted: matches!(line, [b'"', .., b'"']),
            has_fields: before(&[':', ' ']).is_some_and(is_digest)
                || before(&[' ', '\t']).is_some_and(|text| text.parse::<IpAddr>().is_ok()),
        }
    }
}

/// Whether most lines have fields, are in quotes, or have the same number of some separator.
fn are_rows(shapes: &[Shape]) -> bool {
    let count = |is_so: &dyn Fn(&Shape) -> bool| shapes.iter().filter(|shape| is_so(shape)).count();
    let (half, is_most) = (shapes.len() / 2, |lines| lines > (shapes.len() / 2).max(1));
    let is_usual = |(separator, &times): (usize, &usize)| {
        times > 0 && is_most(count(&|shape| shape.separators[separator] == times))
    };
    count(&|shape| shape.has_fields) > half
        || is_most(count(&|shape| shape.is_quoted))
        || (shapes.iter()).any(|shape| shape.separators.iter().enumerate().any(is_usual))
}
