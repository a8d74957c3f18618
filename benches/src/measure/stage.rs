//! A stage holds every contender's filter at one size, so that all its races share one filling.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::Result;
use bloomline::Kernel;
use rayon::prelude::*;

use super::race::{Arm, Race, fastest_layouts, repeat};
use super::rate::measure_rate;
use crate::contenders::{Call, Contender, Role, Size, Spec};
use crate::data::{Rate, Section, Sweep, Timing};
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
const THREAD_KEYS_PER_MS: f64 = 100_000.0;

/// What `malloc` takes for the shortest string.
const LEAST_STRING_BYTES: u64 = 32;

/// How an arm drives its filter.
#[derive(Clone, Copy)]
pub enum Style {
    Plain(Call),
    Forced(Call, Kernel),
    Threads(Call, u64),
}

impl Style {
    /// Every call that the filter has.
    pub fn each_call(workload: &Workload) -> Vec<Self> {
        workload
            .calls()
            .iter()
            .map(|&call| Self::Plain(call))
            .collect()
    }

    fn call(self) -> Call {
        let (Self::Plain(call) | Self::Forced(call, _) | Self::Threads(call, _)) = self;
        call
    }

    fn setting(self) -> String {
        match self {
            Self::Forced(_, kernel) => kernel.name().into(),
            Self::Threads(_, threads) => threads.to_string(),
            Self::Plain(Call::BATCH) => String::new(),
            Self::Plain(Call::Batches(len) | Call::Loops(len)) => len.to_string(),
            Self::Plain(_) => String::new(),
        }
    }
}

pub struct Stage<'a> {
    options: &'a Options,
    capacity: u64,
    size: Size,
    cache: u64,
    workloads: Vec<RefCell<Workload>>,
}

impl<'a> Stage<'a> {
    /// Empty filters. At a [`Size::Fpp`], each is sized to deliver that FPP as measured.
    /// A contender keeps the layouts that suit the `sections` to be raced.
    pub fn new(
        options: &'a Options,
        capacity: u64,
        size: Size,
        takes_part: impl Fn(&Contender) -> bool,
        sections: &[Section],
    ) -> Result<Self> {
        let cache = machine::last_level_cache();
        let empty = || Self {
            options,
            capacity,
            size,
            cache,
            workloads: vec![],
        };
        let mut stage = empty();
        for &contender in options
            .contenders
            .iter()
            .filter(|contender| takes_part(contender))
        {
            let wanted = Spec::new(capacity, size);
            let build = |layout| {
                let spec = calibrate(contender, Spec { layout, ..wanted }, options.effort.budget)?;
                Workload::new(contender, &spec, options.members())
            };
            let layouts = (contender.layouts)(&wanted).into_par_iter();
            let built: Vec<_> = layouts.map(build).collect::<Result<_>>()?;
            let mut heat = empty();
            heat.workloads
                .extend(built.into_iter().flatten().map(RefCell::new));
            stage.workloads.extend(heat.winners(sections)?);
        }
        Ok(stage)
    }

    /// Of one contender's layouts, those that are fastest at something. They race unfilled,
    /// which saves filling the losers and is fair while no layout branches on its bits.
    fn winners(mut self, sections: &[Section]) -> Result<Vec<RefCell<Workload>>> {
        let Some(first) = self.workloads.first().filter(|_| self.workloads.len() > 1) else {
            return Ok(self.workloads);
        };
        let shape = first.borrow().shape();
        let is_floor = first.borrow().contender.role == Role::Floor;
        let chained = !is_floor && sections.contains(&Section::Chained);
        let lookups = |workload: &Workload| {
            let mut styles = Style::each_call(workload);
            styles.extend(chained.then_some(Style::Plain(Call::Chained)));
            styles
        };
        let mut timings = self.race_all(Section::Lookup, Task::Absent, shape, lookups)?;
        if sections.iter().any(|section| section.has_inserts()) {
            timings.extend(self.race_all(
                Section::Insert,
                Task::Insert,
                shape,
                Style::each_call,
            )?);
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

    pub fn fill_to(&mut self, keys: u64) {
        self.in_parallel()
            .for_each(|workload| workload.fill_to(keys));
    }

    /// The memory and FPP of each filter as it stands.
    pub fn footprints(&mut self) -> Result<Vec<Rate>> {
        let (size, budget) = (self.size, self.options.effort.budget);
        let sets = self
            .in_parallel()
            .filter(|workload| workload.contender.role != Role::Floor);
        let mut rates: Vec<_> = sets
            .map(|workload| measure_rate(workload, Sweep::Timed, size, budget))
            .collect::<Result<_>>()?;
        rates.sort_by(|a, b| (&a.contender, &a.layout).cmp(&(&b.contender, &b.layout)));
        Ok(rates)
    }

    /// Races each filter in each of its `styles`, and keeps each contender's fastest layout.
    pub fn race(
        &self,
        section: Section,
        task: Task,
        shape: Shape,
        styles: impl Fn(&Workload) -> Vec<Style>,
    ) -> Result<Vec<Timing>> {
        let timings = self.race_all(section, task, shape, styles)?;
        Ok(fastest_layouts(&timings, Timing::median).cloned().collect())
    }

    fn race_all(
        &self,
        section: Section,
        task: Task,
        shape: Shape,
        styles: impl Fn(&Workload) -> Vec<Style>,
    ) -> Result<Vec<Timing>> {
        let has_floor = task != Task::Insert && matches!(shape, Shape::Random);
        let heap = &(task == Task::Scattered).then(|| {
            let ids = self.options.members().queries(
                task,
                shape,
                self.capacity,
                self.options.effort.cold_bytes / LEAST_STRING_BYTES,
            );
            Heap::new(shape, ids.collect())
        });
        let last_used = &Cell::new(None);
        let mut arms = Vec::new();
        for (index, cell) in self.workloads.iter().enumerate() {
            let workload = cell.borrow();
            if workload.contender.role == Role::Floor && !has_floor {
                continue;
            }
            let facts = workload.facts();
            arms.extend(styles(&workload).into_iter().map(|style| Arm {
                contender: workload.contender.id,
                call: style.call().name(),
                setting: style.setting(),
                layout: facts.layout.clone(),
                bytes: facts.bytes,
                turn: Box::new(move || {
                    let workload = &mut *cell.borrow_mut();
                    if last_used.replace(Some(index)) != Some(index) {
                        self.warm(workload, facts.bytes)?;
                    }
                    self.turn(workload, task, style, |workload| match heap {
                        Some(heap) => workload.step_through(heap, style.call()),
                        None => workload.step(task, shape, style.call()),
                    })
                }),
            }));
        }
        let (capacity, size) = (self.capacity, self.size.value());
        let race = Race {
            section,
            task: task.name(),
            shape: shape.name(),
            capacity,
            size,
        };
        race.run(arms, self.options.effort.rounds)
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
                .step(Task::Absent, workload.shape(), Call::BATCH)?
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
        if let Style::Threads(_, threads) = style {
            let share = (length.as_secs_f64() * 1e3 * THREAD_KEYS_PER_MS) as u64;
            return workload.step_on_threads(task, call, share * threads, threads);
        }
        // Untimed, while the clock speed and the branch predictor settle.
        repeat(length / 4, || step(workload))?;
        repeat(length, || step(workload))
    }
}

/// Adjusts the FPP asked of a library until a trial filter delivers the FPP that was wanted.
fn calibrate(contender: &'static Contender, mut spec: Spec, budget: ProbeBudget) -> Result<Spec> {
    let (Size::Fpp(target), true) = (spec.size, contender.is_filter()) else {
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
