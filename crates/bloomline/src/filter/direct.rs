//! The commonest single calls of a `DynFilter`, as code that calls no function.
//!
//! Another language cannot inline a call into its loop, so it pays each time for the registers that
//! the rare cases need saved. Here those cases give `None` and change nothing: make the usual call then.

use crate::batch::Answer;
use crate::key::Form;
use crate::kind::dynamic::OneOf;
use crate::kind::{Insert, Probe};
use crate::{DynFilter, Key, KeyType};

/// The hash of a key that needs no rewriting and no check.
#[inline(always)]
fn plain_hash(filter: &DynFilter, key: &impl Key) -> Option<u64> {
    let settings = filter.hasher.settings;
    let is_plain = match key.form() {
        Form::Integer(_) => settings.key_type != KeyType::Text,
        _ => !settings.alters_text(),
    };
    if !is_plain || !filter.expects(&[key]) {
        return None;
    }
    Some(key.hash_key(&filter.hasher))
}

/// `try_contains`, if it is such a call.
#[inline(always)]
pub fn contains_directly(filter: &DynFilter, key: &impl Key) -> Option<bool> {
    let (hash, kernel) = (plain_hash(filter, key)?, filter.kernel);
    match &filter.bits.0 {
        OneOf::Blocked(array) if kernel.inlines() => Some(array.contains_one(kernel, hash)),
        OneOf::Word(array) => Some(array.contains_one(kernel, hash)),
        _ => None,
    }
}

/// `try_insert`, if it is such a call.
#[inline(always)]
pub fn insert_directly(filter: &mut DynFilter, key: &impl Key) -> Option<()> {
    write(filter, key)
}

/// `try_insert_if_new`, if it is such a call.
#[inline(always)]
pub fn insert_if_new_directly(filter: &mut DynFilter, key: &impl Key) -> Option<bool> {
    match filter.known_room() {
        0 => None,
        _ => write(filter, key),
    }
}

#[inline(always)]
fn write<A: Answer>(filter: &mut DynFilter, key: &impl Key) -> Option<A> {
    let (hash, kernel) = (plain_hash(filter, key)?, filter.kernel);
    let Ok(answer) = match &mut filter.bits.0 {
        OneOf::Blocked(array) if kernel.inlines() => array.insert_one(kernel, hash),
        OneOf::Word(array) => array.insert_one(kernel, hash),
        _ => return None,
    };
    filter.spend(&[answer]);
    Some(answer)
}
