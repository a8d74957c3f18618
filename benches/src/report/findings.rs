//! The opening of the report: what matters most, and which filter to pick, computed from the data.

use super::accuracy::exceeds;
use super::document::{Document, Table};
use super::ratios::{Arm, BATCH, Races, SINGLE};
use super::speed::HEAD_TO_HEAD;
use super::{distinct, text};
use crate::contenders::{Contender, Role};
use crate::data::{Data, Rate, Section, Sweep, Timing};
use crate::measure::USUAL_FPP;
use crate::workload::Task;

/// Tight enough that layouts differ, loose enough to be measured well.
const TIGHT_FPP: f64 = 1e-4;
const OPENING_FACTS: [&str; 4] = ["Run", "Keys", "CPU", "Boost.Bloom"];

pub fn write(data: &Data, document: &mut Document) {
    let findings = [
        against_fastest_peer(data, Section::Lookup, BATCH, "Batch lookups"),
        against_fastest_peer(data, Section::Insert, BATCH, "Batch inserts"),
        against_fastest_peer(data, Section::Lookup, SINGLE, "Single-key lookups"),
        losses(data),
        memory(data),
        broken_promises(data),
    ];
    let mut note = format!(
        "FPP is the false-positive probability, and is {USUAL_FPP} unless stated. Brackets give \
         the quartiles of interleaved rounds. This is bloomline's own benchmark."
    );
    for fact in data
        .machine
        .iter()
        .filter(|fact| OPENING_FACTS.contains(&fact.name.as_str()))
    {
        note += &format!(" {}: {}.", fact.name, fact.value);
    }
    document.section("Findings", &note, |section| {
        section.list(findings.into_iter().flatten().collect())
    });

    let note = "Among the single-writer filters measured, ours or not, at the same measured FPP. \
                Times are for lookups, half of them present.";
    document.section("Which filter to pick", note, |section| {
        section.table("", picks(data))
    });
}

fn against_fastest_peer(
    data: &Data,
    section: Section,
    call: &str,
    subject: &str,
) -> Option<String> {
    let races = Races::of(data, section).pop()?;
    let at_size = |capacity| {
        let ours = races.find(Arm::new("blocked", call), capacity)?;
        let peers = races
            .at(capacity)
            .filter(|timing| Arm::of(timing).is(Role::Peer));
        let rival = Timing::fastest(peers.filter(|timing| call == BATCH || timing.call == SINGLE))?;
        let unlike = if rival.call == call {
            ""
        } else {
            " in single calls"
        };
        Some(format!(
            " At {} it takes {} a key, {} the speed of {}{unlike}.",
            text::keys(capacity),
            text::duration(ours.time().value),
            text::ratio(rival.time_over(ours)),
            text::name(&rival.contender),
        ))
    };
    let capacities = races.capacities();
    let ends = distinct([*capacities.first()?, *capacities.last()?]);
    let results: String = ends.into_iter().map(at_size).collect::<Option<_>>()?;
    Some(format!(
        "{subject}: BlockedFilter against the fastest other library.{results}"
    ))
}

fn losses(data: &Data) -> Option<String> {
    let mut results = Vec::new();
    for races in HEAD_TO_HEAD
        .into_iter()
        .flat_map(|section| Races::of(data, section))
    {
        let comparisons = races.against("blocked", |arm| arm.is(Role::Peer));
        for pair in comparisons
            .iter()
            .filter(|pair| pair.ours.call == pair.theirs.call)
        {
            results.extend(races.capacities().into_iter().filter_map(|capacity| {
                let place = format!(
                    "{}; {}; {}",
                    races.label(pair),
                    races.title(),
                    text::keys(capacity)
                );
                Some((races.speedup(pair, capacity)?, place))
            }));
        }
    }
    let (worst, place) = results
        .iter()
        .min_by(|a, b| a.0.value.total_cmp(&b.0.value))?;
    let lost = results
        .iter()
        .filter(|(speedup, _)| speedup.value < 1.0)
        .count();
    Some(format!(
        "BlockedFilter is the slower in {lost} of {} like-for-like comparisons with other \
         libraries. Its worst ratio is {}: {place}.",
        results.len(),
        text::ratio(*worst),
    ))
}

fn memory(data: &Data) -> Option<String> {
    let rates = || {
        data.sweep(Sweep::Request)
            .filter(|rate| rate.size == TIGHT_FPP)
    };
    let ours =
        rates().filter(|rate| matches!(rate.contender.as_str(), "blocked" | "compact" | "classic"));
    let peers = rates().filter(|rate| text::role(&rate.contender) == Some(Role::Peer));
    let thriftiest = peers
        .filter(|rate| !exceeds(rate, TIGHT_FPP))
        .min_by_key(|rate| rate.bytes);
    let describe = |rate: &Rate| {
        format!(
            "{} in {}",
            text::number(rate.bits_per_key()),
            text::name(&rate.contender)
        )
    };
    let ours: Vec<_> = ours.map(describe).collect();
    let peer =
        thriftiest.map(|rate| format!(" The thriftiest other library needs {}.", describe(rate)));
    (!ours.is_empty()).then(|| {
        format!(
            "Bits per key for an FPP of {TIGHT_FPP:e}: {}.{}",
            text::list(&ours),
            peer.unwrap_or_default()
        )
    })
}

fn broken_promises(data: &Data) -> Option<String> {
    let sizes_itself = |rate: &&Rate| {
        Contender::find(&rate.contender)
            .is_some_and(|known| known.is_filter() && known.sizes_itself)
    };
    let rates: Vec<_> = data.sweep(Sweep::Request).filter(sizes_itself).collect();
    let excess = |rate: &Rate| rate.fpp().value / rate.size;
    let worst_miss = |id: &String| {
        let misses = rates
            .iter()
            .filter(|rate| rate.contender == *id && exceeds(rate, rate.size));
        let worst = misses.max_by(|a, b| excess(a).total_cmp(&excess(b)))?;
        Some(format!(
            "{} ({}× at {:e})",
            text::name(id),
            text::number(excess(worst)),
            worst.size
        ))
    };
    let ids = distinct(rates.iter().map(|rate| &rate.contender));
    let misses: Vec<_> = ids.into_iter().filter_map(worst_miss).collect();
    match (rates.is_empty(), misses.is_empty()) {
        (true, _) => None,
        (_, true) => Some("No filter was measured clearly above the FPP asked of it.".into()),
        _ => Some(format!(
            "Clearly above the FPP asked for: {}. No other filter was.",
            text::list(&misses)
        )),
    }
}

fn picks(data: &Data) -> Table {
    let mut table = Table::new([
        "FPP",
        "Keys",
        "Fastest in batches",
        "Fastest one key a call",
        "Least memory",
    ]);
    let mut all = Races::of(data, Section::Lookup);
    all.extend(Races::of(data, Section::Tradeoff));
    all.retain(|races| races.task != Task::Insert.name());
    let mut done = Vec::new();
    for races in &all {
        for capacity in races.capacities() {
            if !done.contains(&(races.size, capacity)) {
                done.push((races.size, capacity));
                let setting = [format!("{:e}", races.size), text::count(capacity)];
                table.row(setting.into_iter().chain(winners(data, races, capacity)));
            }
        }
    }
    table
}

fn winners(data: &Data, races: &Races, capacity: u64) -> [String; 3] {
    // A filter that could not be sized to the FPP doesn't get to win at it, and one for threads
    // would beat its plain twin only by noise.
    let qualifies = |timing: &&Timing| {
        Contender::find(&timing.contender).is_some_and(|known| known.is_filter() && !known.shared)
            && data
                .footprint(timing)
                .is_some_and(|rate| !exceeds(rate, races.size))
    };
    let filters = || races.at(capacity).filter(qualifies);
    let singles = filters().filter(|timing| timing.call == SINGLE);
    // Sizes within 1% count as equal, and speed decides between them.
    let least = filters().map(|timing| timing.bytes).min().unwrap_or(0);
    let smallest = Timing::fastest(filters().filter(|timing| timing.bytes <= least + least / 100));
    [
        Timing::fastest(filters()),
        Timing::fastest(singles),
        smallest,
    ]
    .map(|winner| {
        winner.map_or("–".into(), |timing| {
            let time = text::duration(timing.time().value);
            format!(
                "{}: {time}, {}",
                text::name(&timing.contender),
                text::bytes(timing.bytes)
            )
        })
    })
}
