//! The experiments. They run one after another, so no timing overlaps other work.

mod accuracy;
mod programme;
mod race;
mod rate;
mod stage;

use std::io::{IsTerminal, stderr};
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::contenders::boost;
use crate::data::{Data, Section};
use crate::machine;
use crate::options::Options;

/// Runs every experiment that `options` asks for.
pub fn run(options: &Options) -> Result<Data> {
    let boost = boost::load()?;
    if boost.is_none() {
        eprintln!("Boost.Bloom is skipped: run scripts/fetch-boost to include it");
    }
    let keys = options.file.map_or("generated", |file| file.description());
    let effort = &options.effort;
    let run = format!(
        "{}; {} rounds of {:?} for each call timed",
        effort.name, effort.rounds, effort.turn
    );
    let mut data = Data {
        machine: machine::describe(run, keys, options.kernel, boost),
        ..Data::default()
    };
    let sweeps = options.runs(Section::Memory) || options.runs(Section::Accuracy);
    let meetings = programme::meetings(options);
    let mut progress = Progress::new(usize::from(sweeps) + meetings.len());
    if sweeps {
        accuracy::run(options, &mut progress, &mut data)?;
    }
    for meeting in meetings {
        progress.begin(&meeting.to_string());
        stage::hold(options, &meeting, &mut data)?;
    }
    let measured = !data.rates.is_empty() || !data.timings.is_empty();
    ensure!(
        measured,
        "nothing was measured: those contenders take no part in those sections and rows"
    );
    Ok(data)
}

/// Names each step on standard error. A terminal shows only the latest.
struct Progress {
    start: Instant,
    step: usize,
    steps: usize,
}

impl Progress {
    fn new(steps: usize) -> Self {
        let start = Instant::now();
        Self {
            start,
            step: 0,
            steps,
        }
    }

    fn begin(&mut self, name: &str) {
        self.step += 1;
        let (step, steps, seconds) = (self.step, self.steps, self.start.elapsed().as_secs());
        if step > 1 && stderr().is_terminal() {
            eprint!("\x1b[F\x1b[K");
        }
        eprintln!(
            "[{step:2}/{steps}] {}:{:02} {name}",
            seconds / 60,
            seconds % 60
        );
    }
}
