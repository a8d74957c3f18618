//! The key settings that a filter stores, and the flags that set or confirm them.

use anyhow::{Result, ensure};
use bloomline::{KeySettings, KeyType};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::interface::Purpose;
use crate::input::{Expect, KeyRule};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Keys (stored in the filter, and applied on every later use)")]
pub struct KeyOptions {
    /// What a line stands for: a string, an integer, an IpAddr, a Uuid, or the bytes of a digest
    /// [default for a new filter: text, or int with --quick-integers]
    #[arg(long, value_name = "TYPE", value_parser = key_type_parser(), ignore_case = true)]
    key_type: Option<KeyType>,

    /// Keys that differ only in letter case are the same
    #[arg(short, long)]
    ignore_case: bool,

    /// White space around a key is not part of it
    #[arg(long)]
    trim: bool,

    /// Unicode's spellings of one character, such as an accented letter, are the same
    #[arg(long)]
    normalize: bool,

    /// Hash integers faster; not for keys that an adversary may choose
    #[arg(long)]
    quick_integers: bool,
}

impl KeyOptions {
    pub fn for_new_filter(&self) -> KeySettings {
        let mut settings = KeySettings::default();
        let usual = if self.quick_integers {
            KeyType::Integer
        } else {
            KeyType::Text
        };
        settings.key_type = self.key_type.unwrap_or(usual);
        settings.ignore_case = self.ignore_case;
        settings.trim = self.trim;
        settings.normalize = self.normalize;
        settings.quick_integers = self.quick_integers;
        settings
    }

    /// The stored settings, with the key type declared if it was open. Flags may not contradict them.
    pub fn reconcile(&self, mut stored: KeySettings) -> Result<KeySettings> {
        for ((flag, given), (_, stored)) in self.for_new_filter().flags().zip(stored.flags()) {
            ensure!(
                stored || !given,
                "the filter was built without --{}; leave the flag out, or rebuild it",
                flag.replace('_', "-")
            );
        }
        if let Some(given) = self.key_type {
            // Such a filter may have trimmed or folded the bytes, and holds text as text.
            ensure!(
                (given, stored.key_type) != (KeyType::Hex, KeyType::Unspecified),
                "the filter was built without the key type hex; leave out --key-type, or rebuild it"
            );
            ensure!(
                [given, KeyType::Unspecified].contains(&stored.key_type),
                "the filter's key type is {}, which contradicts --key-type {}",
                name_of(stored.key_type),
                name_of(given)
            );
            stored.key_type = given;
        }
        Ok(stored)
    }
}

fn key_type_parser() -> impl TypedValueParser<Value = KeyType> {
    let declared = (KeyType::ALL.iter()).filter(|&&key_type| key_type != KeyType::Unspecified);
    PossibleValuesParser::new(declared.copied().map(name_of)).try_map(|name| name.parse())
}

/// The shortest of the library's names for it.
pub fn name_of(key_type: KeyType) -> &'static str {
    let names = key_type.names().iter();
    names.min_by_key(|name| name.len()).expect("it has a name")
}

pub fn rule_for(settings: KeySettings, purpose: Purpose) -> KeyRule {
    let expect = match (settings.key_type, purpose) {
        (KeyType::Unspecified, Purpose::Write) => Expect::NoInteger,
        (KeyType::Unspecified | KeyType::Text, _) => Expect::Bytes,
        _ => Expect::ValueOrText,
    };
    KeyRule {
        expect,
        settings,
        ..KeyRule::default()
    }
}
