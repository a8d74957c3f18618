//! All of a key's bits in the cheaper of two blocks.
//!
//! The idea and the cost are from Schmitz, Zentgraf and Rahmann, "Blocked Bloom Filters with
//! Choices" (SEA 2025).

use super::fixed::{Fixed, LayoutOps};
use crate::block::{Block, next_hash};
use crate::health::Census;
use crate::kernel::{Lanes, Simd, prefetch};
use crate::mask::BIT;
use crate::sizing::{Shape, compact};
use crate::{Filter, FilterKind, Health};

/// Close to a classic filter's memory, at two cache lines a key.
///
/// A key has two candidate blocks and its bits go in the one where they cost less, which evens out
/// the load. The choice depends on what came before. So two filters may hold one key in different
/// blocks. An intersection would lose that key, so there is none. A [`union`](Filter::union) fills
/// sooner than inserts would, and is refused once it would break the rate.
///
/// ```
/// use bloomline::{BlockedFilter, CompactFilter};
///
/// let compact = CompactFilter::new(100_000, 1e-6)?;
/// assert!(compact.size_in_bytes() < BlockedFilter::new(100_000, 1e-6)?.size_in_bytes());
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type CompactFilter = Filter<Fixed<Compact>>;

/// The layout of a [`CompactFilter`].
#[derive(Clone, Debug)]
pub enum Compact {}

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
    let added = mask.without(simd.load(block)).count_nonzero();
    let after = block.count_ones() + added;
    u64::from(CROWDING[after as usize]) * u64::from(k) + u64::from(added) * ONE
}

impl LayoutOps for Compact {
    const KIND: FilterKind = FilterKind::Compact;
    const IN_ONE_BLOCK: bool = false;

    #[inline(always)]
    fn prefetch(array: &Fixed<Self>, hash: u64) {
        prefetch(array.blocks.pick(hash));
        prefetch(array.blocks.pick(next_hash(hash)));
    }

    #[inline(always)]
    fn contains<S: Simd>(array: &Fixed<Self>, simd: S, hash: u64) -> bool {
        let mask = array.rows.mask(simd, BIT, hash);
        let (first, second) = (array.blocks.pick(hash), array.blocks.pick(next_hash(hash)));
        simd.load(first).covers(mask) | simd.load(second).covers(mask)
    }

    #[inline(always)]
    fn insert<S: Simd>(array: &mut Fixed<Self>, simd: S, hash: u64) -> bool {
        if Self::contains(array, simd, hash) {
            return false;
        }
        let mask = array.rows.mask(simd, BIT, hash);
        let (k, other) = (array.shape.k, next_hash(hash));
        let other_is_cheaper = cost(simd, array.blocks.pick(other), mask, k)
            < cost(simd, array.blocks.pick(hash), mask, k);
        let choice = core::hint::select_unpredictable(other_is_cheaper, other, hash);
        Self::add(simd, array.blocks.pick_mut(choice), mask);
        true
    }

    /// Filters that filled apart did not even out each other's load, so the rate can break early.
    fn breaks_rate(shape: Shape, block: impl Fn(usize) -> Block) -> bool {
        let blocks = shape.blocks as f64;
        let census = Census::take(shape.blocks, Self::CELLS_PER_BLOCK, &block);
        let fpp = compact::either_block(census.rate_of_lanes(shape, block), blocks);
        // The rate of a few blocks varies widely by chance.
        fpp > compact::MODEL.fpp(shape, shape.capacity) * (1.1 + 3.0 / libm::sqrt(blocks))
    }

    fn health(array: &Fixed<Self>) -> Health {
        let (shape, block) = (array.shape, |index: usize| array.blocks[index]);
        let census = Census::take(shape.blocks, Self::CELLS_PER_BLOCK, block);
        // A key whose two candidates are one block has no choice, and so saves no bits.
        let with_a_choice = 1.0 - 1.0 / shape.blocks as f64;
        let hidden = compact::keys_per_apparent_key(shape.k, census.fill_ratio()) - 1.0;
        let keys = census.keys(shape.k) * (1.0 + with_a_choice * hidden);
        let fpp = compact::either_block(census.rate_of_lanes(shape, block), shape.blocks as f64);
        Health::new(&census, shape, keys, fpp)
    }
}
