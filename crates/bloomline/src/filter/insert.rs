//! The write path. Each kind's own `insert` methods are thin calls to it, except those that take
//! `&self`, which are in `filters::shared`.

use core::marker::PhantomData;

use super::{Filter, shortcut};
use crate::chunk::{CHUNK, Chunk};
use crate::kernel::{ChunkSimd, Simd};
use crate::kind::{Kind, KindOps};
use crate::pipeline::{self, Batch, Operation};
use crate::{Error, Kernel, Key};

impl<K: Kind> Filter<K> {
    /// Adds `key`, to a filter of any kind.
    ///
    /// ```
    /// use bloomline::{Error, Filter, ScalableFilter, kind::Kind};
    ///
    /// fn ban<K: Kind>(filter: &mut Filter<K>, user: u64) -> Result<(), Error> {
    ///     filter.try_insert(&user)
    /// }
    ///
    /// let mut banned = ScalableFilter::new(1000, 0.001)?;
    /// ban(&mut banned, 7)?;
    /// assert!(banned.contains(&7));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Only a scalable filter fails, when it cannot grow: with [`Error::MemoryLimit`] or
    /// [`Error::OutOfMemory`], or with [`Error::FppOutOfReach`] if the next layer's rate would be
    /// below a blocked filter's reach. The key is not added, and the filter keeps all it had.
    #[inline(always)]
    pub fn try_insert<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<(), Error> {
        self.write(key).map_err(Into::into)
    }

    /// Adds `key`, and returns whether it tested absent before. `true` is certain; a new key gets
    /// `false` at the false-positive rate.
    ///
    /// # Errors
    ///
    /// As [`try_insert`](Self::try_insert).
    #[inline]
    pub fn try_insert_if_new<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<bool, Error> {
        self.write(key).map_err(Into::into)
    }

    /// Adds all of `keys`, overlapping their cache misses.
    ///
    /// # Errors
    ///
    /// As [`try_insert`](Self::try_insert). The keys before the first that found no room are added.
    #[inline(always)]
    pub fn try_insert_many<Q: Key>(&mut self, keys: &[Q]) -> Result<(), Error> {
        self.write_many(keys, unwanted(keys.len()))
            .map_err(Into::into)
    }

    /// Sets `out[i]` to whether `keys[i]` was new and added, in order.
    ///
    /// # Errors
    ///
    /// As [`try_insert_many`](Self::try_insert_many). `out` is `false` for the keys that found no room.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[inline]
    #[track_caller]
    pub fn try_insert_many_if_new<Q: Key>(
        &mut self,
        keys: &[Q],
        out: &mut [bool],
    ) -> Result<(), Error> {
        self.write_many(keys, out).map_err(Into::into)
    }

    #[inline(always)]
    pub(crate) fn write<A: Answer>(&mut self, key: &(impl Key + ?Sized)) -> Result<A, K::Refusal> {
        let hash = key.hash_key(&self.hasher);
        // Assembly cannot drop the work for an answer, so the shortcut gives none.
        if !A::WANTED && shortcut::insert(self, hash) {
            return Ok(A::keep(false));
        }
        let mut outcome = Ok(());
        let answer = pipeline::one(self.kernel, Insert::new(&mut self.bits, &mut outcome), hash);
        outcome.map(|()| answer)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn write_many<A: Answer>(
        &mut self,
        keys: &[impl Key],
        out: &mut [A],
    ) -> Result<(), K::Refusal> {
        let batch = Batch::new(&self.hasher, keys, out);
        if !batch.is_short() {
            return self.bits.insert_batch(self.kernel, batch);
        }
        self.write_each(keys, out)
    }

    /// As a function of its own, it knows that writing a block changes none of the filter's fields.
    #[inline]
    fn write_each<A: Answer>(
        &mut self,
        keys: &[impl Key],
        out: &mut [A],
    ) -> Result<(), K::Refusal> {
        out.fill_with(|| A::keep(false));
        for (answer, key) in out.iter_mut().zip(keys) {
            *answer = self.write(key)?;
        }
        Ok(())
    }
}

/// What a caller keeps of "was the key new?". A `()` drops it, and the compiler the work behind it.
pub(crate) trait Answer {
    const WANTED: bool;

    fn keep(is_new: bool) -> Self;
}

impl Answer for bool {
    const WANTED: bool = true;

    #[inline(always)]
    fn keep(is_new: bool) -> bool {
        is_new
    }
}

impl Answer for () {
    const WANTED: bool = false;

    #[inline(always)]
    fn keep(_: bool) {}
}

/// Room for `count` answers that nobody wants. It takes no memory.
#[inline(always)]
pub(crate) fn unwanted(count: usize) -> &'static mut [()] {
    alloc::vec![(); count].leak()
}

/// Inserts keys until one is refused.
pub(crate) struct Insert<'a, K: KindOps, A> {
    bits: &'a mut K,
    outcome: &'a mut Result<(), K::Refusal>,
    answer: PhantomData<A>,
}

impl<'a, K: KindOps, A: Answer> Insert<'a, K, A> {
    #[inline(always)]
    fn new(bits: &'a mut K, outcome: &'a mut Result<(), K::Refusal>) -> Self {
        Self {
            bits,
            outcome,
            answer: PhantomData,
        }
    }

    #[inline(always)]
    pub(crate) fn run(
        kernel: Kernel,
        bits: &mut K,
        batch: Batch<'_, impl Key, A>,
    ) -> Result<(), K::Refusal> {
        let mut outcome = Ok(());
        pipeline::many(kernel, Insert::new(bits, &mut outcome), batch);
        outcome
    }
}

impl<K: KindOps, A: Answer> Operation for Insert<'_, K, A> {
    type Answer = A;
    const VECTORIZED: bool = K::VECTORIZED;

    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.bits.size_in_bytes()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.bits.prefetch(hash);
    }

    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        self.bits.prepare(simd, chunk);
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> A {
        if self.outcome.is_ok() {
            match self.bits.insert(simd, hash) {
                Ok(answer) => return answer,
                Err(refusal) => *self.outcome = Err(refusal),
            }
        }
        A::keep(false)
    }

    #[inline(always)]
    fn apply_chunk<S: ChunkSimd>(&mut self, simd: S, chunk: &mut Chunk, out: &mut [A; CHUNK]) {
        if self.outcome.is_ok() {
            *self.outcome = self.bits.insert_chunk(simd, chunk, out);
        } else {
            out.fill_with(|| A::keep(false));
        }
    }
}
