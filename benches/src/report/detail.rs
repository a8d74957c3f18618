//! Every measurement, in tables.

use super::document::{Body, Document};
use crate::contenders::Role;
use crate::data::{Data, HEAD_TO_HEAD, Rate, Section, Sweep, Timing, distinct};
use crate::scorecard::{self, Yardstick};
use crate::table::{Cell, Table};
use crate::text;

pub fn write(data: &Data, document: &mut Document) {
    accuracy(data, document);
    speed(data, document);
}

fn accuracy(data: &Data, document: &mut Document) {
    let note = "Each filter's measured FPP, by the bits per key that it was given.";
    document.section("False positives against memory", note, |section| {
        let entry = |rate: &Rate| {
            (
                rate.size.to_string(),
                text::name(&rate.contender).into(),
                text::fpp(rate).into(),
            )
        };
        section.table(
            "",
            Table::pivot("Bits per key", data.sweep(Sweep::Memory).map(entry)),
        );
    });

    let note = "Each library is asked for an FPP and filled to capacity. Bold cells missed the \
                request. sbbf-rs-safe and TeachingFilter take no FPP, so their models sized them.";
    document.section("Asked for and delivered", note, |section| {
        let delivered = |rate: &Rate| {
            let cell = Cell {
                text: text::fpp(rate),
                loss: rate.exceeds(rate.size),
            };
            (text::role(&rate.contender) != Some(Role::Exact)).then_some(cell)
        };
        let bits = |rate: &Rate| Some(text::number(rate.bits_per_key()).into());
        section.table(
            "Measured FPP, by the FPP asked for",
            requests(data, delivered),
        );
        section.table("Bits per key, by the FPP asked for", requests(data, bits));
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

fn speed(data: &Data, document: &mut Document) {
    let note = "Time a key on one thread, with every filter sized to the same measured FPP. Beside \
                it is that time over BlockedFilter's in the same call and rounds, and bold cells \
                are faster than BlockedFilter. ScalableFilter has grown from a fifteenth of its \
                keys, and RotatingFilter has four buckets.";
    document.section("Every filter's speed", note, |section| {
        times(
            data,
            section,
            &[&HEAD_TO_HEAD[..], &[Section::Presence]].concat(),
        );
        section.table("The filters behind the lookups", scorecard::filters(data));
    });
    let note = "As above, with every filter sized to a lower FPP.";
    document.section("Speed at lower FPPs", note, |section| {
        times(data, section, &[Section::Tradeoff])
    });

    let mut scores = |heading, note, yardstick: Yardstick, sections: &[Section]| {
        document.section(heading, note, |section| {
            for &each in sections {
                section.table(yardstick.caption(), yardstick.table(data, &[each], false));
            }
        });
    };
    let note = "BlockedFilter with each kernel forced. Boost is built for this CPU throughout.";
    scores("Kernels", note, Yardstick::Boost, &[Section::Kernels]);
    let note = "The floor reads one random cache line for each key, and hashes nothing.";
    scores(
        "The memory floor",
        note,
        Yardstick::Floor,
        &[Section::Lookup],
    );
    let note = "Each call is set against the one that a caller would make instead.";
    scores(
        "Iterators and short batches",
        note,
        Yardstick::Plainer,
        &[Section::Iterators, Section::Batches],
    );
    let note = "A view is set against an owned filter, and its offset is how far its bytes start \
                past a multiple of 64. contains_across is set against a loop over the filters.";
    scores(
        "Views, and one key in many filters",
        note,
        Yardstick::Plainer,
        &[Section::Views, Section::Across],
    );

    let note = "Threads share one filter. Times are wall-clock time over all the threads' keys.";
    document.section("Threads", note, |section| {
        times(data, section, &[Section::Threads, Section::Density])
    });
    let note = "BlockedFilter's calls on a whole filter. Times are per key for inserts and lookups, \
                and per filter otherwise. A new filter's size is its struct and its bits.";
    document.section(
        "Creating, parallel calls, loading and merging",
        note,
        |section| section.table("", operations(data)),
    );
}

/// A table for each race of the `sections`, with a column for each size.
fn times(data: &Data, body: &mut Body, sections: &[Section]) {
    let caption = |arm: &Timing| match arm.section {
        Section::Density => format!("{}, on all cores", arm.title()),
        _ => format!("{}, FPP {}", arm.title(), arm.size),
    };
    let entry = |arm: &Timing| {
        let mut label = format!("{} {}", text::name(&arm.contender), arm.call);
        if arm.section == Section::Threads {
            label += &format!(", threads: {}", arm.setting);
        }
        let mut cell = Cell::from(text::duration(arm.median()));
        let is_base = |ours: &&Timing| {
            ours.contender == "blocked" && (&ours.call, &ours.setting) == (&arm.call, &arm.setting)
        };
        if let Some(ours) = data
            .race(arm)
            .find(is_base)
            .filter(|_| arm.contender != "blocked")
        {
            let ratio = arm.time_over(ours).value;
            cell.text += &format!(", {}×", text::number(ratio));
            cell.loss =
                ratio < 1.0 && matches!(text::role(&arm.contender), Some(Role::Peer | Role::Exact));
        }
        match arm.section {
            Section::Density => (format!("{} bits a key", arm.size), label, cell),
            _ => (label, text::keys(arm.capacity), cell),
        }
    };
    for &section in sections {
        for race in distinct(data.section(section).map(caption)) {
            let arms = data.section(section).filter(|arm| caption(arm) == race);
            body.table(&race, Table::pivot("Case", arms.map(entry)));
        }
    }
}

fn operations(data: &Data) -> Table {
    let mut table = Table::new(["Task", "Call", "Time", "Size", "Time over the first call's"]);
    let sections = [
        Section::Create,
        Section::Parallel,
        Section::Load,
        Section::Union,
    ];
    for arm in sections
        .into_iter()
        .flat_map(|section| data.section(section))
    {
        let first = data.race(arm).next().unwrap_or(arm);
        table.row([
            format!("{}, {}", arm.title().trim(), text::keys(arm.capacity)),
            arm.call.clone(),
            text::duration(arm.median()),
            text::bytes(arm.bytes),
            if std::ptr::eq(arm, first) {
                String::new()
            } else {
                text::ratio(arm.time_over(first))
            },
        ]);
    }
    table
}
