//! What a filter's bits say about it.

use libm::{expm1, log1p, round, sqrt};

use super::{Shape, equal_hash_rate};
use crate::simd::Block;

/// The state of a filter, read from its bits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Health {
    /// The share of bits that are set, or of counters or slots that are in use.
    pub fill_ratio: f64,
    /// About how many distinct keys it holds. A cuckoo filter counts its inserts.
    pub estimated_keys: u64,
    /// The false-positive probability that it has now.
    pub fpp: f64,
    /// Whether it holds more keys than its capacity, by more than the estimate's error.
    pub over_capacity: bool,
    /// Whether 99% of it is set. It then passes most keys, and `estimated_keys` may be far too low.
    pub saturated: bool,
    /// Whether its keys crowd into some blocks far more than chance allows, as `Prehashed` values
    /// that are not random do. `fpp` is then the rate for keys like those, and `estimated_keys` is too low.
    /// A compact filter spreads such keys by its second choice of block, so it may not show them.
    pub uneven: bool,
}

impl Health {
    pub(crate) fn new(census: &Census, shape: Shape, keys: f64, fpp: f64) -> Self {
        Self {
            fill_ratio: census.fill_ratio(),
            estimated_keys: round(keys) as u64,
            fpp: (fpp + equal_hash_rate(keys)).min(1.0),
            over_capacity: is_over_capacity(keys, shape.capacity, shape.k, census.cells as u64),
            saturated: census.fill_ratio() >= 0.99,
            uneven: census.is_uneven(shape.k),
        }
    }

    /// The health of arrays that a query tries in turn, each given with its size.
    pub(crate) fn of_parts(parts: &[(Self, u64)], keys: f64, fpp: f64) -> Self {
        let size: u64 = parts.iter().map(|(_, size)| size).sum();
        let set_in = |(part, size): &(Self, u64)| part.fill_ratio * *size as f64;
        let set: f64 = parts.iter().map(set_in).sum();
        Self {
            fill_ratio: set / size as f64,
            estimated_keys: round(keys) as u64,
            fpp,
            over_capacity: parts.iter().any(|(part, _)| part.over_capacity),
            saturated: parts.iter().any(|(part, _)| part.saturated),
            uneven: parts.iter().any(|(part, _)| part.uneven),
        }
    }
}

/// Whether an estimate of `keys`, from `cells` of which a key sets `k`, is too far above `capacity`
/// to be the estimate's own error.
pub fn is_over_capacity(keys: f64, capacity: u64, k: u32, cells: u64) -> bool {
    let (capacity, cells) = (capacity as f64, cells as f64);
    let hits_per_cell = f64::from(k) * capacity / cells;
    let standard_error = sqrt(cells * (expm1(hits_per_cell) - hits_per_cell)) / f64::from(k);
    // In a filter that is nearly all ones at capacity, that error has no bound.
    keys > capacity * 1.01 + (5.0 * standard_error).min(2.0 * sqrt(capacity))
}

/// The chance of at least one of two independent events.
pub(crate) fn either(a: f64, b: f64) -> f64 {
    a + b - a * b
}

/// How many of an array's cells are in use.
pub(crate) struct Census {
    pub(crate) set: f64,
    pub(crate) cells: f64,
    pub(crate) blocks: f64,
    /// The sum over the blocks of the square of their cells in use.
    pub(crate) squares: f64,
}

impl Census {
    pub(crate) fn take(blocks: u64, cells_per_block: u64, block: impl Fn(usize) -> Block) -> Self {
        let counts = (0..blocks as usize).map(|index| u64::from(block(index).count_ones()));
        let (set, squares) = counts.fold((0, 0), |(set, squares), count| {
            (set + count, squares + count * count)
        });
        Self {
            set: set as f64,
            cells: (blocks * cells_per_block) as f64,
            blocks: blocks as f64,
            squares: squares as f64,
        }
    }

    /// Whether the blocks' loads spread more than those of keys that fell at random, at `k` cells each.
    pub(crate) fn is_uneven(&self, k: u32) -> bool {
        let k = f64::from(k);
        let keys_per_block = self.set / k / self.blocks;
        let spread = (self.squares - self.set * self.set / self.blocks) / (k * k);
        // A bound on the tail of chi-squared that chance passes about once in e^20 filters, with
        // some slack for those that hold a handful of keys.
        spread > keys_per_block * (1.1 * self.blocks + 9.0 * sqrt(self.blocks) + 40.0) + 30.0
    }

    /// The mean rate of the parts that queries pick. `parts` gives each one's bits set, and its rate.
    pub(super) fn mean_over_queries<const N: usize>(
        &self,
        shape: Shape,
        parts: impl Fn(usize) -> [(u32, f64); N],
    ) -> f64 {
        let uneven = self.is_uneven(shape.k);
        // This costs far more per block than a count of bits, and a sample this large is enough.
        let sample = (0..shape.blocks as usize).step_by(shape.blocks.div_ceil(1 << 20) as usize);
        let (mut passing, mut queries) = (0.0, 0.0);
        for (set, rate) in sample.flat_map(parts) {
            // Queries that are like the keys go where the keys went.
            let weight = f64::from(if uneven { set } else { 1 });
            passing += weight * rate;
            queries += weight;
        }
        passing / f64::max(queries, 1.0)
    }

    pub(crate) fn fill_ratio(&self) -> f64 {
        self.set / self.cells
    }

    /// The relative variance of a count of keys taken from it, if they fell at random.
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
