//! Which arms are compared with which, and the tables that show it.

use super::document::{Cell, Table};
use super::{distinct, text};
use crate::contenders::{Call, Role};
use crate::data::{Data, Section, Timing};
use crate::stats::Estimate;

pub const BATCH: &str = Call::BATCH.name();
pub const CHAINED: &str = Call::Chained.name();
pub const SINGLE: &str = Call::Single.name();

/// The same race at each filter size.
pub struct Races<'a> {
    pub task: &'a str,
    pub shape: &'a str,
    pub size: f64,
    pub timings: Vec<&'a Timing>,
}

/// An arm, at whatever size.
#[derive(Clone, Copy, PartialEq)]
pub struct Arm<'a> {
    pub contender: &'a str,
    pub call: &'a str,
    pub setting: &'a str,
}

impl<'a> Arm<'a> {
    pub fn new(contender: &'a str, call: &'a str) -> Self {
        Self {
            contender,
            call,
            setting: "",
        }
    }

    pub fn of(timing: &'a Timing) -> Self {
        Self {
            contender: &timing.contender,
            call: &timing.call,
            setting: &timing.setting,
        }
    }

    pub fn is(self, role: Role) -> bool {
        text::role(self.contender) == Some(role)
    }
}

/// Our throughput over theirs, or, against the floor, our time over its time.
pub struct Comparison<'a> {
    pub ours: Arm<'a>,
    pub theirs: Arm<'a>,
}

impl<'a> Races<'a> {
    pub fn of(data: &'a Data, section: Section) -> Vec<Self> {
        let key = |timing: &'a Timing| (timing.task.as_str(), timing.shape.as_str(), timing.size);
        let group = |(task, shape, size)| {
            let timings = data
                .section(section)
                .filter(|timing| key(timing) == (task, shape, size));
            Self {
                task,
                shape,
                size,
                timings: timings.collect(),
            }
        };
        distinct(data.section(section).map(key))
            .into_iter()
            .map(group)
            .collect()
    }

    pub fn title(&self) -> String {
        format!("{}: {}", self.shape, self.task)
    }

    pub fn arms(&self) -> Vec<Arm<'a>> {
        distinct(self.timings.iter().map(|timing| Arm::of(timing)))
    }

    pub fn capacities(&self) -> Vec<u64> {
        distinct(self.timings.iter().map(|timing| timing.capacity))
    }

    pub fn find(&self, arm: Arm, capacity: u64) -> Option<&'a Timing> {
        let mut timings = self.timings.iter().copied();
        timings.find(|timing| Arm::of(timing) == arm && timing.capacity == capacity)
    }

    pub fn at(&self, capacity: u64) -> impl Iterator<Item = &'a Timing> {
        self.timings
            .iter()
            .copied()
            .filter(move |timing| timing.capacity == capacity)
    }

    pub fn speedup(&self, comparison: &Comparison, capacity: u64) -> Option<Estimate> {
        let ours = self.find(comparison.ours, capacity)?;
        Some(
            self.at_its_best(comparison.theirs, capacity)?
                .time_over(ours),
        )
    }

    pub fn has_batches(&self, contender: &str) -> bool {
        self.timings
            .iter()
            .any(|timing| timing.contender == contender && timing.call == BATCH)
    }

    /// A peer's batch counts as the faster of its batch call and its loop of single calls.
    fn at_its_best(&self, arm: Arm, capacity: u64) -> Option<&'a Timing> {
        let is_peer_batch = arm.call == BATCH && arm.is(Role::Peer);
        let looped = is_peer_batch.then_some(Arm {
            call: SINGLE,
            ..arm
        });
        let arms = [arm].into_iter().chain(looped);
        Timing::fastest(arms.filter_map(|arm| self.find(arm, capacity)))
    }

    /// `contender`'s batches against each rival's best call, then single against single.
    pub fn against(
        &self,
        contender: &'a str,
        is_rival: impl Fn(Arm) -> bool,
    ) -> Vec<Comparison<'a>> {
        let mut rivals = self.arms();
        rivals.retain(|&arm| arm.contender != contender && is_rival(arm));
        let (chained, others): (Vec<&Arm>, _) = rivals.iter().partition(|arm| arm.call == CHAINED);
        let best = others
            .into_iter()
            .filter(|arm| arm.call == BATCH || !self.has_batches(arm.contender));
        let singles = rivals
            .iter()
            .filter(|arm| arm.call == SINGLE)
            .chain(chained);
        let pairs = best
            .map(|arm| (BATCH, arm))
            .chain(singles.map(|arm| (arm.call, arm)));
        pairs
            .map(|(call, &theirs)| Comparison {
                ours: Arm {
                    contender,
                    call,
                    ..theirs
                },
                theirs,
            })
            .collect()
    }

    fn describe(&self, arm: Arm) -> String {
        let (name, Arm { call, setting, .. }) = (text::name(arm.contender), arm);
        match (self.timings[0].section, setting) {
            _ if arm.is(Role::Floor) => name.into(),
            (_, "") => format!("{name} {call}"),
            (Section::Threads, "1") => format!("{name} {call}, 1 thread"),
            (Section::Threads, _) => format!("{name} {call}, {setting} threads"),
            _ => format!("{name} {call}, {setting}"),
        }
    }

    /// Leaves out whatever the second arm repeats of the first.
    pub fn label(&self, &Comparison { ours, theirs }: &Comparison) -> String {
        let (our_name, their_name) = (self.describe(ours), self.describe(theirs));
        let repeated = format!("{} ", text::name(ours.contender));
        let their_name = their_name
            .strip_prefix(&repeated)
            .filter(|_| ours.contender == theirs.contender)
            .unwrap_or(&their_name);
        if theirs.is(Role::Floor) {
            format!("{our_name}: time over the {their_name}'s (lower is better)")
        } else if ours.call == BATCH && !self.has_batches(theirs.contender) {
            format!("{our_name} vs {their_name} (it has no batch call)")
        } else {
            format!("{our_name} vs {their_name}")
        }
    }

    fn columns(&self) -> impl Iterator<Item = (String, u64)> {
        self.capacities()
            .into_iter()
            .map(|capacity| (text::keys(capacity), capacity))
    }

    pub fn ratio_table(&self, comparisons: Vec<Comparison>) -> Table {
        let rows = comparisons
            .into_iter()
            .map(|comparison| (self.label(&comparison), comparison));
        Table::grid(
            "Throughput ratio",
            rows,
            self.columns(),
            |comparison, &capacity| {
                let ours = self.find(comparison.ours, capacity)?;
                let theirs = self.at_its_best(comparison.theirs, capacity)?;
                Some(if comparison.theirs.is(Role::Floor) {
                    text::ratio(ours.time_over(theirs)).into()
                } else {
                    speedup_cell(theirs.time_over(ours))
                })
            },
        )
    }

    pub fn time_table(&self) -> Table {
        let rows = self.arms().into_iter().map(|arm| (self.describe(arm), arm));
        Table::grid("ns per key", rows, self.columns(), |&arm, &capacity| {
            let timing = self.find(arm, capacity)?;
            let ns = text::number(timing.time().value);
            Some(if timing.layout.is_empty() {
                ns
            } else {
                format!("{ns}, {}", timing.layout)
            })
        })
    }
}

pub fn speedup_cell(speedup: Estimate) -> Cell {
    Cell {
        text: text::ratio(speedup),
        loss: speedup.value < 1.0,
    }
}
