//! The flags that shape a new filter.

use std::hash::{BuildHasher, RandomState};

use bloomline::FilterKind;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::window::WindowOptions;
use crate::quantity;

/// The false-positive probability of a filter for which none is given.
pub const DEFAULT_FPP: f64 = 0.01;
/// Lower, because in de-duplicating a false positive loses a line.
pub const DEDUP_FPP: f64 = 1e-4;

#[derive(clap::Args)]
pub struct Recipe {
    /// How many keys it must hold, such as 10M [default: as many as the list has]
    #[arg(short = 'n', long, value_name = "N", value_parser = quantity::parse_count)]
    pub capacity: Option<u64>,

    /// The false-positive probability at capacity, such as 0.001 or 0.1%
    #[arg(short = 'p', long, value_name = "P", value_parser = quantity::parse_rate)]
    #[arg(default_value_t = DEFAULT_FPP)]
    pub fpp: f64,

    /// The kind of filter; `bloomline plan` recommends one [default: blocked, or rotating with --window]
    #[arg(long, value_parser = kind_parser(), ignore_case = true)]
    pub kind: Option<FilterKind>,

    /// A blocked filter's layout. 1 merges with filters of earlier releases, which also read it
    /// [default: the faster 2, where it needs at most 3% more memory]
    #[arg(long, value_name = "1|2")]
    pub layout: Option<u32>,

    /// The hash seed: a number, or "random" where an adversary may choose keys [default: 0]
    #[arg(long, value_name = "S", value_parser = parse_seed)]
    pub seed: Option<u64>,

    #[command(flatten)]
    pub window: WindowOptions,
}

pub fn kind_parser() -> impl TypedValueParser<Value = FilterKind> {
    let value = |&kind: &FilterKind| PossibleValue::new(kind.to_string()).help(purpose(kind));
    let values = FilterKind::ALL.iter().map(value);
    PossibleValuesParser::new(values).try_map(|name| name.parse::<FilterKind>())
}

fn purpose(kind: FilterKind) -> &'static str {
    match kind {
        FilterKind::Blocked => "Fast and small at any common rate",
        FilterKind::Compact => "Less memory at rates of 0.1% and below",
        FilterKind::Classic => "The lowest rates in little memory, but slower",
        FilterKind::Cuckoo => "Keys can be removed; it takes no more than fit, and few repeats",
        FilterKind::Counting => "Keys can be removed and may repeat, at over four times the memory",
        FilterKind::Scalable => "Grows as keys are added, and keeps its rate",
        FilterKind::Rotating => "Forgets keys after the --window",
        FilterKind::Word => "One atomic operation a key for threads, at rates down to 0.1%",
        FilterKind::Static => "The smallest; it fits its list exactly, and takes no keys later",
        _ => "",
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
