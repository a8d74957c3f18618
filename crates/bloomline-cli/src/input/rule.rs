//! Which lines are keys, for the filter at hand.

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use bloomline::{KeyHasher, KeySettings};

use super::source::Place;
use crate::console::{self, excerpt};

/// What a key must look like.
#[derive(Clone, Default, PartialEq)]
pub enum Expect {
    #[default]
    Bytes,
    Utf8,
    Integer(RangeInclusive<i128>),
    /// Anything but an integer, which a filter of unknown key type could hash in two ways.
    NoInteger,
}

#[derive(Clone, Default)]
pub struct KeyRule {
    pub expect: Expect,
    /// The filter ignores the spaces around a key, so a line of spaces is an empty line.
    pub trims: bool,
    /// Point out the first key with spaces around it.
    pub warn_of_spaces: bool,
    /// Lets the reading thread hash keys when it would otherwise wait.
    pub hasher: Option<KeyHasher>,
}

impl KeyRule {
    /// Whether `line` is a key, or else an empty line to skip.
    #[inline]
    pub(super) fn admits(&mut self, line: &[u8], place: &Place) -> Result<bool> {
        let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        if matches!(self.expect, Expect::Bytes) && is_plain(line.first()) && is_plain(line.last()) {
            return Ok(true);
        }
        self.examine(line, place)
    }

    /// The integer that `line` spells, as the filter reads it.
    pub fn integer(&self, line: &[u8]) -> Option<i128> {
        let line = if self.trims {
            str::from_utf8(line).ok()?.trim().as_bytes()
        } else {
            line
        };
        KeySettings::parse_integer(line)
    }

    fn examine(&mut self, line: &[u8], place: &Place) -> Result<bool> {
        let is_blank = || str::from_utf8(line).is_ok_and(|text| text.trim().is_empty());
        if line.is_empty() || self.trims && is_blank() {
            return Ok(false);
        }
        match &self.expect {
            Expect::Bytes => {}
            Expect::Utf8 => ensure!(
                str::from_utf8(line).is_ok(),
                "{} is not UTF-8",
                excerpt(line)
            ),
            Expect::Integer(range) => match self.integer(line) {
                Some(integer) if range.contains(&integer) => return Ok(true),
                Some(integer) => {
                    bail!("{integer} is not from {} to {}", range.start(), range.end())
                }
                None if is_blank() => return Ok(false),
                None => bail!(
                    "{} is not an integer, as this filter's keys are",
                    excerpt(line)
                ),
            },
            Expect::NoInteger => ensure!(
                self.integer(line).is_none(),
                "{} could be text or an integer, and the filter does not say which it holds; \
                 pass --key-type text or --key-type int",
                excerpt(line)
            ),
        }
        if self.warn_of_spaces && !self.trims && line.trim_ascii().len() < line.len() {
            self.warn_of_spaces = false;
            console::warn(format_args!(
                "{place}: the spaces around {} are part of the key; --trim ignores them",
                excerpt(line)
            ));
        }
        Ok(true)
    }
}
