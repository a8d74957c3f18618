//! All of a key's bits in one 512-bit block.
//!
//! The hash's high bits pick the block, and the layout makes a mask of the hash. A key is present if
//! its block covers its mask, and an insert ORs the mask in. A batch asks only once which layout it has.

mod array;
mod halves;
mod rows;
mod sizing;

use core::convert::Infallible;
use core::marker::PhantomData;

use array::Array;
pub(crate) use sizing::is_same_request;

use super::{
    Cells, FillRun, Fixed, InOneBlock, Insert, Intersecting, Model, Probe, Request, Shape,
    fill_run, lanes,
};
use crate::batch::{self, Answer, Batch, Prefetch, Step};
use crate::key::Form;
#[cfg(target_arch = "x86_64")]
use crate::simd::Inline;
use crate::simd::{BIT, Block, Lanes, Rows, Simd, index_in, picks_of};
use crate::{Error, Health, Kernel, Key, KeyHasher, KeyType};

/// The layouts of a [`BlockedFilter`](crate::BlockedFilter).
#[derive(Clone, Copy, Debug)]
pub struct Blocked {
    /// Those of layout 1. In layout 2, only assembly reads their constants.
    pub(crate) rows: &'static Rows,
    /// Whether it is layout 2, as a scalable or rotating filter's arrays never are.
    pub(crate) in_halves: bool,
}

impl Blocked {
    #[inline(always)]
    fn mask<S: Simd>(self, simd: S, hash: u64) -> S::Lanes {
        if self.in_halves {
            simd.mask_of_picks(picks_of(hash))
        } else {
            self.rows.mask(simd, BIT, hash)
        }
    }

    #[inline(always)]
    fn covers<S: Simd>(self, simd: S, block: S::Lanes, hash: u64) -> bool {
        if self.in_halves {
            halves::covers(simd, block, hash)
        } else {
            block.covers(self.rows.mask(simd, BIT, hash))
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn inline(self, kernel: Kernel) -> Option<Inline> {
        kernel.inline_if(true, self.rows, self.in_halves)
    }

    /// The same, unless integers are hashed as their digits.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn inline_for_integers(self, kernel: Kernel, hasher: &KeyHasher) -> Option<Inline> {
        let are_values = hasher.settings.key_type != KeyType::Text;
        kernel.inline_if(are_values, self.rows, self.in_halves)
    }

    #[inline(always)]
    fn contains_batch(self, kernel: Kernel, blocks: &impl Array, batch: Batch<'_, impl Key, bool>) {
        if self.in_halves {
            batch::many_brief(kernel, halves::Test, blocks, batch);
        } else {
            batch::many(kernel, rows::Test(self.rows), blocks, batch);
        }
    }
}

/// This and the next take one block. Handed the filter, a call would make its caller's loop read
/// every field anew.
impl Step<&Block> for Blocked {
    type Answer = bool;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, block: &mut &Block, hash: u64) -> bool {
        self.covers(simd, simd.load(block), hash)
    }
}

struct Set<A>(Blocked, PhantomData<A>);

impl<A: Answer> Step<&mut Block> for Set<A> {
    type Answer = A;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, block: &mut &mut Block, hash: u64) -> A {
        A::keep(simd.set(block, self.0.mask(simd, hash)))
    }
}

impl Cells for Blocked {
    const MODEL: Model = sizing::ROWS;
    const FILL_RUN: Option<FillRun<Self>> = Some(fill_run);

    fn of(shape: Shape) -> Self {
        Self {
            rows: Rows::for_k(shape.k),
            in_halves: shape.layout == 2,
        }
    }

    fn size(request: Request) -> Result<Shape, Error> {
        sizing::size(request)
    }

    fn check(shape: Shape) -> Result<(), Error> {
        match shape.layout {
            2 => sizing::check_k(shape.k),
            _ => Ok(()),
        }
    }

    fn fpp(shape: Shape, keys: u64) -> f64 {
        match shape.layout {
            2 => sizing::HALVES.fpp(shape, keys),
            _ => sizing::ROWS.fpp(shape, keys),
        }
    }

    fn health(shape: Shape, block: impl Fn(usize) -> Block) -> Health {
        match shape.layout {
            2 => sizing::health_of_halves(shape, block),
            _ => lanes::health(shape, Self::CELLS_PER_BLOCK, block),
        }
    }
}

impl Intersecting for Blocked {}

impl Prefetch for Fixed<Blocked> {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.blocks.size_in_bytes()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.blocks.prefetch(hash);
    }
}

impl Probe for Fixed<Blocked> {
    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        let block = simd.load(self.blocks.pick(hash));
        self.layout.covers(simd, block, hash)
    }

    #[inline(always)]
    fn contains_one(&self, kernel: Kernel, hash: u64) -> bool {
        #[cfg(target_arch = "x86_64")]
        if let Some(inline) = self.layout.inline(kernel) {
            return inline.covers(&self.blocks, hash);
        }
        batch::one(kernel, self.layout, self.blocks.pick(hash), hash)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn contains_key(&self, kernel: Kernel, hasher: &KeyHasher, key: &(impl Key + ?Sized)) -> bool {
        let Form::Integer(value) = key.form() else {
            return self.contains_one(kernel, key.hash_key(hasher));
        };
        let Some(inline) = self.layout.inline_for_integers(kernel, hasher) else {
            let hash = batch::hash_seldom(*hasher, key);
            return batch::one_seldom(kernel, self.layout, self.blocks.pick(hash), hash);
        };
        inline.with_integer(
            hasher,
            value,
            #[inline(always)]
            |inline, hash| inline.covers(&self.blocks, hash),
        )
    }

    #[inline(always)]
    fn contains_batch(&self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        self.layout.contains_batch(kernel, &self.blocks, batch);
    }
}

impl Insert for Fixed<Blocked> {
    type Refusal = Infallible;

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Infallible> {
        let mask = self.layout.mask(simd, hash);
        Ok(A::keep(simd.set(self.blocks.pick_mut(hash), mask)))
    }

    #[inline(always)]
    fn insert_one<A: Answer>(&mut self, kernel: Kernel, hash: u64) -> Result<A, Infallible> {
        #[cfg(target_arch = "x86_64")]
        if let Some(inline) = self.layout.inline(kernel) {
            return Ok(A::keep(inline.set(&mut self.blocks, hash, A::WANTED)));
        }
        let step = Set(self.layout, PhantomData);
        Ok(batch::one(kernel, step, self.blocks.pick_mut(hash), hash))
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn insert_key<A: Answer>(
        &mut self,
        kernel: Kernel,
        hasher: &KeyHasher,
        key: &(impl Key + ?Sized),
    ) -> Result<A, Infallible> {
        let Form::Integer(value) = key.form() else {
            return self.insert_one(kernel, key.hash_key(hasher));
        };
        let blocks = &mut *self.blocks;
        let Some(inline) = self.layout.inline_for_integers(kernel, hasher) else {
            let (step, hash) = (
                Set(self.layout, PhantomData),
                batch::hash_seldom(*hasher, key),
            );
            let block = &mut blocks[index_in(blocks, hash)];
            return Ok(batch::one_seldom(kernel, step, block, hash));
        };
        Ok(A::keep(inline.with_integer(
            hasher,
            value,
            #[inline(always)]
            |inline, hash| inline.set(blocks, hash, A::WANTED),
        )))
    }

    #[inline(always)]
    fn insert_batch<A: Answer>(
        &mut self,
        kernel: Kernel,
        batch: Batch<'_, impl Key, A>,
    ) -> Result<(), Infallible> {
        let (Blocked { rows, in_halves }, blocks) = (self.layout, &mut self.blocks);
        if in_halves {
            batch::many_brief(kernel, halves::Set(PhantomData), blocks, batch);
        } else {
            batch::many(kernel, rows::Set(rows, PhantomData), blocks, batch);
        }
        Ok(())
    }
}

impl InOneBlock for Blocked {
    #[inline(always)]
    fn set_in<S: Simd>(self, simd: S, block: &mut Block, hash: u64, _: u64) {
        simd.set(block, self.mask(simd, hash));
    }
}

/// The same bits, on atomics.
#[cfg(feature = "std")]
pub(super) mod shared {
    use super::super::atomic::Atomic;
    use super::super::shared::{Shared, SharedInsert, claim_key};
    use super::*;
    use crate::simd::{Chunk, ChunkSimd};
    use crate::storage::SharedWords;

    /// The array of a [`ConcurrentFilter`](crate::ConcurrentFilter).
    pub type Concurrent = Atomic<Blocked>;

    impl Concurrent {
        #[inline(always)]
        pub(crate) fn set<S: Simd>(&self, simd: S, hash: u64) {
            let mask = self.layout.mask(simd, hash);
            self.blocks.pick(hash).set(&mask.to_block());
        }
    }

    impl Prefetch for Shared<Concurrent> {
        #[inline(always)]
        fn size_in_bytes(&self) -> usize {
            self.0.blocks.size_in_bytes()
        }

        #[inline(always)]
        fn prefetch(&self, hash: u64) {
            self.0.blocks.prefetch(hash);
        }

        #[inline(always)]
        fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
            self.0.blocks.prepare(simd, chunk);
        }
    }

    impl Probe for Shared<Concurrent> {
        #[inline(always)]
        fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
            let block = simd.load_shared(self.0.blocks.pick(hash));
            self.0.layout.covers(simd, block, hash)
        }

        #[inline(always)]
        fn contains_batch(&self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
            (self.0.layout).contains_batch(kernel, &self.0.blocks, batch);
        }
    }

    impl SharedInsert for Shared<Concurrent> {
        #[inline(always)]
        fn insert_shared<S: Simd, A: Answer>(&self, simd: S, hash: u64) -> A {
            if !A::WANTED {
                self.0.set(simd, hash);
            }
            A::keep(
                A::WANTED
                    && claim_key(
                        self,
                        simd,
                        hash,
                        #[inline(always)]
                        || self.0.set(simd, hash),
                    ),
            )
        }

        fn clear(&self) {
            self.0.blocks.clear();
        }
    }
}
