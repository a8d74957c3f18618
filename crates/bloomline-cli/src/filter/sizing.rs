//! The flags that shape a new filter.

use std::hash::{BuildHasher, RandomState};

use bloomline::FilterKind;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// The false-positive probability of a filter for which none is given.
pub const DEFAULT_FPP: f64 = 0.01;
/// Lower, because in de-duplicating a false positive loses a line.
pub const DEDUP_FPP: f64 = 1e-4;

/// The kinds that can be built from a list, and what each is for.
pub const KINDS: [(FilterKind, &str); 5] = [
    (FilterKind::Blocked, "The fastest"),
    (
        FilterKind::Compact,
        "Less memory at rates of 0.1% and below",
    ),
    (
        FilterKind::Classic,
        "The least memory and the lowest rates, but slower",
    ),
    (
        FilterKind::Counting,
        "Keys can be removed, at over four times the memory",
    ),
    (
        FilterKind::Scalable,
        "Grows as keys are added, and keeps its rate",
    ),
];

pub fn kind_parser() -> impl TypedValueParser<Value = FilterKind> {
    let values = KINDS.map(|(kind, help)| PossibleValue::new(kind.to_string()).help(help));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<FilterKind>())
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
