//! How names and numbers read.

use crate::contenders::{Contender, Role};
use crate::data::Rate;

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

pub fn duration(ns: f64) -> String {
    format!("{} ns", number(ns))
}

/// To two significant digits.
pub fn percent(share: f64) -> String {
    let rounded = format!("{:.1e}", 100.0 * share).parse().unwrap_or(f64::NAN);
    format!("{rounded}%")
}

/// The measured FPP, or its upper bound if there was no hit.
pub fn fpp(rate: &Rate) -> String {
    match rate.hits {
        0 => format!("under {:.1e}", rate.fpp().high),
        _ => format!("{:.2e}", rate.fpp().value),
    }
}
