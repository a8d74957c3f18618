//! All of a key's bits in the cheaper of two blocks.
//!
//! The idea and the cost are from Schmitz, Zentgraf and Rahmann, "Blocked Bloom Filters with
//! Choices" (SEA 2025).

mod model;
mod table;

use core::convert::Infallible;

use super::{Blocked, Cells, Census, Fixed, Insert, Model, Probe, Shape, lanes};
use crate::batch::{Answer, Prefetch};
use crate::simd::{BIT, Block, Lanes, Rows, Simd, next_hash, prefetch};
use crate::{FilterKind, Health};

/// The layout of a [`CompactFilter`](crate::CompactFilter).
#[derive(Clone, Copy, Debug)]
pub struct Compact(&'static Rows);

/// Costs are in units of 2^-24, so that every platform makes the same choices.
const ONE: u64 = 1 << 24;

/// 1.618^(bits set / 128), for each number of bits set.
static CROWDING: [u32; Block::BITS as usize + 1] = {
    const RATIO: u64 = 16_840_405;
    let mut costs = [ONE as u32; _];
    let mut set = 1;
    while set < costs.len() {
        costs[set] = (costs[set - 1] as u64 * RATIO / ONE) as u32;
        set += 1;
    }
    costs
};

/// k times the cost of putting `mask` in `block`: its crowding afterwards, plus the share of the
/// mask that is new to it.
#[inline(always)]
fn cost<S: Simd>(simd: S, block: &Block, mask: S::Lanes, k: u32) -> u64 {
    let added = simd.load(block).lacks(mask).count_nonzero();
    let after = block.count_ones() + added;
    u64::from(CROWDING[after as usize]) * u64::from(k) + u64::from(added) * ONE
}

impl Prefetch for Fixed<Compact> {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.blocks.bytes().len()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        prefetch(self.blocks.pick(hash));
        prefetch(self.blocks.pick(next_hash(hash)));
    }
}

impl Probe for Fixed<Compact> {
    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        let mask = self.layout.0.mask(simd, BIT, hash);
        let (first, second) = (self.blocks.pick(hash), self.blocks.pick(next_hash(hash)));
        simd.load(first).covers(mask) | simd.load(second).covers(mask)
    }
}

impl Insert for Fixed<Compact> {
    type Refusal = Infallible;

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Infallible> {
        if self.contains(simd, hash) {
            return Ok(A::keep(false));
        }
        let mask = self.layout.0.mask(simd, BIT, hash);
        let (k, other) = (self.shape.k, next_hash(hash));
        let other_is_cheaper = cost(simd, self.blocks.pick(other), mask, k)
            < cost(simd, self.blocks.pick(hash), mask, k);
        let choice = core::hint::select_unpredictable(other_is_cheaper, other, hash);
        simd.set(self.blocks.pick_mut(choice), mask);
        Ok(A::keep(true))
    }
}

impl Cells for Compact {
    const MODEL: Model = Model {
        kind: FilterKind::Compact,
        margin: 1.03,
        rate: model::rate,
        ..Blocked::MODEL
    };

    fn of(shape: Shape) -> Self {
        Self(Rows::for_k(shape.k))
    }

    /// Filters that filled apart did not even out each other's load, so the rate can break early.
    fn breaks_rate(shape: Shape, block: impl Fn(usize) -> Block) -> bool {
        // The rate of a few blocks varies widely by chance.
        let allowance = 1.1 + 3.0 / libm::sqrt(shape.blocks as f64);
        Self::health(shape, block).fpp > Self::MODEL.fpp(shape, shape.capacity) * allowance
    }

    fn health(shape: Shape, block: impl Fn(usize) -> Block) -> Health {
        let census = Census::take(shape.blocks, Self::CELLS_PER_BLOCK, &block);
        // A key whose two candidates are one block has no choice, and so saves no bits.
        let with_a_choice = 1.0 - 1.0 / shape.blocks as f64;
        let hidden = model::keys_per_apparent_key(shape.k, census.fill_ratio()) - 1.0;
        let keys = census.keys(shape.k) * (1.0 + with_a_choice * hidden);
        let fpp = model::either_block(lanes::rate_now(&census, shape, block), shape.blocks as f64);
        Health::new(&census, shape, keys, fpp)
    }
}
