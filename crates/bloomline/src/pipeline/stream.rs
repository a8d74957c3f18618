//! Batches out of an iterator, without allocating.

use arrayvec::ArrayVec;

use super::{Batch, Operation};
use crate::chunk::Chunk;
use crate::kernel::Simd;
use crate::key::Form;
use crate::{Kernel, Key, KeyHasher, Prehashed};

/// Keys that are taken from an iterator at a time. The pipeline runs dry after each such batch,
/// so it is several chunks.
pub(crate) const HELD: usize = 256;

/// Keys that own their memory are let go once they hold this much.
const HELD_BYTES: usize = 64 << 10;

/// Hashes `keys`, and hands them on in batches. All but the last are a multiple of 8 long.
pub(crate) fn in_batches<Q: Key>(
    kernel: Kernel,
    hasher: KeyHasher,
    keys: impl IntoIterator<Item = Q>,
    mut consume: impl FnMut(&[Prehashed]),
) {
    let mut keys = keys.into_iter().fuse();
    let mut hashes = [Prehashed(0); 2 * HELD];
    let mut len = 0;
    loop {
        // Larger keys would crowd the stack, and are in cache once the iterator has moved them.
        let hashed = if size_of::<Q>() <= 32 {
            hash_some_together(kernel, &hasher, &mut keys, &mut hashes[len..])
        } else {
            let slots = hashes[len..].iter_mut().zip(&mut keys);
            slots
                .map(|(slot, key)| *slot = Prehashed(key.hash_key(&hasher)))
                .count()
        };
        len += hashed;
        if hashed == 0 {
            return consume(&hashes[..len]);
        } else if len == hashes.len() {
            consume(&hashes);
            len = 0;
        }
    }
}

/// Returns how many of `hashes` it filled, which is 0 only if there are no more keys.
fn hash_some_together<Q: Key>(
    kernel: Kernel,
    hasher: &KeyHasher,
    keys: &mut impl Iterator<Item = Q>,
    hashes: &mut [Prehashed],
) -> usize {
    let mut held_bytes = 0;
    let within_budget = core::iter::from_fn(|| {
        let key = (held_bytes < HELD_BYTES).then(|| keys.next())??;
        held_bytes += owned_bytes(&key);
        Some(key)
    });
    let mut held = ArrayVec::<Q, HELD>::new();
    held.extend(within_budget.take(hashes.len().min(HELD)));
    hash_many(kernel, Batch::new(hasher, &held, &mut hashes[..held.len()]));
    held.len()
}

#[inline(always)]
fn owned_bytes<Q: Key>(key: &Q) -> usize {
    match key.form() {
        _ if !core::mem::needs_drop::<Q>() => 0,
        Form::Bytes(bytes) => bytes.len(),
        // There is no telling, and nothing to gain from holding it.
        _ => HELD_BYTES,
    }
}

/// Sets `out[i]` to the hash of `keys[i]`, at the speed of a batch.
#[cfg(feature = "std")]
#[track_caller]
pub fn prehash(hasher: &KeyHasher, keys: &[impl Key], out: &mut [Prehashed]) {
    hash_many(Kernel::detect(), Batch::new(hasher, keys, out));
}

#[inline(always)]
fn hash_many(kernel: Kernel, batch: Batch<'_, impl Key, Prehashed>) {
    if batch.is_short() {
        batch.one_by_one(Prehashed);
    } else {
        super::many(kernel, KeepHash, batch);
    }
}

struct KeepHash;

impl Operation for KeepHash {
    type Answer = Prehashed;
    const VECTORIZED: bool = false;

    #[inline(always)]
    fn prefetch<S: Simd>(&self, _: S, _: &Chunk) {}

    #[inline(always)]
    fn apply<S: Simd>(&mut self, _: S, hash: u64) -> Prehashed {
        Prehashed(hash)
    }
}
