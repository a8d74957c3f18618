//! The plots of speed. Points are medians, and their bars are quartiles.

use super::chart::{Axis, Chart, Mark, Scale, Series};
use super::document::Document;
use super::ratios::{Arm, BATCH, Races, SINGLE};
use super::{distinct, text};
use crate::contenders::Role;
use crate::data::{Data, Section, Timing};
use crate::workload::Task;

const TIME_AXIS: Axis = Axis("time (ns per key; lower is better)", Scale::Log);
const CAPACITY_AXIS: Axis = Axis("keys in the filter", Scale::Log);
const MEMORY_AXIS: Axis = Axis("memory (bits per key)", Scale::Linear);

fn point(x: f64, timing: &Timing) -> (f64, Mark) {
    (x, Mark::Measured(timing.time()))
}

fn plot(document: &mut Document, file: &str, title: String, x: Axis, series: Vec<Series>) {
    document.plot(Chart {
        file: file.into(),
        title,
        x,
        y: TIME_AXIS,
        series,
    });
}

fn verb(races: &Races) -> &'static str {
    if races.task == Task::Insert.name() {
        "insert"
    } else {
        "lookup"
    }
}

fn across_sizes(races: &Races, arm: Arm) -> Series {
    let timings = races.timings.iter().filter(|timing| Arm::of(timing) == arm);
    Series::of(
        arm.contender,
        timings.map(|timing| point(timing.capacity as f64, timing)),
    )
    .joined()
}

/// Names the call, and dashes a loop of single calls that stands among batches.
fn with_call(series: Series, call: &str) -> Series {
    Series {
        name: format!("{} {call}", series.name),
        dashed: call == SINGLE,
        ..series
    }
}

fn best_calls<'a>(races: &Races<'a>) -> Vec<Arm<'a>> {
    let mut arms = races.arms();
    arms.retain(|arm| arm.call == BATCH || !races.has_batches(arm.contender));
    arms
}

fn best_call_series(series: Series, arm: Arm) -> Series {
    if arm.call == SINGLE {
        with_call(series, SINGLE)
    } else {
        series
    }
}

/// `BlockedFilter` and the floor beside the contenders of `role`.
pub fn by_size(data: &Data, role: Role, document: &mut Document) {
    let group = if role == Role::Ours {
        "bloomline"
    } else {
        "peers"
    };
    let is_shown = |arm: &Arm| {
        arm.contender == "blocked"
            || arm.is(Role::Floor)
            || arm.is(Role::Ours) == (role == Role::Ours)
    };
    for races in [Section::Lookup, Section::Insert]
        .into_iter()
        .flat_map(|section| Races::of(data, section))
    {
        let best = best_calls(&races).into_iter().filter(is_shown);
        let batches = best
            .map(|arm| best_call_series(across_sizes(&races, arm), arm))
            .collect();
        let arms = races.arms().into_iter().filter(is_shown);
        let arms = arms.filter(|arm| arm.call == SINGLE || arm.is(Role::Floor));
        let singles: Vec<_> = arms.map(|arm| across_sizes(&races, arm)).collect();
        if singles.len() <= 2 && role == Role::Ours {
            continue;
        }
        for (call, how, series) in [
            (BATCH, "in batches where offered", batches),
            (SINGLE, "one key a call", singles),
        ] {
            let file = format!("{}-{call}-{group}", verb(&races));
            plot(
                document,
                &file,
                format!("{}, {how}", races.title()),
                CAPACITY_AXIS,
                series,
            );
        }
    }
}

pub fn tradeoff(data: &Data, races: &Races, document: &mut Document) {
    let Some(&capacity) = races.capacities().last() else {
        return;
    };
    let series = |arm: Arm| {
        let timing = races.find(arm, capacity)?;
        let point = point(data.footprint(timing)?.bits_per_key(), timing);
        Some(best_call_series(Series::of(arm.contender, [point]), arm))
    };
    plot(
        document,
        &format!("speed-vs-memory-{:e}", races.size),
        format!(
            "Lookup time against memory at an FPP of {:e}, {}",
            races.size,
            text::keys(capacity)
        ),
        Axis(MEMORY_AXIS.0, Scale::Log),
        best_calls(races).into_iter().filter_map(series).collect(),
    );
}

pub fn density(data: &Data, document: &mut Document) {
    let timings = || data.section(Section::Density);
    let Some(first) = timings().next() else {
        return;
    };
    let series = |arm: Arm| {
        let points = timings()
            .filter(|timing| Arm::of(timing) == arm)
            .map(|timing| point(timing.size, timing));
        best_call_series(Series::of(arm.contender, points).joined(), arm)
    };
    let series = distinct(timings().map(Arm::of))
        .into_iter()
        .map(series)
        .collect();
    let title = format!(
        "Lookup time across bits per key, {}",
        text::keys(first.capacity)
    );
    plot(
        document,
        "speed-vs-bits-per-key",
        title,
        MEMORY_AXIS,
        series,
    );
}

pub fn threads(data: &Data, document: &mut Document) {
    for races in Races::of(data, Section::Threads) {
        let Some(&capacity) = races.capacities().last() else {
            continue;
        };
        let series = |arm: Arm| {
            let timings = races.at(capacity).filter(|timing| {
                Arm {
                    setting: "1",
                    ..Arm::of(timing)
                } == arm
            });
            let points =
                timings.filter_map(|timing| Some(point(timing.setting.parse().ok()?, timing)));
            with_call(Series::of(arm.contender, points).joined(), arm.call)
        };
        let series = races
            .arms()
            .into_iter()
            .filter(|arm| arm.setting == "1")
            .map(series)
            .collect();
        let title = format!(
            "{}, by thread count, {}",
            races.title(),
            text::keys(capacity)
        );
        plot(
            document,
            &format!("threads-{}", verb(&races)),
            title,
            Axis("threads", Scale::Doubling),
            series,
        );
    }
}
