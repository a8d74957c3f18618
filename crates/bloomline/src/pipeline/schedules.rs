//! The order of a batch's work: each key is hashed, and its blocks asked for, well before its probe.

use core::mem::replace;

use arrayvec::ArrayVec;

use super::hashing::{Hashes, RUN};
use super::{Batch, Operation};
use crate::Key;
use crate::chunk::{CHUNK, Chunk, spill};
use crate::kernel::{ChunkSimd, Simd};

/// The L2 of CPUs without AVX-512 starts at this size. In a filter that fits, prefetching saves nothing.
const SMALL_L2: usize = 256 << 10;

/// Runs from asking for a block to probing it. With one, a filter of 12 MB is a third slower on a Zen 5.
const RUN_LAG: usize = 2;

/// Where a block takes several vectors, the probes keep the vector units busy. So each key is hashed
/// in scalar code, and its block asked for, while a key of an earlier run is probed. On a Zen 1 that
/// is about a third faster than chunks.
#[inline(always)]
pub(super) fn key_by_key<O: Operation>(
    simd: impl Simd,
    operation: O,
    batch: Batch<'_, impl Key, O::Answer>,
) {
    // A test for each key would cost a tenth.
    if cfg!(debug_assertions) || operation.size_in_bytes() > SMALL_L2 {
        overlap_runs::<true, O>(simd, operation, batch);
    } else {
        overlap_runs::<false, O>(simd, operation, batch);
    }
}

#[inline(always)]
fn overlap_runs<const PREFETCHES: bool, O: Operation>(
    simd: impl Simd,
    mut operation: O,
    batch: Batch<'_, impl Key, O::Answer>,
) {
    let (hashes, mut room) = (Hashes::new(batch.hasher, batch.keys), None);
    let mut outs = batch.out.chunks_mut(RUN);
    let lag = outs.len().clamp(1, if PREFETCHES { RUN_LAG } else { 1 });
    let mut under_way = ArrayVec::<_, RUN_LAG>::new();
    under_way.extend(core::iter::repeat_n([0; RUN], lag));
    for step in 0..outs.len() + lag {
        let (keys, run) = hashes.start_run(simd, step * RUN, &mut room);
        // The hashes of an earlier run, and the slots for its answers.
        let waiting = &mut under_way[step % lag];
        let due = (step >= lag).then(|| outs.next());
        let due = due.flatten().unwrap_or_default();
        let together = keys.len().min(due.len());
        hashes.with_fixed_way(
            #[inline(always)]
            |hashes| {
                for at in 0..together {
                    let hash = hashes.finish(&keys[at], run[at]);
                    if PREFETCHES {
                        operation.prefetch(hash);
                    }
                    due[at] = operation.apply(simd, replace(&mut waiting[at], hash));
                }
                // The batch's start leaves fewer keys to probe than to start.
                for at in together..keys.len() {
                    waiting[at] = hashes.finish(&keys[at], run[at]);
                    if PREFETCHES {
                        operation.prefetch(waiting[at]);
                    }
                    spill(&mut waiting[at]);
                }
            },
        );
        // Its end leaves fewer to start than to probe.
        for (slot, &hash) in due[together..].iter_mut().zip(&waiting[together..]) {
            *slot = operation.apply(simd, hash);
        }
    }
}

/// Steps from hashing a chunk to probing it. They outlast a miss to main memory; with 5, a filter of
/// 12 MB is a third slower.
const CHUNK_LAG: usize = 12;

/// Room for the chunks under way, as a power of two.
const RING: usize = (CHUNK_LAG + 2).next_power_of_two();

/// A chunk is hashed in one step, prepared in the next, probed after the lag, and settled in the step
/// after that. So each step does four things that do not wait for each other.
#[inline(always)]
pub(super) fn chunk_by_chunk<O: Operation>(
    simd: impl ChunkSimd,
    mut operation: O,
    batch: Batch<'_, impl Key, O::Answer>,
) {
    let (hashes, mut run) = (Hashes::new(batch.hasher, batch.keys), [0; RUN]);
    let chunks = batch.keys.len().div_ceil(CHUNK);
    let (whole, rest) = batch.out.as_chunks_mut();
    // A short batch sets up only as much of the ring as it uses, and waits no longer.
    let mut ring = ArrayVec::<Chunk, RING>::new();
    let needed = RING.min(chunks).next_power_of_two();
    ring.extend(core::iter::repeat_n(Chunk::EMPTY, needed));
    let (ring, lag) = (&mut ring[..], CHUNK_LAG.min(chunks + 1));
    let wrap = ring.len().checked_sub(1).expect("the ring has a chunk");

    for step in 0..whole.len() + lag + 1 {
        if step < chunks {
            hashes.write(simd, step, &mut run, &mut ring[step & wrap].hashes);
        }
        let due = step.wrapping_sub(lag);
        if let Some(out) = whole.get_mut(due) {
            operation.apply_chunk(simd, &mut ring[due & wrap], out);
        }
        let probed = step.wrapping_sub(lag + 1);
        if let Some(out) = whole.get_mut(probed) {
            O::settle(simd, &ring[probed & wrap], out);
        }
        let hashed = step.wrapping_sub(1);
        if hashed < chunks {
            operation.prepare(simd, &mut ring[hashed & wrap]);
        }
    }
    for (index, slot) in rest.iter_mut().enumerate() {
        *slot = operation.apply(simd, ring[whole.len() & wrap].hashes[index]);
    }
}
