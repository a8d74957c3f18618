//! Keys that are unusual, though they may be meant. Each kind gets one hint, and changes nothing.

use std::net::IpAddr;

use bloomline::plumbing::{Text, rewritten_integer};
use encoding_rs::Encoding;
use memchr::{memchr_iter, memchr2, memmem};
use unicode_normalization::is_nfc;

use super::batch::Batch;
use super::key::Sieve;
use super::layout::{Layout, SEPARATORS};
use super::source::{Place, excerpt};
use super::text::MARK;

/// A list's layout shows in its first lines. This many let a table's rows outnumber its titles.
const SAMPLE: usize = 100;

const NOT_UTF_8: &str = "is not UTF-8, so its bytes are the key; if the list is text, \
                         name its encoding, as in --encoding windows-1252";
const HAS_MARK: &str = "has a byte-order mark in it; if files were joined, \
                        the one before lacked its last line end";
const NOT_NFC: &str = "has a character that Unicode also spells another way, which would be \
                       another key; a bloomline filter built with --normalize takes them for the same";
const NO_LINE_END: &str = "is the whole list, with no line end; if it is garbled, \
                           name the right --encoding";
const REWRITTEN: &str = "looks like a number that a spreadsheet rewrote, and is taken as that \
                         text; export the column as text or as plain digits";
const JSON: &str = "looks like JSON, and all of it is the key; --json-field NAME takes one field";
const COMMENT: &str = "is a key, comment and all; --comment '#' leaves comments out";
const TABLE: &str = "and each whole row is a key; --column NAME or --field N takes the keys from \
                     one column, and --delimiter C names the separator";

/// Looks over the batches of one source.
#[derive(Default)]
pub struct Hints {
    sampled: usize,
    /// How many of the sampled keys look like rows.
    rows: usize,
}

impl Hints {
    /// Sees a batch whose first line is `start`.
    pub fn look_at(&mut self, batch: &Batch, start: Place, layout: &Layout, sieve: &mut Sieve) {
        let (rule, is_last) = (sieve.rule, batch.is_last);
        if rule.expect.is_value() {
            return;
        }
        let (sample, bytes) = (SAMPLE - self.sampled, batch.key_bytes());
        self.sampled += sample.min(batch.len());
        // Quotes the first key that `is_odd`, among the first `keys`.
        let mut hint = |keys, advice, is_odd: &dyn Fn(&[u8]) -> bool| {
            let mut keys = batch.keys_iter().take(keys).enumerate();
            if !sieve.hinted.contains(&advice)
                && let Some((index, Text(key))) = keys.find(|(_, key)| is_odd(key.0))
            {
                let ends = |end| memchr_iter(end, batch.text_before(index)).count() as u64;
                // The rows of a table may end in CR alone.
                let crs = u64::from(layout.is_table()) * ends(b'\r');
                let line = start.line + ends(layout.terminator()).max(crs);
                sieve.hint(Place { line, ..start }, excerpt(key), advice);
            }
        };

        // Every key is looked at only if a test of all their bytes at once calls for it.
        let all_if = |is_odd: bool| if is_odd { usize::MAX } else { 0 };
        if !bytes.is_ascii() {
            let is_binary = |key: &[u8]| Encoding::utf8_valid_up_to(key) < key.len();
            hint(all_if(is_binary(bytes)), NOT_UTF_8, &is_binary);
            let has_mark = |key: &[u8]| !layout.null_data && memmem::find(key, MARK).is_some();
            hint(all_if(has_mark(bytes)), HAS_MARK, &has_mark);
            // Nearly any bytes are valid UTF-16, but the wrong ones have no line end.
            let is_utf_16 = (layout.encoding).is_some_and(|it| it.name().starts_with("UTF-16"));
            hint(1, NO_LINE_END, &|_| is_utf_16 && is_last && start.line == 1);
            if !rule.settings.normalize && !rule.takes_any_line {
                let is_loose = |key: &[u8]| str::from_utf8(key).is_ok_and(|text| !is_nfc(text));
                hint(sample, NOT_NFC, &is_loose);
                // That test is slow, so further on it takes the first byte of an accent.
                let has_accent = |key: &[u8]| memchr2(0xcc, 0xcd, key).is_some();
                let is_loose = |key: &[u8]| has_accent(key) && is_loose(key);
                hint(all_if(has_accent(bytes)), NOT_NFC, &is_loose);
            }
        }
        let is_rewritten = |key: &[u8]| rewritten_integer(key).is_some();
        let keys = sample.max(all_if(layout.column.is_some()));
        hint(keys, REWRITTEN, &is_rewritten);

        if !layout.is_table() && layout.json_field.is_none() && !rule.takes_any_line {
            hint(sample, JSON, &is_json);
            if layout.comment.is_none() {
                hint(sample, COMMENT, &has_comment);
            }
            let first = batch.keys_iter().take(sample);
            self.rows += first.filter(|key| is_row(key.0, self.sampled)).count();
            let is_sampled = is_last || self.sampled == SAMPLE;
            if is_sampled && !sieve.hinted.contains(&JSON) && self.rows > self.sampled / 2 {
                sieve.hint(start.source, "this looks like a table,", TABLE);
            }
        }
    }
}

fn is_json(line: &[u8]) -> bool {
    matches!(line, [b'{', b'"', .., b'}'] | [b'[', b'{', b'"', ..])
}

fn has_comment(line: &[u8]) -> bool {
    line.starts_with(b"# ") || line.windows(2).any(|pair| matches!(pair, b" #" | b"\t#"))
}

/// Whether one of so many `lines` looks like a row. A comma in the only line says too little.
fn is_row(line: &[u8], lines: usize) -> bool {
    let before = |marks: &[char]| Some(str::from_utf8(line).ok()?.trim().split_once(marks)?.0);
    let is_digest = |text: &str| text.len() >= 16 && text.bytes().all(|b| b.is_ascii_hexdigit());
    let is_address = |text: &str| text == "0" || text.parse::<IpAddr>().is_ok();
    let has_cells = SEPARATORS.iter().any(|separator| line.contains(separator));
    // As in `HASH:count`, and in a hosts file.
    before(&[':', ' ']).is_some_and(is_digest)
        || before(&[' ', '\t']).is_some_and(is_address)
        || lines > 1 && (has_cells || matches!(line, [b'"', .., b'"']))
}
