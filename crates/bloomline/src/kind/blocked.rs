//! All of a key's bits in one 512-bit block.
//!
//! The hash's high bits pick the block. Its low half makes the mask, which has one bit in each of k
//! of the block's sixteen lanes. A key is present if its block covers its mask, and an insert ORs
//! the mask in.

use core::convert::Infallible;
use core::marker::PhantomData;

use super::{
    Cells, Classic, FillRun, Fixed, InOneBlock, Insert, Intersecting, Model, Probe, Shape,
    fill_run, lanes,
};
use crate::batch::{self, Answer, Prefetch, Step};
use crate::simd::{BIT, Block, CHUNK, Chunk, ChunkSimd, LANES, Lanes, Rows, Simd};
use crate::{FilterKind, Health, Kernel};

/// The layout of a [`BlockedFilter`](crate::BlockedFilter).
#[derive(Clone, Copy, Debug)]
pub struct Blocked(pub(crate) &'static Rows);

impl Cells for Blocked {
    const MODEL: Model = Model {
        kind: FilterKind::Blocked,
        max_k: LANES as u32,
        k_range: "from 1 to 16",
        // There are 256 rows where the model has every choice of k lanes.
        margin: 1.02,
        fewest_keys_per_block: 1,
        fallback: Some(&Classic::MODEL),
        rate: lanes::rate::<32>,
    };
    const FILL_RUN: Option<FillRun<Self>> = Some(fill_run);

    fn for_k(k: u32) -> Self {
        Self(Rows::for_k(k))
    }

    fn health(shape: Shape, block: impl Fn(usize) -> Block) -> Health {
        lanes::health(shape, Self::CELLS_PER_BLOCK, block)
    }
}

impl Intersecting for Blocked {}

/// Returns whether the block lacked any of the mask.
#[inline(always)]
pub(super) fn set<S: Simd>(simd: S, block: &mut Block, mask: S::Lanes) -> bool {
    let before = simd.load(block);
    *block = before.or(mask).to_block();
    !before.covers(mask)
}

impl Prefetch for Fixed<Blocked> {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.blocks.bytes().len()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.blocks.prefetch(hash);
    }

    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        self.blocks.prepare(simd, chunk);
        simd.pick_rows(self.layout.0.patterns, chunk);
    }
}

impl Probe for Fixed<Blocked> {
    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        let block = simd.load(self.blocks.pick(hash));
        block.covers(self.layout.0.mask(simd, BIT, hash))
    }

    #[inline(always)]
    fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, _: &mut [bool; CHUNK]) {
        simd.find_keys(
            BIT,
            chunk,
            #[inline(always)]
            |chunk, index| simd.load(self.blocks.pick_at(chunk, index)),
        );
    }

    #[inline(always)]
    fn contains_one(&self, kernel: Kernel, hash: u64) -> bool {
        #[cfg(target_arch = "x86_64")]
        if let Some(kernel) = kernel.inline() {
            return kernel.covers(&self.blocks, self.layout.0, hash);
        }
        batch::one(kernel, self.layout, self.blocks.pick(hash), hash)
    }
}

impl Insert for Fixed<Blocked> {
    type Refusal = Infallible;

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Infallible> {
        let mask = self.layout.0.mask(simd, BIT, hash);
        Ok(A::keep(set(simd, self.blocks.pick_mut(hash), mask)))
    }

    #[inline(always)]
    fn insert_chunk<S: ChunkSimd, A: Answer>(
        &mut self,
        simd: S,
        chunk: &Chunk,
        out: &mut [A; CHUNK],
    ) -> Result<(), Infallible> {
        self.blocks.change_chunk(
            chunk,
            out,
            #[inline(always)]
            |index, block| A::keep(set(simd, block, simd.mask(BIT, chunk, index))),
        );
        Ok(())
    }

    #[inline(always)]
    fn insert_one<A: Answer>(&mut self, kernel: Kernel, hash: u64) -> Result<A, Infallible> {
        // Assembly cannot drop the work for an answer, so it gives none.
        #[cfg(target_arch = "x86_64")]
        if let (false, Some(kernel)) = (A::WANTED, kernel.inline()) {
            kernel.set(&mut self.blocks, self.layout.0, hash);
            return Ok(A::keep(false));
        }
        let step = Set(self.layout, PhantomData);
        Ok(batch::one(kernel, step, self.blocks.pick_mut(hash), hash))
    }
}

/// This and the next take one block. Handed the filter, a call would make its caller's loop read
/// every field anew.
impl Step<&Block> for Blocked {
    type Answer = bool;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, block: &mut &Block, hash: u64) -> bool {
        simd.load(block).covers(self.0.mask(simd, BIT, hash))
    }
}

struct Set<A>(Blocked, PhantomData<A>);

impl<A: Answer> Step<&mut Block> for Set<A> {
    type Answer = A;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, block: &mut &mut Block, hash: u64) -> A {
        A::keep(set(simd, block, self.0.0.mask(simd, BIT, hash)))
    }
}

impl InOneBlock for Blocked {
    #[inline(always)]
    fn set_in<S: Simd>(self, simd: S, block: &mut Block, hash: u64, _: u64) {
        set(simd, block, self.0.mask(simd, BIT, hash));
    }
}

/// The same bits, on atomics.
#[cfg(feature = "std")]
pub(super) mod shared {
    use super::super::atomic::Atomic;
    use super::super::shared::{Shared, SharedInsert, claim_key};
    use super::*;
    use crate::simd::prefetch;
    use crate::storage::SharedWords;

    /// The array of a [`ConcurrentFilter`](crate::ConcurrentFilter).
    pub type Concurrent = Atomic<Blocked>;

    impl Concurrent {
        #[inline(always)]
        pub(crate) fn set<S: Simd>(&self, simd: S, hash: u64) {
            let mask = self.layout.0.mask(simd, BIT, hash);
            self.blocks.pick(hash).set(&mask.to_block());
        }
    }

    impl Prefetch for Shared<Concurrent> {
        #[inline(always)]
        fn size_in_bytes(&self) -> usize {
            self.0.shape.size_in_bytes() as usize
        }

        #[inline(always)]
        fn prefetch(&self, hash: u64) {
            prefetch(self.0.blocks.pick(hash));
        }

        #[inline(always)]
        fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
            self.0.blocks.prepare(simd, chunk);
            simd.pick_rows(self.0.layout.0.patterns, chunk);
        }
    }

    impl Probe for Shared<Concurrent> {
        #[inline(always)]
        fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
            let block = simd.load_shared(self.0.blocks.pick(hash));
            block.covers(self.0.layout.0.mask(simd, BIT, hash))
        }

        #[inline(always)]
        fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, _: &mut [bool; CHUNK]) {
            simd.find_keys(
                BIT,
                chunk,
                #[inline(always)]
                |chunk, index| simd.load_shared(self.0.blocks.pick_at(chunk, index)),
            );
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
