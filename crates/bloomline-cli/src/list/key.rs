//! The last stage: which records have a key, for the filter at hand, and how it is spelt.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::ptr;

use anyhow::{Error, Result, anyhow, ensure};
use bloomline::plumbing::{plain_spelling, trim};
use bloomline::{KeyHasher, KeySettings};

use super::batch::Found;
use super::source::{Place, excerpt};

const SPACES: &str = "are part of the key; a bloomline filter built with --trim ignores them";

/// What a key must look like. A loose spelling of a value is one that the library takes for other
/// text: it has spaces around it, or is an integer as a spreadsheet writes it.
#[derive(Clone, Default, PartialEq)]
pub enum Expect {
    #[default]
    Bytes,
    Utf8,
    /// An integer, perhaps loosely spelt. The settings must have that key type.
    Integer(RangeInclusive<i128>),
    /// A value of the key type, perhaps loosely spelt.
    LooseValue,
    /// The same, but a loose spelling gives two keys, as other programs may hold it or ask for it either way.
    ValueOrText,
    /// Anything but an integer, which a filter of unknown key type could hash in two ways.
    NoInteger,
}

impl Expect {
    /// Whether a key stands for a value, which has several spellings.
    pub fn is_value(&self) -> bool {
        !matches!(self, Self::Bytes | Self::Utf8 | Self::NoInteger)
    }
}

#[derive(Clone, Default)]
pub struct KeyRule {
    pub expect: Expect,
    pub settings: KeySettings,
    /// Any line is a likely key, be it a table's row, JSON, a comment or indented text.
    pub takes_any_line: bool,
    /// Lets the reading thread hash keys when it would otherwise wait.
    pub hasher: Option<KeyHasher>,
}

impl KeyRule {
    /// The key as the filter should get it, or `None` if it is empty.
    #[inline(always)]
    fn admit<'k>(&self, key: &'k [u8]) -> Result<Option<Cow<'k, [u8]>>> {
        let may_be_blank = (self.settings.trim || self.expect.is_value()) && !has_plain_ends(key);
        if key.is_empty() || may_be_blank && trim(key).is_empty() {
            return Ok(None);
        }
        let trimmed = || if self.settings.trim { trim(key) } else { key };
        match &self.expect {
            Expect::Bytes => {}
            Expect::Utf8 => ensure!(
                str::from_utf8(key).is_ok(),
                "{} is not UTF-8; --encoding names another encoding",
                excerpt(key)
            ),
            Expect::NoInteger => ensure!(
                KeySettings::parse_integer(trimmed()).is_none(),
                "{} could be text or an integer, and the filter does not say which it holds; \
                 pass --key-type text or --key-type int",
                excerpt(key)
            ),
            expect => {
                let plain = plain_spelling(self.settings, key).map_err(|why| refuse(key, why))?;
                if let Expect::Integer(range) = expect {
                    let (first, last, shown) = (range.start(), range.end(), plain.escape_ascii());
                    let value = KeySettings::parse_integer(&plain);
                    let fits = value.is_some_and(|value| range.contains(&value));
                    ensure!(fits, "{shown} is not from {first} to {last}");
                }
                return Ok(Some(plain));
            }
        }
        Ok(Some(key.into()))
    }
}

/// Applies a rule to records as they are found.
pub struct Sieve<'a> {
    pub rule: &'a KeyRule,
    /// The splitter moves it along, so that it is right when a message comes.
    pub place: Place<'a>,
    /// The records of the batch that is being filled.
    pub found: Found,
    /// The advice that was given.
    pub hinted: Vec<&'static str>,
    warn: fn(&str),
    /// The first record that had values but no key, and how many there were.
    keyless: Option<(Place<'a>, u64)>,
}

impl<'a> Sieve<'a> {
    pub fn new(rule: &'a KeyRule, place: Place<'a>, warn: fn(&str)) -> Self {
        Self {
            rule,
            place,
            found: Found::default(),
            hinted: Vec::new(),
            warn,
            keyless: None,
        }
    }

    /// Takes a line that is its own key. The rule must not expect a value.
    pub fn take_line(&mut self, at: Range<usize>, line: &[u8]) -> Result<()> {
        if self.rule.admit(line)?.is_some() {
            self.look_for_spaces(line);
            self.found.push_line(at);
        }
        Ok(())
    }

    /// Takes a record and its key, and returns whether there was a key.
    pub fn take(&mut self, record: Range<usize>, text: &[u8]) -> Result<bool> {
        let Some(key) = self.rule.admit(text)? else {
            return Ok(false);
        };
        if !self.rule.expect.is_value() {
            self.look_for_spaces(text);
        } else if !ptr::eq(&*key, text) && self.rule.expect == Expect::ValueOrText {
            self.found.push_row(record.clone(), text);
        }
        self.found.push_row(record, &key);
        Ok(true)
    }

    /// Takes a record that has values, so that it is counted if all its keys are empty.
    #[inline(always)]
    pub fn take_fields<'k>(
        &mut self,
        record: Range<usize>,
        keys: impl Iterator<Item = Result<Cow<'k, [u8]>>>,
    ) -> Result<()> {
        let mut has_key = false;
        for key in keys {
            has_key |= self.take(record.clone(), &key?)?;
        }
        if !has_key {
            self.keyless.get_or_insert((self.place, 0)).1 += 1;
        }
        Ok(())
    }

    /// Gives `advice` about `what`, unless it was given already.
    pub fn hint(&mut self, place: impl Display, what: impl Display, advice: &'static str) {
        if !self.hinted.contains(&advice) {
            self.hinted.push(advice);
            (self.warn)(&format!("{place}: {what} {advice}"));
        }
    }

    pub fn finish(mut self) {
        if let Some((first, count)) = self.keyless {
            let rows = if count == 1 { "row" } else { "rows in all" };
            self.hint(first, format!("skipped {count} {rows}"), "for an empty key");
        }
    }

    #[inline]
    fn look_for_spaces(&mut self, key: &[u8]) {
        let spaces = ["\t", " ", "\u{a0}", "\u{3000}"].map(str::as_bytes);
        if !(self.rule.settings.trim || self.rule.takes_any_line)
            && (spaces.iter()).any(|space| key.starts_with(space) || key.ends_with(space))
            && !self.hinted.contains(&SPACES)
        {
            let what = format!("the spaces around {}", excerpt(key));
            self.hint(self.place, what, SPACES);
        }
    }
}

/// Whether `key` is surely not empty, and has no spaces or marks around it.
#[inline]
pub fn has_plain_ends(key: &[u8]) -> bool {
    matches!(key, [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'])
}

/// Says `why` the filter cannot take `key`, and names the flag that would likely help.
fn refuse(key: &[u8], why: &str) -> Error {
    let hint = match key {
        [b'{', b'"', ..] => "; --json-field takes the keys from JSON Lines",
        _ if key.contains(&b'#') => "; --comment '#' skips comments",
        _ if key.iter().any(|byte| b",\t;|: ".contains(byte)) => {
            "; if this is a row, --column NAME or --field N picks its key, with --delimiter C"
        }
        _ => "",
    };
    anyhow!("{} {why}{hint}", excerpt(key))
}
