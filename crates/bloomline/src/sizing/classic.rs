//! The rate of k bits placed anywhere in one array.

use libm::{exp, expm1, log1p, pow};

use super::Model;
use crate::FilterKind;
use crate::block::Block;

/// For a large filter this lands on m = -n ln p / (ln 2)^2 and k = (m / n) ln 2, plus the few bits
/// that it costs for k to be a whole number.
pub(crate) const MODEL: Model = Model {
    kind: FilterKind::Classic,
    max_k: 64,
    k_range: "from 1 to 64",
    margin: 1.0,
    rate,
};

fn rate(k: u32, blocks: f64, keys: f64) -> f64 {
    let (k, bits) = (f64::from(k), blocks * Block::BITS as f64);
    let hits_per_bit = -k * keys * log1p(-1.0 / bits);
    let (fill, empty) = (-expm1(-hits_per_bit), exp(-hits_per_bit));
    // The textbook stops at fill^k. But the fill varies between filters and the fuller ones weigh
    // more, which for a tiny filter with a tight rate adds tens of percent.
    let variance = empty * (fill - hits_per_bit * empty) / bits;
    pow(fill, k) * exp(k * (k - 1.0) / 2.0 * variance / (fill * fill))
}
