//! A filter under load: which keys go in, which are asked for, and the check on every answer.
//!
//! Members are numbered from 0, and lookups draw present keys from the first half of them. A timed
//! insert adds a new key to a filter that is between half full and full.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bloomline::Kernel;
use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

use crate::contenders::{Call, Contender, Facts, Role, SERVICE, Spec, Subject};
use crate::keys::{FIRST_STRANGER, Heap, KeyBuffer, Shape, below, scramble};
use crate::pages;

/// Keys per timed call: enough to dwarf the clock, few enough to leave the cache to the filter.
const CHUNK: u64 = 4096;

/// The text shapes of [`Members::Assorted`].
pub const TEXTS: [Shape; 2] = [Shape::Short, Shape::Long];

/// Numbers that no earlier call was given. All filters draw on one stream, so that no run of keys
/// comes twice for a branch predictor to learn, or finds its cache lines warm.
fn fresh_numbers(count: u64) -> Range<u64> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let start = NEXT.fetch_add(count, Relaxed);
    start..start + count
}

/// What is timed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    /// Inserts of new keys.
    Insert,
    /// The same, as they replace the oldest keys of a full filter.
    Refill,
    /// Removals of those oldest keys.
    Remove,
    /// Lookups in a full filter, with a removal and an insert in every [`SERVICE`] calls.
    Service,
    /// Building a static filter from all its keys.
    Build,
    /// Lookups, of which a random half are present.
    Mixed,
    /// The same, of strings that are scattered over a [`Heap`].
    Scattered,
    /// Lookups of inserted keys.
    Present,
    /// Lookups of keys that were never inserted.
    Absent,
}

impl Task {
    /// What the data and the report call this.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Insert => "insert",
            Self::Refill => "insert when full",
            Self::Remove => "remove",
            Self::Service => "lookups, inserts and removals",
            Self::Build => "build",
            Self::Mixed => "lookup, half present",
            Self::Scattered => "scattered lookup, half present",
            Self::Present => "lookup, all present",
            Self::Absent => "lookup, all absent",
        }
    }
}

/// The shapes of the keys in a filter.
#[derive(Clone, Copy)]
pub enum Members {
    /// All of one shape.
    All(Shape),
    /// Random integers, but for a sixteenth of each of the [`TEXTS`], so that a large
    /// filter is filled once and then serves them all.
    Assorted,
}

impl Members {
    /// The shape of most of them.
    pub fn shape(self) -> Shape {
        match self {
            Self::All(shape) => shape,
            Self::Assorted => Shape::Random,
        }
    }

    /// The ids that have `shape`.
    fn ids(self, shape: Shape, capacity: u64) -> Range<u64> {
        match (self, shape) {
            (Self::All(_), _) => 0..u64::MAX,
            (Self::Assorted, Shape::Short) => 0..capacity / 16,
            (Self::Assorted, Shape::Long) => capacity / 16..capacity / 8,
            (Self::Assorted, _) => capacity / 8..u64::MAX,
        }
    }

    /// The ids for `count` new lookups in a filter that is at least half full.
    pub fn queries(
        self,
        task: Task,
        shape: Shape,
        capacity: u64,
        count: u64,
    ) -> impl Iterator<Item = u64> {
        let ids = self.ids(shape, capacity);
        let members = ids.end.min(capacity / 2) - ids.start;
        let (present, absent) = (task == Task::Present, task == Task::Absent);
        fresh_numbers(count).map(scramble).map(move |random| {
            let member = ids.start + below(random, members);
            let stranger = FIRST_STRANGER + below(random, FIRST_STRANGER);
            [stranger, member][usize::from(present | (!absent & (random & 1 == 1)))]
        })
    }
}

/// When to stop probing for false positives.
#[derive(Clone, Copy)]
pub struct ProbeBudget {
    /// This many hits make the interval tight enough.
    pub hits: u64,
    /// Give up after this many probes.
    pub probes: u64,
}

/// Fails if a member was missed, or if not one of many strangers was turned away.
fn check_answers(ids: &[u64], answers: &[bool], contender: &Contender) -> Result<()> {
    let (mut lost, mut strangers, mut refused) = (0, 0, 0);
    for (&id, &found) in ids.iter().zip(answers) {
        lost += u32::from((id < FIRST_STRANGER) & !found);
        strangers += u32::from(id >= FIRST_STRANGER);
        refused += u32::from(!found);
    }
    let name = contender.name;
    ensure!(lost == 0, "{name} gave {lost} false negatives");
    ensure!(
        refused > 0 || strangers < 1000,
        "{name} found all of {strangers} absent keys"
    );
    Ok(())
}

fn pool(threads: u64) -> Result<ThreadPool> {
    Ok(ThreadPoolBuilder::new()
        .num_threads(threads as usize)
        .build()?)
}

/// The keys of one timed call, and its answers.
#[derive(Default)]
struct Errand {
    ids: Vec<u64>,
    buffer: KeyBuffer,
    answers: Vec<bool>,
}

impl Errand {
    fn prepare(&mut self, shape: Shape, ids: impl Iterator<Item = u64>) {
        self.ids.clear();
        self.ids.extend(ids);
        shape.generate(self.ids.iter().copied(), &mut self.buffer);
        self.answers.clear();
        self.answers.resize(self.ids.len(), false);
    }

    fn look_up(&mut self, filter: &dyn Subject, call: Call) {
        filter.contains(self.buffer.keys(), call, &mut self.answers);
    }
}

/// One contender's filter, and how far it has come through the keys.
pub struct Workload {
    /// Whose filter it is.
    pub contender: &'static Contender,
    filter: Box<dyn Subject>,
    capacity: u64,
    members: Members,
    inserted: u64,
    errand: Errand,
}

impl Workload {
    /// An empty filter, or `None` if the contender can't be made to `spec`.
    pub fn new(
        contender: &'static Contender,
        spec: &Spec,
        members: Members,
    ) -> Result<Option<Self>> {
        let filter = pages::huge_if(contender.role != Role::Ours, || (contender.build)(spec))?;
        Ok(filter.map(|filter| Self {
            contender,
            filter,
            capacity: spec.capacity,
            members,
            inserted: 0,
            errand: Errand::default(),
        }))
    }

    /// What the filter says about itself.
    pub fn facts(&self) -> Facts {
        self.filter.facts()
    }

    /// The keys that the filter was sized for.
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The shape of most of them.
    pub fn shape(&self) -> Shape {
        self.members.shape()
    }

    /// The calls that the filter has.
    pub fn calls(&self) -> &'static [Call] {
        match self.facts().batches {
            true => &[Call::Batch, Call::Single],
            false => &[Call::Single],
        }
    }

    /// Forces a kernel on one of our filters.
    pub fn set_kernel(&mut self, kernel: Kernel) {
        self.filter.set_kernel(kernel);
    }

    /// Empties the filter.
    pub fn clear(&mut self) {
        self.filter.clear();
        self.inserted = 0;
    }

    /// Inserts members until it holds `keys`.
    pub fn fill_to(&mut self, keys: u64) {
        if self.contender.is_static && self.inserted < keys {
            self.build(keys);
        }
        let shapes = match self.members {
            Members::All(shape) => vec![shape],
            Members::Assorted => [&TEXTS[..], &[Shape::Random]].concat(),
        };
        for shape in shapes {
            let end = self.members.ids(shape, self.capacity).end.min(keys);
            while self.inserted < end {
                let ids = self.inserted..end.min(self.inserted + CHUNK);
                self.inserted = ids.end;
                shape.generate(ids, &mut self.errand.buffer);
                self.filter.insert(self.errand.buffer.keys(), Call::Batch);
            }
        }
    }

    /// Builds a static filter on the current thread pool, and says how long that took.
    fn build(&mut self, keys: u64) -> Duration {
        let mut buffer = KeyBuffer::default();
        self.shape().generate(0..keys, &mut buffer);
        self.inserted = keys;
        let start = Instant::now();
        pages::huge_if(self.contender.role != Role::Ours, || {
            self.filter.insert(buffer.keys(), Call::Batch)
        });
        start.elapsed()
    }

    /// Times one chunk of `task` and checks it. Gives the time and the number of keys.
    pub fn step(&mut self, task: Task, shape: Shape, call: Call) -> Result<(Duration, u64)> {
        let keys = self.reserve(task, CHUNK);
        let mut errand = std::mem::take(&mut self.errand);
        self.prepare(&mut errand, task, shape, keys);

        let start = Instant::now();
        match task {
            Task::Insert => self.filter.insert(errand.buffer.keys(), call),
            _ => errand.look_up(&*self.filter, call),
        }
        let elapsed = start.elapsed();

        self.check(&mut errand, task)?;
        self.errand = errand;
        Ok((elapsed, keys))
    }

    /// The ids to remove from a full filter, and those to insert in their place. The half that lookups
    /// draw on stays.
    fn next_turnover(&mut self, keys: u64) -> [Range<u64>; 2] {
        let oldest = self.inserted - self.capacity.div_ceil(2);
        self.inserted += keys;
        [oldest..oldest + keys, self.inserted - keys..self.inserted]
    }

    /// Removes a few keys and inserts as many, and checks both. It times the one that `task` names.
    pub fn step_turnover(&mut self, task: Task, call: Call) -> Result<(Duration, u64)> {
        let keys = CHUNK.min(self.capacity / 500);
        let [old, new] = self.next_turnover(keys);
        let mut errand = std::mem::take(&mut self.errand);

        errand.prepare(Shape::Random, old);
        let start = Instant::now();
        (self.filter).remove(errand.buffer.keys().integers(), &mut errand.answers);
        let removing = start.elapsed();
        self.check(&mut errand, Task::Remove)?;

        errand.prepare(Shape::Random, new);
        let start = Instant::now();
        self.filter.insert(errand.buffer.keys(), call);
        let inserting = start.elapsed();
        self.check(&mut errand, Task::Insert)?;

        self.errand = errand;
        let is_removal = task == Task::Remove;
        Ok((if is_removal { removing } else { inserting }, keys))
    }

    /// Replaces half of the keys of a full filter. A cuckoo filter is slower after that than when new.
    pub fn age(&mut self) -> Result<()> {
        while self.inserted < self.capacity * 3 / 2 {
            self.step_turnover(Task::Refill, Call::Batch)?;
        }
        Ok(())
    }

    /// Times and checks the lookups of one chunk of `heap`.
    pub fn step_through(&mut self, heap: &Heap, call: Call) -> Result<(Duration, u64)> {
        let (ids, keys) = heap.take(CHUNK as usize);
        let answers = &mut [false; CHUNK as usize][..ids.len()];

        let start = Instant::now();
        self.filter.contains(keys, call, answers);
        let elapsed = start.elapsed();

        check_answers(ids, answers, self.contender)?;
        Ok((elapsed, ids.len() as u64))
    }

    /// Times and checks one build of a static filter.
    pub fn step_build(&mut self, threads: u64) -> Result<(Duration, u64)> {
        let elapsed = pool(threads)?.install(|| self.build(self.capacity));
        self.step(Task::Mixed, self.shape(), Call::Batch)?;
        Ok((elapsed, self.capacity))
    }

    /// Times about `keys` keys shared out among threads, from the first start to the last finish.
    pub fn step_on_threads(
        &mut self,
        task: Task,
        call: Call,
        keys: u64,
        threads: u64,
    ) -> Result<(Duration, u64)> {
        let share = self.reserve(task, keys) / threads;
        let mut errands: Vec<Errand> = (0..threads).map(|_| Errand::default()).collect();
        for errand in &mut errands {
            self.prepare(errand, task, self.shape(), share);
        }

        let (filter, ready) = (&*self.filter, &AtomicU64::new(0));
        let run = move |errand: &mut Errand| {
            // A thread that slept at a barrier would wake too late to share in so short a turn.
            ready.fetch_add(1, Relaxed);
            while ready.load(Relaxed) < threads {
                std::hint::spin_loop();
            }
            let start = Instant::now();
            match task {
                Task::Insert => {
                    filter.insert_shared(errand.buffer.keys(), call, &mut errand.answers)
                }
                Task::Service => filter.serve(errand.buffer.keys().integers(), &mut errand.answers),
                _ => errand.look_up(filter, call),
            }
            start..Instant::now()
        };
        let spans = errands.par_iter_mut().with_max_len(1).map(run);
        let whole = pool(threads)?
            .install(|| spans.reduce_with(|a, b| a.start.min(b.start)..a.end.max(b.end)));
        let whole = whole.expect("one thread or more");

        for errand in &mut errands {
            self.check(errand, task)?;
        }
        Ok((whole.end - whole.start, share * threads))
    }

    /// Counts false positives. Gives the hits and the probes.
    pub fn probe(&mut self, budget: ProbeBudget) -> (u64, u64) {
        let limit = budget.probes.min(self.shape().strangers());
        let (mut hits, mut probes) = (0, 0);
        while hits < budget.hits && probes < limit {
            let end = limit.min(probes + CHUNK);
            self.errand
                .prepare(self.shape(), FIRST_STRANGER + probes..FIRST_STRANGER + end);
            self.errand.look_up(&*self.filter, Call::Batch);
            let found = self.errand.answers.iter().filter(|&&found| found);
            hits += found.count() as u64;
            probes = end;
        }
        (hits, probes)
    }

    /// Says how many keys the next step takes. Inserts start again from half full if need be.
    fn reserve(&mut self, task: Task, wanted: u64) -> u64 {
        let keys = match task {
            Task::Insert => wanted.min(self.capacity / 2),
            Task::Service => return wanted.min(self.capacity),
            _ => return wanted,
        };
        if self.inserted + keys > self.capacity {
            self.clear();
            self.fill_to(self.capacity / 2);
        }
        keys
    }

    fn prepare(&mut self, errand: &mut Errand, task: Task, shape: Shape, keys: u64) {
        if task == Task::Service {
            let [mut old, mut new] = self.next_turnover(keys.div_ceil(SERVICE as u64));
            let asked = self.members.queries(
                task,
                shape,
                self.capacity,
                (old.end - old.start) * SERVICE as u64,
            );
            let ids = asked
                .enumerate()
                .filter_map(|(index, id)| match index % SERVICE {
                    0 => old.next(),
                    1 => new.next(),
                    _ => Some(id),
                });
            return errand.prepare(shape, ids);
        }
        if task != Task::Insert {
            return errand.prepare(
                shape,
                self.members.queries(task, shape, self.capacity, keys),
            );
        }
        let next = self.inserted..self.inserted + keys;
        self.inserted = next.end;
        let unused = FIRST_STRANGER - self.capacity;
        match shape {
            // A file has no keys to spare, so they come again once the filter has been emptied.
            Shape::File(_) => errand.prepare(shape, next),
            _ => errand.prepare(
                shape,
                fresh_numbers(keys).map(|number| self.capacity + number % unused),
            ),
        }
    }

    fn check(&self, errand: &mut Errand, task: Task) -> Result<()> {
        if task == Task::Insert {
            errand.answers.fill(false);
            errand.look_up(&*self.filter, Call::Batch);
        }
        check_answers(&errand.ids, &errand.answers, self.contender)
    }
}
