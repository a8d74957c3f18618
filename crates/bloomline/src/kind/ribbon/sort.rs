//! Sorts hashes by two passes of counting, which their even spread allows.

use alloc::vec::Vec;

use crate::error::Error;
use crate::storage::Blocks;

/// The first pass aims at bins of so many hashes, which the second sorts within the L2 cache.
const BIN: usize = 1 << 14;
/// With more bins than this, the first pass would write to more lines than that cache holds.
const MOST_BINS: usize = 1 << 12;

/// Sorts `hashes` and drops repeats. Meanwhile it takes as much memory again.
pub(super) fn sort_distinct(hashes: &mut Vec<u64>) -> Result<(), Error> {
    if hashes.len() > 256 {
        let mut scratch = Blocks::zeroed(hashes.len().div_ceil(8) as u64)?;
        let scratch = &mut bytemuck::cast_slice_mut(scratch.bytes_mut())[..hashes.len()];
        sort(hashes, scratch);
    } else {
        hashes.sort_unstable();
    }
    hashes.dedup();
    Ok(())
}

/// Maps `items` on rayon's current pool, if they are worth it and there is one.
pub(super) fn map_in_parallel<T: Send, R: Send>(
    _is_large: bool,
    items: Vec<T>,
    map: impl Fn(T) -> R + Send + Sync,
) -> Vec<R> {
    #[cfg(feature = "rayon")]
    if _is_large && items.len() > 1 && has_pool() {
        use rayon::prelude::*;
        return items.into_par_iter().map(map).collect();
    }
    items.into_iter().map(map).collect()
}

/// Rayon panics at its first use if the system refuses it threads, as under a limit on memory.
#[cfg(feature = "rayon")]
fn has_pool() -> bool {
    use core::error::Error;

    // The error for a pool that is there already has no source.
    static IS_STARTED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        let error = rayon::ThreadPoolBuilder::new().build_global().err();
        error.is_none_or(|error| error.source().is_none())
    });
    rayon::current_thread_index().is_some() || *IS_STARTED
}

fn sort(hashes: &mut [u64], scratch: &mut [u64]) {
    let (least, most) = (hashes.iter()).fold((u64::MAX, 0), |(least, most), &hash| {
        (least.min(hash), most.max(hash))
    });
    // A batch from a file holds a narrow range, which this widens to fill the 64 bits.
    let unused = ((most - least) | 1).leading_zeros();
    let widen = move |hash: u64| (hash - least) << unused;
    let bins = (hashes.len() / BIN).clamp(2, MOST_BINS).next_power_of_two();
    let is_large = hashes.len() > 4 * BIN;

    let length = (hashes.len() / 16).max(4 * BIN);
    let runs = hashes.chunks(length).zip(scratch.chunks_mut(length));
    let runs = map_in_parallel(is_large, runs.collect(), |(run, into)| {
        let bounds = distribute(&[run], into, bins, widen);
        (&*into, bounds)
    });

    let mut rest = hashes;
    let gather = |bin: usize| {
        let parts = runs.iter().map(|(run, at)| &run[at[bin]..at[bin + 1]]);
        let parts = Vec::from_iter(parts);
        let into = rest.split_off_mut(..parts.iter().map(|part| part.len()).sum());
        (parts, into.expect("the bins add up to the whole"))
    };
    let sort_bin = |(parts, into): (Vec<&[u64]>, &mut [u64])| {
        let cells = into.len().clamp(2, 64 * BIN).next_power_of_two();
        let bounds = distribute(&parts, into, cells, |hash| widen(hash) << bins.ilog2());
        match bounds.windows(2).map(|ends| ends[1] - ends[0]).max() {
            Some(33..) => into.sort_unstable(),
            _ => insertion_sort(into),
        }
    };
    map_in_parallel(is_large, (0..bins).map(gather).collect(), sort_bin);
}

/// Copies the hashes in order of the top bits of their `rank`, which pick one of `cells`, a power of two.
/// It returns where each cell starts, and then where the last ends.
fn distribute(
    parts: &[&[u64]],
    into: &mut [u64],
    cells: usize,
    rank: impl Fn(u64) -> u64,
) -> Vec<usize> {
    let shift = u64::BITS - cells.ilog2();
    let cell_of = |hash| (rank(hash) >> shift) as usize;
    let mut bounds = alloc::vec![0; cells + 1];
    for &hash in parts.iter().copied().flatten() {
        bounds[cell_of(hash)] += 1;
    }
    let mut end = 0;
    for bound in &mut bounds {
        end += *bound;
        *bound = end;
    }
    for part in parts {
        for &hash in *part {
            let bound = &mut bounds[cell_of(hash)];
            *bound -= 1;
            into[*bound] = hash;
        }
    }
    bounds
}

fn insertion_sort(hashes: &mut [u64]) {
    for next in 1..hashes.len() {
        let (hash, mut at) = (hashes[next], next);
        while at > 0 && hashes[at - 1] > hash {
            hashes[at] = hashes[at - 1];
            at -= 1;
        }
        hashes[at] = hash;
    }
}
