//! What a lookup needs of blocks, whether or not threads share them.

use crate::batch::Prefetch;
use crate::simd::{Block, Chunk, ChunkSimd, Simd};
use crate::storage::Blocks;

pub(super) trait Array: Prefetch {
    type Slot;

    fn slots(&self) -> &[Self::Slot];

    fn slot(&self, hash: u64) -> &Self::Slot;

    /// That of the `index`th key of a prepared `chunk`.
    fn slot_at(&self, chunk: &Chunk, index: usize) -> &Self::Slot;

    fn load<S: Simd>(simd: S, slot: &Self::Slot) -> S::Lanes;
}

impl Prefetch for Blocks {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.bytes().len()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        Blocks::prefetch(self, hash);
    }

    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        Blocks::prepare(self, simd, chunk);
    }
}

impl Array for Blocks {
    type Slot = Block;

    #[inline(always)]
    fn slots(&self) -> &[Block] {
        self
    }

    #[inline(always)]
    fn slot(&self, hash: u64) -> &Block {
        self.pick(hash)
    }

    #[inline(always)]
    fn slot_at(&self, chunk: &Chunk, index: usize) -> &Block {
        self.pick_at(chunk, index)
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, block: &Block) -> S::Lanes {
        simd.load(block)
    }
}

#[cfg(feature = "std")]
mod shared {
    use core::sync::atomic::AtomicU64;

    use super::*;
    use crate::simd::prefetch;
    use crate::storage::AtomicBlocks;

    impl Prefetch for AtomicBlocks {
        #[inline(always)]
        fn size_in_bytes(&self) -> usize {
            size_of_val(self.words())
        }

        #[inline(always)]
        fn prefetch(&self, hash: u64) {
            prefetch(self.pick(hash));
        }

        #[inline(always)]
        fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
            AtomicBlocks::prepare(self, simd, chunk);
        }
    }

    impl Array for AtomicBlocks {
        type Slot = [AtomicU64; 8];

        #[inline(always)]
        fn slots(&self) -> &[Self::Slot] {
            self.blocks()
        }

        #[inline(always)]
        fn slot(&self, hash: u64) -> &Self::Slot {
            self.pick(hash)
        }

        #[inline(always)]
        fn slot_at(&self, chunk: &Chunk, index: usize) -> &Self::Slot {
            self.pick_at(chunk, index)
        }

        #[inline(always)]
        fn load<S: Simd>(simd: S, block: &Self::Slot) -> S::Lanes {
            simd.load_shared(block)
        }
    }
}
