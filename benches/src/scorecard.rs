//! `BlockedFilter`'s speed in a few tables: a row for each way of calling it, a column for each size.

use crate::contenders::Call;
use crate::data::{Data, Section, Timing};
use crate::keys::Shape;
use crate::options::USUAL_FPP;
use crate::table::{Cell, Table};
use crate::text;
use crate::workload::Task;

pub(crate) const BATCH: &str = Call::BATCH.name();
pub(crate) const SINGLE: &str = Call::Single.name();

/// The sizes that have targets.
const SIZES: [u64; 4] = [100_000, 500_000, 10_000_000, 200_000_000];

/// What one of our arms is set against.
#[derive(Clone, Copy, PartialEq)]
pub enum Yardstick {
    /// Boost.Bloom's same call.
    Boost,
    /// The call that a caller would make instead, or an owned filter instead of a view.
    Plainer,
    /// Bare memory reads.
    Floor,
}

impl Yardstick {
    /// Every one, in the order of their tables.
    pub const ALL: [Self; 3] = [Self::Boost, Self::Plainer, Self::Floor];

    /// What its table shows.
    pub fn caption(self) -> &'static str {
        match self {
            Self::Boost => "Throughput over Boost.Bloom's, and our time a key",
            Self::Plainer => "Throughput over our own plainer call, and our time a key",
            Self::Floor => "Time over the memory floor's (lower is better), and our time a key",
        }
    }

    /// Whether `other`, an arm of the same race, can be the yardstick. The fastest that can counts.
    fn fits(self, ours: &Timing, other: &Timing) -> bool {
        match self {
            Self::Boost => other.contender == "boost" && other.can_replace(ours),
            Self::Floor => other.contender == "floor" && ours.call == BATCH,
            Self::Plainer if other.contender != ours.contender => false,
            Self::Plainer if ours.section == Section::Views => {
                other.call == ours.call && other.setting.is_empty() && !ours.setting.is_empty()
            }
            Self::Plainer => other.setting == ours.setting && plainer(ours) == Some(&other.call),
        }
    }

    /// The least ratio that we aim for at the usual FPP, or against the floor the most.
    fn target(self, ours: &Timing) -> Option<f64> {
        let size = SIZES.iter().position(|&keys| keys == ours.capacity);
        let by_size = |targets: [f64; 4]| Some(targets[size?]);
        let (quick, is_batch) = (ours.contender == "quick", ours.call == BATCH);
        let is_lookup = ours.task != Task::Insert.name();
        match (self, ours.section) {
            _ if ours.size != USUAL_FPP => None,
            (Self::Boost, Section::Lookup) if is_batch && quick => by_size([1.6, 1.5, 1.3, 1.2]),
            (Self::Boost, Section::Lookup) if is_batch => by_size([1.1, 1.15, 1.2, 1.1]),
            (Self::Boost, Section::Insert) if is_batch => Some(1.1),
            (Self::Boost, Section::Lookup | Section::Insert) => {
                Some(if quick { 0.85 } else { 0.7 })
            }
            (Self::Boost, Section::Chained) => Some(0.9),
            (Self::Boost, Section::Strings) if !is_batch => Some(1.0),
            (Self::Boost, Section::Strings) if is_lookup && ours.capacity <= SIZES[1] => {
                let targets = [(Shape::Short, 1.7), (Shape::Long, 2.2), (Shape::Fixed, 1.4)];
                Some(
                    targets
                        .iter()
                        .find(|(shape, _)| shape.name() == ours.shape)?
                        .1,
                )
            }
            (Self::Boost, Section::Scattered) => is_batch.then_some(4.0),
            (Self::Floor, _) => (ours.capacity >= SIZES[3]).then_some(1.25),
            (Self::Plainer, Section::Batches) => Some(0.9),
            (Self::Plainer, Section::Iterators) if ours.call == Call::Each.name() => {
                (ours.capacity >= SIZES[2]).then_some(2.5)
            }
            (Self::Plainer, Section::Iterators) => (!is_lookup).then_some(0.9),
            (Self::Plainer, Section::Views) => ours.setting.ends_with(" 0").then_some(0.95),
            (Self::Plainer, Section::Across) => Some(2.0),
            _ => None,
        }
    }

    /// Our arms of the `sections` against this. With `targets`, each cell has its target too.
    pub fn table(self, data: &Data, sections: &[Section], targets: bool) -> Table {
        let arms = sections.iter().flat_map(|&section| data.section(section));
        let ours = arms.filter(|arm| matches!(arm.contender.as_str(), "blocked" | "quick"));
        let entries = ours.filter_map(|ours| {
            let theirs = Timing::fastest(data.race(ours).filter(|other| self.fits(ours, other)))?;
            let target = self.target(ours).filter(|_| targets);
            Some((
                label(ours),
                text::keys(ours.capacity),
                self.cell(ours, theirs, target),
            ))
        });
        Table::pivot("Case", entries)
    }

    fn cell(self, ours: &Timing, theirs: &Timing, target: Option<f64>) -> Cell {
        let is_floor = self == Self::Floor;
        let ratio = if is_floor {
            ours.time_over(theirs)
        } else {
            theirs.time_over(ours)
        };
        let verdict = target.map(|target| {
            let is_met = if is_floor {
                ratio.value <= target
            } else {
                ratio.value >= target
            };
            format!(" [{target}{}]", if is_met { "" } else { " MISS" })
        });
        let (spread, time) = (
            (ratio.high - ratio.low) / 2.0,
            text::duration(ours.median()),
        );
        Cell {
            text: format!(
                "{:.2}×{} ±{spread:.2}, {time}",
                ratio.value,
                verdict.unwrap_or_default()
            ),
            loss: !is_floor && ratio.high < 1.0,
        }
    }
}

/// The call that a caller would make instead of this arm's.
fn plainer(arm: &Timing) -> Option<&'static str> {
    match (arm.section, arm.call.as_str()) {
        (Section::Batches, BATCH) => Some(Call::Loops(1).name()),
        (Section::Across, call) if call != SINGLE => Some(SINGLE),
        (_, call) if call == Call::Each.name() => Some(SINGLE),
        (_, call) if call == Call::Bitmap.name() || call == Call::Extend.name() => Some(BATCH),
        _ => None,
    }
}

fn label(arm: &Timing) -> String {
    let mut label = format!("{}, {}", arm.title(), arm.call);
    match arm.section {
        _ if arm.setting.is_empty() => {}
        Section::Batches => label += &format!(" of {}", arm.setting),
        _ => label += &format!(", {}", arm.setting),
    }
    if arm.contender == "quick" {
        label += ", quick integers";
    }
    if arm.size != USUAL_FPP {
        label += &format!(", FPP {:e}", arm.size);
    }
    label.extend(plainer(arm).map(|call| format!(" vs {call}")));
    label
}

/// The memory, measured FPP and layout of the filters behind the lookups.
pub fn filters(data: &Data) -> Table {
    let entries = data.section(Section::Lookup).filter_map(|arm| {
        let rate = data.footprint(arm)?;
        let (bits, fpp) = (text::number(rate.bits_per_key()), text::fpp(rate));
        // Only a contender with several layouts has a filter for each call.
        let call = if arm.layout.is_empty() { "" } else { &arm.call };
        let label = format!("{} {call}", text::name(&arm.contender));
        let cell = format!("{bits}, {fpp} {}", arm.layout.trim_start_matches("fast_"));
        Some((
            label.trim_end().into(),
            text::keys(arm.capacity),
            cell.trim_end().into(),
        ))
    });
    Table::pivot("Bits per key, FPP", entries)
}
