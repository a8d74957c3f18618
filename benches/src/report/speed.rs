//! The tables of speed.

use super::document::{Cell, Document, Table};
use super::ratios::{Arm, Comparison, Races, speedup_cell};
use super::{distinct, speed_plots as plots, text};
use crate::contenders::Role;
use crate::data::{Data, Section, Sweep};
use crate::measure::USUAL_FPP;
use crate::scorecard;
use crate::workload::Task;

/// The sections in which every contender runs.
pub const HEAD_TO_HEAD: [Section; 5] = [
    Section::Lookup,
    Section::Insert,
    Section::Chained,
    Section::Strings,
    Section::Scattered,
];

type Pairing = for<'a> fn(&Races<'a>) -> Vec<Comparison<'a>>;

pub fn write(data: &Data, document: &mut Document) {
    let tables = |document: &mut Document, sections: &[Section], pairing: Pairing, times: bool| {
        for races in sections
            .iter()
            .flat_map(|&section| Races::of(data, section))
        {
            document.table(&races.title(), races.ratio_table(pairing(&races)));
            if times {
                document.details(&format!("Times for {}", races.title()), races.time_table());
            }
        }
    };

    let note = "Each ratio is the median of interleaved rounds, with half the distance between its \
                quartiles. Bold cells are losses. Boost has its default hash, huge pages and its \
                fastest layout, and its batch is the faster of its bulk call and a plain loop. \
                A chained lookup waits for the answer before it.";
    document.section("BlockedFilter, call by call", note, |section| {
        for (caption, table) in scorecard::tables(data) {
            section.table(caption, table);
        }
    });

    let note = format!(
        "One thread, with every filter sized to a measured FPP of {USUAL_FPP}. A ratio is our \
         throughput over theirs: the median of interleaved rounds, with its quartiles. Bold cells, \
         under 1, are losses. The floor reads one random cache line per key and hashes nothing. \
         bloomfilter and TeachingFilter use their own hashes, Boost its default, and the other \
         peers foldhash."
    );
    document.section("Speed against other libraries", &note, |section| {
        plots::by_size(data, Role::Peer, section);
        tables(section, &HEAD_TO_HEAD, blocked_against_peers, true);
        if HEAD_TO_HEAD
            .iter()
            .any(|&timed| data.section(timed).next().is_some())
        {
            section.table(
                "Bits per key and measured FPP of the filters timed",
                footprints(data),
            );
        }
    });

    let note = "What the other kinds cost beside BlockedFilter, from the same rounds. \
                ScalableFilter has grown from a fifteenth of its keys, and RotatingFilter has four buckets.";
    document.section("Speed of bloomline's other filters", note, |section| {
        plots::by_size(data, Role::Ours, section);
        tables(section, &HEAD_TO_HEAD[..2], others_against_blocked, false);
    });

    let note = "Lookups, half of them present, with every filter sized to the same measured FPP, \
                and then with every filter given the same memory.";
    document.section("Speed against memory", note, |section| {
        let mut lookups = Races::of(data, Section::Tradeoff);
        lookups.retain(|races| races.task == Task::Mixed.name());
        for races in lookups {
            plots::tradeoff(data, &races, section);
            let mut comparisons = races.against("blocked", |arm| arm.is(Role::Peer));
            comparisons.extend(compact_against_fastbloom(&races));
            section.table(
                &format!("At an FPP of {:e}", races.size),
                races.ratio_table(comparisons),
            );
            section.details(
                &format!("Times at an FPP of {:e}", races.size),
                races.time_table(),
            );
        }
        plots::density(data, section);
        section.details("Times by bits per key", density(data));
    });

    let note = "Threads share one filter. Times are wall-clock time over all the threads' keys.";
    document.section("Threads", note, |section| {
        plots::threads(data, section);
        tables(section, &[Section::Threads], threads, true);
    });

    let note = "BlockedFilter's calls on a whole filter. Times are per key for inserts and lookups, \
                and per filter otherwise. A new filter's size is its struct and its bits.";
    document.section(
        "Creating, parallel calls, loading and merging",
        note,
        |section| {
            section.table("", operations(data));
        },
    );
}

fn blocked_against_peers<'a>(races: &Races<'a>) -> Vec<Comparison<'a>> {
    races.against("blocked", |arm| !arm.is(Role::Ours))
}

fn compact_against_fastbloom<'a>(races: &Races<'a>) -> Vec<Comparison<'a>> {
    races.against("compact", |arm| arm.contender == "fastbloom")
}

fn others_against_blocked<'a>(races: &Races<'a>) -> Vec<Comparison<'a>> {
    let others = races
        .arms()
        .into_iter()
        .filter(|arm| arm.is(Role::Ours) && arm.contender != "blocked");
    let pairs = others.map(|ours| Comparison {
        ours,
        theirs: Arm::new("blocked", ours.call),
    });
    pairs.chain(compact_against_fastbloom(races)).collect()
}

/// The concurrent filter against the rest at each thread count, then each against one thread.
fn threads<'a>(races: &Races<'a>) -> Vec<Comparison<'a>> {
    let mut comparisons = races.against("concurrent", |_| true);
    let several = races.arms().into_iter().filter(|arm| arm.setting != "1");
    comparisons.extend(several.map(|ours| Comparison {
        ours,
        theirs: Arm {
            setting: "1",
            ..ours
        },
    }));
    comparisons
}

fn footprints(data: &Data) -> Table {
    let timings = || {
        HEAD_TO_HEAD
            .iter()
            .flat_map(|&section| data.section(section))
    };
    let rows = distinct(timings().map(|timing| (&timing.contender, &timing.layout)));
    let rows = rows.into_iter().map(|row| {
        (
            format!("{} {}", text::name(row.0), row.1)
                .trim_end()
                .to_owned(),
            row,
        )
    });
    let columns = distinct(timings().map(|timing| (text::keys(timing.capacity), timing.capacity)));
    Table::grid("Filter", rows, columns, |&row, &capacity| {
        let mut rates = data
            .sweep(Sweep::Timed)
            .filter(|rate| rate.size == USUAL_FPP);
        let rate = rates
            .find(|rate| (&rate.contender, &rate.layout) == row && rate.capacity == capacity)?;
        Some(format!(
            "{}, {}",
            text::number(rate.bits_per_key()),
            text::fpp(rate)
        ))
    })
}

fn density(data: &Data) -> Table {
    let timings = || data.section(Section::Density);
    let rows = distinct(timings().map(|timing| (timing.size.to_string(), timing.size)));
    let columns =
        distinct(timings().map(|timing| (text::name(&timing.contender).into(), &timing.contender)));
    Table::grid("Bits per key", rows, columns, |&bits, &id| {
        let timing = timings().find(|timing| timing.size == bits && timing.contender == *id)?;
        Some(text::duration(timing.time().value))
    })
}

fn operations(data: &Data) -> Table {
    let mut table = Table::new([
        "Task",
        "Call",
        "Time",
        "Size",
        "Against",
        "Time",
        "Size",
        "Throughput ratio",
    ]);
    let sections = [
        Section::Create,
        Section::Parallel,
        Section::Load,
        Section::Union,
    ];
    for races in sections
        .into_iter()
        .flat_map(|section| Races::of(data, section))
    {
        let (ours, others) = (races.timings[0], &races.timings[1..]);
        let shape = if races.shape.is_empty() {
            "keys"
        } else {
            races.shape
        };
        for theirs in others {
            let task = format!("{} {shape}: {}", text::count(ours.capacity), races.task);
            let arms = [ours, theirs].into_iter().flat_map(|arm| {
                [
                    arm.call.clone(),
                    text::duration(arm.time().value),
                    text::bytes(arm.bytes),
                ]
            });
            let cells = [task].into_iter().chain(arms).map(Cell::from);
            table.row(cells.chain([speedup_cell(theirs.time_over(ours))]));
        }
    }
    table
}
