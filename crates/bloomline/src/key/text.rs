//! Hashing a key that the settings rewrite first.
//!
//! These functions take a copy of the hasher: once its address is handed out, the compiler reads
//! its settings anew for every key.

use alloc::borrow::Cow;
use alloc::string::ToString;

use super::unicode;
use crate::{Key, KeyHasher, KeySettings, KeyType};

#[cold]
pub(super) fn hash_as_text(hasher: KeyHasher, key: impl ToString) -> u64 {
    hasher.hash_bytes(key.to_string().as_bytes())
}

#[cold]
pub(super) fn hash_altered_text(hasher: KeyHasher, text: &[u8]) -> u64 {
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
