//! What each plot shows.

use super::svg::{Axis, Chart, Scale, Series};
use crate::contenders::Contender;
use crate::data::{Data, Section, Sweep, Timing, distinct};
use crate::scorecard::{BATCH, SINGLE};
use crate::stats::Estimate;
use crate::text;

const MEMORY_AXIS: Axis = Axis("bits per key (m/n)", Scale::Linear);

/// The filters that a reader chooses between.
const RIVALS: [&str; 6] = [
    "blocked",
    "compact",
    "classic",
    "boost",
    "sbbf",
    "fastbloom",
];
const TEXTBOOK: [&str; 3] = ["blocked", "classic", "teaching"];

/// Each line of the plot of speed: a contender, its call and its label.
const LOOKUPS: [(&str, &str, &str); 8] = [
    ("blocked", BATCH, "BlockedFilter, batch"),
    ("quick", BATCH, "quick integers, batch"),
    ("boost", BATCH, "Boost.Bloom, batch"),
    ("blocked", SINGLE, "BlockedFilter, single"),
    ("boost", SINGLE, "Boost.Bloom, single"),
    ("sbbf", SINGLE, "sbbf-rs-safe"),
    ("fastbloom", SINGLE, "fastbloom"),
    ("hashset", SINGLE, "HashSet"),
];

fn series(id: &str, points: impl Iterator<Item = (f64, Estimate)>) -> Series {
    Series {
        name: text::name(id).into(),
        colour: Contender::find(id).map_or(0x80_8080, |known| known.colour),
        dashed: false,
        points: points.collect(),
    }
}

/// Shows the rivals, or every filter of a run that has few.
pub fn fpp_vs_memory(data: &Data) -> Option<Chart> {
    let ids = distinct(
        data.sweep(Sweep::Memory)
            .map(|rate| rate.contender.as_str()),
    );
    rates(
        data,
        "fpp-vs-memory",
        if ids.len() > RIVALS.len() {
            &RIVALS
        } else {
            &ids
        },
    )
}

pub fn textbook_fpp(data: &Data) -> Option<Chart> {
    data.section(Section::Density).next()?;
    rates(data, "fpp-vs-memory-textbook", &TEXTBOOK)
}

fn rates(data: &Data, file: &'static str, ids: &[&str]) -> Option<Chart> {
    let first = data.sweep(Sweep::Memory).next()?;
    let line = |id: &&str| {
        let rates = data
            .sweep(Sweep::Memory)
            .filter(|rate| rate.contender == *id && rate.hits > 0);
        series(id, rates.map(|rate| (rate.bits_per_key(), rate.fpp())))
    };
    Some(Chart {
        file,
        title: "False positives against memory".into(),
        note: format!(
            "Measured on {}, n = {}. Lower is better.",
            first.shape,
            text::count(first.capacity)
        ),
        x: MEMORY_AXIS,
        y: Axis("false-positive probability", Scale::Log),
        series: ids.iter().map(line).collect(),
    })
}

pub fn speed_vs_peers(data: &Data) -> Option<Chart> {
    let first = data.section(Section::Lookup).next()?;
    let line = |(id, call, label): (&str, &str, &str)| {
        let arms = data
            .section(Section::Lookup)
            .filter(|arm| arm.contender == id && arm.call == call);
        let points = arms.filter_map(|arm| {
            let may_stand_in = |other: &&Timing| match id {
                "boost" => other.contender == id && other.can_replace(arm),
                _ => std::ptr::eq(*other, arm),
            };
            Some((
                arm.capacity as f64,
                Timing::fastest(data.race(arm).filter(may_stand_in))?.time(),
            ))
        });
        Series {
            name: label.into(),
            dashed: call == SINGLE,
            ..series(id, points)
        }
    };
    Some(Chart {
        file: "speed-vs-peers",
        title: "Lookup time against other libraries".into(),
        note: format!(
            "{}, FPP {}. Dashed: one key a call. Lower is better.",
            first.shape, first.size
        ),
        x: Axis("keys in the filter", Scale::Log),
        y: Axis("nanoseconds a key", Scale::Log),
        series: LOOKUPS.map(line).into(),
    })
}

pub fn throughput_vs_memory(data: &Data) -> Option<Chart> {
    let first = data.section(Section::Density).next()?;
    let line = |id| {
        let arms = data
            .section(Section::Density)
            .filter(|arm| arm.contender == id);
        series(
            id,
            arms.map(|arm| {
                (
                    arm.size,
                    Estimate::quartiles(arm.ns.iter().map(|ns| 1e3 / ns)),
                )
            }),
        )
    };
    Some(Chart {
        file: "throughput-vs-memory",
        title: format!("Lookups on all {} cores", first.setting),
        note: format!(
            "Measured on {}, n = {}. Higher is better.",
            first.shape,
            text::count(first.capacity)
        ),
        x: MEMORY_AXIS,
        y: Axis("million lookups a second", Scale::Log),
        series: TEXTBOOK.map(line).into(),
    })
}
