//! Layout 1: the hash's low half picks a row of k of the sixteen lanes, and a bit in each.

use core::marker::PhantomData;

use super::array::Array;
use crate::batch::{Answer, Step};
use crate::simd::{BIT, CHUNK, Chunk, ChunkSimd, Lanes, Rows, Simd};
use crate::storage::Blocks;

pub(super) struct Test(pub(super) &'static Rows);

impl<B: Array> Step<&B> for Test {
    type Answer = bool;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, blocks: &mut &B, hash: u64) -> bool {
        B::load(simd, blocks.slot(hash)).covers(self.0.mask(simd, BIT, hash))
    }

    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        simd.pick_rows(self.0.patterns, chunk);
    }

    #[inline(always)]
    fn apply_chunk<S: ChunkSimd>(
        &mut self,
        simd: S,
        blocks: &mut &B,
        chunk: &mut Chunk,
        _: &mut [bool; CHUNK],
    ) {
        simd.find_keys(
            BIT,
            chunk,
            #[inline(always)]
            |chunk, index| B::load(simd, blocks.slot_at(chunk, index)),
        );
    }

    #[inline(always)]
    fn settle<S: ChunkSimd>(simd: S, chunk: &Chunk, out: &mut [bool; CHUNK]) {
        simd.settle(chunk, out);
    }
}

pub(super) struct Set<A>(pub(super) &'static Rows, pub(super) PhantomData<A>);

impl<A: Answer> Step<&mut Blocks> for Set<A> {
    type Answer = A;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, blocks: &mut &mut Blocks, hash: u64) -> A {
        let mask = self.0.mask(simd, BIT, hash);
        A::keep(simd.set(blocks.pick_mut(hash), mask))
    }

    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        simd.pick_rows(self.0.patterns, chunk);
    }

    #[inline(always)]
    fn apply_chunk<S: ChunkSimd>(
        &mut self,
        simd: S,
        blocks: &mut &mut Blocks,
        chunk: &mut Chunk,
        out: &mut [A; CHUNK],
    ) {
        let chunk = &*chunk;
        blocks.change_chunk(
            chunk,
            out,
            #[inline(always)]
            |index, block| A::keep(simd.set(block, simd.mask(BIT, chunk, index))),
        );
    }
}
