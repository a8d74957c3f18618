//! `BlockedFilter`'s speed in a few tables: a row for each way of calling it, a column for each size.

use crate::contenders::Call;
use crate::data::{Data, Section, Timing, distinct};
use crate::measure::USUAL_FPP;
use crate::table::{Cell, Table};
use crate::text;

const BATCH: &str = Call::BATCH.name();
const SINGLE: &str = Call::Single.name();

/// Whether, of two arms of one race, the second is a yardstick for the first. The fastest counts.
type Yardstick = fn(&Timing, &Timing) -> bool;

/// Each table that has a row, with its caption.
pub fn tables(data: &Data) -> Vec<(&'static str, Table)> {
    let mut tables = vec![
        (
            "Throughput over Boost.Bloom's, and our time a key",
            ratios(data, boost, speedup),
        ),
        (
            "Throughput over our own plainer call, and our time a key",
            ratios(data, plainer_call, speedup),
        ),
        (
            "Time over the memory floor's (lower is better)",
            ratios(data, floor, |ours, floor| {
                text::ratio(ours.time_over(floor)).into()
            }),
        ),
        ("The filters behind the u64 lookups", filters(data)),
    ];
    tables.retain(|(_, table)| !table.is_empty());
    tables
}

/// Boost's users would batch with a plain loop wherever that beats its bulk call.
fn boost(ours: &Timing, other: &Timing) -> bool {
    other.contender == "boost"
        && (other.call == ours.call || (ours.call == BATCH && other.call == SINGLE))
}

fn plainer_call(ours: &Timing, other: &Timing) -> bool {
    (&other.contender, &other.setting) == (&ours.contender, &ours.setting)
        && plainer(ours) == Some(other.call.as_str())
}

/// The call that a caller would make instead of this arm's.
fn plainer(arm: &Timing) -> Option<&'static str> {
    match arm.call.as_str() {
        BATCH if arm.section == Section::Batches => Some(Call::Loops(1).name()),
        call if call == Call::Each.name() => Some(SINGLE),
        call if call == Call::Bitmap.name() || call == Call::Extend.name() => Some(BATCH),
        _ => None,
    }
}

fn floor(ours: &Timing, other: &Timing) -> bool {
    other.contender == "floor" && ours.call == BATCH
}

fn speedup(ours: &Timing, theirs: &Timing) -> Cell {
    let ratio = theirs.time_over(ours);
    let spread = (ratio.high - ratio.low) / 2.0;
    let time = text::duration(ours.time().value);
    Cell {
        text: format!("{:.2}× ±{spread:.2}, {time}", ratio.value),
        loss: ratio.value < 1.0,
    }
}

fn label(arm: &Timing) -> String {
    let task = arm.task.replace(", half present", "");
    let mut label = format!("{} {task}, {}", arm.shape, arm.call);
    match arm.section {
        Section::Batches => label += &format!(" of {}", arm.setting),
        Section::Kernels => label += &format!(", {}", arm.setting),
        _ => {}
    }
    if arm.contender == "quick" {
        label += ", quick integers";
    }
    if arm.size != USUAL_FPP {
        label += &format!(", FPP {:e}", arm.size);
    }
    if let Some(call) = plainer(arm) {
        label += &format!(" vs {call}");
    }
    label
}

fn ratios(data: &Data, is_yardstick: Yardstick, cell: fn(&Timing, &Timing) -> Cell) -> Table {
    let ours = data.timings.iter().filter(|arm| {
        matches!(arm.contender.as_str(), "blocked" | "quick") && arm.section != Section::Density
    });
    let entries = ours.filter_map(|ours| {
        let race = data.timings.iter().filter(|other| other.raced(ours));
        let theirs = Timing::fastest(race.filter(|other| is_yardstick(ours, other)))?;
        Some((label(ours), ours, theirs))
    });
    by_size("Case", entries.collect(), cell)
}

fn filters(data: &Data) -> Table {
    let entries = data.section(Section::Lookup).filter_map(|arm| {
        let label = format!("{} {}", text::name(&arm.contender), arm.call);
        let is_shown = matches!(arm.contender.as_str(), "blocked" | "quick" | "boost");
        Some((label, arm, data.footprint(arm).filter(|_| is_shown)?))
    });
    by_size("Bits per key, FPP", entries.collect(), |arm, rate| {
        let bits = text::number(rate.bits_per_key());
        let layout = arm.layout.trim_start_matches("fast_");
        format!("{bits}, {} {layout}", text::fpp(rate))
            .trim_end()
            .into()
    })
}

/// A row for each label, and a column for each capacity.
fn by_size<T>(
    corner: &str,
    mut entries: Vec<(String, &Timing, &T)>,
    cell: impl Fn(&Timing, &T) -> Cell,
) -> Table {
    let columns = distinct(entries.iter().map(|(_, arm, _)| arm.capacity));
    let columns = columns.into_iter().map(|keys| (text::keys(keys), keys));
    entries.sort_by_key(|(_, arm, _)| arm.section as u8);
    let rows = distinct(entries.iter().map(|(label, ..)| (label.clone(), label)));
    Table::grid(corner, rows, columns, |&row, &keys| {
        let mut entries = entries.iter();
        let (_, arm, other) =
            entries.find(|(label, arm, _)| label == row && arm.capacity == keys)?;
        Some(cell(arm, other))
    })
}
