//! Runs one operation on one key or on a batch. Every filter's calls come through here, but for
//! the single keys that take `filter::shortcut`.

mod hashing;
mod schedules;
mod stream;

#[cfg(feature = "rayon")]
pub(crate) use hashing::is_integer;
pub use hashing::prehash;
pub(crate) use stream::{HELD, hold, in_batches, is_worth_holding, weight};

use crate::chunk::{CHUNK, Chunk};
use crate::kernel::{ChunkSimd, Job, Portable, Simd};
use crate::{Kernel, Key, KeyHasher};

/// What to do with each hash: a query, an insert or a removal, on one filter.
pub(crate) trait Operation {
    type Answer;

    /// False if it has no use for a kernel, so a single key need not pay to enter one.
    const VECTORIZED: bool;

    /// The filter's size, which says whether a batch gains from `prefetch`.
    fn size_in_bytes(&self) -> usize;

    fn prefetch(&self, hash: u64);

    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> Self::Answer;

    /// Does what can be done ahead, such as starting to load these hashes' blocks. A batch's last chunk
    /// may end in hashes that belong to no key.
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk);

    /// `apply` to each hash, in order.
    #[inline(always)]
    fn apply_chunk<S: ChunkSimd>(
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
    fn settle<S: ChunkSimd>(_: S, _: &Chunk, _: &mut [Self::Answer; CHUNK]) {}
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

impl<O: Operation, Q: Key> Job<O> for Batch<'_, Q, O::Answer> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, operation: O) {
        schedules::key_by_key(simd, operation, self);
    }

    #[inline(always)]
    fn run_chunked<S: ChunkSimd>(self, simd: S, operation: O) {
        schedules::chunk_by_chunk(simd, operation, self);
    }
}
