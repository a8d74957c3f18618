//! Which races are run on which stages.

use anyhow::Result;
use bloomline::Kernel;

use super::progress;
use super::stage::{Stage, Style};
use crate::contenders::{Call, Contender, Role, Size};
use crate::data::{Data, Section};
use crate::keys::Shape;
use crate::machine;
use crate::options::Options;
use crate::workload::{TEXTS, Task, Workload};

const TIGHT_FPPS: [f64; 2] = [1e-3, 1e-4];
const BATCH_LENGTHS: [usize; 6] = [1, 2, 3, 4, 6, 8];
/// A smaller filter has too little room for inserts to outlast starting a thread.
const FEWEST_KEYS_FOR_THREADS: u64 = 300_000;

/// One race: why it is run, what is timed, and on which keys.
type Event = (Section, Task, Shape);

pub fn run(options: &Options, data: &mut Data) -> Result<()> {
    let (effort, shape) = (&options.effort, options.shape());
    for &capacity in &effort.sizes {
        let events = programme(options, capacity);
        hold(options, capacity, Size::Fpp(options.fpp), events, data)?;
    }
    for &capacity in &effort.tradeoff_sizes {
        for fpp in TIGHT_FPPS {
            let events = [Task::Insert, Task::Mixed].map(|task| (Section::Tradeoff, task, shape));
            hold(options, capacity, Size::Fpp(fpp), events.into(), data)?;
        }
    }
    for &bits in &effort.ratios {
        let events = vec![(Section::Density, Task::Mixed, shape)];
        hold(
            options,
            effort.sweep_size,
            Size::BitsPerKey(bits),
            events,
            data,
        )?;
    }
    Ok(())
}

/// The races that share a stage at the usual FPP.
fn programme(options: &Options, capacity: u64) -> Vec<Event> {
    let shape = options.shape();
    let mut events = vec![
        (Section::Insert, Task::Insert, shape),
        (Section::Lookup, Task::Mixed, shape),
        (Section::Presence, Task::Present, shape),
        (Section::Presence, Task::Absent, shape),
    ];
    if options.file.is_some() {
        events.push((Section::Scattered, Task::Scattered, shape));
    } else {
        events.push((Section::Chained, Task::Mixed, shape));
        events.extend(
            [Shape::Short, Shape::Long].map(|text| (Section::Scattered, Task::Scattered, text)),
        );
    }
    for task in [Task::Mixed, Task::Insert] {
        if options.file.is_none() {
            events.extend(TEXTS.map(|text| (Section::Strings, task, text)));
            events.extend([Shape::Short, Shape::Long].map(|text| (Section::Iterators, task, text)));
        }
        let sections = [Section::Iterators, Section::Kernels, Section::Batches];
        events.extend(sections.map(|section| (section, task, shape)));
        if capacity >= FEWEST_KEYS_FOR_THREADS {
            events.push((Section::Threads, task, shape));
        }
    }
    events
}

fn takes_part(contender: &Contender, (section, _, shape): Event) -> bool {
    // Contenders that serve another purpose stay out of the choice of a filter.
    let is_plain_filter = contender.is_filter()
        && !contender.shared
        && !matches!(contender.id, "counting" | "scalable" | "rotating");
    match section {
        _ if contender.id == "quick" && !matches!(shape, Shape::Random) => false,
        Section::Kernels => matches!(contender.id, "blocked" | "boost"),
        Section::Batches | Section::Iterators => contender.id == "blocked",
        Section::Threads => contender.id == "blocked" || contender.shared,
        Section::Tradeoff => is_plain_filter,
        Section::Density => matches!(contender.id, "blocked" | "classic" | "teaching"),
        Section::Lookup => true,
        Section::Chained | Section::Strings | Section::Scattered => match contender.role {
            Role::Ours => matches!(contender.id, "blocked" | "quick"),
            role => role != Role::Floor && !contender.shared,
        },
        _ => contender.role != Role::Floor,
    }
}

fn styles(workload: &Workload, event: Event) -> Vec<Style> {
    let (contender, (section, task, _)) = (workload.contender, event);
    let calls = workload.calls().iter().copied();
    let plain = |calls: &[Call]| calls.iter().copied().map(Style::Plain).collect();
    match section {
        _ if !takes_part(contender, event) => vec![],
        Section::Chained => plain(&[Call::Chained]),
        Section::Iterators if task == Task::Insert => plain(&[Call::BATCH, Call::Extend]),
        Section::Iterators => plain(&[Call::BATCH, Call::Single, Call::Each, Call::Bitmap]),
        Section::Kernels if contender.role == Role::Ours => calls
            .flat_map(|call| Kernel::available().map(move |kernel| Style::Forced(call, kernel)))
            .collect(),
        Section::Batches => plain(
            BATCH_LENGTHS
                .map(|len| [Call::Batches(len), Call::Loops(len)])
                .as_flattened(),
        ),
        Section::Threads if task == Task::Insert && !contender.shared => vec![],
        Section::Threads => calls
            .flat_map(|call| thread_counts().map(move |threads| Style::Threads(call, threads)))
            .collect(),
        Section::Density => vec![Style::Threads(workload.calls()[0], machine::cores())],
        _ => Style::each_call(workload),
    }
}

fn thread_counts() -> impl Iterator<Item = u64> {
    (0..=machine::cores().ilog2().min(4)).map(|power| 1 << power)
}

/// Builds the filters of one size, and runs on them those of `events` that were asked for.
fn hold(
    options: &Options,
    capacity: u64,
    size: Size,
    mut events: Vec<Event>,
    data: &mut Data,
) -> Result<()> {
    events.retain(|&(section, task, shape)| {
        options.runs(section) && options.times(shape.name(), task.name())
    });
    if events.is_empty() {
        return Ok(());
    }
    progress(&format!("{capacity} keys, {size:?}"));
    let needed = |contender: &Contender| {
        options.affords(contender, capacity)
            && events.iter().any(|&event| takes_part(contender, event))
    };
    let sections: Vec<_> = events.iter().map(|&(section, ..)| section).collect();
    let mut stage = Stage::new(options, capacity, size, needed, &sections)?;

    // Inserts are timed on the way from half full to full.
    let (inserts, lookups): (Vec<Event>, _) =
        events.iter().partition(|event| event.1 == Task::Insert);
    for (keys, events) in [(capacity / 2, inserts), (capacity, lookups)] {
        stage.fill_to(keys);
        for event @ (section, task, shape) in events {
            let timings = stage.race(section, task, shape, |workload| styles(workload, event))?;
            data.timings.extend(timings);
        }
    }
    if let Size::Fpp(_) = size {
        data.rates.extend(stage.footprints()?);
    }
    Ok(())
}
