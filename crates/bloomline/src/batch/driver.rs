//! Runs a step on one key or on a batch, and knows no kind of filter. In a batch, each key is hashed,
//! and its bits asked for, well before its probe.

use core::convert::identity;
use core::mem::replace;
use core::ops::Deref;

use arrayvec::ArrayVec;

use super::hashing::{Hashes, RUN};
use super::step::{Batch, Prefetch, Step};
use crate::simd::{CHUNK, Chunk, ChunkSimd, Job, Simd, spill, unvectorized};
use crate::{Kernel, Key, KeyHasher, Prehashed};

#[inline(always)]
pub(crate) fn one<T, O: Step<T>>(kernel: Kernel, step: O, bits: T, hash: u64) -> O::Answer {
    kernel.run(One(step, hash), bits)
}

/// The same, where the choice of kernel would only crowd the caller's loop.
#[cold]
#[inline(never)]
pub(crate) fn one_seldom<T, O: Step<T>>(kernel: Kernel, step: O, bits: T, hash: u64) -> O::Answer {
    one(kernel, step, bits, hash)
}

/// The hash for such a call. It takes a copy of the hasher, so that the caller's loop keeps its own.
#[cold]
#[inline(never)]
pub(crate) fn hash_seldom(hasher: KeyHasher, key: &(impl Key + ?Sized)) -> u64 {
    key.hash_key(&hasher)
}

struct One<O>(O, u64);

impl<T, O: Step<T>> Job<T> for One<O> {
    type Output = O::Answer;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S, mut bits: T) -> O::Answer {
        self.0.apply(simd, &mut bits, self.1)
    }
}

/// Takes `step` for each key, in order. Out of line, it leaves the caller's registers to the
/// loop for short batches.
#[inline(never)]
pub(crate) fn many<T: Deref<Target: Prefetch>, O: Step<T>>(
    kernel: Kernel,
    step: O,
    bits: T,
    batch: Batch<'_, impl Key, O::Answer>,
) {
    kernel.run((step, batch), bits);
}

impl<T: Deref<Target: Prefetch>, O: Step<T>, Q: Key> Job<T> for (O, Batch<'_, Q, O::Answer>) {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, bits: T) {
        // A test for each key would cost a tenth. A debug build gains more from compiling one loop.
        let is_large = bits.size_in_bytes() > SMALL_L2;
        if T::Target::IS_SCALAR && !is_large {
            straight(simd, self.0, bits, self.1);
        } else if T::Target::IS_SCALAR || cfg!(debug_assertions) || is_large {
            key_by_key::<true, T, O>(simd, self.0, bits, self.1);
        } else {
            key_by_key::<false, T, O>(simd, self.0, bits, self.1);
        }
    }

    #[inline(always)]
    fn run_chunked<S: ChunkSimd>(self, simd: S, bits: T) {
        chunk_by_chunk(simd, self.0, bits, self.1);
    }
}

/// Each key is probed as soon as it is hashed, four to a turn of the loop.
#[inline(always)]
fn straight<T, O: Step<T>>(
    simd: impl Simd,
    mut step: O,
    mut bits: T,
    batch: Batch<'_, impl Key, O::Answer>,
) {
    let (hashes, mut room) = (Hashes::new(batch.hasher, batch.keys), None);
    for (index, out) in batch.out.chunks_mut(RUN).enumerate() {
        let (keys, run) = hashes.start_run(simd, index * RUN, &mut room);
        let ((fours, rest), key_fours) = (out.as_chunks_mut::<4>(), keys.as_chunks::<4>().0);
        hashes.with_fixed_way(
            #[inline(always)]
            |hashes| {
                for ((out, keys), run) in
                    fours.iter_mut().zip(key_fours).zip(run.as_chunks::<4>().0)
                {
                    for at in 0..4 {
                        out[at] = step.apply(simd, &mut bits, hashes.finish(&keys[at], run[at]));
                    }
                }
            },
        );
        for (slot, at) in rest.iter_mut().zip(4 * fours.len()..) {
            *slot = step.apply(simd, &mut bits, hashes.finish(&keys[at], run[at]));
        }
    }
}

/// The L2 of CPUs without AVX-512 starts at this size. In a filter that fits, prefetching saves nothing.
pub(super) const SMALL_L2: usize = 256 << 10;

/// Runs from asking for a block to probing it. With one, a filter of 12 MB is a third slower on a Zen 5.
pub(super) const RUN_LAG: usize = 2;
const _: () = assert!(RUN_LAG <= 2, "a turn finds its run by a mask");

/// Where a block takes several vectors, the probes keep the vector units busy. So each key is hashed
/// in scalar code, and its block asked for, while a key of an earlier run is probed. On a Zen 1 that
/// is about a third faster than chunks.
#[inline(always)]
fn key_by_key<const PREFETCHES: bool, T: Deref<Target: Prefetch>, O: Step<T>>(
    simd: impl Simd,
    mut step: O,
    mut bits: T,
    batch: Batch<'_, impl Key, O::Answer>,
) {
    let (hashes, mut room) = (Hashes::new(batch.hasher, batch.keys), None);
    let mut outs = batch.out.chunks_mut(RUN);
    let lag = outs.len().clamp(1, if PREFETCHES { RUN_LAG } else { 1 });
    let mut under_way = ArrayVec::<_, RUN_LAG>::new();
    under_way.extend(core::iter::repeat_n([0; RUN], lag));
    for turn in 0..outs.len() + lag {
        let (keys, run) = hashes.start_run(simd, turn * RUN, &mut room);
        // The hashes of an earlier run, and the slots for its answers.
        let waiting = &mut under_way[turn & (lag - 1)];
        let due = (turn >= lag).then(|| outs.next());
        let due = due.flatten().unwrap_or_default();
        let together = keys.len().min(due.len());
        hashes.with_fixed_way(
            #[inline(always)]
            |hashes| {
                // Rust takes an attribute on a closure only where that is an argument.
                let mut overlap = identity(
                    #[inline(always)]
                    |at: usize| {
                        let hash = hashes.finish(&keys[at], run[at]);
                        if PREFETCHES {
                            bits.prefetch(hash);
                        }
                        due[at] = step.apply(simd, &mut bits, replace(&mut waiting[at], hash));
                    },
                );
                if T::Target::IS_SCALAR && together == RUN {
                    // Beside so short a probe, the loop's own instructions cost a twentieth.
                    for first in (0..RUN).step_by(4) {
                        for at in 0..4 {
                            overlap(first + at);
                        }
                    }
                } else {
                    for at in 0..together {
                        overlap(at);
                    }
                }
                // The batch's start leaves fewer keys to probe than to start.
                for at in together..keys.len() {
                    waiting[at] = hashes.finish(&keys[at], run[at]);
                    if PREFETCHES {
                        bits.prefetch(waiting[at]);
                    }
                    spill(&mut waiting[at]);
                }
            },
        );
        // Its end leaves fewer to start than to probe.
        for (slot, &hash) in due[together..].iter_mut().zip(&waiting[together..]) {
            *slot = step.apply(simd, &mut bits, hash);
        }
    }
}

/// Turns from hashing a chunk to probing it. They outlast a miss to main memory; with 5, a filter of
/// 12 MB is a third slower.
const CHUNK_LAG: usize = 12;

/// Room for the chunks under way, as a power of two.
const RING: usize = (CHUNK_LAG + 2).next_power_of_two();

/// A chunk is hashed in one turn, prepared in the next, probed after the lag, and settled in the turn
/// after that. So each turn does four things that do not wait for each other.
#[inline(always)]
pub(super) fn chunk_by_chunk<T: Deref<Target: Prefetch>, O: Step<T>>(
    simd: impl ChunkSimd,
    mut step: O,
    mut bits: T,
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

    for turn in 0..whole.len() + lag + 1 {
        if turn < chunks {
            hashes.write(simd, turn, &mut run, &mut ring[turn & wrap].hashes);
        }
        let due = turn.wrapping_sub(lag);
        if let Some(out) = whole.get_mut(due) {
            step.apply_chunk(simd, &mut bits, &mut ring[due & wrap], out);
        }
        let probed = turn.wrapping_sub(lag + 1);
        if let Some(out) = whole.get_mut(probed) {
            O::settle(simd, &ring[probed & wrap], out);
        }
        let hashed = turn.wrapping_sub(1);
        if hashed < chunks {
            bits.prepare(simd, &mut ring[hashed & wrap]);
            step.prepare(simd, &mut ring[hashed & wrap]);
        }
    }
    for (index, slot) in rest.iter_mut().enumerate() {
        *slot = step.apply(simd, &mut bits, ring[whole.len() & wrap].hashes[index]);
    }
}

/// Sets `out[i]` to the hash of `keys[i]`, at the speed of a batch.
#[track_caller]
pub fn prehash(hasher: &KeyHasher, keys: &[impl Key], out: &mut [Prehashed]) {
    let batch = Batch::new(hasher, keys, out);
    if batch.is_short() {
        batch.one_by_one(Prehashed);
    } else {
        many(Kernel::detect(), OnlyHash, &OnlyHash, batch);
    }
}

struct OnlyHash;

impl Prefetch for OnlyHash {
    const IS_SCALAR: bool = true;

    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        0
    }

    fn prefetch(&self, _: u64) {}
}

impl Step<&Self> for OnlyHash {
    type Answer = Prehashed;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, _: S, _: &mut &Self, hash: u64) -> Prehashed {
        Prehashed(unvectorized(hash))
    }
}
