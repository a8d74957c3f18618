//! Which races are run on which stages.

use anyhow::Result;
use bloomline::Kernel;

use super::stage::{Stage, Style};
use super::{USUAL_FPP, progress};
use crate::contenders::{Call, Contender, Role, Size};
use crate::data::{Data, Section};
use crate::keys::Shape;
use crate::machine;
use crate::options::Options;
use crate::workload::{Task, Workload};

const TRADEOFF_FPPS: [f64; 3] = [USUAL_FPP, 1e-3, 1e-4];
const BATCH_LENGTHS: [usize; 9] = [1, 2, 4, 8, 16, 32, 64, 256, 1024];
/// A longer loop is as fast as an endless one.
const LOOP_LENGTHS: [usize; 6] = [1, 2, 4, 8, 16, 32];
/// A smaller filter has too little room for inserts to outlast starting a thread.
const FEWEST_KEYS_FOR_THREADS: u64 = 300_000;

pub fn run(options: &Options, data: &mut Data) -> Result<()> {
    let effort = &options.effort;
    for &capacity in &effort.sizes {
        at_usual_fpp(options, capacity, data)?;
    }
    if options.runs(Section::Tradeoff) {
        for &capacity in &effort.tradeoff_sizes {
            for fpp in TRADEOFF_FPPS {
                progress(&format!("{capacity} keys: lookups at an FPP of {fpp}"));
                tradeoff(options, capacity, fpp, data)?;
            }
        }
    }
    if options.runs(Section::Density) {
        progress(&format!(
            "{} keys: lookups across bits per key",
            effort.sweep_size
        ));
        for &bits in &effort.ratios {
            density(options, bits, data)?;
        }
    }
    Ok(())
}

/// The races that share a stage at the usual FPP.
fn programme(options: &Options, capacity: u64) -> Vec<(Section, Task, Shape)> {
    let shape = options.shape();
    let mut races = vec![
        (Section::Insert, Task::Insert, shape),
        (Section::Lookup, Task::Mixed, shape),
        (Section::Presence, Task::Present, shape),
        (Section::Presence, Task::Absent, shape),
    ];
    for task in [Task::Mixed, Task::Insert] {
        if options.file.is_none() {
            races.extend([Shape::Short, Shape::Url].map(|shape| (Section::Strings, task, shape)));
        }
        races.extend([Section::Kernels, Section::Batches].map(|section| (section, task, shape)));
        if capacity >= FEWEST_KEYS_FOR_THREADS {
            races.push((Section::Threads, task, shape));
        }
    }
    races.retain(|&(section, ..)| options.runs(section));
    races
}

fn takes_part(contender: &Contender, section: Section) -> bool {
    match section {
        Section::Kernels => matches!(contender.id, "blocked" | "boost"),
        Section::Batches => contender.id == "blocked",
        Section::Threads => contender.id == "blocked" || contender.shared,
        _ => true,
    }
}

fn styles(workload: &Workload, section: Section, task: Task) -> Vec<Style> {
    let contender = workload.contender;
    let calls = workload.calls().iter().copied();
    match section {
        _ if !takes_part(contender, section) => vec![],
        Section::Kernels if contender.role == Role::Ours => calls
            .flat_map(|call| Kernel::available().map(move |kernel| Style::Forced(call, kernel)))
            .collect(),
        Section::Batches => {
            let mut calls = vec![Call::Single];
            calls.extend(BATCH_LENGTHS.map(Call::Batches));
            calls.extend(LOOP_LENGTHS.map(Call::Loops));
            calls.extend((task != Task::Insert).then_some(Call::Prefetched));
            calls.into_iter().map(Style::Plain).collect()
        }
        Section::Threads if task == Task::Insert && !contender.shared => vec![],
        Section::Threads => calls
            .flat_map(|call| thread_counts().map(move |threads| Style::Threads(call, threads)))
            .collect(),
        _ => Style::each_call(workload),
    }
}

fn thread_counts() -> impl Iterator<Item = u64> {
    (0..=machine::cores().ilog2().min(4)).map(|power| 1 << power)
}

fn at_usual_fpp(options: &Options, capacity: u64, data: &mut Data) -> Result<()> {
    let races = programme(options, capacity);
    if races.is_empty() {
        return Ok(());
    }
    progress(&format!("{capacity} keys: sizing the filters"));
    let needed = |contender: &Contender| {
        options.effort.affords(contender, capacity)
            && races.iter().any(|race| takes_part(contender, race.0))
    };
    let mut stage = Stage::new(options, capacity, Size::Fpp(USUAL_FPP), needed)?;

    // Inserts are timed on the way from half full to full.
    let (inserts, lookups): (Vec<_>, Vec<_>) =
        races.iter().partition(|race| race.1 == Task::Insert);
    for (keys, races) in [(capacity / 2, inserts), (capacity, lookups)] {
        progress(&format!("{capacity} keys: filling to {keys}"));
        stage.fill_to(keys);
        for &(section, task, shape) in races {
            progress(&format!(
                "{capacity} keys: {section:?}: {}, {}",
                task.name(),
                shape.name()
            ));
            let styles = |workload: &Workload| styles(workload, section, task);
            data.timings
                .extend(stage.race(section, task, shape, styles)?);
        }
    }
    data.rates.extend(stage.footprints()?);
    Ok(())
}

/// Variants, and contenders that serve another purpose, stay out of the choice of a filter.
fn is_plain_filter(contender: &Contender) -> bool {
    contender.is_filter()
        && contender.same_bits_as.is_none()
        && !matches!(contender.id, "counting" | "scalable" | "rotating")
}

fn tradeoff(options: &Options, capacity: u64, fpp: f64, data: &mut Data) -> Result<()> {
    let takes_part =
        |contender: &Contender| is_plain_filter(contender) || contender.role == Role::Exact;
    let mut stage = Stage::new(options, capacity, Size::Fpp(fpp), takes_part)?;
    stage.fill_to(capacity);
    let timings = stage.race(
        Section::Tradeoff,
        Task::Mixed,
        options.shape(),
        Style::each_call,
    )?;
    data.timings.extend(timings);
    data.rates.extend(stage.footprints()?);
    Ok(())
}

fn density(options: &Options, bits_per_key: f64, data: &mut Data) -> Result<()> {
    let capacity = options.effort.sweep_size;
    let takes_part =
        |contender: &Contender| is_plain_filter(contender) || contender.role == Role::Floor;
    let mut stage = Stage::new(
        options,
        capacity,
        Size::BitsPerKey(bits_per_key),
        takes_part,
    )?;
    stage.fill_to(capacity);
    data.timings.extend(stage.race(
        Section::Density,
        Task::Mixed,
        options.shape(),
        Style::best_call,
    )?);
    Ok(())
}
