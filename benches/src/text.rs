//! How names and numbers read.

use crate::contenders::{Contender, Role};
use crate::data::Rate;
use crate::stats::Estimate;

const MIB: f64 = 1024.0 * 1024.0;

pub fn name(id: &str) -> &str {
    Contender::find(id).map_or(id, |contender| contender.name)
}

pub fn role(id: &str) -> Option<Role> {
    Contender::find(id).map(|contender| contender.role)
}

/// Three significant digits, or more for a whole number.
pub fn number(value: f64) -> String {
    match value.abs() {
        100.0.. => format!("{value:.0}"),
        10.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

/// `1e7` and `1.2e8` for round counts, all digits for others.
pub fn count(value: u64) -> String {
    let short = format!("{value:e}");
    if value >= 10_000 && short.len() <= 6 {
        short
    } else {
        value.to_string()
    }
}

pub fn keys(capacity: u64) -> String {
    format!("{} keys", count(capacity))
}

pub fn bytes(bytes: u64) -> String {
    match bytes {
        0..1024 => format!("{bytes} bytes"),
        1024..0x10_0000 => format!("{} KiB", number(bytes as f64 / 1024.0)),
        _ => format!("{} MiB", number(bytes as f64 / MIB)),
    }
}

pub fn duration(ns: f64) -> String {
    match ns {
        1e6.. => format!("{} ms", number(ns / 1e6)),
        1e3.. => format!("{} µs", number(ns / 1e3)),
        _ => format!("{} ns", number(ns)),
    }
}

pub fn ratio(ratio: Estimate) -> String {
    format!(
        "{}× ({}–{})",
        number(ratio.value),
        number(ratio.low),
        number(ratio.high)
    )
}

/// The measured FPP, or its upper bound if there was no hit.
pub fn fpp(rate: &Rate) -> String {
    match rate.hits {
        0 => format!("under {:.1e}", rate.fpp().high),
        _ => format!("{:.2e}", rate.fpp().value),
    }
}

/// "a", "a and b", "a, b and c".
pub fn list(items: &[String]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}
