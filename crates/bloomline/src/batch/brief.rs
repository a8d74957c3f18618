//! The schedule for steps whose probe is so brief that the usual one would cost as much again.
//!
//! It finds each key's block once, for both the prefetch and the probe, and makes a run's answers
//! together.

use core::ops::Deref;
use core::ptr::from_ref;

use arrayvec::ArrayVec;

use super::driver::{RUN_LAG, SMALL_L2, chunk_by_chunk};
use super::hashing::{Hashes, RUN};
use super::step::{Batch, Prefetch, Step};
use crate::simd::{
    Cache, ChunkSimd, Job, Simd, index_in, picks_of, prefetch, prefetch_address, unvectorized,
};
use crate::{Kernel, Key};

/// A step that needs only a key's block and its picks.
pub(crate) trait BriefStep<T>: Step<T> {
    /// A block, in a form that a shared reference can probe.
    type Slot;
    /// An answer as the probe leaves it.
    type Finding: Copy + Default;

    fn slots(bits: &mut T) -> &[Self::Slot];

    fn probe<S: Simd>(simd: S, slot: &Self::Slot, picks: u64) -> Self::Finding;

    fn answer(finding: Self::Finding) -> Self::Answer;
}

/// [`many`](super::many) for such a step.
#[inline(never)]
pub(crate) fn many_brief<T: Deref<Target: Prefetch>, O: BriefStep<T>>(
    kernel: Kernel,
    step: O,
    bits: T,
    batch: Batch<'_, impl Key, O::Answer>,
) {
    kernel.run(Brief(step, batch), bits);
}

struct Brief<'a, O, Q, A>(O, Batch<'a, Q, A>);

impl<T: Deref<Target: Prefetch>, O: BriefStep<T>, Q: Key> Job<T> for Brief<'_, O, Q, O::Answer> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, mut bits: T) {
        let slots = O::slots(&mut bits);
        assert!(!slots.is_empty());
        if size_of_val(slots) <= SMALL_L2 {
            at_once::<T, O>(simd, slots, self.1);
        } else {
            after_a_lag::<T, O>(simd, slots, self.1);
        }
    }

    #[inline(always)]
    fn run_chunked<S: ChunkSimd>(self, simd: S, bits: T) {
        chunk_by_chunk(simd, self.0, bits, self.1);
    }
}

/// Each key is probed as soon as it is hashed.
#[inline(always)]
fn at_once<T, O: BriefStep<T>>(
    simd: impl Simd,
    slots: &[O::Slot],
    batch: Batch<'_, impl Key, O::Answer>,
) {
    let (hashes, mut room) = (Hashes::new(batch.hasher, batch.keys), None);
    let mut findings = [O::Finding::default(); RUN];
    let (whole, rest) = batch.out.as_chunks_mut::<RUN>();
    hashes.with_fixed_way(
        #[inline(always)]
        |hashes| {
            let runs = whole.iter_mut().zip(batch.keys.as_chunks::<RUN>().0);
            for (index, (out, keys)) in runs.enumerate() {
                let (_, run) = hashes.start_run(simd, index * RUN, &mut room);
                for_each_in_run(
                    #[inline(always)]
                    |at| {
                        let (block, picks) = place(slots, hashes.finish(&keys[at], run[at]));
                        findings[at] = O::probe(simd, block, picks);
                    },
                );
                write_answers::<T, O>(&findings, out);
            }
            let (keys, run) = hashes.start_run(simd, whole.len() * RUN, &mut room);
            for ((slot, key), &started) in rest.iter_mut().zip(keys).zip(run) {
                let (block, picks) = place(slots, hashes.finish(key, started));
                *slot = O::answer(O::probe(simd, block, picks));
            }
        },
    );
}

/// Each key is hashed, and its block asked for, while a key of an earlier run is probed.
#[inline(always)]
fn after_a_lag<T, O: BriefStep<T>>(
    simd: impl Simd,
    slots: &[O::Slot],
    batch: Batch<'_, impl Key, O::Answer>,
) {
    let (hashes, mut room) = (Hashes::new(batch.hasher, batch.keys), None);
    let mut findings = [O::Finding::default(); RUN];
    let mut outs = batch.out.chunks_mut(RUN);
    let lag = outs.len().clamp(1, RUN_LAG);
    let mut under_way = ArrayVec::<_, RUN_LAG>::new();
    under_way.extend(core::iter::repeat_n([(&slots[0], 0); RUN], lag));
    // Borrowed blocks may each straddle two lines.
    let straddles = !slots.as_ptr().addr().is_multiple_of(size_of::<O::Slot>());

    hashes.with_fixed_way(
        #[inline(always)]
        |hashes| {
            for turn in 0..outs.len() + lag {
                let (keys, run) = hashes.start_run(simd, turn * RUN, &mut room);
                let waiting = &mut under_way[turn & (lag - 1)];
                let due = (turn >= lag).then(|| outs.next());
                let due = due.flatten().unwrap_or_default();
                if let (Some(keys), Some(due)) = (keys.first_chunk::<RUN>(), due.first_chunk_mut())
                {
                    for_each_in_run(
                        #[inline(always)]
                        |at| {
                            findings[at] = O::probe(simd, waiting[at].0, waiting[at].1);
                            waiting[at] = place(slots, hashes.finish(&keys[at], run[at]));
                            prefetch(waiting[at].0);
                        },
                    );
                    write_answers::<T, O>(&findings, due);
                } else {
                    // A batch's ends have more to start than to probe, or less.
                    for (slot, &(block, picks)) in due.iter_mut().zip(&*waiting) {
                        *slot = O::answer(O::probe(simd, block, picks));
                    }
                    for ((waiting, key), &started) in waiting.iter_mut().zip(keys).zip(run) {
                        *waiting = place(slots, hashes.finish(key, started));
                        prefetch(waiting.0);
                    }
                }
                if straddles {
                    for &(block, _) in &waiting[..keys.len()] {
                        let end = from_ref(block).wrapping_add(1).cast::<u8>();
                        prefetch_address(end.wrapping_sub(1), Cache::L2);
                    }
                }
            }
        },
    );
}

/// A key's block and its picks.
#[inline(always)]
fn place<Slot>(slots: &[Slot], hash: u64) -> (&Slot, u64) {
    let hash = unvectorized(hash);
    (&slots[index_in(slots, hash)], picks_of(hash))
}

/// Four keys to a turn, as the loop's own instructions would cost a tenth.
#[inline(always)]
fn for_each_in_run(mut visit: impl FnMut(usize)) {
    for turn in 0..RUN / 4 {
        for at in 0..4 {
            visit(4 * turn + at);
        }
    }
}

#[inline(always)]
fn write_answers<T, O: BriefStep<T>>(findings: &[O::Finding; RUN], out: &mut [O::Answer; RUN]) {
    for (slot, &finding) in out.iter_mut().zip(findings) {
        *slot = O::answer(finding);
    }
}
