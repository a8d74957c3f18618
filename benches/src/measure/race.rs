//! Interleaved rounds: every arm takes a turn before any takes the next.

use std::time::Duration;

use anyhow::Result;

use crate::data::Timing;
use crate::keys::scramble;

/// One turn of an arm. It gives the time taken, and the number of keys to divide it by.
pub type Turn<'a> = Box<dyn FnMut() -> Result<(Duration, u64)> + 'a>;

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

/// Adds the time of each round to each arm's timing.
pub fn run(mut arms: Vec<(Timing, Turn)>, rounds: usize) -> Result<Vec<Timing>> {
    let mut order: Vec<usize> = (0..arms.len()).collect();
    for round in 0..rounds {
        // A new order each round, so that no arm always inherits the same one's caches.
        order.sort_by_key(|arm| scramble((round * arms.len() + arm) as u64));
        for &arm in &order {
            let (timing, turn) = &mut arms[arm];
            let (elapsed, count) = turn()?;
            let picoseconds = elapsed.as_nanos() * 1000 / u128::from(count);
            timing.ns.push(picoseconds as f64 / 1000.0);
        }
    }
    Ok(arms.into_iter().map(|(timing, _)| timing).collect())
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
