//! Every measurement, in tables.

use super::duel::label;
use super::page::Page;
use super::table::{Cell, Table};
use crate::contenders::Role;
use crate::data::{Data, HEAD_TO_HEAD, Rate, Section, Sweep, Timing, distinct};
use crate::text;

pub fn accuracy(data: &Data, page: &mut Page) {
    let note = "Each filter's measured FPP, by the bits per key that it was given. pleat and xorf \
                have only some sizes, which the plot shows.";
    page.section("False positives against memory", note, |page| {
        let entries = data.sweep(Sweep::Memory).map(|rate| {
            let name = text::name(&rate.contender).into();
            (rate.size.to_string(), name, text::fpp(rate).into())
        });
        page.table("", Table::pivot("Bits per key", entries));
    });

    let note = "Each library is asked for an FPP and filled to capacity. Marked cells missed the \
                request. sbbf-rs-safe and TeachingFilter take no FPP, so their models sized them.";
    page.section("Asked for and delivered", note, |page| {
        let delivered = |rate: &Rate| {
            let cell = Cell {
                text: text::fpp(rate),
                loss: rate.exceeds(rate.size),
            };
            (text::role(&rate.contender) != Some(Role::Exact)).then_some(cell)
        };
        let bits = |rate: &Rate| Some(text::number(rate.bits_per_key()).into());
        page.table(
            "Measured FPP, by the FPP asked for",
            requests(data, delivered),
        );
        page.table("Bits per key, by the FPP asked for", requests(data, bits));
    });
}

/// A row for each contender, and a column for each FPP that was asked for.
fn requests(data: &Data, cell: fn(&Rate) -> Option<Cell>) -> Table {
    let entry = |rate: &Rate| {
        Some((
            text::name(&rate.contender).into(),
            format!("{:e}", rate.size),
            cell(rate)?,
        ))
    };
    Table::pivot("Filter", data.sweep(Sweep::Request).filter_map(entry))
}

pub fn speed(data: &Data, page: &mut Page) {
    let note = "Time a key, with every filter sized to the same measured FPP. On several threads, \
                it is wall-clock time over all their keys.";
    let others = [Section::Tradeoff, Section::Threads, Section::Density];
    page.section("Every filter's speed", note, |page| {
        times(data, page, &[&HEAD_TO_HEAD[..], &others].concat());
    });
}

/// A table for each race of the `sections`, with a column for each size.
fn times(data: &Data, page: &mut Page, sections: &[Section]) {
    let caption = |arm: &Timing| match arm.section {
        Section::Density => format!("{}, on all cores", arm.title()),
        _ => format!("{}, FPP {}", arm.title(), text::percent(arm.size)),
    };
    let entry = |arm: &Timing| {
        let (name, time) = (
            text::name(&arm.contender),
            text::duration(arm.median()).into(),
        );
        match arm.section {
            Section::Density => (format!("{} bits a key", arm.size), name.into(), time),
            _ => (
                format!("{name}: {}", label(arm)),
                text::keys(arm.capacity),
                time,
            ),
        }
    };
    for &section in sections {
        for race in distinct(data.section(section).map(caption)) {
            let arms = data.section(section).filter(|arm| caption(arm) == race);
            page.table(&race, Table::pivot("Case", arms.map(entry)));
        }
    }
}

pub fn filters(data: &Data, page: &mut Page) {
    let entries = data.section(Section::Lookup).filter_map(|arm| {
        let rate = data.footprint(arm)?;
        let (bits, fpp) = (text::number(rate.bits_per_key()), text::fpp(rate));
        // Only a contender with several layouts has a filter for each call.
        let call = if arm.layout.is_empty() {
            ""
        } else {
            arm.call.name()
        };
        let row = format!("{} {call}", text::name(&arm.contender));
        let cell = format!("{bits}, {fpp} {}", arm.layout.trim_start_matches("fast_"));
        Some((
            row.trim_end().into(),
            text::keys(arm.capacity),
            cell.trim_end().into(),
        ))
    });
    let note = "Bits per key, measured FPP and layout.";
    page.section("The filters behind the lookups", note, |page| {
        page.table("", Table::pivot("Filter", entries))
    });
}

pub fn machine(data: &Data, page: &mut Page) {
    let mut table = Table::new(["Fact", "Value"]);
    for fact in &data.machine {
        table.row([&fact.name, &fact.value]);
    }
    let note = "Every table and plot is drawn from accuracy.csv, timings.csv and machine.csv. \
                docs/benchmarks.md gives the method and its known biases.";
    page.section("Machine and build", note, |page| page.table("", table));
}
