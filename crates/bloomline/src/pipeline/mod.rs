//! Runs one operation on one key or on a batch. Every filter's calls come through here, but for
//! the single keys that take `filter::shortcut`.

mod hashing;
mod stream;

use arrayvec::ArrayVec;
use hashing::Hashes;
#[cfg(feature = "rayon")]
pub(crate) use hashing::is_integer;
pub use hashing::prehash;
pub(crate) use stream::{HELD, hold, in_batches, is_worth_holding, weight};

use crate::chunk::{CHUNK, Chunk};
use crate::kernel::{Job, Portable, Simd};
use crate::{Kernel, Key, KeyHasher};

/// What to do with each hash: a query, an insert or a removal, on one filter.
pub(crate) trait Operation {
    type Answer;

    /// False if it has no use for a kernel, so a single key need not pay to enter one.
    const VECTORIZED: bool;

    /// Does what can be done ahead, such as starting to load these hashes' blocks. A batch's last chunk
    /// may end in hashes that belong to no key.
    fn prepare<S: Simd>(&self, simd: S, chunk: &mut Chunk);

    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> Self::Answer;

    /// `apply` to each hash, in order.
    #[inline(always)]
    fn apply_chunk<S: Simd>(
        &mut self,
        simd: S,
        chunk: &mut Chunk,
        out: &mut [Self::Answer; CHUNK],
    ) {
        chunk.answer(
            out,
            #[inline(always)]
            |_, hash| self.apply(simd, hash),
        );
    }

    /// Writes any answers that `apply_chunk` left in the chunk.
    #[inline(always)]
    fn settle<S: Simd>(_: S, _: &Chunk, _: &mut [Self::Answer; CHUNK]) {}
}

/// Keys, and room for an answer to each.
pub(crate) struct Batch<'a, Q, A> {
    pub(crate) hasher: &'a KeyHasher,
    pub(crate) keys: &'a [Q],
    pub(crate) out: &'a mut [A],
}

impl<'a, Q: Key, A> Batch<'a, Q, A> {
    #[inline(always)]
    #[track_caller]
    pub(crate) fn new(hasher: &'a KeyHasher, keys: &'a [Q], out: &'a mut [A]) -> Self {
        assert_one_answer_each(keys, out);
        Self { hasher, keys, out }
    }

    /// Whether it has too few keys to fill a chunk. Single calls are then faster by about a third.
    #[inline(always)]
    pub(crate) fn is_short(&self) -> bool {
        self.keys.len() < CHUNK
    }

    #[inline(always)]
    pub(crate) fn one_by_one(self, mut answer: impl FnMut(u64) -> A) {
        for (slot, key) in self.out.iter_mut().zip(self.keys) {
            *slot = answer(key.hash_key(self.hasher));
        }
    }
}

/// Panics unless there is one slot for each key.
#[inline]
#[track_caller]
pub fn assert_one_answer_each<Q, A>(keys: &[Q], out: &[A]) {
    assert!(
        keys.len() == out.len(),
        "`out` has {} slots for {} keys",
        out.len(),
        keys.len()
    );
}

#[inline(always)]
pub(crate) fn one<O: Operation>(kernel: Kernel, operation: O, hash: u64) -> O::Answer {
    if O::VECTORIZED {
        kernel.run(One(hash), operation)
    } else {
        One(hash).run(Portable, operation)
    }
}

/// Applies `operation` to one or more keys, in order. Out of line, it leaves the caller's registers
/// to the loop for short batches.
#[inline(never)]
pub(crate) fn many<O: Operation>(
    kernel: Kernel,
    operation: O,
    batch: Batch<'_, impl Key, O::Answer>,
) {
    kernel.run(batch, operation);
}

struct One(u64);

impl<O: Operation> Job<O> for One {
    type Output = O::Answer;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, mut operation: O) -> O::Answer {
        operation.apply(simd, self.0)
    }
}

/// Steps from hashing a chunk to probing it. They outlast a miss to main memory; with 5, a filter of
/// 12 MB is a third slower.
const LAG: usize = 12;

/// Room for the chunks under way, as a power of two.
const RING: usize = (LAG + 2).next_power_of_two();

/// A chunk is hashed in one step, prepared in the next, probed after the lag, and settled in the step
/// after that. So each step does four things that do not wait for each other.
impl<O: Operation, Q: Key> Job<O> for Batch<'_, Q, O::Answer> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, mut operation: O) {
        let (hashes, mut run) = (Hashes::new(self.hasher, self.keys), [0; hashing::RUN]);
        let chunks = self.keys.len().div_ceil(CHUNK);
        let (whole, rest) = self.out.as_chunks_mut();
        // A short batch sets up only as much of the ring as it uses, and waits no longer.
        let mut ring = ArrayVec::<Chunk, RING>::new();
        let needed = RING.min(chunks).next_power_of_two();
        ring.extend(core::iter::repeat_n(Chunk::EMPTY, needed));
        let (ring, lag) = (&mut ring[..], LAG.min(chunks + 1));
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
}
