//! A 4-bit counter in place of each bit, with all of a key's in one block.
//!
//! The block and the mask are those of the blocked layout, with each bit moved to its counter's lowest.

use core::convert::Infallible;

use super::{Blocked, Cells, Fixed, Insert, Intersecting, Model, Probe, Shape, lanes};
use crate::batch::{self, Answer, Batch, Prefetch, Step};
use crate::simd::{Block, CHUNK, COUNTER, Chunk, ChunkSimd, Lanes, Portable, Rows, Simd};
use crate::{FilterKind, Health, Kernel, Key};

/// The layout of a [`CountingFilter`](crate::CountingFilter).
#[derive(Clone, Copy, Debug)]
pub struct Counting(&'static Rows);

/// Sets the lowest bit of each counter if it is not zero. The other bits mean nothing.
#[inline(always)]
fn in_use<V: Lanes>(counters: V) -> V {
    let pairs = counters.or(counters.shift_right(1));
    pairs.or(pairs.shift_right(2))
}

/// The same if it is 15.
#[inline(always)]
fn stuck<V: Lanes>(counters: V) -> V {
    let pairs = counters.and(counters.shift_right(1));
    pairs.and(pairs.shift_right(2))
}

/// Returns whether any of the key's counters was zero.
#[inline(always)]
fn count<S: Simd>(simd: S, block: &mut Block, ones: S::Lanes) -> bool {
    let counters = simd.load(block);
    *block = counters.add(stuck(counters).lacks(ones)).to_block();
    !in_use(counters).covers(ones)
}

impl Prefetch for Fixed<Counting> {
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

impl Probe for Fixed<Counting> {
    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        let block = simd.load(self.blocks.pick(hash));
        in_use(block).covers(self.layout.0.mask(simd, COUNTER, hash))
    }

    #[inline(always)]
    fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, _: &mut [bool; CHUNK]) {
        simd.find_keys(
            COUNTER,
            chunk,
            #[inline(always)]
            |chunk, index| simd.load(self.blocks.pick_at(chunk, index)),
        );
    }
}

impl Insert for Fixed<Counting> {
    type Refusal = Infallible;

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Infallible> {
        let mask = self.layout.0.mask(simd, COUNTER, hash);
        Ok(A::keep(count(simd, self.blocks.pick_mut(hash), mask)))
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
            |index, block| A::keep(count(simd, block, simd.mask(COUNTER, chunk, index))),
        );
        Ok(())
    }
}

impl Fixed<Counting> {
    #[inline(always)]
    pub(crate) fn remove_batch(&mut self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        if batch.is_short() {
            batch.one_by_one(|hash| batch::one(kernel, Remove, &mut *self, hash));
        } else {
            batch::many(kernel, Remove, self, batch);
        }
    }
}

struct Remove;

impl Step<&mut Fixed<Counting>> for Remove {
    type Answer = bool;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, array: &mut &mut Fixed<Counting>, hash: u64) -> bool {
        let ones = array.layout.0.mask(simd, COUNTER, hash);
        let block = array.blocks.pick_mut(hash);
        let counters = simd.load(block);
        let present = in_use(counters).covers(ones);
        if present {
            *block = counters.sub(stuck(counters).lacks(ones)).to_block();
        }
        present
    }
}

impl Cells for Counting {
    const MODEL: Model = Model {
        kind: FilterKind::Counting,
        rate: lanes::rate::<8>,
        ..Blocked::MODEL
    };
    const CELLS_PER_BLOCK: u64 = Block::BITS / COUNTER as u64;

    fn of(shape: Shape) -> Self {
        Self(Rows::for_k(shape.k))
    }

    fn health(shape: Shape, block: impl Fn(usize) -> Block) -> Health {
        let cells = |index| Self::cells_in_use(&block(index));
        lanes::health(shape, Self::CELLS_PER_BLOCK, cells)
    }

    #[inline(always)]
    fn unite(ours: u64, theirs: u64) -> u64 {
        zip_counters(ours, theirs, |a, b| (a + b).min(15))
    }

    #[inline(always)]
    fn cells_in_use(block: &Block) -> Block {
        let lowest_bits = Portable.splat(0x1111_1111);
        in_use(Portable.load(block)).and(lowest_bits).to_block()
    }
}

impl Intersecting for Counting {
    #[inline(always)]
    fn intersect(ours: u64, theirs: u64) -> u64 {
        zip_counters(ours, theirs, u8::min)
    }
}

/// Combines two words counter by counter.
#[inline(always)]
fn zip_counters(ours: u64, theirs: u64, combine: impl Fn(u8, u8) -> u8) -> u64 {
    let (ours, theirs) = (ours.to_ne_bytes(), theirs.to_ne_bytes());
    u64::from_ne_bytes(core::array::from_fn(|i| {
        combine(ours[i] & 15, theirs[i] & 15) | combine(ours[i] >> 4, theirs[i] >> 4) << 4
    }))
}
