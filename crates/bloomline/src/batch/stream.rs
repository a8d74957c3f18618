//! Batches out of an iterator, without allocating.

use arrayvec::ArrayVec;

use crate::Key;
use crate::key::Form;

/// Keys that are taken from an iterator at a time. The pipeline runs dry after each such batch, so it
/// is several times the keys under way.
pub(crate) const HELD: usize = 512;

/// Keys that own their memory are let go once they hold this much.
const HELD_BYTES: usize = 64 << 10;

/// Evaluates `$consume` for each batch of `$keys`, in order. It is a macro because a batch is a slice
/// of either the keys themselves or their hashes.
macro_rules! in_batches {
    ($hasher:expr, $keys:expr, |$batch:ident| $consume:expr) => {{
        let (hasher, mut keys) = ($hasher, $keys.into_iter().fuse());
        let first = keys.next();
        if first.as_ref().is_none_or($crate::batch::is_worth_holding) {
            $crate::batch::hold(first, keys, $crate::batch::weight, |$batch| $consume);
        } else {
            let hash = |key| $crate::key::Prehashed($crate::key::Key::hash_key(&key, &hasher));
            $crate::batch::hold(first.map(hash), keys.map(hash), |_| 0, |$batch| $consume);
        }
    }};
}
pub(crate) use in_batches;

/// Only built-in integers and text gain from being hashed together, and only they are sure not to
/// change when the iterator moves on. Large keys would crowd the stack.
#[inline(always)]
pub(crate) fn is_worth_holding<Q: Key>(key: &Q) -> bool {
    size_of::<Q>() <= 32 && !matches!(key.form(), Form::Other)
}

/// Out of line, so that only the batch that is used takes room on the stack.
#[inline(never)]
pub(crate) fn hold<Q: Key>(
    mut first: Option<Q>,
    mut rest: impl Iterator<Item = Q>,
    weight: impl Fn(&Q) -> usize,
    mut consume: impl FnMut(&[Q]),
) {
    let mut held = ArrayVec::<Q, HELD>::new();
    while let Some(key) = first {
        let mut bytes = weight(&key);
        held.push(key);
        let within_budget = core::iter::from_fn(|| {
            let key = (bytes < HELD_BYTES).then(|| rest.next())??;
            bytes += weight(&key);
            Some(key)
        });
        held.extend(within_budget.take(HELD - 1));
        consume(&held);
        held.clear();
        first = rest.next();
    }
}

/// What holding `key` takes of [`HELD_BYTES`].
#[inline(always)]
pub(crate) fn weight<Q: Key>(key: &Q) -> usize {
    match key.form() {
        Form::Bytes(bytes) if core::mem::needs_drop::<Q>() => bytes.len(),
        Form::Bytes(_) | Form::Integer(_) => 0,
        // Trait objects may mix such a key with built-in ones. It ends the batch.
        Form::Other => HELD_BYTES,
    }
}
