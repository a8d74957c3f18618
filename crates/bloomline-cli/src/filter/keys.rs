//! The key settings that a filter stores, and the flags that set or confirm them.

use anyhow::{Result, ensure};
use bloomline::{KeySettings, KeyType};

use super::interface::Purpose;
use crate::input::{Expect, KeyRule};
use crate::report::Report;

#[derive(clap::ValueEnum, Clone, Copy)]
enum KeyTypeFlag {
    /// A line's bytes, as a service inserts a string
    #[value(alias = "string")]
    Text,
    /// A line's value, as a service inserts an integer of any width
    #[value(alias = "integer")]
    Int,
    /// An IPv4 or IPv6 address in any spelling, as a service inserts an IpAddr
    Ip,
    /// A UUID in any spelling, as a service inserts a Uuid
    Uuid,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Keys (stored in the filter, and applied on every later use)")]
pub struct KeyOptions {
    /// What the keys are [default for a new filter: text, or int with --quick-integers]
    #[arg(long, value_enum, value_name = "TYPE", ignore_case = true)]
    key_type: Option<KeyTypeFlag>,

    /// Keys that differ only in letter case are the same
    #[arg(short, long)]
    ignore_case: bool,

    /// White space around a key is not part of it
    #[arg(long)]
    trim: bool,

    /// Unicode's spellings of one character, such as an accented letter, are the same
    #[arg(long, alias = "normalise")]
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
        settings.key_type = self.key_type().unwrap_or(usual);
        settings.ignore_case = self.ignore_case;
        settings.trim = self.trim;
        settings.normalize = self.normalize;
        settings.quick_integers = self.quick_integers;
        settings
    }

    /// The stored settings, with the key type declared if it was open. Flags may not contradict them.
    pub fn reconcile(&self, mut stored: KeySettings) -> Result<KeySettings> {
        for (flag, given, stored) in [
            ("--ignore-case", self.ignore_case, stored.ignore_case),
            ("--trim", self.trim, stored.trim),
            ("--normalize", self.normalize, stored.normalize),
            (
                "--quick-integers",
                self.quick_integers,
                stored.quick_integers,
            ),
        ] {
            ensure!(
                stored || !given,
                "the filter was built without {flag}; leave the flag out, or rebuild it"
            );
        }
        if let Some(given) = self.key_type() {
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

    fn key_type(&self) -> Option<KeyType> {
        self.key_type.map(|flag| match flag {
            KeyTypeFlag::Text => KeyType::Text,
            KeyTypeFlag::Int => KeyType::Integer,
            KeyTypeFlag::Ip => KeyType::Ip,
            KeyTypeFlag::Uuid => KeyType::Uuid,
        })
    }
}

fn name_of(key_type: KeyType) -> &'static str {
    match key_type {
        KeyType::Text => "text",
        KeyType::Integer => "int",
        KeyType::Ip => "ip",
        KeyType::Uuid => "uuid",
        _ => "unspecified",
    }
}

pub fn describe_settings(settings: KeySettings, report: &mut Report) {
    report.text("key_type", name_of(settings.key_type));
    report.flag("ignore_case", settings.ignore_case);
    report.flag("trim", settings.trim);
    report.flag("normalize", settings.normalize);
    report.flag("quick_integers", settings.quick_integers);
}

pub fn rule_for(settings: KeySettings, purpose: Purpose) -> KeyRule {
    let expect = match settings.key_type {
        KeyType::Integer => Expect::Integer(i128::MIN..=i128::MAX),
        KeyType::Ip => Expect::Ip,
        KeyType::Uuid => Expect::Uuid,
        KeyType::Unspecified if purpose == Purpose::Write => Expect::NoInteger,
        _ => Expect::Bytes,
    };
    KeyRule {
        expect,
        trims: settings.trim,
        normalizes: settings.normalize,
        ..KeyRule::default()
    }
}
