//! The two faces of a filter: [`Adapter`], which a contender implements key by key, and
//! [`Subject`], which the harness calls batch by batch.
//!
//! The timed loops are here once, and are compiled afresh for each adapter and key type.

use bloomline::Kernel;
use serde::{Deserialize, Serialize};

use crate::keys::{AnyKey, Keys};

/// How keys are handed to a filter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    /// A loop of one-key calls.
    Single,
    /// One call for all the keys at hand.
    Batch,
    /// One-key lookups of integers, each of which waits for the answer before it.
    Chained,
    /// One-key inserts into a shared filter, each of which says whether its key was new.
    IfNew,
}

impl Call {
    /// What the report calls this.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Single => "single",
            Self::Batch => "batch",
            Self::Chained => "chained",
            Self::IfNew => "insert_if_new",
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

    pub(super) fn with_batches(self) -> Self {
        Self {
            batches: true,
            ..self
        }
    }
}

/// One library's filter. One whose inserts are not timed needs only `insert_many`
/// of the writing methods.
pub trait Adapter: Send + Sync + 'static {
    /// Looks up one key.
    fn contains(&self, key: &impl AnyKey) -> bool;
    /// Describes the filter.
    fn facts(&self) -> Facts;

    /// Inserts one key.
    fn insert(&mut self, _key: &impl AnyKey) {
        unreachable!("this filter is filled by batches");
    }

    /// Empties the filter.
    fn clear(&mut self) {
        unreachable!("this filter is filled only once");
    }

    /// The library's batch insert. A static filter is built anew from `keys`.
    fn insert_many(&mut self, keys: &[impl AnyKey]) {
        insert_singly(self, keys);
    }

    /// The library's batch lookup.
    fn contains_many(&self, keys: &[impl AnyKey], answers: &mut [bool]) {
        contains_singly(self, keys, answers);
    }

    /// Inserts while other threads do. [`Call::IfNew`] leaves its answers in `is_new`.
    fn insert_shared(&self, _keys: &[impl AnyKey], _call: Call, _is_new: &mut [bool]) {
        unreachable!("only shared contenders are given to several writers");
    }

    /// Undoes an insert, and says whether it found the key.
    fn remove(&mut self, _key: u64) -> bool {
        unreachable!("only some contenders remove keys");
    }

    /// Takes keys as [`serve`] does, while other threads do.
    fn serve(&self, _keys: &[u64], _answers: &mut [bool]) {
        unreachable!("only some contenders remove keys from several threads");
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
    fn insert_shared(&self, _keys: Keys, _call: Call, _is_new: &mut [bool]) {
        unreachable!("only shared contenders are given to several writers");
    }
    fn remove(&mut self, _keys: &[u64], _answers: &mut [bool]) {
        unreachable!("only some contenders remove keys");
    }
    fn serve(&self, _keys: &[u64], _answers: &mut [bool]) {
        unreachable!("only some contenders remove keys from several threads");
    }
    fn set_kernel(&mut self, _kernel: Kernel) {}
}

impl<A: Adapter> Subject for A {
    fn insert(&mut self, keys: Keys, call: Call) {
        match (keys, call) {
            (Keys::Integers(keys), Call::Batch) => self.insert_many(keys),
            (Keys::Integers(keys), _) => insert_singly(self, keys),
            (Keys::Texts(keys), Call::Batch) => self.insert_many(keys),
            (Keys::Texts(keys), _) => insert_singly(self, keys),
        }
    }

    fn contains(&self, keys: Keys, call: Call, answers: &mut [bool]) {
        match (keys, call) {
            (Keys::Integers(keys), Call::Batch) => self.contains_many(keys, answers),
            (Keys::Integers(keys), Call::Chained) => contains_chained(self, keys, answers),
            (Keys::Integers(keys), _) => contains_singly(self, keys, answers),
            (Keys::Texts(keys), Call::Batch) => self.contains_many(keys, answers),
            (Keys::Texts(keys), _) => contains_singly(self, keys, answers),
        }
    }

    fn clear(&mut self) {
        Adapter::clear(self);
    }

    fn facts(&self) -> Facts {
        Adapter::facts(self)
    }

    fn insert_shared(&self, keys: Keys, call: Call, is_new: &mut [bool]) {
        match keys {
            Keys::Integers(keys) => Adapter::insert_shared(self, keys, call, is_new),
            Keys::Texts(keys) => Adapter::insert_shared(self, keys, call, is_new),
        }
    }

    fn remove(&mut self, keys: &[u64], answers: &mut [bool]) {
        for (&key, answer) in keys.iter().zip(answers) {
            *answer = Adapter::remove(self, key);
        }
    }

    fn serve(&self, keys: &[u64], answers: &mut [bool]) {
        Adapter::serve(self, keys, answers);
    }

    fn set_kernel(&mut self, kernel: Kernel) {
        Adapter::set_kernel(self, kernel);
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

/// Of so many keys of a service, the first is removed, the second inserted, and the others looked up.
pub const SERVICE: usize = 10;

#[inline(always)]
pub(super) fn serve<'a>(
    keys: &'a [u64],
    answers: &mut [bool],
    contains: impl Fn(&'a u64) -> bool,
    remove: impl Fn(&'a u64) -> bool,
    insert: impl Fn(&'a u64) -> bool,
) {
    for (index, (key, answer)) in keys.iter().zip(answers).enumerate() {
        *answer = match index % SERVICE {
            0 => remove(key),
            1 => insert(key),
            _ => contains(key),
        };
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
