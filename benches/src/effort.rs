//! How hard each kind of run works.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::data::distinct;
use crate::machine;
use crate::workload::ProbeBudget;

/// The sizes and budgets of a run.
pub struct Effort {
    /// What the report calls the run.
    pub name: &'static str,
    /// Interleaved rounds in a race.
    pub rounds: usize,
    /// Timed work per arm and round.
    pub turn: Duration,
    /// When to stop counting false positives.
    pub budget: ProbeBudget,
    /// The capacities that are timed, in rising order.
    pub sizes: Vec<u64>,
    /// The two capacities of the picture: one in cache, and one beyond it for every filter.
    pub choice_sizes: Vec<u64>,
    /// The capacities for static filters, and for lower FPPs.
    pub few_sizes: Vec<u64>,
    /// The capacities that threads share.
    pub thread_sizes: Vec<u64>,
    /// The capacity for accuracy, and for speed across bits per key.
    pub sweep_size: u64,
    /// Bytes of strings that are too many for the cache.
    pub cold_bytes: u64,
    /// Bits per key.
    pub ratios: Vec<f64>,
}

impl Effort {
    /// For a report, unless an option says otherwise.
    pub fn standard() -> Self {
        Self {
            name: "standard",
            rounds: 5,
            turn: Duration::from_millis(1),
            budget: ProbeBudget {
                hits: 2_500,
                probes: 5_000_000,
            },
            // The cap keeps all the filters of one size under 4 GiB together.
            sizes: sizes_up_to(keys_beyond_cache().min(125_000_000)),
            // At a byte a key, the smallest filter is twice the cache.
            choice_sizes: vec![
                100_000,
                (2 * machine::last_level_cache())
                    .next_multiple_of(10_000_000)
                    .clamp(20_000_000, 100_000_000),
            ],
            few_sizes: vec![100_000, 10_000_000],
            thread_sizes: vec![2_000_000],
            sweep_size: 1_000_000,
            cold_bytes: 3 * machine::last_level_cache().min(128 << 20),
            ratios: vec![4., 6., 8., 10., 12., 14., 16., 18., 20., 22., 24.],
        }
    }

    pub(crate) fn quick() -> Self {
        Self {
            name: "quick, a smoke test whose timings are not to be relied on",
            rounds: 3,
            turn: Duration::from_micros(100),
            budget: ProbeBudget {
                hits: 400,
                probes: 200_000,
            },
            sizes: vec![20_000, 100_000],
            choice_sizes: vec![20_000, 100_000],
            few_sizes: vec![20_000],
            thread_sizes: vec![300_000],
            sweep_size: 20_000,
            cold_bytes: 3 << 20,
            ..Self::standard()
        }
    }

    pub(crate) fn tuning() -> Self {
        Self {
            name: "tuning",
            rounds: 9,
            turn: Duration::from_micros(300),
            sizes: sizes_up_to(200_000_000),
            ..Self::standard()
        }
    }

    pub(crate) fn full() -> Self {
        Self {
            name: "full",
            rounds: 15,
            budget: ProbeBudget {
                hits: 10_000,
                probes: 20_000_000,
            },
            sizes: sizes_up_to(keys_beyond_cache().max(200_000_000)),
            ..Self::standard()
        }
    }

    /// Takes the sizes that the user chose, or else the most that their file allows.
    pub(crate) fn fit(&mut self, mut chosen: Vec<u64>, most: Option<u64>) -> Result<()> {
        chosen.sort_unstable();
        chosen.dedup();
        (self.sweep_size, self.sizes) = match (chosen.first(), most) {
            (None, None) => return Ok(()),
            (None, Some(most)) => (self.sweep_size.min(most), vec![most]),
            (Some(&smallest), _) => (smallest, chosen),
        };
        let (largest, most) = (self.sizes[self.sizes.len() - 1], most.unwrap_or(u64::MAX));
        ensure!(
            largest <= most,
            "--n can be at most {most}: half of the file's keys stay absent"
        );
        self.choice_sizes = distinct([self.sizes[0], largest]);
        self.few_sizes.clone_from(&self.sizes);
        self.thread_sizes.clone_from(&self.sizes);
        Ok(())
    }
}

/// At 1% these filters fit well inside a 1 MiB L2, just inside it, and inside L3.
fn sizes_up_to(largest: u64) -> Vec<u64> {
    vec![100_000, 500_000, 10_000_000, largest]
}

/// Keys that, at 1%, make a filter four times the last-level cache.
fn keys_beyond_cache() -> u64 {
    let keys = 4.0 * machine::last_level_cache() as f64 * 8.0 / 9.6;
    (keys as u64).next_multiple_of(10_000_000).max(20_000_000)
}
