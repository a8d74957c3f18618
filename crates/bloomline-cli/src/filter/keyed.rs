//! Lines as the keys of a bloomline filter, wherever its bits are.
//!
//! A filter that has a key type reads lines by it. A service may have left the type open, and then
//! `42` or `10.0.0.1` may be in the filter as text or as a value, which hash differently.

use std::mem;
use std::net::IpAddr;
use std::ops::Range;

use anyhow::{Result, ensure};
use bloomline::plumbing::{Text, trim};
use bloomline::{
    Decimal, Key, KeyHasher, KeySettings, KeySorts, KeyType, Prehashed, TimestampSorts,
};

use super::interface::{LineFilter, Purpose};
use super::keys::{KeyOptions, rule_for};
use crate::console;
use crate::input::{Batch, Expect, KeyRule};

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Contains,
    /// Gives no answers.
    Insert,
    InsertIfNew,
}

/// Where the bits are.
pub trait Store {
    /// Whether other processes change it too. A push can then change even its hasher.
    const IS_SHARED: bool = false;

    fn hasher(&self) -> KeyHasher;

    /// Passes unless it was filled from columns that keys of these sorts never match.
    fn check(&self, _: KeySorts) -> Result<()> {
        Ok(())
    }

    fn apply(
        &mut self,
        operation: Operation,
        keys: &[impl Key],
        answers: &mut [bool],
    ) -> Result<()>;
}

/// What a line spells.
enum Value {
    Integer(i128),
    Ip(IpAddr),
    Uuid([u8; 16]),
    Decimal(Decimal),
    Bool(bool),
}

impl Value {
    fn parse(text: &[u8], key_type: KeyType) -> Option<Self> {
        match key_type {
            KeyType::Integer => KeySettings::parse_integer(text).map(Self::Integer),
            KeyType::Ip => KeySettings::parse_ip(text).map(Self::Ip),
            KeyType::Uuid => KeySettings::parse_uuid(text).map(Self::Uuid),
            // These have no key type of their own: booleans, and numbers with a point or a sign.
            KeyType::Unspecified if text.eq_ignore_ascii_case(b"true") => Some(Self::Bool(true)),
            KeyType::Unspecified if text.eq_ignore_ascii_case(b"false") => Some(Self::Bool(false)),
            KeyType::Unspecified if memchr::memchr3(b'.', b'+', b'-', text).is_some() => {
                str::from_utf8(text).ok()?.parse().ok().map(Self::Decimal)
            }
            _ => None,
        }
    }
}

/// Each of `lines` that spells a value of one of `types`, and that value.
fn values(lines: &[Text], types: &[KeyType]) -> (Vec<usize>, Vec<Value>) {
    let values = lines.iter().enumerate().flat_map(|(line, key)| {
        let key = trim(key.0);
        (types.iter()).filter_map(move |&key_type| Some((line, Value::parse(key, key_type)?)))
    });
    values.unzip()
}

impl Key for Value {
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        match self {
            Self::Integer(integer) => integer.hash_key(hasher),
            Self::Ip(address) => address.hash_key(hasher),
            Self::Uuid(id) => uuid::Uuid::from_bytes(*id).hash_key(hasher),
            Self::Decimal(number) => number.hash_key(hasher),
            Self::Bool(value) => value.hash_key(hasher),
        }
    }

    fn sorts(&self) -> KeySorts {
        match self {
            Self::Integer(_) | Self::Decimal(_) => KeySorts::NUMBER,
            Self::Ip(_) | Self::Uuid(_) | Self::Bool(_) => KeySorts::OTHER,
        }
    }
}

pub struct Keyed<S> {
    pub store: S,
    /// The stored settings, with `--key-type` if they have none. That holds for this run only, as
    /// storing it would hide the keys of other types.
    pub(super) settings: KeySettings,
    /// No more keys than this are in it. While that is within capacity, no scan need check it.
    pub(super) keys_at_most: u64,
    warned_of_both_ways: bool,
}

impl<S: Store> Keyed<S> {
    pub fn new(store: S, options: &KeyOptions) -> Result<Self> {
        Ok(Self {
            settings: options.reconcile(store.hasher().key_settings())?,
            store,
            keys_at_most: u64::MAX,
            warned_of_both_ways: false,
        })
    }

    /// `is_new` has an answer for each of `lines`.
    pub fn insert_if_new_in(
        &mut self,
        batch: &Batch,
        lines: Range<usize>,
        is_new: &mut [bool],
    ) -> Result<()> {
        let recorded = self.apply(Operation::InsertIfNew, batch, lines.clone(), is_new);
        // A loose spelling comes just before the plain one, in the same record.
        let keys = batch.keys_iter().enumerate().skip(lines.start);
        let is_typed = ![KeyType::Unspecified, KeyType::Text].contains(&self.settings.key_type);
        for (index, key) in keys.take(if is_typed { lines.len() } else { 0 }) {
            if batch.record_goes_on(index) && !self.settings.accepts(key.0) {
                let loose = index - lines.start;
                // Racing processes could each find one of the two new, and lose the line.
                is_new[loose + 1] &= mem::take(&mut is_new[loose]) || S::IS_SHARED;
            }
        }
        recorded
    }

    /// The most keys that one line can add.
    pub fn keys_a_line(&self) -> u64 {
        1 + u64::from(self.settings.key_type == KeyType::Unspecified)
    }

    /// Appends the hash of each line's key, as a removal must have them.
    pub fn hash_to_remove(&self, batch: &Batch, hashes: &mut Vec<Prehashed>) -> Result<()> {
        let (hasher, lines) = (self.store.hasher(), batch.keys());
        if self.key_type() == KeyType::Unspecified {
            self.ensure_no_timestamps()?;
            // Removing the form that was never added could take other keys with it.
            ensure!(
                values(&lines, &[KeyType::Ip, KeyType::Uuid]).1.is_empty(),
                "the filter does not say whether it holds addresses and UUIDs as text or by value; \
                 pass --key-type text, ip or uuid"
            );
        }
        if self.takes_values() {
            let (_, values) = values(&lines, &[self.key_type()]);
            hashes.extend(values.iter().map(|key| Prehashed(key.hash_key(&hasher))));
        } else {
            hashes.extend(lines.iter().map(|key| Prehashed(key.hash_key(&hasher))));
        }
        Ok(())
    }

    pub(super) fn is_untyped(&self) -> bool {
        self.store.hasher().key_settings().key_type == KeyType::Unspecified
    }

    /// What a line stands for.
    fn key_type(&self) -> KeyType {
        let holds_values = self.holds(KeySorts::NUMBER) || self.holds(KeySorts::OTHER);
        match self.settings.key_type {
            KeyType::Unspecified if self.holds(KeySorts::TEXT) && !holds_values => KeyType::Text,
            key_type => key_type,
        }
    }

    fn holds(&self, sorts: KeySorts) -> bool {
        self.store.check(sorts).is_ok()
    }

    /// Whether lines must be read as values here, as the filter stores no type to read them by.
    fn takes_values(&self) -> bool {
        self.is_untyped() && ![KeyType::Unspecified, KeyType::Text].contains(&self.key_type())
    }

    fn ensure_no_timestamps(&self) -> Result<()> {
        ensure!(
            self.store.hasher().key_settings().timestamps == TimestampSorts::default(),
            "the filter holds dates or timestamps, which no line of text spells; use it from \
             Python or Rust, or pass --key-type for its other keys"
        );
        Ok(())
    }

    fn apply(
        &mut self,
        operation: Operation,
        batch: &Batch,
        lines: Range<usize>,
        answers: &mut [bool],
    ) -> Result<()> {
        ensure!(
            self.holds(KeySorts::BYTES),
            "the filter holds rows of several columns, which no line of text spells; use it from \
             Python or Rust"
        );
        self.keys_at_most = self.keys_at_most.saturating_add(lines.len() as u64);
        if self.takes_values() {
            let (_, values) = values(&batch.keys()[lines], &[self.key_type()]);
            return self.store.apply(operation, &values, answers);
        }
        let is_open = self.key_type() == KeyType::Unspecified;
        if is_open {
            self.ensure_no_timestamps()?;
        }
        let as_text = !is_open || operation != Operation::Contains || self.holds(KeySorts::TEXT);
        match batch.hashes(self.store.hasher()) {
            _ if !as_text => answers.fill(false),
            Some(hashes) => self
                .store
                .apply(operation, &hashes[lines.clone()], answers)?,
            None => self
                .store
                .apply(operation, &batch.keys()[lines.clone()], answers)?,
        }
        if is_open {
            self.apply_to_values(operation, &batch.keys()[lines], as_text, answers)?;
        }
        Ok(())
    }

    /// Corrects the answers for `lines` as text by those for the values that they spell.
    fn apply_to_values(
        &mut self,
        operation: Operation,
        lines: &[Text],
        as_text: bool,
        answers: &mut [bool],
    ) -> Result<()> {
        use KeyType::{Integer, Ip, Unspecified, Uuid};

        let (lines, values) = match operation {
            Operation::Contains => values(lines, &[Integer, Ip, Uuid, Unspecified]),
            _ => values(lines, &[Integer, Ip, Uuid]),
        };
        if as_text && !values.is_empty() && !mem::replace(&mut self.warned_of_both_ways, true) {
            console::warn(
                "the filter does not say what type its keys are, so numbers, addresses and UUIDs \
                 are taken both ways, as text and by value, which raises the rate of false \
                 positives; --key-type settles it",
            );
        }
        if operation == Operation::Insert {
            return self.store.apply(operation, &values, answers);
        }
        // Only a line that was unknown as text is in doubt. So of several processes that meet a
        // line at once, the one that found it new is the one that tries its value.
        let unknown = operation == Operation::InsertIfNew;
        let (lines, values): (Vec<_>, Vec<_>) = (lines.into_iter().zip(values))
            .filter(|(line, _)| answers[*line] == unknown)
            .filter(|(_, value)| as_text || self.holds(value.sorts()))
            .unzip();
        let mut by_value = vec![false; values.len()];
        self.store.apply(operation, &values, &mut by_value)?;
        for (line, answer) in lines.into_iter().zip(by_value) {
            if answer != unknown {
                answers[line] = answer;
            }
        }
        Ok(())
    }
}

impl<S: Store> LineFilter for Keyed<S> {
    fn rule(&self, purpose: Purpose) -> KeyRule {
        let mut settings = self.settings;
        settings.key_type = self.key_type();
        let mut rule = rule_for(settings, purpose);
        rule.hasher = (!S::IS_SHARED).then(|| self.store.hasher());
        if self.takes_values() {
            rule.expect = Expect::LooseValue;
        }
        rule
    }

    fn insert(&mut self, batch: &Batch) -> Result<()> {
        self.apply(Operation::Insert, batch, 0..batch.len(), &mut [])
    }

    fn contains(&mut self, batch: &Batch, answers: &mut [bool]) -> Result<()> {
        self.apply(Operation::Contains, batch, 0..batch.len(), answers)
    }
}
