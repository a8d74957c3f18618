//! Rules that make differently written keys the same key.

use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use crate::KeyHasher;

/// How a filter reads its keys.
///
/// A filter saves its settings and applies them to every key itself, so a service that loads a
/// file reads keys as the program that built it did. The default changes no key and is the
/// fastest. The others may allocate, even in batch calls.
///
/// ```
/// use bloomline::{BlockedFilter, KeySettings};
///
/// let mut settings = KeySettings::default();
/// settings.ignore_case = true;
/// settings.trim = true;
///
/// let mut emails = BlockedFilter::builder(1000).key_settings(settings).build()?;
/// emails.insert(" Ada@Example.org");
/// assert!(emails.contains("ada@example.org"));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeySettings {
    /// Whether the filter holds text or integers.
    pub key_type: KeyType,
    /// Folds the case of text, by Unicode's rules where it is UTF-8.
    pub ignore_case: bool,
    /// Drops white space around text: Unicode's if the key is UTF-8, or else ASCII's.
    pub trim: bool,
    /// Gives integers a cheaper hash: see [`Builder::quick_integers`](crate::Builder::quick_integers).
    pub quick_integers: bool,
}

/// What a filter's keys are. Once that is declared, `42` and `"42"` are the same key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyType {
    /// Any mix of keys, each hashed as it is given.
    #[default]
    Unspecified,
    /// Text. An integer or an IP address stands for the text that it prints as.
    Text,
    /// Integers. Text that spells an integer stands for it.
    Integer,
}

impl KeySettings {
    /// The integer that `text` spells in decimal with an optional sign, as [`KeyType::Integer`]
    /// reads it. Values above `i128::MAX` wrap, as `u128` keys do.
    pub fn parse_integer(text: &[u8]) -> Option<i128> {
        let text = str::from_utf8(text).ok()?;
        text.parse()
            .ok()
            .or_else(|| text.parse().ok().map(u128::cast_signed))
    }

    /// The settings as the file format stores them.
    #[inline]
    pub fn to_bits(self) -> u64 {
        let key_type = match self.key_type {
            KeyType::Unspecified => 0,
            KeyType::Text => 1,
            KeyType::Integer => 2,
        };
        key_type
            | u64::from(self.ignore_case) << 8
            | u64::from(self.trim) << 9
            | u64::from(self.quick_integers) << 10
    }

    /// The inverse of [`to_bits`](Self::to_bits), or `None` for settings unknown to this release.
    pub fn from_bits(bits: u64) -> Option<Self> {
        let key_types = [KeyType::Unspecified, KeyType::Text, KeyType::Integer];
        let settings = Self {
            key_type: *key_types.get(usize::from(bits as u8))?,
            ignore_case: bits & 1 << 8 != 0,
            trim: bits & 1 << 9 != 0,
            quick_integers: bits & 1 << 10 != 0,
        };
        (settings.to_bits() == bits).then_some(settings)
    }

    #[inline(always)]
    pub(crate) fn alters_text(self) -> bool {
        (self.key_type == KeyType::Integer) | self.ignore_case | self.trim
    }
}

impl fmt::Display for KeySettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.key_type {
            KeyType::Unspecified => "keys of unspecified type",
            KeyType::Text => "text keys",
            KeyType::Integer => "integer keys",
        })?;
        if self.ignore_case {
            f.write_str(", case ignored")?;
        }
        if self.trim {
            f.write_str(", trimmed")?;
        }
        if self.quick_integers {
            f.write_str(", quick integers")?;
        }
        Ok(())
    }
}

// These two take a copy: once a hasher's address is handed out, the compiler reads its settings
// anew for every key.
#[cold]
pub(super) fn hash_as_text(hasher: KeyHasher, key: impl ToString) -> u64 {
    hasher.hash_bytes(key.to_string().as_bytes())
}

#[cold]
pub(super) fn hash_altered_text(hasher: KeyHasher, text: &[u8]) -> u64 {
    let settings = hasher.settings;
    let text = if settings.trim { trim(text) } else { text };
    if settings.key_type == KeyType::Integer
        && let Some(integer) = KeySettings::parse_integer(text)
    {
        return hasher.hash_integer(integer);
    }
    if !settings.ignore_case {
        hasher.hash_bytes(text)
    } else if text.is_ascii() {
        hasher.hash_bytes(&text.to_ascii_lowercase())
    } else {
        hasher.hash_bytes(&fold_case(text))
    }
}

fn trim(text: &[u8]) -> &[u8] {
    str::from_utf8(text).map_or(text.trim_ascii(), |text| text.trim().as_bytes())
}

/// Lowering alone would keep "ς" apart from "σ", and "ß" from "SS".
fn fold_case(text: &[u8]) -> Vec<u8> {
    let mut folded = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        let lower = chunk.valid().chars().flat_map(char::to_lowercase);
        for letter in lower
            .flat_map(char::to_uppercase)
            .flat_map(char::to_lowercase)
        {
            folded.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
        }
        folded.extend_from_slice(chunk.invalid());
    }
    folded
}
