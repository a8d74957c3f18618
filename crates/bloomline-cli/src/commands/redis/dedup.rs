//! `bloomline redis dedup`

use std::time::Duration;

use anyhow::Result;
use bloomline_redis::{Error, RedisFilter};

use super::address::Address;
use super::{create, ttl};
use crate::filter::{DEDUP_FPP, KeyOptions, LineFilter, Purpose, Remote};
use crate::input::{Input, KeyRule};
use crate::quantity;

/// A check of the fill has the servers read the whole filter, so a process makes one only when it
/// has added this share of the capacity.
const CHECKS_PER_CAPACITY: u64 = 32;

/// Print the lines that no process has seen; each is printed at most once among them
#[derive(clap::Args)]
#[command(after_help = "\
A line is recorded before it is printed, so a process that fails or whose reader leaves loses the
lines that it had in hand. A false positive drops a new line too.")]
pub struct Dedup {
    #[command(flatten)]
    input: Input,

    /// Create the filter if it is not there, for this many distinct lines
    #[arg(short = 'n', long, value_name = "N", value_parser = quantity::parse_count)]
    capacity: Option<u64>,

    /// The chance that a new filter drops a new line [default: 0.01%]
    #[arg(short = 'p', long, value_name = "P", value_parser = quantity::parse_rate)]
    #[arg(requires = "capacity")]
    fpp: Option<f64>,

    /// Redis deletes a new filter after this long, such as 90m, 24h or 7d
    #[arg(long, value_name = "TIME", value_parser = ttl::parse, requires = "capacity")]
    ttl: Option<Duration>,

    #[command(flatten)]
    keys: KeyOptions,
}

impl Dedup {
    pub fn run(self, address: &Address) -> Result<()> {
        let mut printer = self.input.printer()?;
        let shared = self.open(address)?;
        let check_every = shared.plan().capacity().div_ceil(CHECKS_PER_CAPACITY);
        let mut filter = Remote::new(shared, &self.keys)?;

        let rule = KeyRule {
            takes_any_line: true,
            ..filter.rule(Purpose::Write)
        };
        let mut is_new = Vec::new();
        let (mut unchecked, mut warned) = (0, filter.warn_if_overfull()?);
        self.input.for_each_batch("De-duplicating", rule, |batch| {
            is_new.resize(batch.len(), false);
            filter.insert_if_new(batch, &mut is_new)?;
            printer.print(batch, &is_new, true)?;
            unchecked += is_new.iter().filter(|&&new| new).count() as u64;
            if !warned && unchecked >= check_every {
                (unchecked, warned) = (0, filter.warn_if_overfull()?);
            }
            Ok(())
        })?;
        if !warned && unchecked > 0 {
            filter.warn_if_overfull()?;
        }
        Ok(())
    }

    fn open(&self, address: &Address) -> Result<RedisFilter> {
        if let Some(capacity) = self.capacity {
            let plan = create::plan(capacity, self.fpp.unwrap_or(DEDUP_FPP), 0, &self.keys)?;
            return create::create(address, plan, self.ttl).map_err(|error| {
                match error.downcast_ref() {
                    Some(Error::Mismatch { .. }) => anyhow::anyhow!(
                        "{error}; leave out --capacity to use the filter as it is, or pass the \
                         --fpp and key flags that it was created with"
                    ),
                    _ => error,
                }
            });
        }
        match RedisFilter::open(address.server()?, address.name()?) {
            Err(error @ Error::NotFound { .. }) => {
                anyhow::bail!("{error}; pass --capacity to create it")
            }
            opened => Ok(opened?),
        }
    }
}
