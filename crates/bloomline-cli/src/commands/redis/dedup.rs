//! `bloomline redis dedup`

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use bloomline::{BlockedFilter, Plan};
use bloomline_redis::{Error, RedisFilter, plumbing};

use super::address::Address;
use super::create;
use crate::dedup::{Seen, ensure_rate, print_at_most_once};
use crate::filter::{DEDUP_FPP, KeyOptions, LineFilter, Purpose, Remote};
use crate::input::{Batch, Input, KeyRule};
use crate::interrupt::undisturbed;
use crate::{console, quantity};

/// Print the lines that no process has seen; each is printed at most once among them
#[derive(clap::Args)]
#[command(after_help = "\
A false positive drops a new line. Up to capacity, the chance of that is at most --fpp for each line.
Past capacity, the command stops with an error before that chance has tripled.

A line is recorded before it is printed, so kill -9 or a reader that leaves loses the lines in hand.")]
pub struct Dedup {
    #[command(flatten)]
    input: Input,

    /// Create the filter if it is not there, for this many distinct lines
    #[arg(short = 'n', long, value_name = "N", value_parser = quantity::parse_count)]
    capacity: Option<u64>,

    /// The highest chance of dropping a new line that you accept [default: 0.01%]
    #[arg(short = 'p', long, value_name = "P", value_parser = quantity::parse_rate)]
    fpp: Option<f64>,

    /// Redis deletes a new filter after this long, such as 90m, 24h or 7d
    #[arg(long, value_name = "TIME", value_parser = quantity::parse_duration)]
    #[arg(requires = "capacity")]
    ttl: Option<Duration>,

    #[command(flatten)]
    keys: KeyOptions,
}

impl Dedup {
    pub fn run(self, address: &Address) -> Result<()> {
        // Nothing is created for a run that cannot read or print.
        self.input.list.total_bytes()?;
        self.input.printer()?;
        console::ensure_writable()?;
        let filter = self.open(address)?;
        ensure_rate(filter.plan().fpp(), self.fpp)?;
        let mut seen = Shared {
            filter: Remote::over(filter, &self.keys)?,
            accepted_fpp: self.fpp,
        };
        print_at_most_once(&self.input, &mut seen)?;
        seen.filter.warn_if_overfull()
    }

    fn open(&self, address: &Address) -> Result<RedisFilter> {
        let opened = RedisFilter::open(address.server()?, address.name()?);
        let plan =
            |capacity| create::plan(capacity, self.fpp.unwrap_or(DEDUP_FPP), None, 0, &self.keys);
        let plan = match (opened, self.capacity.map(plan).transpose()?) {
            (Ok(_), Some(plan)) => plan,
            (Err(Error::NotFound { .. }), Some(plan)) => return self.create(address, plan),
            (Err(lack @ Error::NotFound { .. }), _) => {
                bail!("{lack}; pass --capacity to create it")
            }
            (opened, _) => return Ok(opened?),
        };
        create::create(address, plan, self.ttl).map_err(|error| match error.downcast_ref() {
            Some(Error::Mismatch { .. }) => anyhow!(
                "{error}; leave out --capacity to use the filter as it is, or pass the --fpp and \
                 key flags that it was created with"
            ),
            _ => error,
        })
    }

    fn create(&self, address: &Address, plan: Plan<BlockedFilter>) -> Result<RedisFilter> {
        let name = address.name()?;
        if let Some(policy) = plumbing::evicting_policy(&address.server()?, self.ttl.is_some())? {
            bail!(
                "Redis has no filter named {name:?}, and may have evicted it under its \
                 maxmemory-policy, {policy}; set that to noeviction, or start an empty filter with \
                 `redis create`"
            );
        }
        let filter = create::create(address, plan, self.ttl)?;
        console::tell(format_args!(
            "created filter {name:?}, as Redis had none; every line counts as new"
        ));
        Ok(filter)
    }
}

/// The lines that any process has printed.
struct Shared {
    filter: Remote,
    accepted_fpp: Option<f64>,
}

impl Seen for Shared {
    fn rule(&self) -> KeyRule {
        self.filter.rule(Purpose::Write)
    }

    /// The client keeps to the filter's budget itself.
    fn end_of_slice(&mut self, batch: &Batch, _: usize, _: u64) -> Result<Option<usize>> {
        Ok(Some(batch.len()))
    }

    fn record(&mut self, batch: &Batch, lines: Range<usize>, is_new: &mut [bool]) -> Result<()> {
        self.filter.store.in_doubt.clear();
        let record = || self.filter.insert_if_new_in(batch, lines.clone(), is_new);
        let Err(error) = undisturbed(record) else {
            // A push may have replaced the filter.
            return ensure_rate(self.filter.store.filter.plan().fpp(), self.accepted_fpp);
        };
        if let Some(Error::Filter(bloomline::Error::OverCapacity { .. })) = error.downcast_ref() {
            return refuse_as_full(&self.filter.store.filter);
        }
        // The lines' own keys come first. Any others belong to lines that are printed anyway.
        let mut in_doubt = vec![false; lines.start];
        in_doubt.extend(self.filter.store.in_doubt.iter().take(lines.len()));
        let mut count = 0;
        for record in batch.selected(&in_doubt, true).map(String::from_utf8_lossy) {
            console::tell(format_args!("in doubt: {}", console::one_line(&record)));
            count += 1;
        }
        if count == 0 {
            bail!("{error:#}; every line that was recorded is printed, so run the input again");
        }
        bail!(
            "{error:#}; the lines in doubt, {count} of them above, may be recorded and were not \
             printed; for the others, run the input again"
        )
    }
}

fn refuse_as_full(filter: &RedisFilter) -> Result<()> {
    let way_on = if undisturbed(|| filter.health())?.fpp > 5.0 * filter.plan().fpp() {
        "it takes many new lines for repeats, so give the earlier lines to"
    } else {
        "it holds every line printed so far, so go on with `bloomline redis query -v` on it, piped into"
    };
    bail!(
        "filter {:?} is too far over its capacity of {} lines to keep its rate; {way_on} \
         `bloomline redis dedup` with a new --name and a larger --capacity",
        filter.name(),
        quantity::count(filter.plan().capacity())
    )
}
