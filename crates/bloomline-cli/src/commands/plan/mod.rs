//! `bloomline plan`

mod choice;
mod code;
mod plot;
mod sizing;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use bloomline::{Error, FilterKind, plumbing};
use clap::{ArgGroup, ValueEnum};
use serde_json::json;

use crate::filter::DEFAULT_FPP;
use crate::{console, quantity};
use choice::Needs;
use code::{Code, Language};
use sizing::{Given, Sizing};

/// Recommend a kind of filter, beside the others that meet your needs
///
/// Any two of --capacity, --fpp and --memory give the third. With --memory it recommends the kind
/// that makes the most of it. Without, it favours speed, at up to twice the least memory. Nothing
/// is allocated.
#[derive(clap::Args)]
#[command(group = ArgGroup::new("size").args(["capacity", "memory"]).multiple(true).required(true))]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  bloomline plan --capacity 10M --fpp 0.1%
  bloomline plan --capacity 10M --threads --language rust
  bloomline plan --capacity 1e9 --memory 2GiB --plot plan.svg
  bloomline plan --memory 64MiB --fpp 1e-4 --json"
)]
pub struct Plan {
    /// How many keys it must hold, such as 10M
    #[arg(short = 'n', long, value_name = "N", value_parser = quantity::parse_count)]
    capacity: Option<u64>,

    /// The false-positive probability at capacity [default: 1%]
    #[arg(short = 'p', long, value_name = "P", value_parser = quantity::parse_rate)]
    fpp: Option<f64>,

    /// The most memory it may take, such as 64MiB or 1.5GB
    #[arg(short, long, value_name = "SIZE", value_parser = quantity::parse_size)]
    memory: Option<u64>,

    /// Draw FPP against memory for this capacity
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Choose among this language's kinds, and print its line [default: shell, or rust for --threads]
    #[arg(long, value_enum, ignore_case = true)]
    language: Option<Language>,

    #[command(flatten)]
    needs: Needs,
}

impl Plan {
    pub fn run(self) -> Result<()> {
        let fpp = self.fpp.unwrap_or(DEFAULT_FPP);
        let given = match (self.capacity, self.memory, self.fpp) {
            (Some(capacity), None, _) => Given::CapacityAndRate(capacity, fpp),
            (Some(capacity), Some(bytes), None) => Given::CapacityAndMemory(capacity, bytes),
            (None, Some(bytes), _) => Given::MemoryAndRate(bytes, fpp),
            _ => bail!("give two of --capacity, --fpp and --memory; the third follows from them"),
        };
        let sizings = self.sizings(given)?;
        let (chosen, reason) = self.needs.choose(given, &sizings, self.language());
        let code = Code::new(chosen, self.needs.expire, self.needs.threads);
        if let Some(path) = &self.plot {
            plot::save(path, chosen, &sizings)?;
        }
        if self.json {
            return print_json(&sizings, chosen, reason, code);
        }

        print_table(&sizings)?;
        let kind = chosen.plan.kind();
        console::print(format_args!("\nUse a {kind} filter: {reason}."))?;
        self.print_caveats(chosen, &sizings)?;
        self.print_cost_of_buckets(chosen)?;
        let line = code.line(self.language());
        console::print(format_args!(
            "\n{}",
            line.expect("it is one of the language's kinds")
        ))
    }

    fn language(&self) -> Language {
        self.language.unwrap_or(match self.needs.threads {
            true => Language::Rust,
            false => Language::Shell,
        })
    }

    /// Of each kind that meets the needs. There is at least one.
    fn sizings(&self, given: Given) -> Result<Vec<Sizing>> {
        let kinds = FilterKind::ALL.iter().copied();
        let kinds = kinds.filter(|&kind| self.needs.are_met_by(kind) && self.language().has(kind));
        let (mut sizings, mut errors) = (Vec::new(), Vec::new());
        for kind in kinds {
            match given.size(kind, self.needs.window()) {
                Ok(sizing) => sizings.push(sizing),
                Err(error) => errors.push((kind, error)),
            }
        }
        // The others would need a lock, which is the last resort.
        let is_shared = |sizing: &Sizing| self.language().shares(sizing.plan.kind());
        if self.needs.threads && sizings.iter().any(is_shared) {
            sizings.retain(is_shared);
        }
        match sizings.is_empty() {
            true => Err(nearest_miss(errors)),
            false => Ok(sizings),
        }
    }

    fn print_caveats(&self, Sizing { plan, .. }: Sizing, sizings: &[Sizing]) -> Result<()> {
        let is_blocked = |sizing: &Sizing| sizing.plan.kind() == FilterKind::Blocked;
        if plan.kind() == FilterKind::Classic && sizings.iter().any(is_blocked) {
            console::print(
                "It reads a cache line for each bit of a key, where a blocked filter reads one.",
            )?;
        }
        if plan.fpp() > 0.2 && self.fpp.is_none() {
            let rate = quantity::rate(plan.fpp());
            console::print(format_args!(
                "It still passes {rate} of absent keys, so give more memory if you can."
            ))?;
        }
        if let Some((keys, bytes)) = plumbing::end_of_growth(&plan) {
            let (keys, bytes) = (quantity::count(keys), quantity::size(bytes));
            console::print(format_args!(
                "The table shows its first layer. It keeps your rate up to {keys} keys, in {bytes}. Then inserts fail."
            ))?;
        }
        Ok(())
    }

    fn print_cost_of_buckets(&self, Sizing { plan, fpp }: Sizing) -> Result<()> {
        let Some((length, chosen)) = self.needs.expire.zip(plan.buckets()) else {
            return Ok(());
        };
        console::print("\n--buckets  a key is gone by       memory")?;
        for buckets in BTreeSet::from([2, 3, 5, 9, 25, chosen]) {
            let mut window = self.needs.window();
            window.buckets = Some(buckets);
            if let Ok(plan) = window.builder(None, plan.capacity())?.fpp(fpp).plan() {
                let longest = (length + length / (buckets - 1)).as_secs_f64().ceil();
                let longest = quantity::duration(Duration::from_secs_f64(longest));
                let memory = quantity::size(plan.size_in_bytes());
                let mark = if buckets == chosen { "  (chosen)" } else { "" };
                console::print(format_args!(
                    "{buckets:>9} {longest:>17} {memory:>12}{mark}"
                ))?;
            }
        }
        Ok(())
    }
}

/// The error of the kind that reaches the lowest rate.
fn nearest_miss(errors: Vec<(FilterKind, anyhow::Error)>) -> anyhow::Error {
    let floors = errors
        .into_iter()
        .map(|(kind, error)| match error.downcast_ref() {
            Some(&Error::FppOutOfReach { lowest, .. }) => {
                let end = format!("the {kind} filter that you need stops at about {lowest:.1e}");
                (lowest, anyhow!("--fpp is out of reach: {end}"))
            }
            _ => (0.0, error),
        });
    match floors.min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, error)) => error,
        None => {
            anyhow!("Java has no kind that meets these needs: it makes blocked and word filters")
        }
    }
}

/// In all its buckets, as the capacity is for them all.
fn bits_per_key(Sizing { plan, .. }: &Sizing) -> f64 {
    8.0 * plan.size_in_bytes() as f64 / plan.capacity() as f64
}

fn print_table(sizings: &[Sizing]) -> Result<()> {
    let header = [
        "kind",
        "capacity",
        "memory",
        "bits/key",
        "k",
        "expected fpp",
    ]
    .map(String::from);
    let rows = sizings.iter().map(|sizing @ Sizing { plan, .. }| {
        [
            plan.kind().to_string(),
            quantity::count(plan.capacity()),
            quantity::size(plan.size_in_bytes()),
            format!("{:.1}", bits_per_key(sizing)),
            plan.k().to_string(),
            quantity::rate(plan.fpp()),
        ]
    });
    [header]
        .into_iter()
        .chain(rows)
        .try_for_each(|[kind, capacity, memory, bits, k, fpp]| {
            console::print(format_args!(
                "{kind:<8} {capacity:>17} {memory:>12} {bits:>9} {k:>3} {fpp:>13}"
            ))
        })
}

fn print_json(sizings: &[Sizing], chosen: Sizing, reason: &str, code: Code) -> Result<()> {
    let kinds = sizings.iter().map(|sizing @ Sizing { plan, .. }| {
        json!({
            "kind": plan.kind().to_string(),
            "capacity": plan.capacity(),
            "bytes": plan.size_in_bytes(),
            "bits_per_key": bits_per_key(sizing),
            "k": plan.k(),
            "fpp": plan.fpp(),
        })
    });
    let mut recommended = json!({
        "kind": chosen.plan.kind().to_string(),
        "reason": reason,
        "buckets": chosen.plan.buckets(),
        "most_keys": plumbing::end_of_growth(&chosen.plan).map(|(keys, _)| keys),
    });
    for &language in Language::value_variants() {
        recommended[format!("{language:?}").to_lowercase()] = code.line(language).into();
    }
    let plan = json!({ "kinds": Vec::from_iter(kinds), "recommended": recommended });
    console::print(format_args!("{plan:#}"))
}
