//! What each plot shows.

use super::chart::{Axis, Chart, Panel, Point, Scale, Series};
use crate::contenders::{Call, Contender, Role};
use crate::data::{CACHE_BYTES, Data, Section, Sweep, Timing, distinct};
use crate::stats::Estimate;
use crate::text;

const MEMORY_AXIS: Axis = Axis("bits per key (m/n)", Scale::Linear);
const TEXTBOOK: [&str; 3] = ["blocked", "classic", "teaching"];
/// These would crowd a plot of every filter's FPP, and nobody picks them to save memory.
const ASIDES: [&str; 3] = ["counting", "teaching", "bloomfilter"];
/// The Bloom filters that take inserts, and that one would choose between.
const LEADING: &str = "blocked word compact classic boost sbbf fastbloom bloomfilter";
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

/// A filter's name, and its measured FPP if that is not the race's.
pub fn name_with_rate(data: &Data, arm: &Timing) -> String {
    let name = text::name(&arm.contender);
    match data
        .footprint(arm)
        .filter(|rate| rate.differs_from(arm.size))
    {
        Some(rate) => format!("{name} at {}", text::percent(rate.fpp().value)),
        None => name.into(),
    }
}

/// Lookup time and memory, of the `leading` filters or of the others, with a panel for each size.
pub fn choice(data: &Data, leading: bool) -> Option<Chart> {
    let is_shown = |arm: &&Timing| LEADING.split(' ').any(|id| id == arm.contender) == leading;
    let arms = Vec::from_iter(data.section(Section::Choice).filter(is_shown));
    let first = arms.first()?;
    let filter = |arms: &[&Timing]| {
        let points = arms.iter().map(|arm| Point {
            hollow: arm.call == Call::Single,
            ..point(at_its_best(data, arm).median(), Estimate::quartiles([0.0]))
        });
        let mut series = series(&arms[0].contender, points);
        // Hollow first, so that a filled mark in the same place still shows.
        series.points.sort_by_key(|point| !point.hollow);
        let best = at_its_best(data, arms[0]);
        series.name = format!("{}, {:.1}", name_with_rate(data, best), best.bits_per_key());
        series
    };
    let panel = |race: &[&Timing]| {
        let filters = race.chunk_by(|a, b| a.contender == b.contender);
        let mut series = Vec::from_iter(filters.map(filter));
        let best = |series: &Series| series.points[series.points.len() - 1].x;
        series.sort_by(|a, b| best(b).total_cmp(&best(a)));
        for (row, series) in (0..).zip(&mut series) {
            let y = Estimate::quartiles([f64::from(row)]);
            series.points.iter_mut().for_each(|point| point.y = y);
        }
        let title = text::keys(race[0].capacity) + whereabouts(data, race);
        Panel { title, series }
    };
    Some(Chart {
        file: if leading { "choice" } else { "other-kinds" },
        title: format!(
            "Lookups of {} at an FPP of {}",
            first.shape,
            text::percent(first.size)
        ),
        note: "Filled marks are batches, and hollow ones are one key a call.\n\
               Circles are ours. Each name ends with its bits a key."
            .into(),
        has_bound: false,
        x: Axis("nanoseconds a key", Scale::Log),
        y: Axis("", Scale::Linear),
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
        has_bound: true,
        x: MEMORY_AXIS,
        y: Axis("false-positive probability", Scale::Log),
        panels: one_panel(ids.iter().map(line)),
    })
}

/// Over the last filter of each race, as absolute speeds drift from one race to the next.
pub fn throughput_vs_memory(data: &Data) -> Option<Chart> {
    let first = data.section(Section::Density).next()?;
    let base = text::name(&data.race(first).last()?.contender);
    let line = |id| {
        let arms = data
            .section(Section::Density)
            .filter(|arm| arm.contender == id);
        let speed = |arm| data.race(arm).last().unwrap_or(arm).time_over(arm);
        series(id, arms.map(|arm| point(arm.size, speed(arm))))
    };
    let (shape, keys) = (&first.shape, text::count(first.capacity));
    Some(Chart {
        file: "throughput-vs-memory",
        title: format!("Lookups on {} cores, over {base}", first.setting),
        note: format!("Measured on {shape}, n = {keys}. Higher is better."),
        has_bound: false,
        x: MEMORY_AXIS,
        y: Axis("times the throughput", Scale::Log),
        panels: one_panel(TEXTBOOK.map(line)),
    })
}
