//! `bloomline build`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bloomline::Key;

use super::DEFAULT_FPP;
use crate::filter::{
    FileOptions, FilterFile, Funnel, Guava, Kind, Native, Purpose, Strategy, parse_seed, rule_for,
};
use crate::input::{Input, KeyRule};
use crate::lock::Lock;
use crate::spool::Spool;
use crate::{console, quantity};

/// Build a filter from a list of keys
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  bloomline build banned.txt -o banned.bloom
  bloomline build users.csv --column email --ignore-case --trim -o users.bloom
  bloomline build hashes.txt.gz --delimiter : --field 1 -o hashes.bloom
  seq 1000000 | bloomline build --fpp 0.1% --key-type int -o ids.bloom
  bloomline build ids.txt --format guava --funnel long -o ids.bin"
)]
pub struct Build {
    #[command(flatten)]
    input: Input,

    /// The filter file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// How many keys it must hold, such as 10M [default: as many as the list has]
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
        self.input.ensure_distinct_from(&self.output)?;
        let _lock = Lock::acquire(&self.output)?;

        let filter = match self.capacity {
            Some(capacity) => self.build_directly(funnel, capacity)?.0,
            None if self.input.list.is_plain_files()? => {
                let counted = self.input.count_keys(self.rule(funnel))?;
                let (filter, inserted) = self.build_directly(funnel, capacity_for(counted))?;
                ensure!(
                    inserted >= counted,
                    "the input lost keys after they were counted; pass --capacity to read it only once"
                );
                filter
            }
            None => self.build_from_spool(funnel)?,
        };
        filter.save(&self.output)
    }

    /// Returns the filter, and how many keys it took.
    fn build_directly(
        &self,
        funnel: Option<Funnel>,
        capacity: u64,
    ) -> Result<(Box<dyn FilterFile>, u64)> {
        let mut filter: Box<dyn FilterFile> = match funnel {
            Some(funnel) => Box::new(self.guava(funnel, capacity)?),
            None => Box::new(self.native(capacity)?),
        };
        let rule = KeyRule {
            hasher: filter.rule(Purpose::Write).hasher,
            ..self.rule(funnel)
        };
        let inserted = filter.insert_all(&self.input, rule)?;
        Ok((filter, inserted))
    }

    fn build_from_spool(&self, funnel: Option<Funnel>) -> Result<Box<dyn FilterFile>> {
        let rule = self.rule(funnel);
        if let Some(funnel) = funnel {
            let spool = Spool::fill(&self.input, rule, |batch, digests| {
                digests.extend(funnel.digests(batch));
            })?;
            let mut filter = self.guava(funnel, capacity_for(spool.count))?;
            spool.drain(|digests| filter.insert_digests(digests))?;
            return Ok(Box::new(filter));
        }
        // A filter for one key hashes as any other does, and refuses a bad rate before the list is used up.
        let hasher = self.native(1)?.hasher();
        let spool = Spool::fill(&self.input, rule, |batch, hashes| {
            hashes.extend(
                batch
                    .keys_iter()
                    .map(|key| key.hash_key(&hasher).to_le_bytes()),
            );
        })?;
        let mut filter = self.native(capacity_for(spool.count))?;
        spool.drain(|hashes| filter.insert_hashes(hashes))?;
        Ok(Box::new(filter))
    }

    fn rule(&self, funnel: Option<Funnel>) -> KeyRule {
        let settings = self.options.keys.for_new_filter();
        funnel.map_or_else(
            || KeyRule {
                warn_of_spaces: true,
                warn_of_decomposed: !settings.normalize,
                ..rule_for(settings, Purpose::Write)
            },
            Funnel::rule,
        )
    }

    fn native(&self, capacity: u64) -> Result<Native> {
        let settings = self.options.keys.for_new_filter();
        Native::new(self.kind, capacity.max(1), self.fpp, self.seed, settings)
    }

    fn guava(&self, funnel: Funnel, capacity: u64) -> Result<Guava> {
        let strategy = self.strategy.unwrap_or(Strategy::Mitz64);
        Guava::new(funnel, capacity.max(1), self.fpp, strategy)
    }
}

/// Passes on a list's count of keys, with a warning if there are none.
fn capacity_for(keys: u64) -> u64 {
    if keys == 0 {
        console::warn("the input has no keys, so the filter is empty");
    }
    keys
}
