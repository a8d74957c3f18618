//! `bloomline dedup`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bloomline::{DynFilter, FilterKind};

use crate::filter::{
    DEDUP_FPP, FilterFile, KeyOptions, LineFilter, Native, Purpose, kind_parser, lock, rule_for,
    warn_if_growth_ends,
};
use crate::input::{Input, KeyRule};
use crate::interrupt::Interrupt;
use crate::{console, quantity};

/// The first capacity of a scalable filter, and the least that counting the lines gives.
const STARTING_CAPACITY: u64 = 1_000_000;

/// Print each line the first time it is seen
///
/// Lines keep their order, and no line that the filter holds is printed.
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
A false positive drops a new line. Up to capacity, the chance of that is at most --fpp for each line.

Examples:
  bloomline dedup urls.txt > unique.txt
  bloomline dedup crawl.jsonl.gz --json-field url --capacity 500M --fpp 1e-6
  bloomline dedup --state seen.bloom today.txt > new-today.txt"
)]
pub struct Dedup {
    #[command(flatten)]
    input: Input,

    /// Carry on from this filter if it exists, and save to it at the end or on Ctrl-C
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,

    /// How many distinct lines to expect [default: count the files, or grow as needed]
    #[arg(short = 'n', long, value_name = "N", value_parser = quantity::parse_count)]
    capacity: Option<u64>,

    /// The chance that a new line is dropped [default: 0.01%]
    #[arg(short = 'p', long, value_name = "P", value_parser = quantity::parse_rate)]
    fpp: Option<f64>,

    /// The kind of filter [default: blocked, or scalable if the capacity is unknown]
    #[arg(long, value_parser = kind_parser(), ignore_case = true)]
    kind: Option<FilterKind>,

    #[command(flatten)]
    keys: KeyOptions,
}

impl Dedup {
    pub fn run(self) -> Result<()> {
        let Some(state) = &self.state else {
            let mut filter = self.new_filter()?;
            self.print_new_lines(&mut filter, None)?;
            filter.warn_if_overfull();
            return Ok(());
        };

        self.input.ensure_distinct_from(state)?;
        let lock = lock(state)?;
        let mut filter = if state.try_exists()? {
            self.resume(state)?
        } else {
            self.new_filter()?
        };
        let interrupt = Interrupt::catch()?;
        let outcome = self.print_and_save(&mut filter, state, &interrupt);
        drop(lock);
        match outcome {
            Err(error) if !error.is::<console::ClosedPipe>() => Err(error),
            outcome => interrupt.deliver().and(outcome),
        }
    }

    /// After an error or a closed pipe nothing is saved, so that the next run prints these lines.
    fn print_and_save(
        &self,
        filter: &mut Native,
        state: &Path,
        interrupt: &Interrupt,
    ) -> Result<()> {
        if self.print_new_lines(filter, Some(interrupt))? {
            console::ensure_reader_stays()?;
        }
        filter.save(state)
    }

    fn new_filter(&self) -> Result<Native> {
        let settings = self.keys.for_new_filter();
        let capacity = if self.capacity.is_none() && self.state.is_none() && self.should_count()? {
            let count = self.input.count_keys(rule_for(settings, Purpose::Write))?;
            // Room to spare costs a small input little, and makes a dropped line far less likely.
            Some(count.max(STARTING_CAPACITY))
        } else {
            self.capacity
        };
        let kind = self
            .kind
            .unwrap_or(capacity.map_or(FilterKind::Scalable, |_| FilterKind::Blocked));
        let grows = kind == FilterKind::Scalable;
        let capacity = capacity.or(grows.then_some(STARTING_CAPACITY)).context(
            "the keys cannot be counted in advance; pass --capacity, or --kind scalable",
        )?;
        let fpp = self.fpp.unwrap_or(DEDUP_FPP);
        let builder = DynFilter::builder(capacity.max(1)).kind(kind).fpp(fpp);
        let plan = builder.key_settings(settings).plan()?;
        if grows {
            warn_if_growth_ends(&plan);
        }
        Native::create(plan)
    }

    /// Counting unpacks a compressed file a second time, so only a `--kind` that needs it does that.
    fn should_count(&self) -> Result<bool> {
        match self.kind {
            None | Some(FilterKind::Scalable) => self.input.list.is_plain_files(),
            Some(_) => Ok(self.input.list.total_bytes()?.is_some()),
        }
    }

    fn resume(&self, state: &Path) -> Result<Native> {
        let filter = Native::load(state, &self.keys)?;
        let (kind, capacity, fpp) = (
            filter.store.kind(),
            filter.capacity(),
            filter.store.target_fpp(),
        );
        let grows = kind == FilterKind::Scalable;
        if grows {
            warn_if_growth_ends(&filter.store.plan());
        }
        let asks_for_more = (!grows && self.capacity.is_some_and(|wanted| wanted > capacity))
            || self.fpp.is_some_and(|wanted| wanted < fpp)
            || self.kind.is_some_and(|wanted| wanted != kind);
        if asks_for_more {
            console::warn(format_args!(
                "{} stays a {kind} filter for {} lines at {}; \
                 --capacity, --fpp and --kind shape only a new state",
                state.display(),
                quantity::count(capacity),
                quantity::rate(fpp)
            ));
        }
        Ok(filter)
    }

    /// Returns whether it printed any.
    fn print_new_lines(&self, filter: &mut Native, interrupt: Option<&Interrupt>) -> Result<bool> {
        let mut printer = self.input.printer()?;
        let mut is_new = Vec::new();
        let mut held = if self.state.is_some() {
            filter.store.health().estimated_keys
        } else {
            0
        };
        let mut next_check = filter.capacity();
        let mut printed = false;

        let rule = KeyRule {
            takes_any_line: true,
            ..filter.rule(Purpose::Write)
        };
        let stop = || interrupt.is_some_and(Interrupt::came);
        self.input
            .for_each_batch_until(stop, "De-duplicating", rule, |batch| {
                // Ctrl-C also ends the command that writes to us, perhaps in the middle of a line.
                if batch.lacks_line_end && interrupt.is_some_and(Interrupt::is_coming) {
                    return Ok(());
                }
                // A stream may never end, so it is warned on the way. A check reads the whole filter.
                if held > next_check && !batch.is_empty() {
                    let warned = filter.warn_if_overfull();
                    next_check = held.saturating_add(if warned { held } else { held / 8 });
                }
                is_new.resize(batch.len(), false);
                filter.insert_if_new(batch, &mut is_new)?;
                held = held.saturating_add(is_new.iter().filter(|&&new| new).count() as u64);
                printed |= is_new.contains(&true);
                printer.print(batch, &is_new, true)
            })?;
        Ok(printed)
    }
}
