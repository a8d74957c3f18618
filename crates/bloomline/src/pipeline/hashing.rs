//! From a chunk of keys to their hashes, by the fastest way that their type allows.

use wide::u8x16;

use crate::chunk::{CHUNK, Chunk, GROUP};
use crate::hash::fits_a_word;
use crate::kernel::{Simd, prefetch_address};
use crate::key::Form;
use crate::{Key, KeyHasher, KeyType};

/// For all but trait objects the compiler settles the tests of `keys`, and keeps only one arm.
#[inline(always)]
pub(super) fn fill(simd: impl Simd, hasher: &KeyHasher, keys: &[impl Key], chunk: &mut Chunk) {
    chunk.len = keys.len();
    let hashes = &mut chunk.slots[..keys.len()];
    let keeps_integers = matches!(
        hasher.settings.key_type,
        KeyType::Unspecified | KeyType::Integer
    );
    if keys.iter().all(is_integer) && keeps_integers {
        hash_integers(simd, hasher, keys, hashes);
    } else if keys.iter().all(is_bytes) && !hasher.settings.alters_text() {
        hash_bytes(hasher, keys, hashes);
    } else {
        hash_each(hasher, keys, hashes);
    }
}

#[inline(always)]
fn hash_each(hasher: &KeyHasher, keys: &[impl Key], hashes: &mut [u64]) {
    for (hash, key) in hashes.iter_mut().zip(keys) {
        *hash = key.hash_key(hasher);
    }
}

#[inline(always)]
fn hash_integers(simd: impl Simd, hasher: &KeyHasher, keys: &[impl Key], hashes: &mut [u64]) {
    let (key_groups, last_keys) = keys.as_chunks::<GROUP>();
    let (hash_groups, last_hashes) = hashes.as_chunks_mut::<GROUP>();
    let groups = hash_groups.iter_mut().zip(key_groups);
    if !hasher.settings.quick_integers {
        for (hashes, keys) in groups {
            *hashes = simd.hash_integers(hasher, integers(keys));
        }
    } else if keys.iter().all(|key| fits_a_word(integer(key))) {
        for (hashes, keys) in groups {
            *hashes = simd.hash_quickly(hasher, integers(keys));
        }
    } else {
        return hash_each(hasher, keys, hashes);
    }
    for (hash, key) in last_hashes.iter_mut().zip(last_keys) {
        *hash = hasher.hash_integer(integer(key));
    }
}

/// The hash branches on every 16 bytes of length, which in mixed text is a coin toss. Taking the
/// keys by class of length makes those branches repeat.
#[inline(always)]
fn hash_bytes(hasher: &KeyHasher, keys: &[impl Key], hashes: &mut [u64]) {
    const NO_KEY: u8 = u8::MAX;
    let mut classes = [NO_KEY; CHUNK];
    let mut classes_seen = 0u32;
    for (class, key) in classes.iter_mut().zip(keys) {
        *class = (bytes(key).len().wrapping_sub(1) / 16).min(15) as u8;
        classes_seen |= 1 << *class;
    }
    if classes_seen.is_power_of_two() {
        for (hash, key) in hashes.iter_mut().zip(keys) {
            *hash = hasher.hash_bytes(bytes(key));
        }
        return;
    }
    for class in set_bits(classes_seen.into()) {
        for index in set_bits(positions_of(class as u8, &classes)) {
            hashes[index] = hasher.hash_bytes(bytes(&keys[index]));
        }
    }
}

/// Starts loading text that lies elsewhere than the slice, as that of a `Vec<String>` does.
#[inline(always)]
pub(super) fn prefetch_bytes(keys: &[impl Key]) {
    for key in keys {
        if let Form::Bytes(bytes) = key.form() {
            // With its middle, these are all the cache lines of a key of up to 128 bytes.
            prefetch_address(bytes.as_ptr());
            prefetch_address(bytes.as_ptr().wrapping_add(bytes.len() / 2));
            prefetch_address(bytes.as_ptr_range().end.wrapping_sub(1));
        }
    }
}

#[inline(always)]
fn positions_of(class: u8, classes: &[u8; CHUNK]) -> u64 {
    let mut positions = 0;
    for (index, &part) in classes.as_chunks::<16>().0.iter().enumerate() {
        let equal = u8x16::from(part).simd_eq(u8x16::splat(class));
        positions |= u64::from(equal.to_bitmask()) << (16 * index);
    }
    positions
}

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

#[inline(always)]
pub(crate) fn is_integer(key: &impl Key) -> bool {
    matches!(key.form(), Form::Integer(_))
}

#[inline(always)]
fn is_bytes(key: &impl Key) -> bool {
    matches!(key.form(), Form::Bytes(_))
}

#[inline(always)]
fn integer(key: &impl Key) -> i128 {
    match key.form() {
        Form::Integer(value) => value,
        _ => unreachable!("the chunk holds only integers"),
    }
}

#[inline(always)]
fn integers(keys: &[impl Key; GROUP]) -> [i128; GROUP] {
    let mut integers = [0; GROUP];
    for (value, key) in integers.iter_mut().zip(keys) {
        *value = integer(key);
    }
    integers
}

#[inline(always)]
fn bytes(key: &impl Key) -> &[u8] {
    match key.form() {
        Form::Bytes(bytes) => bytes,
        _ => unreachable!("the chunk holds only bytes"),
    }
}
