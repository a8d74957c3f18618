//! Interleaved rounds: every arm takes a turn before any takes the next.

use std::time::Duration;

use anyhow::Result;

use crate::data::{Section, Timing};
use crate::keys::scramble;

/// What the arms of a race have in common.
pub struct Race {
    pub section: Section,
    pub task: &'static str,
    pub shape: &'static str,
    pub capacity: u64,
    pub size: f64,
}

/// One way of doing a race's task.
pub struct Arm<'a> {
    pub contender: &'static str,
    pub call: &'static str,
    pub setting: String,
    pub layout: String,
    pub bytes: u64,
    /// Gives the time taken, and the number of keys or filters to divide it by.
    pub turn: Box<dyn FnMut() -> Result<(Duration, u64)> + 'a>,
}

impl<'a> Arm<'a> {
    /// An arm of `BlockedFilter`'s.
    pub fn new(
        call: &'static str,
        bytes: usize,
        turn: impl FnMut() -> Result<(Duration, u64)> + 'a,
    ) -> Self {
        let (setting, layout) = Default::default();
        Self {
            contender: "blocked",
            call,
            setting,
            layout,
            bytes: bytes as u64,
            turn: Box::new(turn),
        }
    }
}

/// Takes steps until their timed parts add up to `length`.
pub fn repeat(
    length: Duration,
    mut step: impl FnMut() -> Result<(Duration, u64)>,
) -> Result<(Duration, u64)> {
    let (mut elapsed, mut count) = (Duration::ZERO, 0);
    while elapsed < length {
        let step = step()?;
        (elapsed, count) = (elapsed + step.0, count + step.1);
    }
    Ok((elapsed, count))
}

impl Race {
    /// One timing per arm, in the same order.
    pub fn run(&self, mut arms: Vec<Arm>, rounds: usize) -> Result<Vec<Timing>> {
        let mut timings: Vec<_> = arms.iter().map(|arm| self.entry(arm)).collect();
        let mut order: Vec<usize> = (0..arms.len()).collect();
        for round in 0..rounds {
            // A new order each round, so that no arm always inherits the same one's caches.
            order.sort_by_key(|arm| scramble((round * arms.len() + arm) as u64));
            for &arm in &order {
                let (elapsed, count) = (arms[arm].turn)()?;
                let picoseconds = elapsed.as_nanos() * 1000 / u128::from(count);
                timings[arm].ns.push(picoseconds as f64 / 1000.0);
            }
        }
        Ok(timings)
    }

    fn entry(&self, arm: &Arm) -> Timing {
        Timing {
            section: self.section,
            task: self.task.into(),
            shape: self.shape.into(),
            capacity: self.capacity,
            size: self.size,
            contender: arm.contender.into(),
            call: arm.call.into(),
            setting: arm.setting.clone(),
            layout: arm.layout.clone(),
            bytes: arm.bytes,
            ns: Vec::new(),
        }
    }
}

/// Of arms that differ only in layout, keeps the one with the least `time`.
pub fn fastest_layouts(
    timings: &[Timing],
    time: fn(&Timing) -> f64,
) -> impl Iterator<Item = &Timing> {
    timings.iter().filter(move |&arm| {
        let layouts = timings.iter().filter(|other| {
            other.raced(arm)
                && (&other.contender, &other.call, &other.setting)
                    == (&arm.contender, &arm.call, &arm.setting)
        });
        let fastest = layouts.min_by(|a, b| time(a).total_cmp(&time(b)));
        fastest.is_some_and(|fastest| std::ptr::eq(fastest, arm))
    })
}
