//! A stage holds every contender's filter at one size, so that all its races share one filling.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use super::programme::{Event, Meeting, Style, styles};
use super::race::{self, Turn, fastest_layouts, repeat};
use super::rate::measure_rate;
use crate::contenders::{Call, Contender, Size, Spec};
use crate::data::{Data, Rate, Section, Sweep, Timing};
use crate::keys::{Heap, Shape};
use crate::machine;
use crate::options::Options;
use crate::workload::{Members, ProbeBudget, Task, Workload};

/// A measured FPP this close to the target counts as equal to it.
const FPP_TOLERANCE: f64 = 0.03;
const CALIBRATION_KEYS: u64 = 200_000;
const CALIBRATION_HITS: u64 = 10_000;
const CALIBRATION_STEPS: usize = 4;
/// Long enough to bring any but the slowest filter back into the last-level cache.
const MOST_WARMING: Duration = Duration::from_millis(20);
/// Keys per thread in a turn, for each millisecond that the effort gives a turn.
const THREAD_KEYS_PER_MS: f64 = 200_000.0;
/// A build takes seconds, so fewer rounds have to do.
const MOST_BUILDS: usize = 5;
/// What `malloc` takes for the shortest string.
const LEAST_STRING_BYTES: u64 = 32;

/// Builds a meeting's filters, and runs its races.
pub fn hold(options: &Options, meeting: &Meeting, data: &mut Data) -> Result<()> {
    let mut stage = Stage::new(options, meeting)?;
    // Inserts are timed on the way from half full to full.
    let (inserts, others): (Vec<Event>, _) = meeting
        .events
        .iter()
        .partition(|event| event.1 == Task::Insert);
    for (keys, events) in [(meeting.capacity / 2, inserts), (meeting.capacity, others)] {
        if keys == meeting.capacity || !events.is_empty() {
            stage
                .in_parallel()
                .for_each(|workload| workload.fill_to(keys));
        }
        if events
            .iter()
            .any(|event| event.0 == Section::Removal && event.1 != Task::Insert)
        {
            stage.in_parallel().try_for_each(Workload::age)?;
        }
        for event in events {
            let timings = stage.race(event)?;
            data.timings
                .extend(fastest_layouts(&timings, Timing::median).cloned());
        }
    }
    if let Size::Fpp(_) = meeting.size {
        data.rates.extend(stage.footprints()?);
    }
    Ok(())
}

struct Stage<'a> {
    options: &'a Options,
    meeting: &'a Meeting,
    cache: u64,
    workloads: Vec<RefCell<Workload>>,
}

impl<'a> Stage<'a> {
    /// Empty filters. At a [`Size::Fpp`], each is sized to deliver that FPP as measured.
    fn new(options: &'a Options, meeting: &'a Meeting) -> Result<Self> {
        let cache = machine::last_level_cache();
        let stage = |workloads| Self {
            options,
            meeting,
            cache,
            workloads,
        };
        let wanted = Spec::new(meeting.capacity, meeting.size);
        let mut workloads = Vec::new();
        for &contender in options
            .contenders
            .iter()
            .filter(|each| meeting.needs(each, options))
        {
            let build = |layout| {
                let spec = calibrate(contender, Spec { layout, ..wanted }, options.effort.budget)?;
                Workload::new(contender, &spec, meeting.members)
            };
            let layouts = (contender.layouts)(&wanted).into_par_iter();
            let built: Vec<_> = layouts.map(build).collect::<Result<_>>()?;
            let heat = stage(built.into_iter().flatten().map(RefCell::new).collect());
            workloads.extend(heat.winners()?);
        }
        Ok(stage(workloads))
    }

    /// Of one contender's layouts, those that are fastest at something. They race unfilled,
    /// which saves filling the losers and is fair while no layout branches on its bits.
    fn winners(mut self) -> Result<Vec<RefCell<Workload>>> {
        if self.workloads.len() < 2 {
            return Ok(self.workloads);
        }
        let (shape, events) = (self.meeting.members.shape(), &self.meeting.events);
        let mut timings = self.race((Section::Lookup, Task::Absent, shape))?;
        if events.iter().any(|event| event.0 == Section::Chained) {
            timings.extend(self.race((Section::Chained, Task::Absent, shape))?);
        }
        if events.iter().any(|event| event.1 == Task::Insert) {
            timings.extend(self.race((Section::Insert, Task::Insert, shape))?);
        }
        // A busy machine can spoil a median, so the best single round qualifies too.
        let best_round = |timing: &Timing| timing.ns.iter().copied().fold(f64::MAX, f64::min);
        let mut winners: Vec<_> = fastest_layouts(&timings, Timing::median).collect();
        winners.extend(fastest_layouts(&timings, best_round));
        self.workloads.retain_mut(|workload| {
            let layout = workload.get_mut().facts().layout;
            winners.iter().any(|timing| timing.layout == layout)
        });
        self.workloads
            .iter_mut()
            .for_each(|workload| workload.get_mut().clear());
        Ok(self.workloads)
    }

    fn in_parallel(&mut self) -> impl ParallelIterator<Item = &mut Workload> {
        // The slowest to fill are listed last, and should start first.
        self.workloads
            .iter_mut()
            .rev()
            .map(RefCell::get_mut)
            .par_bridge()
    }

    /// The memory and FPP of each filter as it stands.
    fn footprints(&mut self) -> Result<Vec<Rate>> {
        let (size, budget) = (self.meeting.size, self.options.effort.budget);
        let mut rates: Vec<_> = self
            .in_parallel()
            .map(|workload| measure_rate(workload, Sweep::Timed, size, budget))
            .collect::<Result<_>>()?;
        rates.sort_by(|a, b| (&a.contender, &a.layout).cmp(&(&b.contender, &b.layout)));
        Ok(rates)
    }

    /// Races each filter in each of its styles.
    fn race(&self, event @ (section, task, shape): Event) -> Result<Vec<Timing>> {
        let (effort, capacity) = (&self.options.effort, self.meeting.capacity);
        let heap = &(task == Task::Scattered).then(|| {
            let count = effort.cold_bytes / LEAST_STRING_BYTES;
            let ids = self.meeting.members.queries(task, shape, capacity, count);
            Heap::new(shape, ids.collect())
        });
        let last_used = &Cell::new(None);
        let mut arms = Vec::new();
        for (index, cell) in self.workloads.iter().enumerate() {
            let workload = cell.borrow();
            let facts = workload.facts();
            for style in styles(&workload, event) {
                let timing = Timing {
                    section,
                    task: task.name().into(),
                    shape: shape.name().into(),
                    capacity,
                    size: self.meeting.size.value(),
                    contender: workload.contender.id.into(),
                    call: style.call(),
                    setting: style.setting(),
                    layout: facts.layout.clone(),
                    bytes: facts.bytes,
                    ns: Vec::new(),
                };
                let turn: Turn = Box::new(move || {
                    let workload = &mut *cell.borrow_mut();
                    if last_used.replace(Some(index)) != Some(index) {
                        self.warm(workload, facts.bytes)?;
                    }
                    self.turn(workload, task, style, |workload| match heap {
                        Some(heap) => workload.step_through(heap, style.call()),
                        None if matches!(task, Task::Refill | Task::Remove) => {
                            workload.step_turnover(task, style.call())
                        }
                        None => workload.step(task, shape, style.call()),
                    })
                });
                arms.push((timing, turn));
            }
        }
        match task {
            Task::Build => race::run(arms, effort.rounds.min(MOST_BUILDS)),
            _ => race::run(arms, effort.rounds),
        }
    }

    /// Brings a filter that fits in cache back into it, after the other arms pushed it out.
    fn warm(&self, workload: &mut Workload, bytes: u64) -> Result<()> {
        let wanted = if bytes <= self.cache {
            3 * bytes / 64
        } else {
            0
        };
        let (deadline, mut done) = (Instant::now() + MOST_WARMING, 0);
        while done < wanted && Instant::now() < deadline {
            done += workload
                .step(Task::Absent, workload.shape(), Call::Batch)?
                .1;
        }
        Ok(())
    }

    fn turn(
        &self,
        workload: &mut Workload,
        task: Task,
        style: Style,
        step: impl Fn(&mut Workload) -> Result<(Duration, u64)>,
    ) -> Result<(Duration, u64)> {
        let (call, length) = (style.call(), self.options.effort.turn);
        workload.set_kernel(match style {
            Style::Forced(_, kernel) => kernel,
            _ => self.options.kernel,
        });
        match (task, style) {
            (Task::Build, Style::Threads(_, threads)) => workload.step_build(threads),
            (Task::Build, _) => workload.step_build(1),
            (_, Style::Threads(_, threads)) => {
                let share = (length.as_secs_f64() * 1e3 * THREAD_KEYS_PER_MS) as u64;
                workload.step_on_threads(task, call, share * threads, threads)
            }
            _ => {
                // Untimed, while the clock speed and the branch predictor settle.
                repeat(length / 4, || step(workload))?;
                repeat(length, || step(workload))
            }
        }
    }
}

/// Adjusts the FPP asked of a library until a trial filter delivers the FPP that was wanted.
/// The rate of a filter of fingerprints moves in steps, and needs no trial.
fn calibrate(contender: &'static Contender, mut spec: Spec, budget: ProbeBudget) -> Result<Spec> {
    let has_steps = contender.is_static || contender.only_removal || contender.id == "cuckoo";
    let (Size::Fpp(target), true) = (spec.size, contender.is_filter() && !has_steps) else {
        return Ok(spec);
    };
    let budget = ProbeBudget {
        hits: CALIBRATION_HITS,
        probes: budget.probes / 3,
    };
    for _ in 0..CALIBRATION_STEPS {
        let trial = Spec {
            capacity: spec.capacity.min(CALIBRATION_KEYS),
            ..spec
        };
        let Some(mut workload) = Workload::new(contender, &trial, Members::All(Shape::Random))?
        else {
            break;
        };
        workload.fill_to(trial.capacity);
        let (hits, probes) = workload.probe(budget);
        let expected = target * probes as f64;
        let excess = hits as f64 / expected;
        // Three standard errors, lest chance alone resize a filter that was right.
        if (excess - 1.0).abs() <= FPP_TOLERANCE.max(3.0 / expected.sqrt()) {
            break;
        }
        spec.size = Size::Fpp((spec.size.value() / excess.max(0.25)).min(0.5));
    }
    Ok(spec)
}
