//! Hashing a key that the settings rewrite first.
//!
//! These functions take a copy of the hasher: once its address is handed out, the compiler reads
//! its settings anew for every key.

use alloc::borrow::Cow;
use alloc::string::{String, ToString};

use super::{Form, Key, KeyHasher, KeySettings, KeyType, of_sort, parse, unicode};
use crate::error::Error;

/// Bytes that are read as a `str` is, whether or not they are UTF-8.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a>(pub &'a [u8]);

impl Key for Text<'_> {
    of_sort!(TEXT);

    #[inline(always)]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        if hasher.settings.alters_text() {
            return hash_altered_text(*hasher, self.0);
        }
        hasher.hash_bytes(self.0)
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        Form::Bytes(self.0)
    }
}

impl KeySettings {
    /// Whether `text` spells a value of the key type, once it is trimmed and folded as these
    /// settings say. A filter takes any other text as a key of its own, which matches no value, so
    /// check text from outside with this.
    ///
    /// ```
    /// use bloomline::{KeySettings, KeyType};
    ///
    /// let mut settings = KeySettings::default();
    /// settings.key_type = KeyType::Hex;
    /// assert!(settings.accepts(b"C0ffee") && !settings.accepts(b"0xC0ffee"));
    /// ```
    pub fn accepts(self, text: &[u8]) -> bool {
        let rewritten = || rewrite(self, text);
        match self.key_type {
            KeyType::Unspecified | KeyType::Text => true,
            KeyType::Integer => Self::parse_integer(&rewritten()).is_some(),
            KeyType::Ip => Self::parse_ip(&rewritten()).is_some(),
            KeyType::Uuid => Self::parse_uuid(&rewritten()).is_some(),
            KeyType::Hex => parse::is_hex(&rewritten()),
        }
    }

    /// Refuses text that spells no bytes, if the key type is hex. Under the other key types, stored
    /// filters hold text that they do not [accept](Self::accepts) as keys of its own, so that must pass.
    #[inline]
    pub fn check_text(self, text: &[u8]) -> Result<(), Error> {
        if self.key_type == KeyType::Hex && !self.accepts(text) {
            let expected = "an even number of hexadecimal digits, with no prefix or space";
            let shown = String::from_utf8_lossy(&text[..text.len().min(80)]);
            return Err(Error::invalid("text for this filter", expected, shown));
        }
        Ok(())
    }
}

#[cold]
pub(super) fn hash_as_text(hasher: KeyHasher, key: impl ToString) -> u64 {
    hasher.hash_bytes(key.to_string().as_bytes())
}

#[cold]
pub(super) fn hash_altered_bytes(hasher: KeyHasher, bytes: &[u8]) -> u64 {
    match hasher.settings.key_type {
        KeyType::Hex => hasher.hash_bytes(bytes),
        _ => hash_altered_text(hasher, bytes),
    }
}

#[cold]
fn hash_altered_text(hasher: KeyHasher, text: &[u8]) -> u64 {
    let settings = hasher.settings;
    // No spelling of a UUID is this short, so these are its bytes and must not be altered.
    if settings.key_type == KeyType::Uuid && text.len() == 16 {
        return hasher.hash_bytes(text);
    }
    let text = rewrite(settings, text);
    let typed = match settings.key_type {
        KeyType::Unspecified | KeyType::Text => None,
        KeyType::Integer => KeySettings::parse_integer(&text).map(|n| hasher.hash_integer(n)),
        KeyType::Ip => KeySettings::parse_ip(&text).map(|address| address.hash_key(&hasher)),
        KeyType::Uuid => KeySettings::parse_uuid(&text).map(|uuid| hasher.hash_bytes(&uuid)),
        KeyType::Hex => parse::with_hex(&text, |bytes| hasher.hash_bytes(bytes)),
    };
    typed.unwrap_or_else(|| hasher.hash_bytes(&text))
}

fn rewrite(settings: KeySettings, mut text: &[u8]) -> Cow<'_, [u8]> {
    if settings.trim {
        text = unicode::trim(text);
    }
    match (settings.ignore_case, settings.normalize) {
        (false, false) => text.into(),
        (ignore_case, _) if text.is_ascii() => {
            if ignore_case && text.iter().any(u8::is_ascii_uppercase) {
                text.to_ascii_lowercase().into()
            } else {
                text.into()
            }
        }
        (true, false) => unicode::fold_case(text).into(),
        (false, true) => unicode::decompose(text).into(),
        // Unicode's canonical caseless match. Folding turns one accent into a letter, so the
        // accents must be in order before it as well as after.
        (true, true) => unicode::decompose(&unicode::fold_case(&unicode::decompose(text))).into(),
    }
}
