//! What a storage engine does: reads a filter in place, and asks many filters about one key.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bloomline::{BlockedFilter, BlockedView};

use super::progress;
use super::race::{Arm, Race, repeat};
use crate::contenders::Call;
use crate::data::{Data, Section, Timing};
use crate::keys::{FIRST_STRANGER, Shape, below, scramble};
use crate::machine;
use crate::options::Options;
use crate::workload::{CHUNK, Members, Task, fresh_numbers};

/// How far past a multiple of 64 a view's bytes start. `malloc` gives 16.
const OFFSETS: [usize; 3] = [0, 16, 1];
const FILTERS_ACROSS: usize = 50;

pub fn run(options: &Options, data: &mut Data) -> Result<()> {
    let has_rows = options.times(Shape::Random.name(), Task::Mixed.name());
    if has_rows && options.runs(Section::Views) {
        for &capacity in &options.effort.sizes {
            progress(&format!("views of {capacity} keys"));
            data.timings.extend(views(options, capacity)?);
        }
    }
    if has_rows && options.runs(Section::Across) {
        progress("one key across many filters");
        data.timings.extend(across(options)?);
    }
    Ok(())
}

/// A filter of the keys that have the next `capacity` ids from `first` on.
fn filled(options: &Options, first: u64, capacity: u64) -> Result<BlockedFilter> {
    let builder = BlockedFilter::builder(capacity).fpp(options.fpp);
    let mut filter = builder.kernel(options.kernel).build()?;
    filter.extend((first..first + capacity).map(scramble));
    Ok(filter)
}

fn views(options: &Options, capacity: u64) -> Result<Vec<Timing>> {
    let mut owned = filled(options, 0, capacity)?;
    let saved = owned.to_bytes();
    // A spare filter lends memory that is aligned, and on the same kind of pages as the owned one's.
    let room = BlockedFilter::builder(capacity)
        .memory(saved.len() as u64 + 256)
        .plan()?;
    let mut rooms = OFFSETS
        .iter()
        .map(|_| room.build())
        .collect::<Result<Vec<_>, _>>()?;
    let mut views = Vec::new();
    for (room, offset) in rooms.iter_mut().zip(OFFSETS) {
        let bytes = &mut room.as_bytes_mut()[offset..][..saved.len()];
        bytes.copy_from_slice(&saved);
        views.push((
            format!("view at offset {offset}"),
            BlockedView::from_bytes(bytes)?,
        ));
    }
    // A view always detects its kernel, so the filter that it is set against must too.
    owned.set_kernel(bloomline::Kernel::detect());

    let views = views
        .iter()
        .map(|(setting, view)| (setting.as_str(), &**view));
    let mut arms = Vec::new();
    for (setting, filter) in [("", &owned)].into_iter().chain(views) {
        let bytes = filter.size_in_bytes();
        let warming = if bytes as u64 <= machine::last_level_cache() {
            3 * bytes as u64 / 64
        } else {
            CHUNK
        };
        for call in [Call::BATCH, Call::Single] {
            let turn = move || {
                for _ in 0..warming.div_ceil(CHUNK) {
                    look_up(filter, Call::BATCH)?;
                }
                repeat(options.effort.turn, || look_up(filter, call))
            };
            arms.push(Arm {
                setting: setting.into(),
                ..Arm::new(call.name(), bytes, turn)
            });
        }
    }
    let (task, shape) = (Task::Mixed.name(), Shape::Random.name());
    Race {
        section: Section::Views,
        task,
        shape,
        capacity,
        size: options.fpp,
    }
    .run(arms, options.effort.rounds)
}

#[inline(never)]
fn look_up(filter: &BlockedFilter, call: Call) -> Result<(Duration, u64)> {
    let members = Members::All(Shape::Random);
    let ids = Vec::from_iter(members.queries(Task::Mixed, Shape::Random, filter.capacity(), CHUNK));
    let keys = Vec::from_iter(ids.iter().copied().map(scramble));
    let mut found = [false; CHUNK as usize];

    let start = Instant::now();
    match call {
        Call::Single => keys
            .iter()
            .zip(&mut found)
            .for_each(|(key, found)| *found = filter.contains(key)),
        _ => filter.contains_many(&keys, &mut found),
    }
    let elapsed = start.elapsed();

    let lost = ids
        .iter()
        .zip(found)
        .filter(|&(&id, found)| (id < FIRST_STRANGER) & !found);
    ensure!(lost.count() == 0, "a view gave a false negative");
    Ok((elapsed, CHUNK))
}

fn across(options: &Options) -> Result<Vec<Timing>> {
    type Ask = fn(&[BlockedFilter], u64, &mut [bool]);
    const KEYS_A_STEP: u64 = 64;

    // At 10 bits a key, the filters take two and a half times the bytes that count as cold.
    let capacity =
        (2 * options.effort.cold_bytes / FILTERS_ACROSS as u64).next_multiple_of(100_000);
    let filters =
        (0..FILTERS_ACROSS as u64).map(|index| filled(options, index * capacity, capacity));
    let filters = &filters.collect::<Result<Vec<_>>>()?;
    let bytes = filters[0].size_in_bytes() * FILTERS_ACROSS;

    let arm = |call, ask: Ask| {
        let step = move || {
            let ids = fresh_numbers(KEYS_A_STEP)
                .map(|number| below(scramble(number), capacity * FILTERS_ACROSS as u64));
            let ids = Vec::from_iter(ids);
            let mut answers = [[false; FILTERS_ACROSS]; KEYS_A_STEP as usize];

            let start = Instant::now();
            for (&id, found) in ids.iter().zip(&mut answers) {
                ask(filters, scramble(id), found);
            }
            let elapsed = start.elapsed();

            let is_found =
                |(id, found): (&u64, [bool; FILTERS_ACROSS])| found[(id / capacity) as usize];
            ensure!(
                ids.iter().zip(answers).all(is_found),
                "{call} gave a false negative"
            );
            Ok((elapsed, KEYS_A_STEP))
        };
        Arm::new(call, bytes, move || repeat(options.effort.turn, step))
    };
    let arms = vec![
        arm("contains_across", |filters, key, found| {
            BlockedFilter::contains_across(filters, &key, found)
        }),
        arm(Call::Single.name(), |filters, key, found| {
            let hash = filters[0].hash(&key);
            for (filter, found) in filters.iter().zip(found) {
                *found = filter.contains(&hash);
            }
        }),
    ];
    let (task, shape) = ("lookup in 50 cold filters", Shape::Random.name());
    Race {
        section: Section::Across,
        task,
        shape,
        capacity,
        size: options.fpp,
    }
    .run(arms, options.effort.rounds)
}
