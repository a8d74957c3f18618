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
        if first
            .as_ref()
            .is_none_or($crate::pipeline::is_worth_holding)
        {
            $crate::pipeline::hold(first, keys, |$batch| $consume);
        } else {
            let hash = |key| $crate::Prehashed($crate::Key::hash_key(&key, &hasher));
            $crate::pipeline::hold(first.map(hash), keys.map(hash), |$batch| $consume);
        }
    }};
}
pub(crate) use in_batches;

/// Large keys would crowd the stack, and are in cache once the iterator has moved them. Of the keys
/// that own memory, only text tells how much.
#[inline(always)]
pub(crate) fn is_worth_holding<Q: Key>(key: &Q) -> bool {
    size_of::<Q>() <= 32 && owned_bytes(key).is_some()
}

/// Out of line, so that only the batch that is used takes room on the stack.
#[inline(never)]
pub(crate) fn hold<Q: Key>(
    mut first: Option<Q>,
    mut rest: impl Iterator<Item = Q>,
    mut consume: impl FnMut(&[Q]),
) {
    let mut held = ArrayVec::<Q, HELD>::new();
    while let Some(key) = first {
        let size = |key: &Q| owned_bytes(key).unwrap_or(HELD_BYTES);
        let mut bytes = size(&key);
        held.push(key);
        let within_budget = core::iter::from_fn(|| {
            let key = (bytes < HELD_BYTES).then(|| rest.next())??;
            bytes += size(&key);
            Some(key)
        });
        held.extend(within_budget.take(HELD - 1));
        consume(&held);
        held.clear();
        first = rest.next();
    }
}

#[inline(always)]
fn owned_bytes<Q: Key>(key: &Q) -> Option<usize> {
    match key.form() {
        _ if !core::mem::needs_drop::<Q>() => Some(0),
        Form::Bytes(bytes) => Some(bytes.len()),
        _ => None,
    }
}
