//! The short table that the README repeats. Its rows are fixed, whoever wins them.

use super::duel::{Duel, label};
use super::table::{Cell, Table};
use crate::data::{Data, Section, distinct};
use crate::text;

/// A contender, and the label of its arms.
const ROWS: [(&str, &str); 12] = [
    ("blocked", "u64 lookup, batch"),
    ("blocked", "u64 lookup, batch, avx2 kernel"),
    ("blocked", "u64 lookup, single"),
    ("blocked", "u64 insert, batch"),
    ("blocked", "8-24 byte text lookup, batch"),
    ("word-quick", "u64 lookup, batch"),
    ("word-quick", "u64 lookup, single"),
    ("word-quick", "u64 insert, batch"),
    ("concurrent-word", "u64 insert_if_new, 2 threads"),
    ("static", "u64 lookup, batch"),
    ("static", "u64 lookup, single"),
    ("static", "u64 build, 1 thread"),
];

pub fn table(data: &Data) -> Table {
    let mut table =
        Table::new("Filter|Call|Keys|Our speed|Fastest peer|Bits a key, ours : theirs".split('|'));
    let arms = data.timings.iter().filter(|arm| match arm.section {
        Section::Choice | Section::Tradeoff => false,
        // A forced kernel says something new only where it is not the one in use.
        _ => data.fact("Kernel in use") != Some(&arm.setting),
    });
    for (id, row) in ROWS {
        let arms = arms
            .clone()
            .filter(|arm| arm.contender == id && label(arm) == row);
        let duels = Vec::from_iter(arms.filter_map(|ours| Duel::with_fastest_peer(data, ours)));
        let Some(largest) = duels.last() else {
            continue;
        };
        let keys = duels.iter().map(|duel| duel.ours.capacity as f64);
        let speed = Cell {
            text: text::span(duels.iter().map(|duel| duel.speedup.value), text::number) + "×",
            loss: duels.iter().any(Duel::is_lost),
        };
        let peers = duels.iter().map(|duel| text::name(&duel.theirs.contender));
        let [ours, theirs] = [largest.ours, largest.theirs].map(|arm| arm.bits_per_key());
        table.row([
            text::name(id).into(),
            row.into(),
            text::span(keys, |keys| text::count(keys as u64)).into(),
            speed,
            distinct(peers).join(" or ").into(),
            format!("{ours:.1} : {theirs:.1}").into(),
        ]);
    }
    table
}
