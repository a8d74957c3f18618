//! Any two of capacity, rate and memory give the third.

use anyhow::{Context, Result};
use bloomline::{DynFilter, FilterKind};

use crate::filter::WindowOptions;
use crate::quantity;

/// The two figures that the user gave.
#[derive(Clone, Copy)]
pub enum Given {
    CapacityAndRate(u64, f64),
    CapacityAndMemory(u64, u64),
    MemoryAndRate(u64, f64),
}

/// A plan, and the rate to ask for to get it.
#[derive(Clone, Copy)]
pub struct Sizing {
    pub plan: bloomline::Plan<DynFilter>,
    pub fpp: f64,
}

/// Rates of three digits, from 0.999 down to 1e-20.
const RATES: u64 = 20 * 900;

fn rate_numbered(number: u64) -> f64 {
    let (digits, decade) = (999 - number % 900, number / 900);
    quantity::three_digits(digits as f64 / 10f64.powi(3 + decade as i32))
}

impl Given {
    pub fn size(self, kind: FilterKind, window: WindowOptions) -> Result<Sizing> {
        let size = |capacity, fpp| {
            let plan = window.builder(Some(kind), capacity)?.fpp(fpp).plan()?;
            Ok(Sizing { plan, fpp })
        };
        match self {
            Self::CapacityAndRate(capacity, fpp) => size(capacity, fpp),
            Self::CapacityAndMemory(capacity, bytes) => {
                last_that_fits(RATES, bytes, |number| size(capacity, rate_numbered(number)))?
                    .context(
                        "so little --memory would pass every key; give more, or a lower --capacity",
                    )
            }
            Self::MemoryAndRate(bytes, fpp) => {
                let (memory, rate) = (quantity::size(bytes), quantity::rate(fpp));
                last_that_fits(u64::MAX, bytes, |number| size(number + 1, fpp))?
                    .with_context(|| format!("{memory} holds no key at {rate}"))
            }
        }
    }
}

/// Of `count` sizings that grow with their number. If even the first has no plan, that is the error.
fn last_that_fits(
    count: u64,
    bytes: u64,
    size: impl Fn(u64) -> Result<Sizing>,
) -> Result<Option<Sizing>> {
    let fits = |sizing: &Sizing| sizing.plan.size_in_bytes() <= bytes;
    let (mut low, mut high, mut best) = (0, count, Some(size(0)?).filter(fits));
    while high - low > 1 {
        let middle = u64::midpoint(low, high);
        match size(middle).ok().filter(fits) {
            Some(sizing) => (low, best) = (middle, Some(sizing)),
            None => high = middle,
        }
    }
    Ok(best)
}
