//! Layout 2: each of eight bytes picks a bit, in one lane of either half of the block.

use core::cell::Cell;
use core::marker::PhantomData;

use super::array::Array;
use crate::batch::{Answer, BriefStep, Step};
use crate::simd::{ALL_FOUND, Block, CHUNK, Chunk, ChunkSimd, Lanes, Simd, picks_of, spill};
use crate::storage::Blocks;

#[inline(always)]
pub(super) fn covers<S: Simd>(simd: S, block: S::Lanes, hash: u64) -> bool {
    simd.find_picks(block, picks_of(hash)) == ALL_FOUND
}

pub(super) struct Test;

impl<B: Array> Step<&B> for Test {
    type Answer = bool;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, blocks: &mut &B, hash: u64) -> bool {
        covers(simd, B::load(simd, blocks.slot(hash)), hash)
    }

    #[inline(always)]
    fn apply_chunk<S: ChunkSimd>(
        &mut self,
        simd: S,
        blocks: &mut &B,
        chunk: &mut Chunk,
        _: &mut [bool; CHUNK],
    ) {
        simd.find_chunk_picks(
            chunk,
            #[inline(always)]
            |chunk, index| B::load(simd, blocks.slot_at(chunk, index)),
        );
    }

    #[inline(always)]
    fn settle<S: ChunkSimd>(_: S, chunk: &Chunk, out: &mut [bool; CHUNK]) {
        for (slot, found) in out.iter_mut().zip(chunk.found_picks()) {
            *slot = found == ALL_FOUND;
        }
    }
}

impl<'a, B: Array> BriefStep<&'a B> for Test {
    type Slot = B::Slot;
    type Finding = u8;

    #[inline(always)]
    fn slots<'b>(blocks: &'b mut &'a B) -> &'b [B::Slot] {
        blocks.slots()
    }

    #[inline(always)]
    fn probe<S: Simd>(simd: S, block: &B::Slot, picks: u64) -> u8 {
        simd.find_picks(B::load(simd, block), picks)
    }

    #[inline(always)]
    fn answer(found: u8) -> bool {
        found == ALL_FOUND
    }
}

pub(super) struct Set<A>(pub(super) PhantomData<A>);

impl<A: Answer> Step<&mut Blocks> for Set<A> {
    type Answer = A;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, blocks: &mut &mut Blocks, hash: u64) -> A {
        let mask = simd.mask_of_picks(picks_of(hash));
        A::keep(simd.set(blocks.pick_mut(hash), mask))
    }

    #[inline(always)]
    fn apply_chunk<S: ChunkSimd>(
        &mut self,
        simd: S,
        blocks: &mut &mut Blocks,
        chunk: &mut Chunk,
        out: &mut [A; CHUNK],
    ) {
        let mut shifts = simd.shifts(chunk);
        let shifts = &*spill(&mut shifts);
        blocks.change_chunk(
            chunk,
            out,
            #[inline(always)]
            |index, block| A::keep(simd.set(block, simd.mask_of_shifts(shifts[index]))),
        );
    }
}

impl<'a, A: Answer> BriefStep<&'a mut Blocks> for Set<A> {
    type Slot = Cell<Block>;
    type Finding = A;

    #[inline(always)]
    fn slots<'b>(blocks: &'b mut &'a mut Blocks) -> &'b [Cell<Block>] {
        Cell::from_mut(&mut blocks[..]).as_slice_of_cells()
    }

    #[inline(always)]
    fn probe<S: Simd>(simd: S, block: &Cell<Block>, picks: u64) -> A {
        let (before, mask) = (simd.load(&block.get()), simd.mask_of_picks(picks));
        block.set(before.or(mask).to_block());
        A::keep(!before.covers(mask))
    }

    #[inline(always)]
    fn answer(is_new: A) -> A {
        is_new
    }
}
