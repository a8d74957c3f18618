//! Sharing out a batch's hashing among rayon's threads.

use std::vec;
use std::vec::Vec;

use rayon::prelude::*;

use super::hashing::is_integer;
use crate::simd::{Block, scale};
use crate::{Key, KeyHasher, Prehashed};

/// Keys in one task: enough to hide the cost of handing it to a thread.
pub(crate) const TASK: usize = 1 << 15;

/// Keys whose hashes an insert holds at once, which bounds its extra memory.
const ROUND: usize = 1 << 20;

pub(crate) fn worth_threads(keys: usize) -> bool {
    keys >= 4 * TASK && rayon::current_num_threads() > 1
}

/// Integers hash in less time than it takes to pass their hashes between threads.
pub(crate) fn worth_hashing_apart(keys: &[impl Key]) -> bool {
    worth_threads(keys.len()) && !is_integer(&keys[0])
}

/// Hashes each round of `keys` on the threads that are not consuming the round before.
pub(crate) fn in_hashed_rounds<Q: Key + Sync, E: Send>(
    hasher: KeyHasher,
    keys: &[Q],
    mut consume: impl FnMut(&[Prehashed]) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (mut fresh, mut ready) = (Vec::new(), Vec::new());
    rayon::scope(|_| {
        for round in keys.chunks(ROUND).chain([&[][..]]) {
            let hashes = round
                .par_iter()
                .with_min_len(TASK)
                .map(|key| Prehashed(key.hash_key(&hasher)));
            rayon::join(|| consume(&ready), || hashes.collect_into_vec(&mut fresh)).0?;
            core::mem::swap(&mut fresh, &mut ready);
        }
        Ok(())
    })
}

/// Threads first sort hashes by the region of `blocks` that they fall in, and then each `fill`s regions
/// of its own, given with their first block's number. That needs no atomics, which would cost more
/// than the threads gain.
pub(crate) fn by_region<Q: Key + Sync>(
    hasher: &KeyHasher,
    keys: &[Q],
    blocks: &mut [Block],
    fill: impl Fn(&mut [Block], u64, &[Prehashed]) + Sync,
) {
    let total = blocks.len() as u64;
    // A power of two, so that a shift finds a block's region; small, so that threads end together.
    let wanted = 2 * rayon::current_num_threads().min(32) as u64;
    let shift = (total / wanted).max(1).ilog2();
    let regions = total.div_ceil(1 << shift) as usize;

    let mut sorted = vec![vec![Vec::new(); regions]; ROUND / TASK];
    for round in keys.chunks(ROUND) {
        let sorted = &mut sorted[..round.len().div_ceil(TASK)];
        let tasks = sorted.par_iter_mut().zip(round.par_chunks(TASK));
        tasks.for_each(|(bins, keys)| {
            bins.iter_mut().for_each(Vec::clear);
            for key in keys {
                let hash = key.hash_key(hasher);
                bins[(scale(hash, total) >> shift) as usize].push(Prehashed(hash));
            }
        });
        let regions = blocks.par_chunks_mut(1 << shift).enumerate();
        regions.for_each(|(index, region)| {
            for bins in &*sorted {
                fill(region, (index as u64) << shift, &bins[index]);
            }
        });
    }
}
