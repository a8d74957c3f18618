//! Signs that the keys which were read are not the keys that were meant. They only ever warn.

use encoding_rs::Encoding;
use memchr::{memchr_iter, memchr2, memmem};
use unicode_normalization::is_nfc;

use super::batch::Batch;
use super::key::{KeyRule, Sieve};
use super::layout::Layout;
use super::message::{Topic, excerpt};
use super::number;
use super::shapes::Shapes;
use super::source::Place;
use super::text::MARK;

/// What would slow a plain list down is looked for only in this many keys from a source's start.
const KEYS_LOOKED_AT: usize = 1000;

/// Looks over the batches of one source.
pub struct Doubts<'a> {
    layout: &'a Layout,
    rule: &'a KeyRule,
    decoded_from: Option<&'static Encoding>,
    /// The line that the next batch starts with.
    start: Place<'a>,
    keys_seen: usize,
    /// How many keys that are not ASCII were checked for their normal form.
    accented_seen: usize,
    shapes: Shapes,
}

impl<'a> Doubts<'a> {
    pub fn new(
        layout: &'a Layout,
        decoded_from: Option<&'static Encoding>,
        sieve: &Sieve<'a>,
    ) -> Self {
        Self {
            layout,
            rule: sieve.rule,
            decoded_from,
            start: sieve.place,
            keys_seen: 0,
            accented_seen: 0,
            shapes: Shapes::default(),
        }
    }

    pub fn look_at(&mut self, batch: &Batch, sieve: &mut Sieve<'a>) {
        if !self.rule.expect.is_value() {
            self.check_text(batch, sieve);
            self.check_line_ends(batch, sieve);
            self.check_numbers(batch, sieve);
            if !self.layout.has_fields() && !self.rule.takes_any_line {
                self.check_lines(batch, sieve);
            }
        }
        self.keys_seen = self.keys_seen.saturating_add(batch.len());
        self.start = sieve.place;
    }

    pub fn finish(&self, sieve: &mut Sieve) {
        self.check_shapes(sieve);
    }

    fn check_text(&mut self, batch: &Batch, sieve: &mut Sieve) {
        if !self.layout.null_data {
            let advice = "has NUL bytes; pass --encoding utf-16le or utf-16be if the list is \
                          UTF-16, or -z if its keys end in NUL";
            let sample = self.sample(batch);
            self.warn_of(Topic::Encoding, batch, sample, sieve, advice, |key| {
                key.contains(&0)
            });
        }
        if batch.key_bytes().is_ascii() {
            return;
        }
        if let Some(encoding) = self.decoded_from {
            let advice = format!("is not valid {}; check --encoding", encoding.name());
            self.warn_of_any(Topic::Encoding, batch, sieve, &advice, |text| {
                memmem::find(text, "\u{fffd}".as_bytes()).is_some()
            });
            // Nearly any bytes are valid UTF-16, but the wrong ones have no line end.
            if !encoding.is_ascii_compatible() && self.is_one_open_line(batch) {
                let advice = "is all of the list, with no line end; check --encoding";
                self.warn_of_any(Topic::Encoding, batch, sieve, advice, |_| true);
            }
        } else {
            let advice = "is not UTF-8, so its bytes are the key; if the list is text, \
                          name its encoding, as in --encoding windows-1252";
            self.warn_of_any(Topic::Encoding, batch, sieve, advice, |text| {
                Encoding::utf8_valid_up_to(text) < text.len()
            });
        }
        if !self.layout.null_data {
            let advice = "has a byte-order mark in it; if files were joined, \
                          the one before lacked its last line end";
            self.warn_of_any(Topic::LineEnds, batch, sieve, advice, |text| {
                memmem::find(text, MARK).is_some()
            });
        }
        if !self.rule.normalizes && !self.rule.takes_any_line {
            self.check_normal_form(batch, sieve);
        }
    }

    /// Warns of a key that is probably several.
    fn check_line_ends(&self, batch: &Batch, sieve: &mut Sieve) {
        let has_line_end = |text: &[u8]| memchr2(b'\n', b'\r', text).is_some();
        if self.layout.null_data {
            if self.is_one_open_line(batch) {
                let advice = "is all of the list, which has no NUL; leave out -z if it has lines";
                self.warn_of_any(Topic::LineEnds, batch, sieve, advice, has_line_end);
            }
        } else if !self.layout.has_fields() {
            let advice =
                "has a CR in it; if that ends a line, convert the list with: tr '\\r' '\\n'";
            let sample = self.sample(batch);
            self.warn_of(Topic::LineEnds, batch, sample, sieve, advice, has_line_end);
        } else if self.layout.json_field.is_none() {
            let advice = "is one key, as its quotes span lines; check them if it should be several";
            self.warn_of_any(Topic::LineEnds, batch, sieve, advice, has_line_end);
        }
    }

    fn is_one_open_line(&self, batch: &Batch) -> bool {
        self.start.line == 1 && batch.lacks_line_end
    }

    fn check_normal_form(&mut self, batch: &Batch, sieve: &mut Sieve) {
        // The check is slow. Further on it takes a byte that starts a combining accent to set it off.
        let has_accent = |text: &[u8]| memchr2(0xcc, 0xcd, text).is_some();
        let mut seen = self.accented_seen;
        if seen >= KEYS_LOOKED_AT && !has_accent(batch.key_bytes()) {
            return;
        }
        let advice = "has a character that Unicode also spells another way, \
                      which would be another key; a bloomline filter built with --normalize \
                      takes them for the same";
        self.warn_of(
            Topic::Decomposed,
            batch,
            batch.keys_iter(),
            sieve,
            advice,
            |key| {
                seen += usize::from(!key.is_ascii());
                (seen <= KEYS_LOOKED_AT || has_accent(key))
                    && str::from_utf8(key).is_ok_and(|text| !is_nfc(text))
            },
        );
        self.accented_seen = seen;
    }

    fn check_numbers(&self, batch: &Batch, sieve: &mut Sieve) {
        let advice = "looks like a number that a spreadsheet rewrote, and is taken as that text; \
                      export the column as text, or build with --key-type int";
        let is_rewritten = |key: &[u8]| number::parse(key).is_some();
        // Columns are where spreadsheets do it, and the check is little beside parsing them.
        let count = if self.layout.column.is_some() {
            usize::MAX
        } else {
            self.sample_len()
        };
        let keys = batch.keys_iter().take(count);
        self.warn_of(
            Topic::RewrittenNumber,
            batch,
            keys,
            sieve,
            advice,
            is_rewritten,
        );
    }

    fn check_lines(&mut self, batch: &Batch, sieve: &mut Sieve) {
        let advice = "looks like JSON, and all of it is the key; --json-field NAME takes one field";
        self.warn_of(
            Topic::Layout,
            batch,
            self.sample(batch),
            sieve,
            advice,
            |line| matches!(line, [b'{', b'"', .., b'}'] | [b'[', b'{', b'"', ..]),
        );
        if self.layout.comment.is_none() {
            let advice = "is a key, comment and all; --comment '#' leaves comments out";
            self.warn_of(
                Topic::Comments,
                batch,
                self.sample(batch),
                sieve,
                advice,
                |line| {
                    line.starts_with(b"# ")
                        || line.windows(2).any(|pair| matches!(pair, b" #" | b"\t#"))
                },
            );
        }
        if self.shapes.note(batch.keys_iter()) {
            self.check_shapes(sieve);
        }
    }

    fn check_shapes(&self, sieve: &mut Sieve) {
        if self.shapes.are_rows() {
            let message = "this looks like a table, and each whole row is a key; \
                           --column NAME or --field N takes the keys from one column";
            sieve
                .warnings
                .give(Topic::Layout, self.start.source, message);
        }
    }

    fn sample_len(&self) -> usize {
        KEYS_LOOKED_AT.saturating_sub(self.keys_seen)
    }

    fn sample<'b>(&self, batch: &'b Batch) -> impl Iterator<Item = &'b [u8]> + use<'b> {
        batch.keys_iter().take(self.sample_len())
    }

    /// Looks at every key, but only if `is_odd` holds for all their bytes at once, which is quick.
    fn warn_of_any(
        &self,
        topic: Topic,
        batch: &Batch,
        sieve: &mut Sieve,
        advice: &str,
        is_odd: impl Fn(&[u8]) -> bool,
    ) {
        if sieve.warnings.is_open(topic) && is_odd(batch.key_bytes()) {
            self.warn_of(topic, batch, batch.keys_iter(), sieve, advice, is_odd);
        }
    }

    /// Quotes the first of `keys`, which start `batch`, that `is_odd`.
    fn warn_of<'b>(
        &self,
        topic: Topic,
        batch: &Batch,
        keys: impl Iterator<Item = &'b [u8]>,
        sieve: &mut Sieve,
        advice: &str,
        mut is_odd: impl FnMut(&[u8]) -> bool,
    ) {
        if sieve.warnings.is_open(topic)
            && let Some((index, key)) = keys.enumerate().find(|(_, key)| is_odd(key))
        {
            let ends = |end| memchr_iter(end, batch.text_before(index)).count() as u64;
            // The rows of a table may end in CR alone.
            let lone_crs = if self.layout.has_fields() {
                ends(b'\r')
            } else {
                0
            };
            let line = self.start.line + ends(self.layout.terminator()).max(lone_crs);
            let message = format!("{} {advice}", excerpt(key));
            sieve
                .warnings
                .give(topic, Place { line, ..self.start }, message);
        }
    }
}
