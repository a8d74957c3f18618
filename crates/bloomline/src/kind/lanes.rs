//! The rate of layouts that give a key one cell in each of k lanes of one block.

use libm::{expm1, log1p};

use super::{Census, Shape};
use crate::Health;
use crate::simd::{Block, LANES};

pub(super) fn rate<const CELLS_PER_LANE: u32>(k: u32, blocks: f64, keys: f64) -> f64 {
    let hits = |cells| hit_chance(k, cells, CELLS_PER_LANE) / blocks;
    chance_of_all_set(k, keys, hits) + equal_mask_rate(keys / blocks)
}

/// Inclusion and exclusion over which of a query's k cells are empty, where `hits` gives the chance
/// that one key sets any of so many.
///
/// Keys are independent, so the chance that all of them miss some cells is a power of the chance
/// that one does. That makes it exact over the binomial spread of block loads, with no sum over it.
pub(super) fn chance_of_all_set(k: u32, keys: f64, hits: impl Fn(u32) -> f64) -> f64 {
    // The binomials sum to zero, so the 1 in each term can go, and with it the rounding error.
    let term = |(cells, ways): (u32, f64)| ways * expm1(keys * log1p(-hits(cells)));
    f64::max((1..=k).zip(signed_binomials(k)).map(term).sum(), 0.0)
}

/// The chance that a key in the block sets any of so many given cells, each in a lane of its own.
fn hit_chance(k: u32, cells: u32, cells_per_lane: u32) -> f64 {
    let (mut sets_all, mut sets_any) = (1.0, 0.0);
    for (taken, ways) in (0..cells).zip(signed_binomials(cells)) {
        sets_all *= f64::from(k - taken) / f64::from((LANES as u32 - taken) * cells_per_lane);
        sets_any -= ways * sets_all;
    }
    sets_any
}

/// (-1)^i C(n, i) for i from 1 to n.
fn signed_binomials(n: u32) -> impl Iterator<Item = f64> {
    (1..=n).scan(1.0, move |ways, i| {
        *ways = -*ways * f64::from(n + 1 - i) / f64::from(i);
        Some(*ways)
    })
}

/// A mask comes from 32 bits of hash, so a query now and then has that of a key in its block.
pub(super) fn equal_mask_rate(keys_per_block: f64) -> f64 {
    keys_per_block / f64::from(u32::MAX)
}

/// The chance that a query finds its cells set in a block with this share set in each lane: the
/// mean, over every choice of k lanes, of the product of their shares.
fn block_rate(k: u32, lane_fills: [f64; LANES]) -> f64 {
    let k = k as usize;
    let mut products = [0.0; LANES + 1];
    products[0] = 1.0;
    for fill in lane_fills {
        for chosen in (1..=k).rev() {
            products[chosen] += products[chosen - 1] * fill;
        }
    }
    let choices = signed_binomials(LANES as u32)
        .nth(k - 1)
        .expect("k is at most 16");
    products[k] / choices.abs()
}

/// The chance that a query passes the block that it picks.
pub(super) fn rate_now(census: &Census, shape: Shape, block: impl Fn(usize) -> Block) -> f64 {
    let cells_per_lane = census.cells / census.blocks / LANES as f64;
    let passing = census.mean_over_queries(shape, |index| {
        let block = block(index);
        let fill = |lane: u32| f64::from(lane.count_ones()) / cells_per_lane;
        [(
            block.count_ones(),
            block_rate(shape.k, block.lanes().map(fill)),
        )]
    });
    passing + equal_mask_rate(census.keys(shape.k) / census.blocks)
}

/// The health of an array, where `block` gives a bit for each cell in use.
pub(super) fn health(shape: Shape, cells_per_block: u64, block: impl Fn(usize) -> Block) -> Health {
    let census = Census::take(shape.blocks, cells_per_block, &block);
    let fpp = rate_now(&census, shape, block);
    Health::new(&census, shape, census.keys(shape.k), fpp)
}
