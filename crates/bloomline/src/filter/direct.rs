//! The commonest single calls of a `DynFilter`, as code that calls no function.
//!
//! Another language cannot inline a call into its loop, so it pays each time for the registers that
//! the rare cases need saved. Here those cases give `None` and change nothing: make the usual call then.

use crate::batch::Answer;
use crate::key::Form;
use crate::kind::dynamic::OneOf;
use crate::kind::{Insert, Probe};
use crate::{DynFilter, Key, KeyType};

/// Whether the key needs no rewriting and no check.
#[inline(always)]
fn is_plain(filter: &DynFilter, key: &impl Key) -> bool {
    let settings = filter.hasher.settings;
    let is_rewritten = match key.form() {
        Form::Integer(_) => settings.key_type == KeyType::Text,
        _ => settings.alters_text(),
    };
    !is_rewritten && filter.expects(&[key])
}

/// Whether it is blocked, in layout 2, and takes keys of this type directly. The calls here never change
/// that. A caller that remembers it can tell the compiler, which then drops their tests.
#[inline(always)]
pub fn is_usual(filter: &DynFilter, key: &impl Key) -> bool {
    let OneOf::Blocked(array) = &filter.bits.0 else {
        return false;
    };
    array.layout.in_halves
        && array.blocks.is_owned()
        && filter.kernel.inlines()
        && is_plain(filter, key)
}

/// `try_contains`, if it is such a call.
#[inline(always)]
pub fn contains_directly(filter: &DynFilter, key: &impl Key) -> Option<bool> {
    if !is_plain(filter, key) {
        return None;
    }
    // The hash comes after the last way out, so that the arguments need not outlive it.
    let (hasher, kernel) = (&filter.hasher, filter.kernel);
    if let OneOf::Blocked(array) = &filter.bits.0
        && kernel.inlines()
    {
        Some(array.contains_one(kernel, key.hash_key(hasher)))
    } else if let OneOf::Word(array) = &filter.bits.0 {
        Some(array.contains_one(kernel, key.hash_key(hasher)))
    } else {
        None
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
    if !is_plain(filter, key) {
        return None;
    }
    let (hasher, kernel) = (&filter.hasher, filter.kernel);
    let Ok(answer) = if let OneOf::Blocked(array) = &mut filter.bits.0
        && kernel.inlines()
    {
        array.insert_one(kernel, key.hash_key(hasher))
    } else if let OneOf::Word(array) = &mut filter.bits.0 {
        array.insert_one(kernel, key.hash_key(hasher))
    } else {
        return None;
    };
    filter.spend(&[answer]);
    Some(answer)
}
