//! The two faces of a filter: [`Adapter`], which a contender implements key by key, and
//! [`Subject`], which the harness calls batch by batch.
//!
//! The timed loops stand here once, and are compiled afresh for each adapter and key type.

use std::any::Any;

use bloomline::{BlockedFilter, Kernel};

use crate::keys::{AnyKey, Keys};

/// How keys are handed to a filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    /// A loop of one-key calls.
    Single,
    /// Batch calls of at most this many keys.
    Batches(usize),
    /// One-key calls, in loops of at most this many: what a caller with so few keys would write.
    Loops(usize),
    /// One-key lookups of integers, each of which waits for the answer before it.
    Chained,
    /// Lookups through `contains_each`.
    Each,
    /// Lookups through `contains_to_bitmap`.
    Bitmap,
    /// Inserts through `extend`.
    Extend,
}

impl Call {
    /// One batch call for all the keys at hand.
    pub const BATCH: Self = Self::Batches(usize::MAX);

    /// What the data and the report call this.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Single => "single",
            Self::Batches(_) => "batch",
            Self::Loops(_) => "loop",
            Self::Chained => "chained",
            Self::Each => "contains_each",
            Self::Bitmap => "contains_to_bitmap",
            Self::Extend => "extend",
        }
    }
}

/// What a filter says about itself.
#[derive(Clone, Default)]
pub struct Facts {
    /// The memory that its bits take.
    pub bytes: u64,
    /// Bits set per key.
    pub k: Option<u32>,
    /// Which of the contender's layouts this is, if it has several.
    pub layout: String,
    /// Whether it has batch calls of its own.
    pub batches: bool,
}

impl Facts {
    pub(super) fn of_bits(bits: u64, k: u32) -> Self {
        Self {
            bytes: bits / 8,
            k: Some(k),
            ..Self::default()
        }
    }
}

/// One library's filter. Only the first four methods are required.
pub trait Adapter: Any + Send + Sync {
    /// Inserts one key.
    fn insert(&mut self, key: &impl AnyKey);
    /// Looks up one key.
    fn contains(&self, key: &impl AnyKey) -> bool;
    /// Empties the filter and keeps its memory.
    fn clear(&mut self);
    /// Describes the filter.
    fn facts(&self) -> Facts;

    /// The library's batch insert.
    fn insert_many(&mut self, keys: &[impl AnyKey]) {
        insert_singly(self, keys);
    }

    /// The library's batch lookup.
    fn contains_many(&self, keys: &[impl AnyKey], answers: &mut [bool]) {
        contains_singly(self, keys, answers);
    }

    /// Inserts while other threads do. Required of contenders marked [`shared`](super::Contender).
    fn insert_shared(&self, _keys: &[impl AnyKey], _call: Call) {
        unreachable!("only shared contenders are given to several writers");
    }

    /// Forces one of bloomline's kernels.
    fn set_kernel(&mut self, _kernel: Kernel) {}
}

/// A filter behind one dynamic call per batch. The methods mirror `Adapter`'s.
#[allow(missing_docs)]
pub trait Subject: Send + Sync {
    fn insert(&mut self, keys: Keys, call: Call);
    fn contains(&self, keys: Keys, call: Call, answers: &mut [bool]);
    fn clear(&mut self);
    fn facts(&self) -> Facts;
    fn insert_shared(&self, _keys: Keys, _call: Call) {
        unreachable!("only shared contenders are given to several writers");
    }
    fn contains_to_bitmap(&self, _keys: Keys, _bitmap: &mut [u8]) {
        unreachable!("only BlockedFilter is asked for bitmaps");
    }
    fn set_kernel(&mut self, _kernel: Kernel) {}
}

impl<A: Adapter> Subject for A {
    fn insert(&mut self, keys: Keys, call: Call) {
        match keys {
            Keys::Integers(keys) => insert(self, keys, call),
            Keys::Texts(keys) => insert(self, keys, call),
        }
    }

    fn contains(&self, keys: Keys, call: Call, answers: &mut [bool]) {
        match keys {
            Keys::Integers(keys) if call == Call::Chained => contains_chained(self, keys, answers),
            Keys::Integers(keys) => contains(self, keys, call, answers),
            Keys::Texts(keys) => contains(self, keys, call, answers),
        }
    }

    fn clear(&mut self) {
        Adapter::clear(self);
    }

    fn facts(&self) -> Facts {
        Adapter::facts(self)
    }

    fn insert_shared(&self, keys: Keys, call: Call) {
        match keys {
            Keys::Integers(keys) => Adapter::insert_shared(self, keys, call),
            Keys::Texts(keys) => Adapter::insert_shared(self, keys, call),
        }
    }

    fn contains_to_bitmap(&self, keys: Keys, bitmap: &mut [u8]) {
        match keys {
            Keys::Integers(keys) => blocked(self).contains_to_bitmap(keys, bitmap),
            Keys::Texts(keys) => blocked(self).contains_to_bitmap(keys, bitmap),
        };
    }

    fn set_kernel(&mut self, kernel: Kernel) {
        Adapter::set_kernel(self, kernel);
    }
}

const ONLY_BLOCKED: &str = "only BlockedFilter is timed through iterators";

fn blocked(filter: &dyn Any) -> &BlockedFilter {
    filter.downcast_ref().expect(ONLY_BLOCKED)
}

fn insert(filter: &mut impl Adapter, keys: &[impl AnyKey], call: Call) {
    match call {
        Call::Single => insert_singly(filter, keys),
        Call::Batches(len) => keys.chunks(len).for_each(|keys| filter.insert_many(keys)),
        Call::Loops(len) => {
            for keys in keys.chunks(len) {
                keys.iter().for_each(|key| filter.insert(key));
            }
        }
        Call::Extend => <dyn Any>::downcast_mut::<BlockedFilter>(filter)
            .expect(ONLY_BLOCKED)
            .extend(keys),
        _ => unreachable!("{call:?} is no insert that every filter has"),
    }
}

fn contains(filter: &impl Adapter, keys: &[impl AnyKey], call: Call, answers: &mut [bool]) {
    match call {
        Call::Single => contains_singly(filter, keys, answers),
        Call::Batches(len) => {
            for (keys, answers) in keys.chunks(len).zip(answers.chunks_mut(len)) {
                filter.contains_many(keys, answers);
            }
        }
        Call::Loops(len) => {
            for (keys, answers) in keys.chunks(len).zip(answers.chunks_mut(len)) {
                for (key, answer) in keys.iter().zip(answers) {
                    *answer = filter.contains(key);
                }
            }
        }
        Call::Each => contains_each(blocked(filter), keys, answers),
        _ => unreachable!("{call:?} is no lookup that every filter has for these keys"),
    }
}

// Out of line, so that each loop has its own registers and its own symbol in a profile.
#[inline(never)]
fn insert_singly(filter: &mut (impl Adapter + ?Sized), keys: &[impl AnyKey]) {
    for key in keys {
        filter.insert(key);
    }
}

#[inline(never)]
fn contains_singly(filter: &(impl Adapter + ?Sized), keys: &[impl AnyKey], answers: &mut [bool]) {
    for (key, answer) in keys.iter().zip(answers) {
        *answer = filter.contains(key);
    }
}

#[inline(never)]
fn contains_each(filter: &BlockedFilter, keys: &[impl AnyKey], answers: &mut [bool]) {
    for ((_, found), answer) in filter.contains_each(keys).zip(answers) {
        *answer = found;
    }
}

/// Each key is mixed with a zero that is made from the last answer, so no two lookups overlap.
#[inline(never)]
fn contains_chained(filter: &impl Adapter, keys: &[u64], answers: &mut [bool]) {
    let mut last = 0;
    for (key, answer) in keys.iter().zip(answers) {
        *answer = filter.contains(&(key ^ (last >> 1) as u64));
        last = opaque(usize::from(*answer));
    }
}

/// Hides a value from the optimizer. `black_box` would add a trip through memory.
#[inline(always)]
#[allow(unsafe_code)]
fn opaque(mut value: usize) -> usize {
    // SAFETY: the template is only a comment.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}
