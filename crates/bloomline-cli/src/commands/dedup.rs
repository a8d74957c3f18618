//! `bloomline dedup`

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bloomline::{Ability, FilterKind};

use crate::dedup::{Local, ensure_rate, print_and_save, print_new_lines};
use crate::filter::{
    DEDUP_FPP, KeyOptions, Native, Purpose, WindowOptions, kind_parser, lock, rule_for,
    warn_if_growth_ends,
};
use crate::input::Input;
use crate::{console, interrupt, quantity};

/// The capacity of a scalable filter or a window where none is known, and the least that counting the lines gives.
const STARTING_CAPACITY: u64 = 1_000_000;

/// Print each line the first time it is seen
///
/// Lines keep their order, and no line that the filter holds is printed. With --window, a line is
/// printed again once that time has passed, even if it kept coming.
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
A false positive drops a new line. Up to capacity, the chance of that is at most --fpp for each line.
Past capacity, the command stops with an error before that chance has tripled.

Examples:
  bloomline dedup urls.txt > unique.txt
  bloomline dedup crawl.jsonl.gz --json-field url --capacity 500M --fpp 1e-6
  bloomline dedup --state seen.bloom today.txt > new-today.txt
  tail -F alerts.log | bloomline dedup --window 24h"
)]
pub struct Dedup {
    #[command(flatten)]
    input: Input,

    /// Carry on from this filter if it exists, and save to it the lines that were delivered
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,

    /// How often to save the state; less often if that would take over a tenth of the time
    #[arg(long, value_name = "TIME", value_parser = quantity::parse_duration)]
    #[arg(default_value = "30s", requires = "state")]
    checkpoint: Duration,

    /// How many distinct lines to expect [default: count the files; or else 1M for a window,
    /// or grow as needed]
    #[arg(short = 'n', long, value_name = "N", value_parser = quantity::parse_count)]
    capacity: Option<u64>,

    /// The chance that a new line is dropped [default: 0.01%]
    #[arg(short = 'p', long, value_name = "P", value_parser = quantity::parse_rate)]
    fpp: Option<f64>,

    /// The kind of filter [default: blocked, or scalable if the capacity is unknown]
    #[arg(long, value_parser = kind_parser(), ignore_case = true)]
    kind: Option<FilterKind>,

    #[command(flatten)]
    window: WindowOptions,

    #[command(flatten)]
    keys: KeyOptions,
}

impl Dedup {
    pub fn run(self) -> Result<()> {
        let Some(state) = &self.state else {
            let mut seen = self.new_filter()?;
            print_new_lines(&self.input, &mut seen)?;
            seen.filter.warn_if_overfull();
            return Ok(());
        };

        self.input.ensure_distinct_from(state)?;
        let lock = lock(state)?;
        let mut seen = if state.metadata().is_ok_and(|about| about.len() > 0) {
            self.resume(state)?
        } else {
            self.new_filter()?
        };
        let outcome = print_and_save(&self.input, &mut seen, state, self.checkpoint);
        drop(lock);
        match &outcome {
            Ok(()) => seen.filter.warn_if_overfull(),
            Err(error) if error.is::<console::ClosedPipe>() => {}
            Err(_) => return outcome,
        }
        interrupt::deliver();
        outcome
    }

    fn new_filter(&self) -> Result<Local<'_>> {
        (self.kind).map_or(Ok(()), require_abilities)?;
        let settings = self.keys.for_new_filter();
        let capacity = if self.capacity.is_none() && self.state.is_none() && self.should_count()? {
            let count = self.input.count_keys(rule_for(settings, Purpose::Write))?;
            // Room to spare costs a small input little, and makes a dropped line far less likely.
            Some(count.max(STARTING_CAPACITY))
        } else {
            self.capacity
        };
        let has_window = self.window.length.is_some();
        let grows = capacity.is_none() && !has_window;
        let kind = self.kind.or(grows.then_some(FilterKind::Scalable));
        let may_guess = has_window || kind.is_some_and(|kind| kind.can(Ability::Grow));
        let capacity = capacity
            .or(may_guess.then_some(STARTING_CAPACITY))
            .context(
                "the keys cannot be counted in advance; pass --capacity, or --kind scalable",
            )?;
        let fpp = self.fpp.unwrap_or(DEDUP_FPP);
        let builder = self.window.builder(kind, capacity.max(1))?.fpp(fpp);
        let plan = builder.key_settings(settings).plan()?;
        warn_if_growth_ends(&plan);
        Ok(Local::new(Native::create(plan)?, self.state.as_deref()))
    }

    /// Counting unpacks a compressed file a second time, so only a `--kind` that needs it does that.
    fn should_count(&self) -> Result<bool> {
        match self.kind {
            Some(kind) if !kind.can(Ability::Grow) => Ok(self.input.list.total_bytes()?.is_some()),
            _ => self.input.list.is_plain_files(),
        }
    }

    fn resume<'a>(&self, state: &'a Path) -> Result<Local<'a>> {
        let filter = Native::load(state, &self.keys)?;
        let (kind, capacity) = (filter.store.kind(), filter.store.capacity());
        let name = || state.display().to_string();
        require_abilities(kind).with_context(name)?;
        ensure_rate(filter.store.target_fpp(), self.fpp).with_context(name)?;
        let (asked, stored) = (self.window.length, filter.store.window());
        ensure!(
            asked.is_none() || asked == stored,
            "{} was made with {}; leave out --window, or start a new state",
            name(),
            stored.map_or("no window".into(), |it| format!(
                "--window {}",
                quantity::duration(it)
            ))
        );
        warn_if_growth_ends(&filter.store.plan());
        if (!kind.can(Ability::Grow) && self.capacity.is_some_and(|wanted| wanted > capacity))
            || self.kind.is_some_and(|wanted| wanted != kind)
            || (self.window.buckets).is_some_and(|wanted| Some(wanted) != filter.store.buckets())
        {
            console::warn(format_args!(
                "{} stays a {kind} filter for {} lines; --capacity, --kind and --buckets shape only a new state",
                state.display(),
                quantity::count(capacity),
            ));
        }
        Ok(Local::new(filter, Some(state)))
    }
}

fn require_abilities(kind: FilterKind) -> Result<(), bloomline::Error> {
    kind.require(Ability::Insert)?;
    kind.require(Ability::Deduplicate)
}
