//! Sizing a filter for keys that are all known.

use arrayvec::ArrayVec;

use super::{Build, Census, Collected, Insert};
use crate::batch::{Batch, unwanted};
use crate::simd::{Block, next_hash, scale};
use crate::storage::Blocks;
use crate::{Error, KeyHasher, Prehashed};

/// [`Build::collect`] for a kind that takes keys.
pub(super) fn by_inserting<K: Build + Insert>(
    mut keys: Collected,
    options: K::Options,
) -> Result<K, Error> {
    keys.request.capacity = distinct(&keys.hashes)?.max(keys.request.capacity).max(1);
    let (shape, options) = K::plan(keys.request, options)?;
    let (mut bits, unused) = (K::create(shape, options)?, KeyHasher::default());
    let batch = Batch::new(&unused, &keys.hashes, unwanted(keys.hashes.len()));
    bits.insert_batch(keys.kernel, batch).map_err(Into::into)?;
    Ok(bits)
}

/// The number of distinct hashes: exact while it is small, as one miscounted key is then over 2%.
fn distinct(hashes: &[Prehashed]) -> Result<u64, Error> {
    const FEW: usize = 256;

    let mut seen = ArrayVec::<u64, FEW>::new();
    for &Prehashed(hash) in hashes {
        if let Err(place) = seen.binary_search(&hash)
            && seen.try_insert(place, hash).is_err()
        {
            return estimate_distinct(hashes);
        }
    }
    Ok(seen.len() as u64)
}

/// Counts by the bits that the hashes leave clear in a bitmap, which is many times faster than
/// sorting them and keeps their order.
fn estimate_distinct(hashes: &[Prehashed]) -> Result<u64, Error> {
    // At this size the standard error is at most 0.15%. Four of them are added, to err on the side
    // of the rate.
    const LEAST_BITS: u64 = 1 << 18;
    const MARGIN: f64 = 1.006;

    let given = hashes.len() as u64;
    let blocks = (2 * given).max(LEAST_BITS).div_ceil(Block::BITS);
    let mut bitmap = Blocks::zeroed(blocks)?;
    let bytes = bitmap.bytes_mut();
    for &Prehashed(hash) in hashes {
        let bit = scale(next_hash(hash), blocks * Block::BITS);
        bytes[(bit / 8) as usize] |= 1 << (bit % 8);
    }
    let estimate = Census::take(blocks, Block::BITS, |index| bitmap[index]).keys(1);
    Ok(given.min(libm::round(estimate * MARGIN) as u64))
}
