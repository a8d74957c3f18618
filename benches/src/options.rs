//! The command line of the `report` and `boost` benchmarks.

use std::{env, ffi::OsString, path::PathBuf};

use anyhow::{Result, anyhow};
use bloomline::Kernel;
use bloomline_cli::list::Layout;
use clap::error::{ContextKind, ErrorKind};
use clap::{Parser, ValueEnum};

use crate::contenders::{self, Contender};
use crate::data::{HEAD_TO_HEAD, Section};
use crate::effort::Effort;
use crate::keys::{KeyFile, Shape};

/// The FPP of every experiment that doesn't vary it.
pub const USUAL_FPP: f64 = 0.01;

/// `cargo bench -- ARGS` gives ARGS to every target. These are meant for criterion.
const CRITERION_FLAGS: &str = "baseline baseline-lenient color colour confidence-level \
    discard-baseline exact format ignored list load-baseline measurement-time nocapture \
    noise-threshold noplot nresamples output-format plotting-backend profile-time quiet \
    sample-size save-baseline significance-level test verbose warm-up-time";

/// `report` measures every filter and writes a report. `boost` prints our speed over Boost.Bloom's.
#[derive(Parser)]
#[command(override_usage = "cargo bench --bench <report|boost> -- [OPTIONS]")]
#[command(args_override_self = true, after_help = format!("Sections: {}\nContenders: {}", sections(), ids()))]
struct Flags {
    /// A smoke test on small filters
    #[arg(long, overrides_with = "full")]
    quick: bool,
    /// The reference run
    #[arg(long)]
    full: bool,
    /// Where to write the report [default: reports/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Measure your own keys
    #[arg(long, value_name = "FILE")]
    keys: Option<PathBuf>,
    /// Only plot FPP against memory, for your own keys
    #[arg(long, value_name = "FILE", conflicts_with_all = ["keys", "only"])]
    plot: Option<PathBuf>,
    /// Filter sizes in keys, such as 1e5,1e7
    #[arg(long, short, value_delimiter = ',', value_parser = |text: &str| number(text, 1e3, 1e9))]
    n: Vec<f64>,
    /// Bits per key, such as 8,12,16 or 4..20
    #[arg(long, value_name = "M/N", value_delimiter = ',', value_parser = ratio_range)]
    ratios: Vec<std::vec::IntoIter<f64>>,
    /// Which filters to measure
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = contender)]
    contenders: Vec<&'static str>,
    /// Print these sections, and write a report only if --out is given
    #[arg(long, value_name = "SECTION", value_delimiter = ',', value_parser = section)]
    only: Vec<Section>,
    /// Time only the rows whose keys and task have these words, such as "8-24 lookup"
    #[arg(long, value_name = "WORDS", value_delimiter = ',')]
    rows: Vec<String>,
    /// The FPP of the filters that are timed
    #[arg(long, default_value_t = USUAL_FPP, value_parser = |text: &str| number(text, 1e-6, 0.5))]
    fpp: f64,
    /// Force a kernel on bloomline's filters
    #[arg(long, value_parser = kernel)]
    kernel: Option<Kernel>,
    /// Interleaved rounds per comparison
    #[arg(long, value_name = "N", value_parser = |text: &str| number(text, 1.0, 1000.0))]
    rounds: Option<f64>,
    /// Draw the report again from its CSV files
    #[arg(long)]
    redraw: bool,
    #[arg(long, hide = true)]
    bench: bool,
    #[command(flatten)]
    layout: Layout,
}

/// Which benchmark is running.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Every contender, for a report.
    Report,
    /// Our fastest filters against Boost.Bloom.
    Tuning,
}

/// What to measure, and where to put it.
pub struct Options {
    /// Sizes and budgets.
    pub effort: Effort,
    /// The user's keys.
    pub file: Option<&'static KeyFile>,
    /// The contenders to measure.
    pub contenders: Vec<&'static Contender>,
    /// The sections to measure, or none for all.
    only: Vec<Section>,
    rows: Vec<String>,
    /// The FPP of the filters that are timed.
    pub fpp: f64,
    /// The kernel of bloomline's filters while they are timed.
    pub kernel: Kernel,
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
    /// Whether no section or row was singled out.
    pub fn is_whole(&self) -> bool {
        self.only.is_empty() && self.rows.is_empty()
    }

    pub(crate) fn runs(&self, section: Section) -> bool {
        self.only.is_empty() || self.only.contains(&section)
    }

    pub(crate) fn times(&self, shape: &str, task: &str) -> bool {
        let row = format!("{shape} {task}");
        let matches = |words: &String| {
            words
                .to_lowercase()
                .split(' ')
                .all(|word| row.contains(word))
        };
        self.rows.is_empty() || self.rows.iter().any(matches)
    }

    pub(crate) fn names_contenders(&self) -> bool {
        self.contenders.len() < contenders::ALL.len()
    }

    pub(crate) fn shape(&self) -> Shape {
        self.file.map_or(Shape::Random, Shape::File)
    }
}

impl Request {
    /// Parses a command line, which starts with the program's name.
    pub fn parse(
        arguments: impl IntoIterator<Item: Into<OsString> + Clone>,
        purpose: Purpose,
    ) -> Result<Self> {
        match Flags::try_parse_from(arguments) {
            Ok(flags) => flags.request(purpose),
            Err(error) if error.kind() == ErrorKind::DisplayHelp => {
                Ok(Self::Say(error.to_string()))
            }
            Err(error) if is_for_criterion(&error) => Ok(Self::Say(
                "Skipping the report: these arguments are for criterion.".into(),
            )),
            Err(error) => Err(anyhow!(
                "{}",
                error.to_string().trim_start_matches("error: ")
            )),
        }
    }
}

fn is_for_criterion(error: &clap::Error) -> bool {
    let argument = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    let flag = argument.as_deref().and_then(|text| text.strip_prefix("--"));
    error.kind() == ErrorKind::UnknownArgument
        && flag.is_none_or(|flag| CRITERION_FLAGS.split(' ').any(|known| known == flag))
}

impl Flags {
    fn request(mut self, purpose: Purpose) -> Result<Request> {
        // cargo runs a benchmark in its package's directory, but `PWD` is still where the user typed.
        let typed = |path| PathBuf::from(env::var_os("PWD").unwrap_or_default()).join(path);
        let reports = PathBuf::from(env!("CARGO_MANIFEST_DIR")).with_file_name("reports");
        let out = self.out.map(typed);
        if self.redraw {
            return Ok(Request::Redraw(out.unwrap_or(reports)));
        }
        let is_whole = self.only.is_empty() && self.rows.is_empty();
        let out = out.or((purpose == Purpose::Report && is_whole).then_some(reports));
        if self.plot.is_some() {
            self.only = vec![Section::Memory];
        }
        if purpose == Purpose::Tuning && self.only.is_empty() {
            self.only = HEAD_TO_HEAD.into();
        }
        if purpose == Purpose::Tuning && self.contenders.is_empty() {
            self.contenders = vec!["blocked", "quick", "word", "word-quick", "boost"];
        }

        let path = self.plot.or(self.keys).map(typed);
        let file = path.map(|path| KeyFile::read(&path, self.layout));
        let file = file.transpose()?.map(|file| &*Box::leak(Box::new(file)));

        let mut effort = match purpose {
            _ if self.quick => Effort::quick(),
            _ if self.full => Effort::full(),
            Purpose::Tuning => Effort::tuning(),
            Purpose::Report => Effort::standard(),
        };
        effort.fit(
            self.n.iter().map(|&keys| keys as u64).collect(),
            file.map(KeyFile::members),
        )?;
        effort.rounds = self.rounds.map_or(effort.rounds, |rounds| rounds as usize);
        if !self.ratios.is_empty() {
            effort.ratios = self.ratios.into_iter().flatten().collect();
            effort.ratios.sort_by(f64::total_cmp);
            effort.ratios.dedup();
        }
        let is_chosen =
            |each: &&Contender| self.contenders.is_empty() || self.contenders.contains(&each.id);
        Ok(Request::Measure(Box::new(Options {
            effort,
            file,
            contenders: contenders::ALL.iter().filter(is_chosen).collect(),
            only: self.only,
            rows: self.rows,
            fpp: self.fpp,
            kernel: self.kernel.unwrap_or_else(Kernel::detect),
            out,
        })))
    }
}

fn number(text: &str, least: f64, most: f64) -> Result<f64> {
    let number = text.trim().replace('_', "").parse().ok();
    let number = number.filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| anyhow!("{text:?} is not a number from {least} to {most}"))
}

/// One number, or a range that includes both ends and goes in steps of 1.
fn ratio_range(text: &str) -> Result<std::vec::IntoIter<f64>> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let first = number(first, 1.0, 64.0)?;
    let last = number(last.trim_start_matches('='), first, 64.0)?;
    let steps = (0..64).map(|step| first + f64::from(step));
    Ok(Vec::from_iter(steps.take_while(|&bits| bits <= last)).into_iter())
}

fn contender(text: &str) -> Result<&'static str> {
    let id = text.trim().to_lowercase();
    let known = Contender::find(&id).map(|contender| contender.id);
    known.ok_or_else(|| anyhow!("choose from {}", ids()))
}

fn section(name: &str) -> Result<Section> {
    Section::from_str(name.trim(), true).map_err(|_| anyhow!("choose from {}", sections()))
}

fn kernel(name: &str) -> Result<Kernel> {
    let kernel = Kernel::available().find(|kernel| kernel.name().eq_ignore_ascii_case(name));
    let names = Vec::from_iter(Kernel::available().map(Kernel::name));
    kernel.ok_or_else(|| anyhow!("this CPU has {}", names.join(", ")))
}

fn ids() -> String {
    Vec::from_iter(contenders::ALL.iter().map(|each| each.id)).join(", ")
}

fn sections() -> String {
    let names = Section::value_variants()
        .iter()
        .map(|each| format!("{each:?}"));
    Vec::from_iter(names).join(", ").to_lowercase()
}
