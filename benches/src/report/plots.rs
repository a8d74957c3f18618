//! What each plot shows.

use super::chart::{Axis, Chart, Form, Panel, Point, Scale, Series};
use crate::contenders::{Call, Contender, Role};
use crate::data::{CACHE_BYTES, Data, Section, Sweep, Timing, distinct};
use crate::stats::Estimate;
use crate::text;

const MEMORY_AXIS: Axis = Axis("bits per key (m/n)", Scale::Linear);
const TEXTBOOK: [&str; 3] = ["blocked", "classic", "teaching"];
/// These would crowd a plot of every filter's FPP, and nobody picks them to save memory.
const ASIDES: [&str; 3] = ["counting", "teaching", "bloomfilter"];
const MOST_LINES: usize = 8;

fn series(id: &str, points: impl Iterator<Item = Point>) -> Series {
    Series {
        name: text::name(id).into(),
        colour: Contender::find(id).map_or(0x80_8080, |known| known.colour),
        is_peer: text::role(id) != Some(Role::Ours),
        points: points.collect(),
    }
}

fn point(x: f64, y: Estimate) -> Point {
    Point {
        x,
        y,
        hollow: false,
    }
}

fn one_panel(series: impl IntoIterator<Item = Series>) -> Vec<Panel> {
    let (title, series) = (String::new(), series.into_iter().collect());
    vec![Panel { title, series }]
}

/// A peer's batch is the faster of its batch call and its plain loop.
fn at_its_best<'a>(data: &'a Data, arm: &'a Timing) -> &'a Timing {
    let is_peer = text::role(&arm.contender) == Some(Role::Peer);
    let ways = data
        .race(arm)
        .filter(|other| is_peer && other.contender == arm.contender && other.can_replace(arm));
    Timing::fastest(ways).unwrap_or(arm)
}

/// Lookup time against memory, at one FPP, with a panel for each size.
pub fn choice(data: &Data) -> Option<Chart> {
    let arms = Vec::from_iter(data.section(Section::Choice));
    let first = arms.first()?;
    let filter = |arms: &[&Timing]| {
        let points = arms.iter().map(|arm| {
            let best = at_its_best(data, arm);
            Point {
                x: best.bits_per_key(),
                y: Estimate::quartiles([best.median()]),
                hollow: arm.call == Call::Single,
            }
        });
        let mut series = series(&arms[0].contender, points);
        // Hollow first, so that a filled mark in the same place still shows.
        series.points.sort_by_key(|point| !point.hollow);
        let mut rates = arms.iter().filter_map(|arm| data.footprint(arm));
        if let Some(rate) = rates.find(|rate| rate.differs_from(first.size)) {
            series.name += &format!(" at {}", text::percent(rate.fpp().value));
        }
        series
    };
    let panel = |race: &[&Timing]| Panel {
        title: format!(
            "{}{}",
            text::keys(race[0].capacity),
            whereabouts(data, race)
        ),
        series: race
            .chunk_by(|a, b| a.contender == b.contender)
            .map(filter)
            .collect(),
    };
    Some(Chart {
        file: "choice",
        title: "Lookup time against memory".into(),
        note: format!(
            "Lower and further left is better. Filled marks are batches, and hollow ones are one key a \
             call. Circles are ours, and squares other libraries. Measured on {}, at an FPP of {} unless \
             a name says otherwise.",
            first.shape,
            text::percent(first.size)
        ),
        form: Form::Scatter {
            bound: -first.size.log2(),
        },
        x: Axis("bits per key", Scale::Doubling),
        y: Axis("nanoseconds a key", Scale::Log),
        panels: arms.chunk_by(|a, b| a.raced(b)).map(panel).collect(),
    })
}

fn whereabouts(data: &Data, race: &[&Timing]) -> &'static str {
    match data.fact(CACHE_BYTES).and_then(|bytes| bytes.parse().ok()) {
        Some(cache) if race.iter().all(|arm| arm.bytes <= cache) => ": in cache",
        Some(cache) if race.iter().all(|arm| arm.bytes > cache) => ": beyond the cache",
        Some(_) => ": partly in cache",
        None => "",
    }
}

pub fn fpp_vs_memory(data: &Data) -> Option<Chart> {
    let mut ids = distinct(data.sweep(Sweep::Memory).map(|rate| &*rate.contender));
    if ids.len() > MOST_LINES {
        ids.retain(|id| !ASIDES.contains(id));
    }
    rates(data, "fpp-vs-memory", &ids)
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
        series(id, rates.map(|rate| point(rate.bits_per_key(), rate.fpp())))
    };
    let (shape, keys) = (&first.shape, text::count(first.capacity));
    Some(Chart {
        file,
        title: "False positives against memory".into(),
        note: format!("Measured on {shape}, n = {keys}. Lower is better."),
        form: Form::Lines { bound: true },
        x: MEMORY_AXIS,
        y: Axis("false-positive probability", Scale::Log),
        panels: one_panel(ids.iter().map(line)),
    })
}

pub fn throughput_vs_memory(data: &Data) -> Option<Chart> {
    let first = data.section(Section::Density).next()?;
    let line = |id| {
        let arms = data
            .section(Section::Density)
            .filter(|arm| arm.contender == id);
        let millions = |arm: &Timing| Estimate::quartiles(arm.ns.iter().map(|ns| 1e3 / ns));
        series(id, arms.map(|arm| point(arm.size, millions(arm))))
    };
    let (shape, keys) = (&first.shape, text::count(first.capacity));
    Some(Chart {
        file: "throughput-vs-memory",
        title: format!("Lookups on all {} cores", first.setting),
        note: format!("Measured on {shape}, n = {keys}. Higher is better."),
        form: Form::Lines { bound: false },
        x: MEMORY_AXIS,
        y: Axis("million lookups a second", Scale::Log),
        panels: one_panel(TEXTBOOK.map(line)),
    })
}
