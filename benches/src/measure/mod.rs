//! The experiments. They run one after another, so no timing overlaps other work.

mod accuracy;
mod programme;
mod progress;
mod race;
mod rate;
mod stage;

use anyhow::{Result, ensure};

use crate::contenders::boost;
use crate::data::{Data, Section};
use crate::machine;
use crate::options::Options;
use progress::Progress;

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
