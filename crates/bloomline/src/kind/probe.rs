//! What a kind does with a hash. Only `contains` and `insert` must be written: a kind replaces the
//! other forms where it has a shorter way.

use core::marker::PhantomData;

use crate::batch::{self, Answer, Batch, Prefetch, Step};
use crate::simd::{CHUNK, Chunk, ChunkSimd, Simd};
use crate::{Error, Kernel, Key, KeyHasher};

pub(crate) trait Probe: Prefetch + Sized {
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool;

    /// Runs once for each single call or batch.
    #[inline(always)]
    fn before_reading(&self) {}

    /// It may leave the answers in the chunk, as [`ChunkSimd::find_keys`] does.
    #[inline(always)]
    fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, out: &mut [bool; CHUNK]) {
        chunk.answer(
            out,
            #[inline(always)]
            |_, hash| self.contains(simd, hash),
        );
    }

    #[inline(always)]
    fn contains_one(&self, kernel: Kernel, hash: u64) -> bool {
        self.before_reading();
        batch::one(kernel, Lookup, self, hash)
    }

    #[inline(always)]
    fn contains_key(&self, kernel: Kernel, hasher: &KeyHasher, key: &(impl Key + ?Sized)) -> bool {
        self.contains_one(kernel, key.hash_key(hasher))
    }

    #[inline(always)]
    fn contains_batch(&self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        self.before_reading();
        batch::many(kernel, Lookup, self, batch);
    }
}

pub(crate) trait Insert: Prefetch + Sized {
    /// Why it did not take a key.
    type Refusal: Into<Error>;

    /// The answer is whether the key tested absent before.
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Self::Refusal>;

    /// The keys from the first that is refused on get `false`.
    #[inline(always)]
    fn insert_chunk<S: ChunkSimd, A: Answer>(
        &mut self,
        simd: S,
        chunk: &Chunk,
        out: &mut [A; CHUNK],
    ) -> Result<(), Self::Refusal> {
        out.fill_with(|| A::keep(false));
        for (slot, &hash) in out.iter_mut().zip(&chunk.hashes) {
            *slot = self.insert(simd, hash)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn insert_one<A: Answer>(&mut self, kernel: Kernel, hash: u64) -> Result<A, Self::Refusal> {
        let mut outcome = Ok(());
        let answer = batch::one(kernel, UntilRefused(&mut outcome, PhantomData), self, hash);
        outcome.map(|()| answer)
    }

    /// Whether `insert_batch` adds all the keys or none. It then gets even the shortest batches.
    #[inline(always)]
    fn undoes_failed_batches(&self) -> bool {
        false
    }

    #[inline(always)]
    fn insert_key<A: Answer>(
        &mut self,
        kernel: Kernel,
        hasher: &KeyHasher,
        key: &(impl Key + ?Sized),
    ) -> Result<A, Self::Refusal> {
        self.insert_one(kernel, key.hash_key(hasher))
    }

    #[inline(always)]
    fn insert_batch<A: Answer>(
        &mut self,
        kernel: Kernel,
        batch: Batch<'_, impl Key, A>,
    ) -> Result<(), Self::Refusal> {
        let mut outcome = Ok(());
        batch::many(kernel, UntilRefused(&mut outcome, PhantomData), self, batch);
        outcome
    }
}

pub(super) struct Lookup;

impl<K: Probe> Step<&K> for Lookup {
    type Answer = bool;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, bits: &mut &K, hash: u64) -> bool {
        bits.contains(simd, hash)
    }

    #[inline(always)]
    fn apply_chunk<S: ChunkSimd>(
        &mut self,
        simd: S,
        bits: &mut &K,
        chunk: &mut Chunk,
        out: &mut [bool; CHUNK],
    ) {
        bits.contains_chunk(simd, chunk, out);
    }

    #[inline(always)]
    fn settle<S: ChunkSimd>(simd: S, chunk: &Chunk, out: &mut [bool; CHUNK]) {
        simd.settle(chunk, out);
    }
}

/// Inserts keys until one is refused.
struct UntilRefused<'a, R, A>(&'a mut Result<(), R>, PhantomData<A>);

impl<K: Insert, A: Answer> Step<&mut K> for UntilRefused<'_, K::Refusal, A> {
    type Answer = A;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, bits: &mut &mut K, hash: u64) -> A {
        if self.0.is_ok() {
            match bits.insert(simd, hash) {
                Ok(answer) => return answer,
                Err(refusal) => *self.0 = Err(refusal),
            }
        }
        A::keep(false)
    }

    #[inline(always)]
    fn apply_chunk<S: ChunkSimd>(
        &mut self,
        simd: S,
        bits: &mut &mut K,
        chunk: &mut Chunk,
        out: &mut [A; CHUNK],
    ) {
        if self.0.is_ok() {
            *self.0 = bits.insert_chunk(simd, chunk, out);
        } else {
            out.fill_with(|| A::keep(false));
        }
    }
}
