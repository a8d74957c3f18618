//! What a batch is made of: keys, bits to work on, and a step to take for each hash.

use crate::simd::{CHUNK, Chunk, ChunkSimd, Simd};
use crate::storage::CACHED_BYTES;
use crate::{Key, KeyHasher};

/// Bits that can be asked for ahead of their use.
pub(crate) trait Prefetch {
    /// Whether a probe is a few scalar instructions. In cache, the CPU then overlaps keys by itself.
    const IS_SCALAR: bool = false;

    /// Their size, which says whether a batch gains from `prefetch`.
    fn size_in_bytes(&self) -> usize;

    fn prefetch(&self, hash: u64);

    /// Does what can be done ahead for a chunk, which is more where AVX-512 can do several keys' work
    /// at once. A batch's last chunk may end in hashes that belong to no key.
    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, _: S, chunk: &mut Chunk) {
        if self.size_in_bytes() > CACHED_BYTES {
            for &hash in &chunk.hashes {
                self.prefetch(hash);
            }
        }
    }
}

/// What to do with each hash, such as a lookup or an insert. `T` is a `&` or a `&mut` to the bits.
pub(crate) trait Step<T> {
    type Answer;

    fn apply<S: Simd>(&mut self, simd: S, bits: &mut T, hash: u64) -> Self::Answer;

    /// Adds to what the bits prepare for a chunk.
    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, _: S, _: &mut Chunk) {}

    /// `apply` to each hash of a prepared chunk, in order.
    #[inline(always)]
    fn apply_chunk<S: ChunkSimd>(
        &mut self,
        simd: S,
        bits: &mut T,
        chunk: &mut Chunk,
        out: &mut [Self::Answer; CHUNK],
    ) {
        chunk.answer(
            out,
            #[inline(always)]
            |_, hash| self.apply(simd, bits, hash),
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

/// What a caller keeps of "was the key new?". A `()` drops it, and the compiler the work behind it.
pub(crate) trait Answer: Copy + Default {
    const WANTED: bool;

    fn keep(is_new: bool) -> Self;

    fn may_be_new(&self) -> bool;
}

impl Answer for bool {
    const WANTED: bool = true;

    #[inline(always)]
    fn keep(is_new: bool) -> bool {
        is_new
    }

    #[inline(always)]
    fn may_be_new(&self) -> bool {
        *self
    }
}

impl Answer for () {
    const WANTED: bool = false;

    #[inline(always)]
    fn keep(_: bool) {}

    #[inline(always)]
    fn may_be_new(&self) -> bool {
        true
    }
}

/// Room for `count` answers that nobody wants. It takes no memory.
#[inline(always)]
pub(crate) fn unwanted(count: usize) -> &'static mut [()] {
    alloc::vec![(); count].leak()
}
