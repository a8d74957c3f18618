//! What the number of set bits says about a filter.

use crate::Plan;

/// How full a filter is, by Guava's formulas. The format does not record a capacity to compare with.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Health {
    /// The share of bits that are set. About a half at capacity.
    pub fill_ratio: f64,
    /// Guava's `approximateElementCount`. `None` when every bit is set, where Guava throws.
    pub estimated_keys: Option<u64>,
    /// Guava's `expectedFpp`: the false-positive probability as the filter stands, if hashing were
    /// ideal. Guava's is not, so a small filter with a tight rate passes far more keys than this.
    pub fpp: f64,
}

impl Health {
    pub(crate) fn new(plan: Plan, set_bits: u64) -> Self {
        let (bits, k) = (plan.bits() as f64, f64::from(plan.k()));
        let fill_ratio = set_bits as f64 / bits;
        let keys = -(-fill_ratio).ln_1p() * bits / k;
        Self {
            fill_ratio,
            estimated_keys: keys.is_finite().then(|| keys.round() as u64),
            fpp: fill_ratio.powf(k),
        }
    }
}
