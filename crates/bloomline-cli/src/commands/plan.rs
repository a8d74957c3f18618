//! `bloomline plan`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bloomline::{DynFilter, FilterKind};
use clap::ArgGroup;
use serde_json::{Value, json};

use crate::filter::{DEFAULT_FPP, KINDS, explain};
use crate::plot::{Curve, Plot, Point};
use crate::{console, quantity};

const POINTS_PER_CURVE: u128 = 80;

/// Compare the kinds of filter, without allocating any
///
/// Any two of --capacity, --fpp and --memory give the third.
#[derive(clap::Args)]
#[command(group = ArgGroup::new("size").args(["capacity", "memory"]).multiple(true).required(true))]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  bloomline plan --capacity 10M --fpp 0.1%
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
}

type Sizing = bloomline::Plan<DynFilter>;
/// A kind with its plan, or with the reason that it has none.
type Row = (FilterKind, Result<Sizing>);

impl Plan {
    pub fn run(self) -> Result<()> {
        let mut rows: Vec<Row> = KINDS
            .iter()
            .map(|&(kind, _)| (kind, self.size(kind)))
            .collect();
        let Some(first) = rows
            .iter()
            .find_map(|(_, sizing)| sizing.as_ref().ok().copied())
        else {
            return rows.swap_remove(0).1.map(drop);
        };
        if let Some(path) = &self.plot {
            save_plot(path, first, &rows)?;
        }
        if self.json {
            print_json(&rows)
        } else {
            print_table(&rows)
        }
    }

    fn size(&self, kind: FilterKind) -> Result<Sizing> {
        let fpp = self.fpp.unwrap_or(DEFAULT_FPP);
        match (self.capacity, self.memory, self.fpp) {
            (Some(capacity), None, _) => {
                Ok(DynFilter::builder(capacity).kind(kind).fpp(fpp).plan()?)
            }
            (Some(_), Some(_), None) if kind == FilterKind::Scalable => {
                bail!("sized by --fpp only")
            }
            (Some(capacity), Some(bytes), None) => Ok(in_memory(kind, capacity, bytes)?),
            (None, Some(bytes), _) => fill(kind, bytes, fpp).with_context(|| {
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

fn in_memory(kind: FilterKind, capacity: u64, bytes: u64) -> Result<Sizing, bloomline::Error> {
    DynFilter::builder(capacity).kind(kind).memory(bytes).plan()
}

/// The plan with the largest capacity that keeps `fpp` within `bytes`, if any does.
fn fill(kind: FilterKind, bytes: u64, fpp: f64) -> Option<Sizing> {
    let (mut fits, mut too_many, mut best) = (0, u64::MAX, None);
    while too_many - fits > 1 {
        let capacity = u64::midpoint(fits, too_many);
        match DynFilter::builder(capacity).kind(kind).fpp(fpp).plan() {
            Ok(plan) if plan.size_in_bytes() <= bytes => (fits, best) = (capacity, Some(plan)),
            _ => too_many = capacity,
        }
    }
    best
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
                    format!("{:.1}", sizing.bits_per_key()),
                    sizing.k().to_string(),
                    quantity::rate(sizing.fpp()),
                ];
                writeln!(out, "{}", line(cells.each_ref().map(String::as_str)))
            }
            Err(reason) => writeln!(out, "{kind:<8} ({})", explain(reason)),
        })
    })
}

fn print_json(rows: &[Row]) -> Result<()> {
    let kinds = rows.iter().map(|(kind, sizing)| match sizing {
        Ok(sizing) => json!({
            "kind": kind.to_string(),
            "capacity": sizing.capacity(),
            "bytes": sizing.size_in_bytes(),
            "bits_per_key": sizing.bits_per_key(),
            "k": sizing.k(),
            "fpp": sizing.fpp(),
        }),
        Err(reason) => json!({ "kind": kind.to_string(), "error": explain(reason) }),
    });
    console::print(format_args!(
        "{:#}",
        json!({ "kinds": kinds.collect::<Value>() })
    ))
}

/// Draws each kind of fixed size, for the capacity of `first` and up to twice its memory.
fn save_plot(path: &Path, first: Sizing, rows: &[Row]) -> Result<()> {
    let (capacity, max_bytes) = (first.capacity(), (2 * first.size_in_bytes()).max(256));
    let point = |sizing: Sizing| Point {
        bytes: sizing.size_in_bytes(),
        fpp: sizing.fpp(),
    };
    let curve = |(kind, planned): &Row| Curve {
        name: kind.to_string(),
        points: (1..=POINTS_PER_CURVE)
            .map(|step| (u128::from(max_bytes) * step / POINTS_PER_CURVE) as u64)
            .filter_map(|bytes| in_memory(*kind, capacity, bytes).ok().map(point))
            .collect(),
        planned: planned
            .as_ref()
            .ok()
            .copied()
            .filter(|plan| plan.capacity() == capacity)
            .map(point),
    };
    let curves = rows
        .iter()
        .filter(|(kind, _)| *kind != FilterKind::Scalable)
        .map(curve)
        .collect();
    fs::write(
        path,
        Plot {
            capacity,
            max_bytes,
            curves,
        }
        .to_string(),
    )
    .with_context(|| format!("cannot write {}", path.display()))
}
