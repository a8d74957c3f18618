//! The report's command line, and how hard each kind of run works.

use std::{env, ffi::OsString, path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use lexopt::prelude::*;
use serde::{Deserialize, de::value};

use crate::contenders::{self, Contender};
use crate::data::Section;
use crate::keys::{KeyFile, Shape};
use crate::machine;
use crate::workload::{Members, ProbeBudget};

const USAGE: &str = "\
Usage: cargo bench --bench report -- [OPTIONS]
       cargo bench --bench boost -- [OPTIONS]   only the ratios to Boost.Bloom, on the terminal

  --quick              a smoke test, in under 30 seconds
  --full               the reference run
  --out DIR            where to write the report [default: reports/]
  --keys FILE          measure your own keys, one a line
  --n N,..             filter sizes in keys, such as 1e5,1e7
  --ratios M/N,..      bits per key, such as 8,12,16
  --contenders ID,..   which filters to measure
  --only SECTION,..    print these sections, and write a report only if --out is given
  --rounds N           interleaved rounds per comparison
  --redraw             draw the report again from its CSV files

Sections: accuracy, lookup, insert, chained, strings, scattered, iterators, kernels, batches,
          threads, tradeoff, density, create, parallel, load, union";

/// `cargo bench -- ARGS` gives ARGS to every target. These are meant for criterion.
const CRITERION_FLAGS: &str = "baseline baseline-lenient color colour confidence-level \
    discard-baseline exact format ignored list load-baseline measurement-time nocapture \
    noise-threshold noplot nresamples output-format plotting-backend profile-time quiet \
    sample-size save-baseline significance-level test verbose warm-up-time";

const RATIOS: [f64; 16] = [
    2., 3., 4., 5., 6., 8., 10., 12., 14., 16., 20., 24., 28., 32., 36., 40.,
];

const TUNING_CONTENDERS: [&str; 4] = ["blocked", "quick", "boost", "floor"];
const TUNING_SECTIONS: [Section; 9] = [
    Section::Lookup,
    Section::Insert,
    Section::Chained,
    Section::Strings,
    Section::Scattered,
    Section::Iterators,
    Section::Kernels,
    Section::Batches,
    Section::Tradeoff,
];

const MOST_KEYS_FOR_ALL: u64 = 20_000_000;

/// The sizes and budgets of a run.
pub struct Effort {
    name: &'static str,
    /// Interleaved rounds in a race.
    pub rounds: usize,
    /// Timed work per arm and round.
    pub turn: Duration,
    /// When to stop counting false positives.
    pub budget: ProbeBudget,
    /// The capacities that are timed, in rising order.
    pub sizes: Vec<u64>,
    /// The capacities that are also timed at tighter FPPs.
    pub tradeoff_sizes: Vec<u64>,
    /// The capacity for accuracy, and for speed across bits per key.
    pub sweep_size: u64,
    /// Keys in a parallel call, and half the capacity that is loaded and merged.
    pub bulk_size: u64,
    /// Strings in a heap that lookups find cold.
    pub heap_keys: u64,
    /// Whether this run only sets `BlockedFilter` against Boost, and writes no report.
    tuning: bool,
    /// Bits per key.
    pub ratios: Vec<f64>,
    /// Contenders that are too slow or too large for this run's biggest filters.
    small_only: &'static [&'static str],
}

impl Effort {
    fn quick() -> Self {
        Self {
            name: "quick, a smoke test whose timings are not to be relied on",
            rounds: 3,
            turn: Duration::from_micros(100),
            budget: ProbeBudget {
                hits: 400,
                probes: 200_000,
            },
            sizes: vec![100_000, 500_000],
            tradeoff_sizes: vec![100_000],
            sweep_size: 50_000,
            bulk_size: 500_000,
            heap_keys: 100_000,
            small_only: &[],
            ..Self::standard()
        }
    }

    /// For `--bench boost`.
    pub fn tuning() -> Self {
        Self {
            name: "tuning",
            rounds: 9,
            turn: Duration::from_micros(300),
            sizes: vec![100_000, 500_000, 10_000_000],
            tradeoff_sizes: vec![100_000],
            tuning: true,
            ..Self::standard()
        }
    }

    /// For a report, unless an option says otherwise.
    pub fn standard() -> Self {
        Self {
            name: "standard",
            rounds: 5,
            turn: Duration::from_millis(2),
            budget: ProbeBudget {
                hits: 2_500,
                probes: 5_000_000,
            },
            // The cap keeps all the filters of one size under 4 GiB together.
            sizes: vec![
                100_000,
                500_000,
                10_000_000,
                keys_beyond_cache().min(125_000_000),
            ],
            tradeoff_sizes: vec![100_000, 3_000_000],
            sweep_size: 1_000_000,
            bulk_size: 10_000_000,
            // A string takes at least 32 bytes, so this is three times the cache or more.
            heap_keys: machine::last_level_cache().min(128 << 20) / 10,
            tuning: false,
            small_only: &["scalable", "rotating", "teaching", "bloomfilter"],
            ratios: RATIOS.into(),
        }
    }

    fn full() -> Self {
        Self {
            name: "full",
            rounds: 15,
            turn: Duration::from_millis(3),
            budget: ProbeBudget {
                hits: 10_000,
                probes: 30_000_000,
            },
            sizes: vec![
                100_000,
                500_000,
                10_000_000,
                keys_beyond_cache().max(200_000_000),
            ],
            tradeoff_sizes: vec![100_000, 10_000_000],
            bulk_size: 50_000_000,
            small_only: &[],
            ..Self::standard()
        }
    }

    pub(crate) fn affords(&self, contender: &Contender, capacity: u64) -> bool {
        capacity <= MOST_KEYS_FOR_ALL || !self.small_only.contains(&contender.id)
    }

    pub(crate) fn description(&self) -> String {
        format!(
            "{}; {} rounds of {:?} per arm",
            self.name, self.rounds, self.turn
        )
    }

    /// Takes the sizes that the user chose, or else the most that their file allows.
    fn fit(&mut self, chosen: Option<Vec<u64>>, most: Option<u64>) -> Result<()> {
        match (chosen, most) {
            (None, None) => return Ok(()),
            (None, Some(most)) => {
                self.sizes = vec![most];
                self.sweep_size = self.sweep_size.min(most);
            }
            (Some(sizes), _) => {
                self.sizes = sizes;
                self.sizes.sort_unstable();
                self.sizes.dedup();
                self.sweep_size = self.sizes[0];
            }
        }
        let (largest, most) = (self.sizes[self.sizes.len() - 1], most.unwrap_or(u64::MAX));
        ensure!(
            largest <= most,
            "--n can be at most {most}: half of the file's keys stay absent"
        );
        self.bulk_size = self.bulk_size.min(largest);
        self.tradeoff_sizes.clone_from(&self.sizes);
        Ok(())
    }
}

/// Keys that, at 1%, make a filter four times the last-level cache.
fn keys_beyond_cache() -> u64 {
    let keys = 4.0 * machine::last_level_cache() as f64 * 8.0 / 9.6;
    (keys as u64).next_multiple_of(10_000_000).max(20_000_000)
}

/// What to measure, and where to put it.
pub struct Options {
    /// Sizes and budgets.
    pub effort: Effort,
    /// The user's keys.
    pub file: Option<&'static KeyFile>,
    /// The contenders to measure.
    pub contenders: Vec<&'static Contender>,
    /// The sections to measure, if not all.
    pub only: Option<Vec<Section>>,
    /// Where the report goes, if one is written.
    pub out: Option<PathBuf>,
}

/// What the command line asks for.
pub enum Request {
    /// Measure, and report.
    Measure(Box<Options>),
    /// Draw the report in this directory again.
    Redraw(PathBuf),
    /// Print this and stop.
    Say(String),
}

impl Options {
    pub(crate) fn runs(&self, section: Section) -> bool {
        self.only
            .as_ref()
            .is_none_or(|only| only.contains(&section))
    }

    pub(crate) fn shape(&self) -> Shape {
        self.members().shape()
    }

    pub(crate) fn members(&self) -> Members {
        self.file
            .map_or(Members::Assorted, |file| Members::All(Shape::File(file)))
    }
}

impl Request {
    /// Parses the arguments after the program's name. `effort` holds unless they choose another.
    pub fn parse(
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        mut effort: Effort,
    ) -> Result<Self> {
        let mut parser = lexopt::Parser::from_args(arguments);
        let mut contenders: Vec<_> = contenders::ALL.iter().collect();
        let (mut out, mut keys, mut only) = (None, None, None);
        let (mut sizes, mut ratios, mut rounds, mut redraw) = (None, None, None, false);
        if effort.tuning {
            contenders.retain(|contender| TUNING_CONTENDERS.contains(&contender.id));
            only = Some(TUNING_SECTIONS.into());
        }

        while let Some(argument) = parser.next()? {
            match argument {
                Long("bench") => {}
                Long("quick") => effort = Effort::quick(),
                Long("full") => effort = Effort::full(),
                Long("redraw") => redraw = true,
                Long("out") => out = Some(path(&mut parser, "--out")?),
                Long("keys") => keys = Some(path(&mut parser, "--keys")?),
                Long("n") | Short('n') => sizes = Some(list(&mut parser, "--n", size)?),
                Long("ratios") => ratios = Some(list(&mut parser, "--ratios", ratio)?),
                Long("contenders") => contenders = list(&mut parser, "--contenders", contender)?,
                Long("only") => only = Some(list(&mut parser, "--only", section)?),
                Long("rounds") => {
                    let count = number(&value(&mut parser, "--rounds")?.string()?, 1.0, 1000.0);
                    rounds = Some(count.context("bad --rounds")? as usize);
                }
                Long("help") | Short('h') => {
                    return Ok(Self::Say(format!("{USAGE}\nContenders: {}", ids())));
                }
                Long(flag) if !CRITERION_FLAGS.split(' ').any(|known| known == flag) => {
                    bail!("unknown option --{flag}\n\n{USAGE}");
                }
                _ => {
                    let note = "Skipping the report: these arguments are for criterion.";
                    return Ok(Self::Say(note.into()));
                }
            }
        }

        let reports = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).with_file_name("reports");
        if redraw {
            return Ok(Self::Redraw(out.unwrap_or_else(reports)));
        }
        let file = keys.map(|path| KeyFile::read(&path)).transpose()?;
        let file = file.map(|file| &*Box::leak(Box::new(file)));
        effort.fit(sizes, file.map(KeyFile::members))?;
        effort.ratios = ratios.unwrap_or(effort.ratios);
        effort.ratios.sort_by(f64::total_cmp);
        effort.ratios.dedup();
        effort.rounds = rounds.unwrap_or(effort.rounds);
        if contenders.len() < contenders::ALL.len() {
            effort.small_only = &[];
        }
        let is_chosen = |known: &&Contender| contenders.iter().any(|chosen| chosen.id == known.id);
        let contenders = contenders::ALL.iter().filter(is_chosen).collect();
        let out = out.or_else(|| only.is_none().then(reports));
        Ok(Self::Measure(Box::new(Options {
            effort,
            file,
            contenders,
            only,
            out,
        })))
    }
}

/// cargo puts `--bench` last, where an option that lacks its value would swallow it.
fn value(parser: &mut lexopt::Parser, flag: &str) -> Result<OsString> {
    let value = parser.value()?;
    ensure!(value != "--bench", "{flag} needs a value");
    Ok(value)
}

/// cargo runs a benchmark in its package's directory, but `PWD` is still where the user typed.
fn path(parser: &mut lexopt::Parser, flag: &str) -> Result<PathBuf> {
    Ok(PathBuf::from(env::var_os("PWD").unwrap_or_default()).join(value(parser, flag)?))
}

fn list<T>(parser: &mut lexopt::Parser, flag: &str, item: fn(&str) -> Result<T>) -> Result<Vec<T>> {
    let text = value(parser, flag)?.string()?.to_lowercase();
    let items: Result<_> = text.split(',').map(|text| item(text.trim())).collect();
    items.with_context(|| format!("bad {flag}"))
}

fn number(text: &str, least: f64, most: f64) -> Result<f64> {
    let number = text.replace('_', "").parse().ok();
    let number = number.filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| anyhow!("{text:?} is not a number from {least} to {most}"))
}

fn size(text: &str) -> Result<u64> {
    Ok(number(text, 1e3, 1e9)? as u64)
}

fn ratio(text: &str) -> Result<f64> {
    number(text, 1.0, 64.0)
}

fn contender(id: &str) -> Result<&'static Contender> {
    Contender::find(id).ok_or_else(|| anyhow!("{id:?} is not one of {}", ids()))
}

fn section(name: &str) -> Result<Section> {
    Ok(Section::deserialize(
        value::StrDeserializer::<value::Error>::new(name),
    )?)
}

fn ids() -> String {
    let ids: Vec<_> = contenders::ALL
        .iter()
        .map(|contender| contender.id)
        .collect();
    ids.join(", ")
}
