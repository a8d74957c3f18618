//! Which races are run, at which sizes, and who takes part.

use std::fmt;

use bloomline::Kernel;

use crate::contenders::{Call, Contender, Role, Size};
use crate::data::{Section, distinct};
use crate::keys::Shape;
use crate::options::Options;
use crate::workload::{Members, TEXTS, Task, Workload};
use crate::{machine, text};

/// The power of two that is nearest to 1%, and pleat's default.
const STATIC_FPP: f64 = 1.0 / 128.0;
const LOWER_FPPS: [f64; 2] = [1e-3, 1e-4];
/// A smaller filter has too little room for inserts to outlast starting a thread.
const FEWEST_KEYS_FOR_THREADS: u64 = 300_000;

/// The contenders for speed. The others are left out above [`MOST_KEYS_FOR_ALL`], unless named.
const FAST: [&str; 7] = [
    "blocked",
    "quick",
    "word",
    "word-quick",
    "boost",
    "sbbf",
    "fastbloom",
];
const MOST_KEYS_FOR_ALL: u64 = 20_000_000;

/// One race: why it is run, what is timed, and on which keys.
pub type Event = (Section, Task, Shape);

/// The races that share one filling of the filters.
pub struct Meeting {
    pub capacity: u64,
    pub size: Size,
    pub members: Members,
    pub events: Vec<Event>,
}

/// Every meeting that has a race that was asked for.
pub fn meetings(options: &Options) -> Vec<Meeting> {
    let (effort, shape) = (&options.effort, options.shape());
    let mut meetings = Vec::new();
    let mut add = |capacities: &[u64], size, mut events: Vec<Event>| {
        let members = match events.iter().any(|event| event.2.name() != shape.name()) {
            true => Members::Assorted,
            false => Members::All(shape),
        };
        events.retain(|&(section, task, shape)| {
            options.runs(section) && options.times(shape.name(), task.name())
        });
        for &capacity in capacities.iter().filter(|_| !events.is_empty()) {
            let events = events.clone();
            meetings.push(Meeting {
                capacity,
                size,
                members,
                events,
            });
        }
    };
    let each = |section, tasks: &[Task]| tasks.iter().map(|&task| (section, task, shape)).collect();
    let lookups = |section| vec![(section, Task::Mixed, shape)];

    let events = lookups(Section::Choice);
    add(&effort.choice_sizes, Size::Fpp(options.fpp), events);
    add(&effort.sizes, Size::Fpp(options.fpp), head_to_head(shape));
    let mut sizes = effort.thread_sizes.clone();
    sizes.retain(|&keys| keys >= FEWEST_KEYS_FOR_THREADS);
    let events = each(Section::Threads, &[Task::Insert, Task::Mixed]);
    add(&sizes, Size::Fpp(options.fpp), events);
    if let Shape::Random = shape {
        let sizes = Vec::from_iter(effort.few_sizes.iter().copied().map(nearly_filling));
        // Timed inserts leave keys that the other races could not remove.
        let events = each(Section::Removal, &[Task::Insert]);
        add(&sizes, Size::Fpp(options.fpp), events);
        let tasks = [Task::Mixed, Task::Refill, Task::Remove, Task::Service];
        add(
            &sizes,
            Size::Fpp(options.fpp),
            each(Section::Removal, &tasks),
        );
    }
    let events = each(Section::Static, &[Task::Mixed, Task::Build]);
    add(&effort.few_sizes, Size::Fpp(STATIC_FPP), events);
    for size in LOWER_FPPS.map(Size::Fpp) {
        add(&effort.few_sizes, size, lookups(Section::Tradeoff));
    }
    for size in effort.ratios.iter().copied().map(Size::BitsPerKey) {
        add(&[effort.sweep_size], size, lookups(Section::Density));
    }
    meetings
}

/// About so many keys, which fill 93% of the peers that remove keys. Their sizes are powers of two.
fn nearly_filling(keys: u64) -> u64 {
    (0.93 * (keys as f64).log2().round().exp2()) as u64
}

fn head_to_head(shape: Shape) -> Vec<Event> {
    let mut events = vec![
        (Section::Lookup, Task::Mixed, shape),
        (Section::Insert, Task::Insert, shape),
        (Section::Kernels, Task::Mixed, shape),
        (Section::Kernels, Task::Insert, shape),
    ];
    if let Shape::File(_) = shape {
        events.push((Section::Scattered, Task::Scattered, shape));
    } else {
        events.push((Section::Chained, Task::Mixed, shape));
        events.extend(TEXTS.map(|text| (Section::Strings, Task::Mixed, text)));
        events.extend(TEXTS.map(|text| (Section::Strings, Task::Insert, text)));
        events.extend(TEXTS.map(|text| (Section::Scattered, Task::Scattered, text)));
    }
    events
}

impl Meeting {
    /// Whether `contender` runs in any of the races.
    pub fn needs(&self, contender: &Contender, options: &Options) -> bool {
        let is_afforded = |section| {
            !matches!(section, Section::Lookup | Section::Insert)
                || self.capacity <= MOST_KEYS_FOR_ALL
                || FAST.contains(&contender.id)
                || options.names_contenders()
        };
        let mut events = self.events.iter();
        events.any(|&event| takes_part(contender, event) && is_afforded(event.0))
    }
}

impl fmt::Display for Meeting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sections = self.events.iter().map(|event| format!("{:?}", event.0));
        let sections = distinct(sections).join(", ").to_lowercase();
        let size = match self.size {
            Size::Fpp(fpp) => format!("FPP {}", text::percent(fpp)),
            Size::BitsPerKey(bits) => format!("{bits} bits a key"),
        };
        write!(out, "{}, {size}: {sections}", text::keys(self.capacity))
    }
}

fn takes_part(contender: &Contender, (section, task, shape): Event) -> bool {
    let (id, is_twin) = (contender.id, contender.same_layout_as.is_some());
    let is_served = matches!(id, "concurrent-cuckoo" | "counting-locked");
    match section {
        Section::Removal if task == Task::Service => is_served,
        Section::Removal => matches!(id, "cuckoo" | "counting" | "qfilter" | "cuckoofilter"),
        _ if contender.only_removal => false,
        _ if id.ends_with("quick") && !matches!(shape, Shape::Random) => false,
        Section::Choice => contender.is_filter() && !is_twin,
        Section::Lookup => !contender.is_static,
        Section::Insert => !contender.is_static && id != "rotating",
        Section::Chained | Section::Strings | Section::Scattered => FAST.contains(&id),
        Section::Kernels => matches!(id, "blocked" | "quick" | "boost"),
        Section::Threads => contender.shared && !contender.is_static,
        Section::Static => contender.is_static,
        Section::Tradeoff => {
            (FAST.contains(&id) && !is_twin) || matches!(id, "compact" | "classic")
        }
        Section::Density => matches!(id, "blocked" | "classic" | "teaching"),
        Section::Memory | Section::Accuracy => false,
    }
}

/// How an arm drives its filter.
#[derive(Clone, Copy)]
pub enum Style {
    Plain(Call),
    Forced(Call, Kernel),
    Threads(Call, u64),
}

impl Style {
    pub fn call(self) -> Call {
        let (Self::Plain(call) | Self::Forced(call, _) | Self::Threads(call, _)) = self;
        call
    }

    pub fn setting(self) -> String {
        match self {
            Self::Forced(_, kernel) => kernel.name().into(),
            Self::Threads(_, threads) => threads.to_string(),
            Self::Plain(_) => String::new(),
        }
    }
}

/// The arms that one filter enters in a race.
pub fn styles(workload: &Workload, event @ (section, task, _): Event) -> Vec<Style> {
    let (contender, calls) = (workload.contender, workload.calls().iter().copied());
    let on_threads = |call| thread_counts().map(move |threads| Style::Threads(call, threads));
    let on_kernels = |call| Kernel::available().map(move |kernel| Style::Forced(call, kernel));
    match (section, task) {
        _ if !takes_part(contender, event) => vec![],
        (_, Task::Build) if contender.shared => on_threads(Call::Batch).collect(),
        (_, Task::Build) => vec![Style::Plain(Call::Batch)],
        (_, Task::Service) => on_threads(Call::Single).collect(),
        (_, Task::Remove) => vec![Style::Plain(Call::Single)],
        (Section::Chained, _) => vec![Style::Plain(Call::Chained)],
        (Section::Kernels, _) if contender.role == Role::Ours => {
            calls.flat_map(on_kernels).collect()
        }
        (Section::Threads, Task::Insert) => {
            calls.chain([Call::IfNew]).flat_map(on_threads).collect()
        }
        (Section::Threads, _) => calls.flat_map(on_threads).collect(),
        (Section::Density, _) => vec![Style::Threads(workload.calls()[0], machine::cores())],
        _ => calls.map(Style::Plain).collect(),
    }
}

fn thread_counts() -> impl Iterator<Item = u64> {
    (0..=machine::cores().ilog2().min(4)).map(|power| 1 << power)
}
