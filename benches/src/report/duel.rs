//! One of our timings against a rival's fastest way of doing the same.

use super::table::{Cell, Table};
use crate::contenders::{Call, Role};
use crate::data::{Data, Section, Timing};
use crate::stats::Estimate;
use crate::text;
use crate::workload::Task;

pub struct Duel<'a> {
    pub ours: &'a Timing,
    pub theirs: &'a Timing,
    /// Our throughput over theirs, round by round.
    pub speedup: Estimate,
}

impl<'a> Duel<'a> {
    fn new(data: &'a Data, ours: &'a Timing, is_rival: impl Fn(&str) -> bool) -> Option<Self> {
        let rivals = data
            .race(ours)
            .filter(|arm| is_rival(&arm.contender) && arm.can_replace(ours));
        let theirs = Timing::fastest(rivals)?;
        let speedup = theirs.time_over(ours);
        Some(Self {
            ours,
            theirs,
            speedup,
        })
    }

    pub fn with(data: &'a Data, ours: &'a Timing, rival: &str) -> Option<Self> {
        Self::new(data, ours, |id| id == rival)
    }

    pub fn with_fastest_peer(data: &'a Data, ours: &'a Timing) -> Option<Self> {
        Self::new(data, ours, |id| text::role(id) == Some(Role::Peer))
    }

    /// Whether we were the slower in three quarters of the rounds.
    pub fn is_lost(&self) -> bool {
        self.speedup.high < 1.0
    }

    /// The speed-up, and then `more`.
    pub fn cell(&self, more: &str) -> Cell {
        let (text, loss) = (format!("{:.2}×{more}", self.speedup.value), self.is_lost());
        Cell { text, loss }
    }
}

/// The keys, the task and the call, such as "u64 lookup, batch".
pub fn label(arm: &Timing) -> String {
    let call = match arm.call {
        _ if arm.task == Task::Build.name() => arm.title(),
        Call::IfNew => arm.title().replace(Task::Insert.name(), arm.call.name()),
        _ => format!("{}, {}", arm.title(), arm.call.name()),
    };
    match (arm.section, arm.setting.as_str()) {
        (_, "") => call,
        (Section::Kernels, kernel) => format!("{call}, {kernel} kernel"),
        (_, "1") => format!("{call}, 1 thread"),
        (_, threads) => format!("{call}, {threads} threads"),
    }
}

/// A row for each of `id`'s calls in the `sections`, and a column for each size.
pub fn table(data: &Data, sections: &[Section], id: &str, rival: &str) -> Table {
    let arms = sections.iter().flat_map(|&section| data.section(section));
    let entries = arms.filter(|arm| arm.contender == id).filter_map(|ours| {
        let duel = Duel::with(data, ours, rival)?;
        let spread = (duel.speedup.high - duel.speedup.low) / 2.0;
        let cell = duel.cell(&format!(" ±{spread:.2}, {}", text::duration(ours.median())));
        Some((label(ours), text::keys(ours.capacity), cell))
    });
    Table::pivot("Call", entries)
}
