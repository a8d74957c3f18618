//! Plans that fit a given memory.

use anyhow::{Context, Result};
use bloomline::{DynFilter, FilterKind};

use crate::filter::WindowOptions;
use crate::quantity;

pub type Sizing = bloomline::Plan<DynFilter>;
/// A kind with its plan, or with the reason that it has none.
pub type Row = (FilterKind, Result<Sizing>);

/// The lowest rate of three digits whose filter fits the memory of `sizing`. Planning for a rate
/// leaves a margin and has a floor, so it is above that of `sizing`.
pub fn rate_that_fits(sizing: Sizing, window: WindowOptions) -> Result<f64> {
    let builder = window.builder(Some(sizing.kind()), sizing.capacity())?;
    let fits = |&fpp: &f64| {
        (builder.clone().fpp(fpp).plan())
            .is_ok_and(|plan| plan.size_in_bytes() <= sizing.size_in_bytes())
    };
    (0..)
        .map(|step| quantity::three_digits(sizing.fpp() * 1.01_f64.powi(step)))
        .take_while(|&fpp| fpp < 1.0)
        .find(fits)
        .context("so little --memory would pass every key; give more, or a lower --capacity")
}

/// The plan with the largest capacity that fits in `bytes`, if any does.
pub fn fill(plan_for: impl Fn(u64) -> Result<Sizing>, bytes: u64) -> Option<Sizing> {
    let (mut fits, mut too_many, mut best) = (0, u64::MAX, None);
    while too_many - fits > 1 {
        let capacity = u64::midpoint(fits, too_many);
        match plan_for(capacity) {
            Ok(plan) if plan.size_in_bytes() <= bytes => (fits, best) = (capacity, Some(plan)),
            _ => too_many = capacity,
        }
    }
    best
}
