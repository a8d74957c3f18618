//! Runs one operation on one key or on a batch. Every filter's calls come through here.

mod hashing;
mod stream;

#[cfg(feature = "rayon")]
pub(crate) use hashing::is_integer;
#[cfg(feature = "std")]
pub use stream::prehash;
pub(crate) use stream::{HELD, in_batches};

use crate::chunk::{CHUNK, Chunk, GROUP};
use crate::kernel::{Job, Portable, Simd};
use crate::{Kernel, Key, KeyHasher};

/// What to do with each hash: a query, an insert or a removal, on one filter.
pub(crate) trait Operation {
    type Answer;

    /// False if it has no use for a kernel, so a single key need not pay to enter one.
    const VECTORIZED: bool;

    /// Starts loading what it will need for these hashes.
    fn prefetch<S: Simd>(&self, simd: S, chunk: &Chunk);

    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> Self::Answer;

    /// `apply` to each hash, in order.
    #[inline(always)]
    fn apply_chunk<S: Simd>(&mut self, simd: S, chunk: &Chunk, out: &mut [Self::Answer]) {
        chunk.answer(
            out,
            #[inline(always)]
            |_, hash| self.apply(simd, hash),
        );
    }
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

    /// Whether it has too few keys to repay entering a kernel, so that single calls are faster.
    #[inline(always)]
    pub(crate) fn is_short(&self) -> bool {
        self.keys.len() <= GROUP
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

/// Applies `operation` to the keys in order.
#[inline(always)]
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

/// Three chunks are under way at once. While one is probed, the next one's blocks are loading, and
/// so are the bytes of the keys after that.
impl<O: Operation, Q: Key> Job<O> for Batch<'_, Q, O::Answer> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, mut operation: O) {
        let mut buffers = [Chunk::EMPTY; 2];
        let [mut fresh, mut ready] = buffers.each_mut();
        let (mut key_chunks, mut answer_chunks) =
            (self.keys.chunks(CHUNK), self.out.chunks_mut(CHUNK));
        let mut keys = key_chunks.next().unwrap_or_default();
        let mut due: &mut [O::Answer] = &mut [];
        hashing::prefetch_bytes(keys);
        loop {
            let upcoming = key_chunks.next().unwrap_or_default();
            if !keys.is_empty() {
                hashing::prefetch_bytes(upcoming);
                hashing::fill(simd, self.hasher, keys, fresh);
                operation.prefetch(simd, fresh);
            }
            if !due.is_empty() {
                operation.apply_chunk(simd, ready, due);
            }
            let Some(answers) = answer_chunks.next() else {
                return;
            };
            (keys, due, fresh, ready) = (upcoming, answers, ready, fresh);
        }
    }
}
