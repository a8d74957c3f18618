//! `bloomline dedup`

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use anyhow::Result;
use bloomline::FilterKind;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::filter::{FilterFile, KeyOptions, Kind, LineFilter, Native, Purpose, rule_for};
use crate::input::Input;
use crate::lock::Lock;
use crate::{console, quantity};

/// Lower than for other commands, because here a false positive loses a line.
const DEFAULT_FPP: f64 = 1e-4;

/// Print each line the first time it is seen
///
/// Lines keep their order, and a repeat is never printed.
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
A false positive drops a new line. Up to capacity, the chance of that is at most --fpp for each line.

Examples:
  bloomline dedup urls.txt > unique.txt
  zcat crawl.gz | bloomline dedup --capacity 500M --fpp 1e-6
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
    #[arg(long, value_enum, ignore_case = true)]
    kind: Option<Kind>,

    #[command(flatten)]
    keys: KeyOptions,
}

impl Dedup {
    pub fn run(self) -> Result<()> {
        let Some(state) = &self.state else {
            let mut filter = self.new_filter()?;
            self.print_new_lines(&mut filter, || false)?;
            filter.warn_if_overfull();
            return Ok(());
        };

        self.input.ensure_distinct_from(state)?;
        let lock = Lock::acquire(state)?;
        let mut filter = if state.try_exists()? {
            self.resume(state)?
        } else {
            self.new_filter()?
        };
        let interrupt = Interrupt::catch()?;
        // After an error or a closed pipe nothing is saved: lines may repeat, but none is lost.
        self.print_new_lines(&mut filter, || interrupt.signal().is_some())?;
        filter.save(state)?;
        drop(lock);
        // A shell script stops on Ctrl-C only if its command dies of the signal.
        Ok(interrupt
            .signal()
            .map_or(Ok(()), low_level::emulate_default_handler)?)
    }

    fn new_filter(&self) -> Result<Native> {
        let settings = self.keys.for_new_filter();
        let capacity = match (self.capacity, &self.state) {
            // Room to spare costs a small input little, and makes a dropped line far less likely.
            (None, None) => (self.input.count_keys(rule_for(settings, Purpose::Write))?)
                .map(|count| count.max(Kind::SCALABLE_START)),
            (given, _) => given,
        };
        let kind = self
            .kind
            .unwrap_or(capacity.map_or(Kind::Scalable, |_| Kind::Blocked));
        let capacity = kind.capacity_for(capacity)?;
        Native::new(kind, capacity, self.fpp.unwrap_or(DEFAULT_FPP), 0, settings)
    }

    fn resume(&self, state: &Path) -> Result<Native> {
        let filter = Native::load(state, &self.keys)?;
        let (capacity, fpp) = filter.planned();
        let grows = filter.kind() == FilterKind::Scalable;
        let asks_for_more = (!grows && self.capacity.is_some_and(|wanted| wanted > capacity))
            || self.fpp.is_some_and(|wanted| wanted < fpp)
            || self
                .kind
                .is_some_and(|wanted| wanted.to_string() != filter.kind().to_string());
        if asks_for_more {
            console::warn(format_args!(
                "{} stays a {} filter for {} lines at {}; \
                 --capacity, --fpp and --kind shape only a new state",
                state.display(),
                filter.kind(),
                quantity::count(capacity),
                quantity::rate(fpp)
            ));
        }
        Ok(filter)
    }

    fn print_new_lines(&self, filter: &mut Native, stop: impl Fn() -> bool) -> Result<()> {
        let mut printer = self.input.printer()?;
        let mut is_new = Vec::new();
        let mut held = if self.state.is_some() {
            filter.health().estimated_keys
        } else {
            0
        };
        let mut next_check = filter.capacity();

        let rule = filter.rule(Purpose::Write);
        self.input
            .for_each_batch_until(stop, "De-duplicating", rule, |batch| {
                // A stream may never end, so it is warned on the way. A check reads the whole filter.
                if held > next_check && batch.len() > 0 {
                    let warned = filter.warn_if_overfull();
                    next_check = held.saturating_add(if warned { held } else { held / 8 });
                }
                is_new.resize(batch.len(), false);
                filter.insert_if_new(batch, &mut is_new)?;
                held = held.saturating_add(is_new.iter().filter(|&&new| new).count() as u64);
                printer.print(batch, &is_new, true)
            })
    }
}

/// Puts off Ctrl-C and SIGTERM until the state is saved. A second Ctrl-C acts at once.
struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    fn catch() -> Result<Self> {
        let received = Arc::new(AtomicUsize::new(0));
        let is_repeat = Arc::new(AtomicBool::new(false));
        flag::register_conditional_default(SIGINT, is_repeat.clone())?;
        flag::register(SIGINT, is_repeat)?;
        for signal in [SIGINT, SIGTERM] {
            flag::register_usize(signal, received.clone(), signal as usize)?;
        }
        Ok(Self(received))
    }

    fn signal(&self) -> Option<i32> {
        Some(self.0.load(SeqCst) as i32).filter(|&signal| signal != 0)
    }
}
