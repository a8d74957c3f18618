//! `bloomline build`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::DEFAULT_FPP;
use crate::filter::{
    FileOptions, FilterFile, Funnel, Guava, Kind, Native, Purpose, Strategy, parse_seed, rule_for,
};
use crate::input::{Input, KeyRule};
use crate::lock::Lock;
use crate::{console, quantity};

/// Build a filter from a list of keys
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  bloomline build banned.txt -o banned.bloom
  bloomline build users.csv --column email --ignore-case --trim -o users.bloom
  seq 1000000 | bloomline build --capacity 1M --fpp 0.1% --key-type int -o ids.bloom
  bloomline build ids.txt --format guava --funnel long -o ids.bin"
)]
pub struct Build {
    #[command(flatten)]
    input: Input,

    /// The filter file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// How many keys it must hold, such as 10M [default: as many as the files have]
    #[arg(short = 'n', long, value_name = "N", value_parser = quantity::parse_count)]
    capacity: Option<u64>,

    /// The false-positive probability at capacity, such as 0.001 or 0.1%
    #[arg(short = 'p', long, value_name = "P", value_parser = quantity::parse_rate)]
    #[arg(default_value_t = DEFAULT_FPP)]
    fpp: f64,

    /// The kind of filter
    #[arg(long, value_enum, ignore_case = true, default_value_t = Kind::Blocked)]
    #[arg(conflicts_with = "funnel")]
    kind: Kind,

    /// The hash seed: a number, or "random" where an adversary may choose keys
    #[arg(long, value_name = "S", value_parser = parse_seed, conflicts_with = "funnel")]
    #[arg(default_value_t = 0)]
    seed: u64,

    /// Guava's hashing strategy [default: mitz64]
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        requires = "funnel",
        help_heading = "Guava"
    )]
    strategy: Option<Strategy>,

    #[command(flatten)]
    options: FileOptions,
}

impl Build {
    pub fn run(self) -> Result<()> {
        let funnel = self.options.funnel()?;
        let settings = self.options.keys.for_new_filter();
        self.input.ensure_distinct_from(&self.output)?;
        let _lock = Lock::acquire(&self.output)?;

        let counted = match self.capacity {
            Some(_) => None,
            None => {
                let rule = funnel.map_or_else(|| rule_for(settings, Purpose::Write), Funnel::rule);
                self.input.count_keys(rule)?
            }
        };
        let capacity = self.kind.capacity_for(self.capacity.or(counted))?;

        let mut filter: Box<dyn FilterFile> = match funnel {
            Some(funnel) => {
                let strategy = self.strategy.unwrap_or(Strategy::Mitz64);
                Box::new(Guava::new(funnel, capacity, self.fpp, strategy)?)
            }
            None => Box::new(Native::new(
                self.kind, capacity, self.fpp, self.seed, settings,
            )?),
        };
        let rule = KeyRule {
            warn_of_spaces: funnel.is_none(),
            ..filter.rule(Purpose::Write)
        };
        let inserted = filter.insert_all(&self.input, rule)?;
        ensure!(
            inserted >= counted.unwrap_or(0),
            "the input lost keys after they were counted; pass --capacity to read it only once"
        );
        if inserted == 0 && self.capacity.is_none() {
            console::warn("the input has no keys, so the filter is empty");
        }
        filter.save(&self.output)
    }
}
