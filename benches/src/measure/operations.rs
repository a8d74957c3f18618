//! Work on a whole `BlockedFilter`: creating, parallel calls, loading and merging.
//! The first arm of each race is ours, and the others are what it is compared with.

use std::cell::RefCell;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bloomline::BlockedFilter;

use super::progress;
use super::race::{Arm, Race, repeat};
use crate::data::{Data, Section, Timing};
use crate::effort::Effort;
use crate::keys::{Shape, scramble};
use crate::options::{Options, USUAL_FPP};
use crate::workload::Task;

const SMALL_CAPACITY: u64 = 100;
/// A parallel turn takes up to a second, so fewer rounds have to do.
const MOST_PARALLEL_ROUNDS: usize = 5;

type Experiment = fn(&Effort) -> Result<Vec<Timing>>;

pub fn run(options: &Options, data: &mut Data) -> Result<()> {
    let experiments: [(Section, Experiment); 4] = [
        (Section::Create, create),
        (Section::Parallel, parallel),
        (Section::Load, load),
        (Section::Union, union),
    ];
    for (section, experiment) in experiments {
        if options.runs(section) {
            progress(&format!("whole filters: {section:?}"));
            data.timings.extend(experiment(&options.effort)?);
        }
    }
    Ok(())
}

fn race(section: Section, task: &'static str, shape: &'static str, capacity: u64) -> Race {
    Race {
        section,
        task,
        shape,
        capacity,
        size: USUAL_FPP,
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed(), result)
}

fn create(effort: &Effort) -> Result<Vec<Timing>> {
    fn creating<T>(length: Duration, create: impl Fn() -> T) -> Result<(Duration, u64)> {
        let some = || (0..64).for_each(|_| drop(black_box(create())));
        repeat(length, || Ok((timed(some).0, 64)))
    }

    let plan = BlockedFilter::builder(SMALL_CAPACITY)
        .fpp(USUAL_FPP)
        .plan()?;
    let from_plan = || black_box(&plan).build();
    let unplanned = || BlockedFilter::new(black_box(SMALL_CAPACITY), black_box(USUAL_FPP));
    let peer = || {
        let builder = fastbloom::BloomFilter::with_false_pos(black_box(USUAL_FPP));
        builder.expected_items(black_box(SMALL_CAPACITY as usize))
    };
    let bytes = size_of::<BlockedFilter>() + from_plan()?.size_in_bytes();
    let peer_bytes = size_of_val(&peer()) + peer().num_bits() / 8;
    let arms = vec![
        Arm::new("Plan::build", bytes, || creating(effort.turn, from_plan)),
        Arm::new("BlockedFilter::new", bytes, || {
            creating(effort.turn, unplanned)
        }),
        Arm::new("fastbloom", peer_bytes, || creating(effort.turn, peer)),
    ];
    race(Section::Create, "create and drop", "", SMALL_CAPACITY).run(arms, effort.rounds)
}

fn parallel(effort: &Effort) -> Result<Vec<Timing>> {
    let (count, rounds) = (effort.bulk_size, effort.rounds.min(MOST_PARALLEL_ROUNDS));
    let keys = &Vec::from_iter((0..count).map(scramble))[..];
    let mut full = BlockedFilter::new(count, USUAL_FPP)?;
    full.insert_many(keys);
    let (full, bytes) = (&full, full.size_in_bytes());

    let inserts = |call, insert: fn(&mut BlockedFilter, &[u64])| {
        let mut filter = full.clone();
        Arm::new(call, bytes, move || {
            filter.clear();
            let (elapsed, ()) = timed(|| insert(&mut filter, keys));
            ensure!(filter == *full, "{call} set other bits than a serial build");
            Ok((elapsed, count))
        })
    };
    let lookups = |call, look_up: fn(&BlockedFilter, &[u64], &mut [bool])| {
        let mut answers = vec![true; keys.len()];
        Arm::new(call, bytes, move || {
            answers.fill(false);
            let (elapsed, ()) = timed(|| look_up(full, keys, &mut answers));
            ensure!(!answers.contains(&false), "{call} gave a false negative");
            Ok((elapsed, count))
        })
    };
    let run = |task: Task, arms| {
        race(Section::Parallel, task.name(), Shape::Random.name(), count).run(arms, rounds)
    };
    let inserts = vec![
        inserts("par_insert_many", BlockedFilter::par_insert_many),
        inserts("insert_many", BlockedFilter::insert_many),
    ];
    let lookups = vec![
        lookups("par_contains_many", BlockedFilter::par_contains_many),
        lookups("contains_many", BlockedFilter::contains_many),
    ];
    Ok([run(Task::Insert, inserts)?, run(Task::Present, lookups)?].concat())
}

/// Loading and merging don't depend on the bits, so a few keys are enough to check them.
fn sparse_filter(effort: &Effort) -> Result<BlockedFilter> {
    let mut filter = BlockedFilter::new(2 * effort.bulk_size, USUAL_FPP)?;
    filter.clear();
    filter.extend(0..effort.bulk_size / 100);
    Ok(filter)
}

fn load(effort: &Effort) -> Result<Vec<Timing>> {
    let filter = sparse_filter(effort)?;
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("filter.bloom");
    filter.save(&path)?;
    let bytes = std::fs::read(&path)?.len();
    let arms = vec![
        Arm::new("BlockedFilter::load", bytes, || {
            let (elapsed, loaded) = timed(|| BlockedFilter::load(&path));
            ensure!(
                loaded? == filter,
                "the loaded filter differs from the saved one"
            );
            Ok((elapsed, 1))
        }),
        Arm::new("std::fs::read", bytes, || {
            let (elapsed, read) = timed(|| std::fs::read(&path));
            ensure!(read?.len() == bytes, "the file changed while it was timed");
            Ok((elapsed, 1))
        }),
    ];
    race(
        Section::Load,
        "load from the page cache",
        "",
        filter.capacity(),
    )
    .run(arms, effort.rounds)
}

fn union(effort: &Effort) -> Result<Vec<Timing>> {
    let source = &sparse_filter(effort)?;
    let target = &RefCell::new(source.clone());
    let merges = |call, merge: fn(&mut BlockedFilter, &BlockedFilter) -> Result<()>| {
        Arm::new(call, source.size_in_bytes(), move || {
            let target = &mut *target.borrow_mut();
            target.clear();
            let (elapsed, merged) = timed(|| merge(target, source));
            merged?;
            ensure!(target == source, "{call} lost bits");
            Ok((elapsed, 1))
        })
    };
    let arms = vec![
        merges("union", |target, source| Ok(target.union(source)?)),
        merges("copy_from_slice", |target, source| {
            target.as_bytes_mut().copy_from_slice(source.as_bytes());
            Ok(())
        }),
    ];
    race(Section::Union, "merge", "", source.capacity()).run(arms, effort.rounds)
}
