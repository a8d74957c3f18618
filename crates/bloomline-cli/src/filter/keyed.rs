//! Lines as the keys of a bloomline filter, wherever its bits are.
//!
//! A filter that has a key type reads lines by it. A service may have left the type open, and then
//! `42` or `10.0.0.1` may be in the filter as text or as a value, which hash differently.

use std::mem;
use std::net::IpAddr;
use std::ops::Range;

use anyhow::{Result, ensure};
use bloomline::plumbing::trim;
use bloomline::{
    Decimal, Key, KeyHasher, KeySettings, KeySorts, KeyType, Prehashed, TimestampSorts,
};
use uuid::Uuid;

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

/// Some of a batch's lines.
struct Lines<'a>(&'a Batch, Range<usize>);

impl<'a> Lines<'a> {
    fn all(batch: &'a Batch) -> Self {
        Self(batch, 0..batch.len())
    }
}

/// What a line spells.
enum Value {
    Integer(i128),
    Ip(IpAddr),
    Uuid(Uuid),
    Decimal(Decimal),
}

impl Value {
    fn parse(text: &[u8], key_type: KeyType) -> Option<Self> {
        match key_type {
            KeyType::Integer => KeySettings::parse_integer(text).map(Self::Integer),
            KeyType::Ip => KeySettings::parse_ip(text).map(Self::Ip),
            KeyType::Uuid => {
                KeySettings::parse_uuid(text).map(|id| Self::Uuid(Uuid::from_bytes(id)))
            }
            // A number with a point has no key type of its own.
            KeyType::Unspecified if text.contains(&b'.') => {
                str::from_utf8(text).ok()?.parse().ok().map(Self::Decimal)
            }
            _ => None,
        }
    }
}

impl Key for Value {
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        match self {
            Self::Integer(integer) => integer.hash_key(hasher),
            Self::Ip(address) => address.hash_key(hasher),
            Self::Uuid(id) => id.hash_key(hasher),
            Self::Decimal(number) => number.hash_key(hasher),
        }
    }

    fn sorts(&self) -> KeySorts {
        match self {
            Self::Integer(_) | Self::Decimal(_) => KeySorts::NUMBER,
            Self::Ip(_) | Self::Uuid(_) => KeySorts::OTHER,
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
        let recorded = self.apply(Operation::InsertIfNew, &Lines(batch, lines.clone()), is_new);
        // A loose spelling comes just before the plain one, in the same record.
        let keys = batch.keys_iter().enumerate().skip(lines.start);
        let is_typed = ![KeyType::Unspecified, KeyType::Text].contains(&self.settings.key_type);
        for (index, key) in keys.take(if is_typed { lines.len() } else { 0 }) {
            if batch.record_end(index) > index + 1 && !self.settings.accepts(key.0) {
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
        let (hasher, lines) = (self.store.hasher(), Lines::all(batch));
        if self.key_type() == KeyType::Unspecified {
            self.ensure_no_timestamps()?;
            // Removing the form that was never added could take other keys with it.
            ensure!(
                (self.values(&lines, &[KeyType::Ip, KeyType::Uuid]).1).is_empty(),
                "the filter does not say whether it holds addresses and UUIDs as text or by value; \
                 pass --key-type text, ip or uuid"
            );
        }
        if self.takes_values() {
            let values = self.values(&lines, &[self.key_type()]).1;
            hashes.extend(values.iter().map(|key| Prehashed(key.hash_key(&hasher))));
        } else {
            hashes.extend(
                batch
                    .keys_iter()
                    .map(|key| Prehashed(key.hash_key(&hasher))),
            );
        }
        Ok(())
    }

    /// Inserts keys that were hashed with the store's hasher.
    pub fn insert_hashes(&mut self, hashes: &[Prehashed]) -> Result<()> {
        self.pass_on(Operation::Insert, hashes, &mut [])
    }

    pub(super) fn is_untyped(&self) -> bool {
        self.store.hasher().key_settings().key_type == KeyType::Unspecified
    }

    /// What a line stands for.
    fn key_type(&self) -> KeyType {
        match self.settings.key_type {
            KeyType::Unspecified if self.holds(KeySorts::TEXT) && !self.holds(KeySorts::NUMBER) => {
                KeyType::Text
            }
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

    fn apply(&mut self, operation: Operation, batch: &Lines, answers: &mut [bool]) -> Result<()> {
        ensure!(
            self.holds(KeySorts::BYTES),
            "the filter holds rows of several columns, which no line of text spells; use it from \
             Python or Rust"
        );
        if self.key_type() == KeyType::Unspecified {
            self.apply_both_ways(operation, batch, answers)
        } else if self.takes_values() {
            let (_, values) = self.values(batch, &[self.key_type()]);
            self.pass_on(operation, &values, answers)
        } else {
            self.apply_to_lines(operation, batch, answers)
        }
    }

    fn apply_to_lines(
        &mut self,
        operation: Operation,
        batch: &Lines,
        answers: &mut [bool],
    ) -> Result<()> {
        let Lines(batch, lines) = batch;
        match batch.hashes(self.store.hasher()) {
            Some(hashes) => self.pass_on(operation, &hashes[lines.clone()], answers),
            None => self.pass_on(operation, &batch.keys()[lines.clone()], answers),
        }
    }

    fn apply_both_ways(
        &mut self,
        operation: Operation,
        batch: &Lines,
        answers: &mut [bool],
    ) -> Result<()> {
        use KeyType::{Integer, Ip, Unspecified};

        self.ensure_no_timestamps()?;
        let types: &[_] = match operation {
            Operation::Contains => &[Integer, Ip, KeyType::Uuid, Unspecified],
            _ => &[Integer, Ip, KeyType::Uuid],
        };
        let (lines, values) = self.values(batch, types);
        if operation == Operation::Contains && !self.holds(KeySorts::TEXT) {
            answers.fill(false);
            let is_held = |(_, value): &(_, Value)| self.holds(value.sorts());
            let held = lines.into_iter().zip(values).filter(is_held).collect();
            return self.settle_by_value(operation, held, answers);
        }
        if values.is_empty() {
            return self.apply_to_lines(operation, batch, answers);
        }
        if !mem::replace(&mut self.warned_of_both_ways, true) {
            console::warn(
                "the filter does not say what type its keys are, so numbers, addresses and UUIDs \
                 are taken both ways, as text and by value, which raises the rate of false \
                 positives; --key-type settles it",
            );
        }
        self.apply_to_lines(operation, batch, answers)?;
        if operation == Operation::Insert {
            return self.pass_on(operation, &values, answers);
        }
        self.settle_by_value(operation, lines.into_iter().zip(values).collect(), answers)
    }

    /// Corrects the answers for lines as text by those for their values.
    fn settle_by_value(
        &mut self,
        operation: Operation,
        values: Vec<(usize, Value)>,
        answers: &mut [bool],
    ) -> Result<()> {
        // Only a line that was unknown as text is in doubt. So of several processes that meet a
        // line at once, the one that found it new is the one that tries its value.
        let unknown = operation == Operation::InsertIfNew;
        let (lines, values): (Vec<_>, Vec<_>) = (values.into_iter())
            .filter(|&(line, _)| answers[line] == unknown)
            .unzip();
        let mut by_value = vec![false; values.len()];
        self.pass_on(operation, &values, &mut by_value)?;
        for (line, answer) in lines.into_iter().zip(by_value) {
            if answer != unknown {
                answers[line] = answer;
            }
        }
        Ok(())
    }

    /// Each line that spells a value of one of `types`, and that value.
    fn values(&self, batch: &Lines, types: &[KeyType]) -> (Vec<usize>, Vec<Value>) {
        let Lines(batch, lines) = batch;
        (batch
            .keys_iter()
            .skip(lines.start)
            .take(lines.len())
            .map(|key| trim(key.0))
            .enumerate())
        .flat_map(|(line, key)| {
            let values = types
                .iter()
                .filter_map(|&key_type| Value::parse(key, key_type));
            values.map(move |value| (line, value))
        })
        .unzip()
    }

    fn pass_on(
        &mut self,
        operation: Operation,
        keys: &[impl Key],
        answers: &mut [bool],
    ) -> Result<()> {
        self.keys_at_most = self.keys_at_most.saturating_add(keys.len() as u64);
        self.store.apply(operation, keys, answers)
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
        self.apply(Operation::Insert, &Lines::all(batch), &mut [])
    }

    fn contains(&mut self, batch: &Batch, answers: &mut [bool]) -> Result<()> {
        self.apply(Operation::Contains, &Lines::all(batch), answers)
    }
}
