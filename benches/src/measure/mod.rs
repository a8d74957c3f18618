//! The experiments. They run one after another, so no timing overlaps other work.

#[cfg(feature = "report")]
mod accuracy;
mod embedding;
#[cfg(feature = "report")]
mod operations;
mod race;
mod rate;
mod speed;
mod stage;

use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::contenders::boost;
use crate::data::Data;
use crate::machine;
use crate::options::Options;

/// Runs every experiment that `options` asks for.
pub fn run(options: &Options) -> Result<Data> {
    let boost = boost::load()?;
    if boost.is_none() {
        progress("Boost.Bloom is skipped: run scripts/fetch-boost to include it");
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
    #[cfg(feature = "report")]
    accuracy::run(options, &mut data)?;
    speed::run(options, &mut data)?;
    if options.contenders.iter().any(|each| each.id == "blocked") {
        embedding::run(options, &mut data)?;
        #[cfg(feature = "report")]
        operations::run(options, &mut data)?;
    }
    let measured = !data.rates.is_empty() || !data.timings.is_empty();
    ensure!(
        measured,
        "nothing was measured: those contenders take no part in those sections and rows"
    );
    progress("done");
    Ok(data)
}

fn progress(message: &str) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let seconds = START.elapsed().as_secs();
    eprintln!("[{:2}:{:02}] {message}", seconds / 60, seconds % 60);
}
