//! `bloomline build`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bloomline::{DynFilter, FilterKind, Key, Plan, Prehashed};

use crate::filter::{
    DEFAULT_FPP, FileOptions, FilterFile, Format, Funnel, Guava, Native, Purpose, Strategy,
    kind_parser, lock, parse_seed, rule_for,
};
use crate::input::{Input, KeyRule};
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
    #[arg(long, value_parser = kind_parser(), ignore_case = true, default_value_t = FilterKind::Blocked)]
    #[arg(conflicts_with = "funnel")]
    kind: FilterKind,

    /// The hash seed: a number, or "random" where an adversary may choose keys
    #[arg(long, value_name = "S", value_parser = parse_seed, conflicts_with = "funnel")]
    #[arg(default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    options: FileOptions,

    /// Guava's hashing strategy [default: mitz64]
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        requires = "funnel",
        help_heading = "Guava"
    )]
    strategy: Option<Strategy>,
}

impl Build {
    pub fn run(self) -> Result<()> {
        let format = self.options.format()?;
        self.input.ensure_distinct_from(&self.output)?;
        let _lock = lock(&self.output)?;

        let filter = match self.capacity {
            Some(capacity) => {
                let (filter, inserted) = self.build_directly(format, capacity)?;
                // An empty standard input is the way to ask for an empty filter.
                if !self.input.list.sources().all(|source| source.is_stdin()) {
                    warn_if_none(inserted);
                }
                filter
            }
            None if self.input.list.is_plain_files()? => {
                let counted = self.input.count_keys(self.rule(format))?;
                warn_if_none(counted);
                let (filter, inserted) = self.build_directly(format, counted)?;
                ensure!(
                    inserted >= counted,
                    "the input lost keys after they were counted; pass --capacity to read it only once"
                );
                filter
            }
            None => match format {
                Format::Bloomline => Box::new(self.spool_native()?) as _,
                Format::Guava(funnel) => Box::new(self.spool_guava(funnel)?) as _,
            },
        };
        filter.save(&self.output)
    }

    /// Returns the filter, and how many keys it took.
    fn build_directly(&self, format: Format, capacity: u64) -> Result<(Box<dyn FilterFile>, u64)> {
        let mut filter: Box<dyn FilterFile> = match format {
            Format::Bloomline => Box::new(Native::create(self.plan(capacity)?)?),
            Format::Guava(funnel) => Box::new(self.guava(funnel, capacity)?),
        };
        let inserted = filter.insert_all(&self.input)?;
        Ok((filter, inserted))
    }

    fn spool_native(&self) -> Result<Native> {
        // A filter for one key hashes as any other does, and refuses a bad rate before the list is used up.
        let hasher = self.plan(1)?.hasher();
        let spool = Spool::fill(
            &self.input,
            self.rule(Format::Bloomline),
            |batch, hashes| {
                hashes.extend(
                    batch
                        .keys_iter()
                        .map(|key| key.hash_key(&hasher).to_le_bytes()),
                );
            },
        )?;
        warn_if_none(spool.count);
        let mut filter = Native::create(self.plan(spool.count)?)?;
        spool.drain(|hashes| {
            let hashes = hashes
                .iter()
                .map(|&hash| Prehashed(u64::from_le_bytes(hash)));
            filter.insert_hashes(&Vec::from_iter(hashes))
        })?;
        Ok(filter)
    }

    fn spool_guava(&self, funnel: Funnel) -> Result<Guava> {
        let spool = Spool::fill(&self.input, funnel.rule(), |batch, digests| {
            digests.extend(funnel.digests(batch));
        })?;
        warn_if_none(spool.count);
        let mut filter = self.guava(funnel, spool.count)?;
        spool.drain(|digests| {
            filter.insert_digests(digests);
            Ok(())
        })?;
        Ok(filter)
    }

    fn rule(&self, format: Format) -> KeyRule {
        match format {
            Format::Bloomline => rule_for(self.options.keys.for_new_filter(), Purpose::Write),
            Format::Guava(funnel) => funnel.rule(),
        }
    }

    fn plan(&self, capacity: u64) -> Result<Plan<DynFilter>> {
        let builder = DynFilter::builder(capacity.max(1))
            .kind(self.kind)
            .fpp(self.fpp)
            .seed(self.seed);
        Ok(builder
            .key_settings(self.options.keys.for_new_filter())
            .plan()?)
    }

    fn guava(&self, funnel: Funnel, capacity: u64) -> Result<Guava> {
        let strategy = self.strategy.unwrap_or(Strategy::Mitz64);
        Guava::new(funnel, capacity.max(1), self.fpp, strategy)
    }
}

fn warn_if_none(keys: u64) {
    if keys == 0 {
        console::warn("the input has no keys, so the filter is empty");
    }
}
