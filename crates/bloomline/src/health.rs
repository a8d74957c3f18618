//! What a filter's bits say about it.

use libm::{log1p, round, sqrt};

use crate::block::{Block, LANES};
use crate::sizing::{Shape, equal_hash_rate, lanes};

/// The state of a filter, read from its bits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Health {
    /// The share of bits that are set, or of counters that are not zero.
    pub fill_ratio: f64,
    /// About how many distinct keys it holds.
    pub estimated_keys: u64,
    /// The false-positive probability that it has now.
    pub fpp: f64,
    /// Whether it holds more keys than its capacity, by more than the estimate's error.
    pub over_capacity: bool,
    /// Whether 99% of it is set. It then passes most keys, and `estimated_keys` may be far too low.
    pub saturated: bool,
}

impl Health {
    pub(crate) fn new(fill_ratio: f64, keys: f64, fpp: f64, capacity: u64) -> Self {
        let capacity = capacity as f64;
        Self {
            fill_ratio,
            estimated_keys: round(keys) as u64,
            fpp: (fpp + equal_hash_rate(keys)).min(1.0),
            over_capacity: keys > capacity * 1.01 + 2.0 * sqrt(capacity),
            saturated: fill_ratio >= 0.99,
        }
    }

    /// The health of an array in a lane layout, where `block` gives a bit for each cell in use.
    pub(crate) fn of_lanes(
        shape: Shape,
        cells_per_block: u64,
        block: impl Fn(usize) -> Block,
    ) -> Self {
        let cells_per_lane = cells_per_block as f64 / LANES as f64;
        let census = Census::take(shape.blocks, cells_per_block, &block);
        let keys = census.keys(shape.k);

        // This costs far more per block than a count of bits, and a sample this large is enough.
        let sample = (0..shape.blocks as usize).step_by(shape.blocks.div_ceil(1 << 20) as usize);
        let rates = sample.clone().map(|index| {
            let fills = block(index).lanes().map(|lane| lane.count_ones());
            lanes::block_rate(shape.k, fills.map(|set| f64::from(set) / cells_per_lane))
        });
        let fpp = rates.sum::<f64>() / sample.len() as f64
            + lanes::equal_mask_rate(keys / shape.blocks as f64);
        Self::new(census.fill_ratio(), keys, fpp, shape.capacity)
    }

    /// The health of arrays that a query tries in turn, each given with its size.
    pub(crate) fn of_parts(parts: &[(Self, u64)], keys: f64, fpp: f64) -> Self {
        let size: u64 = parts.iter().map(|(_, size)| size).sum();
        let set: f64 = parts
            .iter()
            .map(|(part, size)| part.fill_ratio * *size as f64)
            .sum();
        Self {
            fill_ratio: set / size as f64,
            estimated_keys: round(keys) as u64,
            fpp,
            over_capacity: parts.iter().any(|(part, _)| part.over_capacity),
            saturated: parts.iter().any(|(part, _)| part.saturated),
        }
    }
}

/// The health of a blocked filter whose bits were counted elsewhere. Its rate is the model's.
#[cfg(feature = "std")]
pub fn health_from_count(plan: &crate::Plan<crate::BlockedFilter>, set_bits: u64) -> Health {
    let census = Census {
        set: set_bits as f64,
        cells: (plan.shape.blocks * Block::BITS) as f64,
    };
    let keys = census.keys(plan.k());
    Health {
        fpp: plan.fpp_at(round(keys) as u64),
        ..Health::new(census.fill_ratio(), keys, 0.0, plan.capacity())
    }
}

/// The chance of at least one of two independent events.
pub(crate) fn either(a: f64, b: f64) -> f64 {
    a + b - a * b
}

/// How many of an array's cells are in use.
pub(crate) struct Census {
    set: f64,
    cells: f64,
}

impl Census {
    pub(crate) fn take(blocks: u64, cells_per_block: u64, block: impl Fn(usize) -> Block) -> Self {
        let set: u64 = (0..blocks as usize)
            .map(|index| u64::from(block(index).count_ones()))
            .sum();
        Self {
            set: set as f64,
            cells: (blocks * cells_per_block) as f64,
        }
    }

    pub(crate) fn fill_ratio(&self) -> f64 {
        self.set / self.cells
    }

    /// The relative variance of a count of keys taken from it, if they fell at random.
    #[cfg(feature = "std")]
    pub(crate) fn noise(&self) -> f64 {
        let set = self.set.clamp(0.5, self.cells - 0.5);
        let hits_per_cell = -log1p(-set / self.cells);
        set / (self.cells - set) / (self.cells * hits_per_cell * hits_per_cell)
    }

    /// The distinct keys that would leave this many cells in use, at `k` cells each.
    pub(crate) fn keys(&self, k: u32) -> f64 {
        self.keys_at_chance(f64::from(k) / self.cells)
    }

    /// The same, given the chance that a key uses any one cell.
    pub(crate) fn keys_at_chance(&self, chance: f64) -> f64 {
        // A full array would mean endless keys; half a cell less gives the least that is likely.
        log1p(-self.set.min(self.cells - 0.5) / self.cells) / log1p(-chance)
    }
}
