//! The rate of the two-choice layout, which has no closed form.
//!
//! A compact filter behaves like a classic one that holds a somewhat different number of keys. The
//! table has that factor, measured on built filters. It varies slowly, so it interpolates well.

use libm::{expm1, log1p, log2, pow};

use super::table::{FILL_FACTORS, RATE_FACTORS};
use crate::kind::lanes;
use crate::simd::Block;

/// The table's first column is for this many hits per bit (k times keys over bits), and each
/// further column for √2 times more.
const FIRST_COLUMN: f64 = 1.0 / 16.0;

pub(super) fn rate(k: u32, blocks: f64, keys: f64) -> f64 {
    // A key's two blocks are the same one with this chance, and then it has no choice.
    let same = 1.0 / blocks;
    let load = keys / blocks;
    let without_choice = lanes::rate::<32>(k, 1.0, load);
    let one_block = pow(without_choice, same) * pow(rate_of_one_among_many(k, load), 1.0 - same);
    either_block(one_block, blocks)
}

/// The rate of one block of a large filter that has `load` keys a block.
fn rate_of_one_among_many(k: u32, load: f64) -> f64 {
    let hits_per_key = f64::from(k) / Block::BITS as f64;
    let tabled = |load: f64| {
        let hits = load * hits_per_key;
        let fill = -expm1(-hits * factor(&RATE_FACTORS[k as usize - 1], hits));
        pow(fill, f64::from(k)) + lanes::equal_mask_rate(load)
    };
    let lightest = FIRST_COLUMN / hits_per_key;
    if load >= lightest {
        return tabled(load);
    }
    // Below the table, the gain over a blocked filter is taken to fade to none, which errs high.
    let blocked = |load: f64| lanes::rate::<32>(k, 1e9, load * 1e9);
    blocked(load) * pow(tabled(lightest) / blocked(lightest), load / lightest)
}

/// A query has two blocks to be wrong about, unless they are the same one.
pub(super) fn either_block(rate: f64, blocks: f64) -> f64 {
    let rate = rate.min(1.0);
    rate + rate * (1.0 - rate) * (1.0 - 1.0 / blocks)
}

/// The keys that leave so much of the filter set, over the keys that would in a blocked filter.
pub(super) fn keys_per_apparent_key(k: u32, fill: f64) -> f64 {
    let apparent_hits = -log1p(-fill);
    let factors = &FILL_FACTORS[k as usize - 1];
    // The factor depends on the answer, but so weakly that a few rounds settle it.
    (0..4).fold(1.0, |ratio, _| 1.0 / factor(factors, apparent_hits * ratio))
}

fn factor<const COLUMNS: usize>(row: &[f32; COLUMNS], hits: f64) -> f64 {
    let position = (2.0 * log2(hits / FIRST_COLUMN)).clamp(0.0, (COLUMNS - 1) as f64);
    let column = (position as usize).min(COLUMNS - 2);
    let (left, right) = (f64::from(row[column]), f64::from(row[column + 1]));
    left + (right - left) * (position - column as f64)
}
