//! The last stage: which records have a key, for the filter at hand, and how it is spelt.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};

use anyhow::{Result, bail, ensure};
use bloomline::{KeyHasher, KeySettings};

use super::batch::Found;
use super::layout::SEPARATORS;
use super::message::{Topic, Warnings, excerpt};
use super::number;
use super::source::Place;

/// What a key must look like.
#[derive(Clone, Default, PartialEq)]
pub enum Expect {
    #[default]
    Bytes,
    Utf8,
    Integer(RangeInclusive<i128>),
    Ip,
    Uuid,
    /// Anything but an integer, which a filter of unknown key type could hash in two ways.
    NoInteger,
}

impl Expect {
    /// Whether a key stands for a value, which has several spellings and no spaces around it.
    pub(super) fn is_value(&self) -> bool {
        !matches!(self, Self::Bytes | Self::Utf8 | Self::NoInteger)
    }
}

#[derive(Clone, Default)]
pub struct KeyRule {
    pub expect: Expect,
    /// The filter ignores the spaces around a key, so a line of spaces is an empty line.
    pub trims: bool,
    /// The filter takes Unicode's spellings of a character for the same.
    pub normalizes: bool,
    /// Any line is a likely key, be it a table's row, JSON, a comment or indented text.
    pub takes_any_line: bool,
    /// Lets the reading thread hash keys when it would otherwise wait.
    pub hasher: Option<KeyHasher>,
}

impl KeyRule {
    /// The integer that `key` spells, as the filter reads it.
    fn integer(&self, key: &[u8]) -> Option<i128> {
        KeySettings::parse_integer(self.trimmed(key))
    }

    /// `key` without the spaces that the filter ignores.
    pub fn trimmed<'k>(&self, key: &'k [u8]) -> &'k [u8] {
        if self.trims {
            str::from_utf8(key).map_or(key, |text| text.trim().as_bytes())
        } else {
            key
        }
    }
}

/// Applies a rule to records as they are found.
pub struct Sieve<'a> {
    pub rule: &'a KeyRule,
    /// The splitter moves it along, so that it is right when a message comes.
    pub place: Place<'a>,
    pub warnings: Warnings,
    /// The first record that had values but no key, and how many there were.
    keyless: Option<(Place<'a>, u64)>,
}

impl<'a> Sieve<'a> {
    pub fn new(rule: &'a KeyRule, place: Place<'a>, warnings: Warnings) -> Self {
        Self {
            rule,
            place,
            warnings,
            keyless: None,
        }
    }

    /// Takes a line that is its own key. The rule must not expect a value.
    pub fn take_line(&mut self, found: &mut Found, at: Range<usize>, line: &[u8]) -> Result<()> {
        if self.admit(line)?.is_some() {
            found.push_line(at);
        }
        Ok(())
    }

    /// Takes a record and its key, and returns whether there was a key.
    pub fn take(&mut self, found: &mut Found, record: Range<usize>, key: &[u8]) -> Result<bool> {
        Ok(self
            .admit(key)?
            .map(|key| found.push_row(record, &key))
            .is_some())
    }

    /// Takes a record that has values, so that it is counted if its key is empty.
    pub fn take_field(
        &mut self,
        found: &mut Found,
        record: Range<usize>,
        key: &[u8],
    ) -> Result<()> {
        if !self.take(found, record, key)? {
            self.keyless.get_or_insert((self.place, 0)).1 += 1;
        }
        Ok(())
    }

    pub fn warn(&mut self, topic: Topic, message: impl Display) {
        self.warnings.give(topic, self.place, message);
    }

    pub fn finish(mut self) {
        if let Some((first, count)) = self.keyless {
            let message = match count {
                1 => "skipped 1 row, as its key is empty".to_owned(),
                _ => format!("skipped {count} rows from here on, as their keys are empty"),
            };
            self.warnings.give(Topic::EmptyKeys, first, message);
        }
    }

    /// The key as the filter should get it, or `None` if it is empty.
    #[inline]
    fn admit<'k>(&mut self, key: &'k [u8]) -> Result<Option<Cow<'k, [u8]>>> {
        let rule = self.rule;
        let is_blank = || str::from_utf8(key).is_ok_and(|text| text.trim().is_empty());
        let may_be_blank = (rule.trims || rule.expect.is_value()) && !has_plain_ends(key);
        if key.is_empty() || may_be_blank && is_blank() {
            return Ok(None);
        }
        match &rule.expect {
            Expect::Bytes => {}
            Expect::Utf8 => ensure!(
                str::from_utf8(key).is_ok(),
                "{} is not UTF-8; --encoding names another encoding",
                excerpt(key)
            ),
            Expect::Integer(range) => return self.admit_integer(key.trim_ascii(), range).map(Some),
            Expect::Ip => return admit_value(rule, key, KeySettings::parse_ip, "an IP address"),
            Expect::Uuid => return admit_value(rule, key, KeySettings::parse_uuid, "a UUID"),
            Expect::NoInteger => ensure!(
                rule.integer(key).is_none(),
                "{} could be text or an integer, and the filter does not say which it holds; \
                 pass --key-type text or --key-type int",
                excerpt(key)
            ),
        }
        if !rule.trims
            && !rule.takes_any_line
            && has_spaces_around(key)
            && self.warnings.is_open(Topic::Spaces)
        {
            let key = excerpt(key);
            self.warn(
                Topic::Spaces,
                format_args!(
                    "the spaces around {key} are part of the key; \
                     a bloomline filter built with --trim ignores them"
                ),
            );
        }
        Ok(Some(key.into()))
    }

    #[inline]
    fn admit_integer<'k>(
        &mut self,
        key: &'k [u8],
        range: &RangeInclusive<i128>,
    ) -> Result<Cow<'k, [u8]>> {
        let (integer, spelling) = match self.rule.integer(key) {
            Some(integer) => (integer, key.into()),
            None => {
                let integer = self.restore_integer(key)?;
                (integer, integer.to_string().into_bytes().into())
            }
        };
        ensure!(
            range.contains(&integer),
            "{integer} is not from {} to {}",
            range.start(),
            range.end()
        );
        Ok(spelling)
    }

    #[cold]
    fn restore_integer(&mut self, key: &[u8]) -> Result<i128> {
        let Some(number) = number::parse(self.rule.trimmed(key)) else {
            return refuse(key, "an integer");
        };
        if number.may_be_rounded && self.warnings.is_open(Topic::RewrittenNumber) {
            let (key, value) = (excerpt(key), number.value);
            self.warn(
                Topic::RewrittenNumber,
                format_args!(
                    "{key} is read as {value}, but a spreadsheet may have rounded its last digits \
                     away; export the column as text"
                ),
            );
        }
        Ok(number.value)
    }
}

/// Passes a key that the filter will `parse`, and refuses any other as not being `what` it holds.
fn admit_value<'k, T>(
    rule: &KeyRule,
    key: &'k [u8],
    parse: fn(&[u8]) -> Option<T>,
    what: &str,
) -> Result<Option<Cow<'k, [u8]>>> {
    let key = rule.trimmed(key.trim_ascii());
    parse(key).map_or_else(|| refuse(key, what), |_| Ok(Some(key.into())))
}

/// Whether `key` is surely not empty, and has no spaces or marks around it.
#[inline]
pub fn has_plain_ends(key: &[u8]) -> bool {
    matches!(key, [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'])
}

/// Whether `key` starts or ends with a tab, or a plain, no-break or ideographic space.
#[inline]
fn has_spaces_around(key: &[u8]) -> bool {
    (["\t", " ", "\u{a0}", "\u{3000}"].map(str::as_bytes).iter())
        .any(|space| key.starts_with(space) || key.ends_with(space))
}

/// Says that `key` is not `what` the filter holds, and names the flag that would likely help.
fn refuse<T>(key: &[u8], what: &str) -> Result<T> {
    let has_any = |marks: &[u8]| key.iter().any(|byte| marks.contains(byte));
    let hint = match key {
        _ if has_any(b"\0") => "; if the list is UTF-16, pass --encoding utf-16le or utf-16be",
        [b'{', b'"', ..] => "; --json-field takes the keys from JSON Lines",
        _ if has_any(b"#") => "; --comment '#' skips comments",
        _ if has_any(&SEPARATORS) => {
            "; a key has no separators, and --column or --field picks one from a row"
        }
        _ => "",
    };
    bail!(
        "{} is not {what}, as this filter's keys are{hint}",
        excerpt(key)
    )
}
