//! What a run records, and its CSV form. The report is drawn from this alone.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::contenders::Call;
use crate::stats::Estimate;

/// Its presence marks a directory as a report.
pub const MACHINE_FILE: &str = "machine.csv";
/// The value of the fact about a peer that took no part.
pub(crate) const SKIPPED: &str = "skipped";
/// The fact that gives the size of the last-level cache.
pub(crate) const CACHE_BYTES: &str = "Last-level cache, in bytes";
const RATES_FILE: &str = "accuracy.csv";
const TIMINGS_FILE: &str = "timings.csv";

/// A group of experiments that can be run alone. `docs/benchmarks.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Section {
    Memory,
    Accuracy,
    Choice,
    Lookup,
    Insert,
    Chained,
    Strings,
    Scattered,
    Kernels,
    Threads,
    Removal,
    Static,
    Tradeoff,
    Density,
}

/// The sections in which every library runs at one FPP.
pub(crate) const HEAD_TO_HEAD: [Section; 5] = [
    Section::Lookup,
    Section::Insert,
    Section::Chained,
    Section::Strings,
    Section::Scattered,
];

/// Why a false-positive rate was measured.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sweep {
    /// Across bits per key.
    Memory,
    /// Across the FPP asked of each library.
    Request,
    /// Of a filter that was timed at a target FPP.
    Timed,
}

/// One filter's measured false-positive rate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Rate {
    pub sweep: Sweep,
    pub contender: String,
    pub layout: String,
    pub shape: String,
    pub capacity: u64,
    /// The FPP or the bits per key that was asked for.
    pub size: f64,
    pub bytes: u64,
    pub k: Option<u32>,
    pub hits: u64,
    pub probes: u64,
}

impl Rate {
    pub(crate) fn fpp(&self) -> Estimate {
        Estimate::proportion(self.hits, self.probes)
    }

    /// Whether the whole interval lies clearly above `expected`. Two filters built alike differ
    /// by a few percent, so it takes a tenth.
    pub(crate) fn exceeds(&self, expected: f64) -> bool {
        self.fpp().low > expected * 1.1
    }

    /// Whether the whole interval is more than a tenth away from `expected`, on either side.
    pub(crate) fn differs_from(&self, expected: f64) -> bool {
        self.exceeds(expected) || self.fpp().high < expected / 1.1
    }

    pub(crate) fn bits_per_key(&self) -> f64 {
        self.bytes as f64 * 8.0 / self.capacity as f64
    }
}

/// One arm of a race. Rows that agree in their first five fields ran interleaved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Timing {
    pub section: Section,
    pub task: String,
    pub shape: String,
    pub capacity: u64,
    /// The target FPP, or in [`Section::Density`] the bits per key.
    pub size: f64,
    pub contender: String,
    pub call: Call,
    /// The kernel or the thread count, where the section varies one.
    pub setting: String,
    pub layout: String,
    pub bytes: u64,
    /// Nanoseconds per key in each round.
    #[serde(with = "spaced")]
    pub ns: Vec<f64>,
}

impl Timing {
    pub(crate) fn time(&self) -> Estimate {
        Estimate::quartiles(self.ns.iter().copied())
    }

    pub(crate) fn median(&self) -> f64 {
        self.time().value
    }

    /// This arm's time over `other`'s, round by round.
    pub(crate) fn time_over(&self, other: &Self) -> Estimate {
        Estimate::quartiles(
            self.ns
                .iter()
                .zip(&other.ns)
                .map(|(own, other)| own / other),
        )
    }

    pub(crate) fn bits_per_key(&self) -> f64 {
        self.bytes as f64 * 8.0 / self.capacity as f64
    }

    /// The keys and the task, such as "u64 lookup".
    pub(crate) fn title(&self) -> String {
        let (shape, task) = (
            self.shape.replace("u64 keys", "u64"),
            self.task.replace(", half present", ""),
        );
        format!("{shape} {task}")
    }

    /// Whether this arm does `other`'s job. A plain loop can replace a batch, and an arm without
    /// a setting meets every kernel and thread count.
    pub(crate) fn can_replace(&self, other: &Self) -> bool {
        (self.call == other.call || (self.call, other.call) == (Call::Single, Call::Batch))
            && (self.setting.is_empty() || self.setting == other.setting)
    }

    /// Whether the two ran interleaved.
    pub(crate) fn raced(&self, other: &Self) -> bool {
        (self.section, self.capacity, self.size) == (other.section, other.capacity, other.size)
            && (&self.task, &self.shape) == (&other.task, &other.shape)
    }

    pub(crate) fn fastest<'a>(arms: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        arms.into_iter()
            .min_by(|a, b| a.median().total_cmp(&b.median()))
    }
}

/// One line of the description of the machine and the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Fact {
    pub name: String,
    pub value: String,
}

/// Everything that one run measured.
#[derive(Default)]
#[allow(missing_docs)]
pub struct Data {
    pub machine: Vec<Fact>,
    pub rates: Vec<Rate>,
    pub timings: Vec<Timing>,
}

impl Data {
    /// Reads the CSV files of an earlier run.
    pub fn read(directory: &Path) -> Result<Self> {
        Ok(Self {
            machine: read_rows(&directory.join(MACHINE_FILE))?,
            rates: read_rows(&directory.join(RATES_FILE))?,
            timings: read_rows(&directory.join(TIMINGS_FILE))?,
        })
    }

    /// The name and contents of each CSV file.
    pub(crate) fn files(&self) -> Result<Vec<(String, String)>> {
        Ok(vec![
            (MACHINE_FILE.into(), write_rows(&self.machine)?),
            (RATES_FILE.into(), write_rows(&self.rates)?),
            (TIMINGS_FILE.into(), write_rows(&self.timings)?),
        ])
    }

    pub(crate) fn fact(&self, name: &str) -> Option<&str> {
        let fact = self.machine.iter().find(|fact| fact.name == name)?;
        Some(&fact.value)
    }

    pub(crate) fn sweep(&self, sweep: Sweep) -> impl Iterator<Item = &Rate> {
        self.rates.iter().filter(move |rate| rate.sweep == sweep)
    }

    pub(crate) fn section(&self, section: Section) -> impl Iterator<Item = &Timing> {
        self.timings
            .iter()
            .filter(move |timing| timing.section == section)
    }

    /// Every arm that ran interleaved with `arm`, itself included.
    pub(crate) fn race<'a>(&'a self, arm: &'a Timing) -> impl Iterator<Item = &'a Timing> {
        self.timings.iter().filter(|other| other.raced(arm))
    }

    /// The memory and measured FPP of the filter behind a timing.
    pub(crate) fn footprint(&self, timing: &Timing) -> Option<&Rate> {
        self.sweep(Sweep::Timed).find(|rate| {
            (&rate.contender, &rate.layout) == (&timing.contender, &timing.layout)
                && (rate.capacity, rate.size) == (timing.capacity, timing.size)
        })
    }
}

/// Each value once, in order of first appearance.
pub(crate) fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        if !seen.contains(&value) {
            seen.push(value);
        }
    }
    seen
}

fn read_rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let rows = csv::Reader::from_path(path).and_then(|file| file.into_deserialize().collect());
    rows.with_context(|| format!("cannot read {}", path.display()))
}

fn write_rows(rows: &[impl Serialize]) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A list of numbers in one CSV field.
mod spaced {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(numbers: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        let texts: Vec<_> = numbers.iter().map(f64::to_string).collect();
        serializer.serialize_str(&texts.join(" "))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
        let field = String::deserialize(deserializer)?;
        field
            .split(' ')
            .map(|number| number.parse().map_err(Error::custom))
            .collect()
    }
}
