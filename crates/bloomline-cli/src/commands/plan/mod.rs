//! `bloomline plan`

mod choice;
mod code;
mod plot;
mod sizing;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use bloomline::{Ability, FilterKind};
use clap::ArgGroup;
use serde_json::{Value, json};

use crate::filter::DEFAULT_FPP;
use crate::{console, quantity};
use choice::Needs;
use code::{Code, Language};
use sizing::{Row, Sizing, fill, rate_that_fits};

/// Recommend a kind of filter, and compare it with the others
///
/// Any two of --capacity, --fpp and --memory give the third. Nothing is allocated.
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

    /// The language of the line that makes the filter [default: shell, or rust for --threads]
    #[arg(long, value_enum, ignore_case = true)]
    language: Option<Language>,

    #[command(flatten)]
    needs: Needs,
}

impl Plan {
    pub fn run(self) -> Result<()> {
        let is_listed =
            |kind: &FilterKind| !kind.can(Ability::Expire) || self.needs.expire.is_some();
        let kinds = FilterKind::ALL.iter().copied().filter(is_listed);
        let rows: Vec<Row> = kinds.map(|kind| (kind, self.size(kind))).collect();
        let plan_of = |kind| {
            rows.iter()
                .find(|row| row.0 == kind)?
                .1
                .as_ref()
                .ok()
                .copied()
        };
        let (kind, reason) = self.needs.choose(plan_of);
        let chosen = self.size(kind).map_err(|error| match error.downcast_ref() {
            Some(bloomline::Error::FppOutOfReach { lowest, .. }) => anyhow!(
                "--fpp is out of reach: the {kind} filter that you need stops at about {lowest:.1e}"
            ),
            _ => error,
        })?;
        let code = Code {
            kind,
            capacity: chosen.capacity(),
            fpp: match (self.capacity, self.memory) {
                (Some(_), Some(_)) => rate_that_fits(chosen, self.needs.window(kind))?,
                _ => self.fpp.unwrap_or(DEFAULT_FPP),
            },
            needs: &self.needs,
            buckets: chosen.buckets(),
        };
        if let Some(path) = &self.plot {
            plot::save(path, chosen, &rows)?;
        }
        if self.json {
            let recommended = json!({
                "kind": kind.to_string(),
                "reason": reason,
                "buckets": code.buckets,
                "shell": code.shell(),
                "rust": code.rust(),
                "python": code.python(),
            });
            let plan = json!({ "kinds": as_json(&rows), "recommended": recommended });
            return console::print(format_args!("{plan:#}"));
        }
        print_table(&rows)?;
        console::print(format_args!("\nUse a {kind} filter: {reason}."))?;
        self.print_cost_of_buckets(&code)?;
        console::print(format_args!("\n{}", code.line(self.language)))
    }

    fn print_cost_of_buckets(&self, code: &Code) -> Result<()> {
        let Some((length, chosen)) = self.needs.expire.zip(code.buckets) else {
            return Ok(());
        };
        console::print("\n--buckets  a key is gone by       memory")?;
        for buckets in BTreeSet::from([2, 3, 5, 9, 25, chosen]) {
            let mut window = self.needs.window(code.kind);
            window.buckets = Some(buckets);
            if let Ok(plan) = window.builder(None, code.capacity)?.fpp(code.fpp).plan() {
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

    fn size(&self, kind: FilterKind) -> Result<Sizing> {
        let fpp = self.fpp.unwrap_or(DEFAULT_FPP);
        let builder = |capacity| self.needs.window(kind).builder(Some(kind), capacity);
        let plan_for = |capacity| Ok(builder(capacity)?.fpp(fpp).plan()?);
        match (self.capacity, self.memory, self.fpp) {
            (Some(capacity), None, _) => plan_for(capacity),
            (Some(_), Some(_), None) if kind.can(Ability::Grow) => {
                bail!("a {kind} filter is sized by --fpp only")
            }
            (Some(capacity), Some(bytes), None) => Ok(builder(capacity)?.memory(bytes).plan()?),
            (None, Some(bytes), _) => fill(plan_for, bytes).with_context(|| {
                format!(
                    "{} holds no key at {}",
                    quantity::size(bytes),
                    quantity::rate(fpp)
                )
            }),
            _ => bail!("give two of --capacity, --fpp and --memory; the third follows from them"),
        }
    }
}

/// In all its buckets, as the capacity is for them all.
fn bits_per_key(sizing: &Sizing) -> f64 {
    8.0 * sizing.size_in_bytes() as f64 / sizing.capacity() as f64
}

fn print_table(rows: &[Row]) -> Result<()> {
    let line = |[kind, capacity, memory, bits, k, fpp]: [&str; 6]| {
        format!("{kind:<8} {capacity:>17} {memory:>12} {bits:>9} {k:>3} {fpp:>13}")
    };
    console::write(|out| {
        writeln!(
            out,
            "{}",
            line([
                "kind",
                "capacity",
                "memory",
                "bits/key",
                "k",
                "expected fpp"
            ])
        )?;
        rows.iter().try_for_each(|(kind, sizing)| match sizing {
            Ok(sizing) => {
                let cells = [
                    kind.to_string(),
                    quantity::count(sizing.capacity()),
                    quantity::size(sizing.size_in_bytes()),
                    format!("{:.1}", bits_per_key(sizing)),
                    sizing.k().to_string(),
                    quantity::rate(sizing.fpp()),
                ];
                writeln!(out, "{}", line(cells.each_ref().map(String::as_str)))
            }
            Err(reason) => match reason.downcast_ref() {
                Some(bloomline::Error::FppOutOfReach { lowest, .. }) => {
                    writeln!(out, "{kind:<8} (stops at a rate of about {lowest:.1e})")
                }
                _ => writeln!(out, "{kind:<8} ({reason:#})"),
            },
        })
    })
}

fn as_json(rows: &[Row]) -> Value {
    let kinds = rows.iter().map(|(kind, sizing)| match sizing {
        Ok(sizing) => json!({
            "kind": kind.to_string(),
            "capacity": sizing.capacity(),
            "bytes": sizing.size_in_bytes(),
            "bits_per_key": bits_per_key(sizing),
            "k": sizing.k(),
            "fpp": sizing.fpp(),
        }),
        Err(reason) => json!({ "kind": kind.to_string(), "error": format!("{reason:#}") }),
    });
    kinds.collect()
}
