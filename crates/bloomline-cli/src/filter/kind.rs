//! The kinds of filter that can be built from a list, and their sizing.

use std::fmt::{self, Display};
use std::hash::{BuildHasher, RandomState};

use anyhow::Context;
use bloomline::{
    BlockedFilter, ClassicFilter, CompactFilter, CountingFilter, Error, Filter, ScalableFilter,
};
use clap::ValueEnum;

#[derive(ValueEnum, Clone, Copy, PartialEq)]
pub enum Kind {
    /// The fastest
    Blocked,
    /// Less memory at rates of 0.1% and below
    Compact,
    /// The least memory and the lowest rates, but slower
    Classic,
    /// Keys can be removed, at over four times the memory
    Counting,
    /// Grows as keys are added, and keeps its rate
    Scalable,
}

/// What fixes a filter's size, beside its capacity.
#[derive(Clone, Copy)]
pub enum Budget {
    Fpp(f64),
    Memory(u64),
}

/// A plan for any kind of filter.
#[derive(Clone, Copy)]
pub struct Sizing {
    pub capacity: u64,
    pub bytes: u64,
    pub bits_per_key: f64,
    pub k: u32,
    pub fpp: f64,
}

impl Kind {
    /// The first capacity of a scalable filter, when nothing says how many keys will come.
    pub const SCALABLE_START: u64 = 1_000_000;

    /// The capacity to build with, given the number of keys if that is known.
    pub fn capacity_for(self, keys: Option<u64>) -> anyhow::Result<u64> {
        let start = (self == Self::Scalable).then_some(Self::SCALABLE_START);
        keys.or(start)
            .map(|capacity| capacity.max(1))
            .context("the keys cannot be counted in advance; pass --capacity, or --kind scalable")
    }

    pub fn size(self, capacity: u64, budget: Budget) -> Result<Sizing, Error> {
        match self {
            Self::Blocked => size(BlockedFilter::builder(capacity), budget),
            Self::Compact => size(CompactFilter::builder(capacity), budget),
            Self::Classic => size(ClassicFilter::builder(capacity), budget),
            Self::Counting => size(CountingFilter::builder(capacity), budget),
            Self::Scalable => size(ScalableFilter::builder(capacity), budget),
        }
    }

    /// The plan with the largest capacity that keeps `fpp` within `bytes`, if any does.
    pub fn fill(self, bytes: u64, fpp: f64) -> Option<Sizing> {
        let (mut fits, mut too_many, mut best) = (0, u64::MAX, None);
        while too_many - fits > 1 {
            let capacity = u64::midpoint(fits, too_many);
            match self.size(capacity, Budget::Fpp(fpp)) {
                Ok(sizing) if sizing.bytes <= bytes => (fits, best) = (capacity, Some(sizing)),
                _ => too_many = capacity,
            }
        }
        best
    }
}

fn size<K: bloomline::kind::Kind>(
    builder: bloomline::Builder<Filter<K>>,
    budget: Budget,
) -> Result<Sizing, Error> {
    let plan = match budget {
        Budget::Fpp(fpp) => builder.fpp(fpp).plan()?,
        Budget::Memory(bytes) => builder.memory(bytes).plan()?,
    };
    Ok(Sizing {
        capacity: plan.capacity(),
        bytes: plan.size_in_bytes(),
        bits_per_key: plan.bits_per_key(),
        k: plan.k(),
        fpp: plan.fpp(),
    })
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            self.to_possible_value()
                .expect("no kind is hidden")
                .get_name(),
        )
    }
}

pub fn parse_seed(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().replace('_', "").to_ascii_lowercase();
    let seed = match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None if text == "random" => Ok(RandomState::new().hash_one(0)),
        None => text.parse(),
    };
    seed.map_err(|_| "expected a number from 0 to 2^64 - 1, in decimal or 0x hex, or \"random\"")
}
