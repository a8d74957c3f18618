//! `bloomline redis create`

use std::time::{Duration, SystemTime};

use anyhow::Result;
use bloomline::{BlockedFilter, Builder, Plan};
use bloomline_redis::RedisFilter;

use super::address::Address;
use crate::filter::{DEFAULT_FPP, KeyOptions, parse_seed};
use crate::{console, quantity};

/// Instances that start together each create the filter, and need no warning for that.
const LEEWAY: Duration = Duration::from_secs(60);

/// Create an empty filter; one that is there with the same parameters stays as it is
#[derive(clap::Args)]
pub struct Create {
    /// How many keys it must hold, such as 10M
    #[arg(short = 'n', long, value_name = "N", value_parser = quantity::parse_count)]
    capacity: u64,

    /// The false-positive probability at capacity, such as 0.001 or 0.1%
    #[arg(short = 'p', long, value_name = "P", value_parser = quantity::parse_rate)]
    #[arg(default_value_t = DEFAULT_FPP)]
    fpp: f64,

    /// Redis deletes the filter after this long, such as 90m, 24h or 7d
    #[arg(long, value_name = "TIME", value_parser = quantity::parse_duration)]
    ttl: Option<Duration>,

    /// The layout. 1 merges with filters of earlier releases, which also read it
    /// [default: the faster 2, where it needs at most 3% more memory]
    #[arg(long, value_name = "1|2")]
    layout: Option<u32>,

    /// The hash seed: a number, or "random" where an adversary may choose keys
    #[arg(long, value_name = "S", value_parser = parse_seed, default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    keys: KeyOptions,
}

impl Create {
    pub fn run(self, address: &Address) -> Result<()> {
        let plan = plan(self.capacity, self.fpp, self.layout, self.seed, &self.keys)?;
        let asked = self.ttl.and_then(|ttl| SystemTime::now().checked_add(ttl));
        let filter = create(address, plan, self.ttl)?;
        if let (Some(asked), Some(expiry)) = (asked, filter.expires_at())
            && (asked.duration_since(expiry)).unwrap_or_else(|late| late.duration()) > LEEWAY
        {
            console::warn(
                "the filter was there already, and keeps its expiry; `push --ttl` sets a new one",
            );
        }
        Ok(())
    }
}

pub fn plan(
    capacity: u64,
    fpp: f64,
    layout: Option<u32>,
    seed: u64,
    keys: &KeyOptions,
) -> Result<Plan<BlockedFilter>> {
    let builder = BlockedFilter::builder(capacity).fpp(fpp).seed(seed);
    let builder = layout.into_iter().fold(builder, Builder::layout);
    match builder.key_settings(keys.for_new_filter()).plan() {
        // The library would suggest another kind of filter, which Redis cannot hold.
        Err(bloomline::Error::FppOutOfReach { lowest, .. }) => anyhow::bail!(
            "a filter in Redis goes down to a rate of {}; raise --fpp",
            quantity::rate(lowest)
        ),
        plan => Ok(plan?),
    }
}

/// Creates the filter, or opens the one that is there.
pub fn create(
    address: &Address,
    plan: Plan<BlockedFilter>,
    ttl: Option<Duration>,
) -> Result<RedisFilter> {
    let (server, name) = (address.server()?, address.name()?);
    let filter = match ttl {
        Some(ttl) => RedisFilter::create_with_ttl(server, name, plan, ttl),
        None => RedisFilter::create(server, name, plan),
    }?;
    if ttl.is_some() && filter.expires_at().is_none() {
        console::warn(format_args!(
            "filter {name:?} was there already, and never expires; --ttl shapes only a new filter"
        ));
    }
    Ok(filter)
}
