//! Which kind of filter meets a user's needs best.

use std::time::Duration;

use bloomline::{Ability, FilterKind};

use super::code::Language;
use super::sizing::{Given, Sizing};
use crate::filter::WindowOptions;
use crate::quantity;

/// Where speed is what counts, the first of these that takes at most twice the least memory.
#[rustfmt::skip]
const BY_SPEED: [(FilterKind, &str); 4] = [
    (FilterKind::Word, "a thread inserts with one atomic operation"),
    (FilterKind::Blocked, "it reads one cache line for a key"),
    (FilterKind::Compact, "a blocked one misses this rate, or needs over twice the least memory"),
    (FilterKind::Cuckoo, "it removes keys in little memory; if they repeat, use a counting one"),
];

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Needs")]
pub struct Needs {
    /// All keys are known at the start, and none is added later
    #[arg(long, conflicts_with_all = ["threads", "remove", "expire", "grow"])]
    pub known_keys: bool,

    /// Several threads insert at once
    #[arg(long)]
    pub threads: bool,

    /// Keys are removed, and a key is not added again before that
    #[arg(long, conflicts_with_all = ["expire", "grow"])]
    pub remove: bool,

    /// Keys expire after this long, such as 24h; the capacity is for that time
    #[arg(long, visible_alias = "window", value_name = "TIME", value_parser = quantity::parse_window, conflicts_with = "grow")]
    pub expire: Option<Duration>,

    /// With --expire, a key may stay one part in N - 1 longer; each bucket takes memory [default: 5]
    #[arg(long, value_name = "N", requires = "expire")]
    pub buckets: Option<u32>,

    /// The number of keys is unknown; the capacity is a first guess
    #[arg(long, conflicts_with = "memory")]
    pub grow: bool,

    /// Memory matters more than speed
    #[arg(long)]
    pub least_memory: bool,
}

impl Needs {
    pub fn window(&self) -> WindowOptions {
        let (length, buckets) = (self.expire, self.buckets);
        WindowOptions { length, buckets }
    }

    /// Unless keys are removed or known, they may come any number of times.
    pub fn are_met_by(&self, kind: FilterKind) -> bool {
        let needed = match self.remove {
            true => Ability::Remove,
            false => Ability::Deduplicate,
        };
        (kind.can(needed) || self.known_keys)
            && kind.can(Ability::Expire) == self.expire.is_some()
            && kind.can(Ability::Grow) == self.grow
    }

    /// The best of at least one sizing, and the reason for it.
    pub fn choose(
        &self,
        given: Given,
        sizings: &[Sizing],
        language: Language,
    ) -> (Sizing, &'static str) {
        let least = |cost: fn(&Sizing) -> f64| {
            let best = sizings.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)));
            *best.expect("some kind meets the needs")
        };
        let smallest = least(|sizing| sizing.plan.size_in_bytes() as f64);
        let affordable = |&(kind, reason): &(FilterKind, &'static str)| {
            let sizing = sizings.iter().find(|sizing| sizing.plan.kind() == kind)?;
            let is_cheap = sizing.plan.size_in_bytes() <= 2 * smallest.plan.size_in_bytes();
            is_cheap.then_some((*sizing, reason))
        };
        let word_leads = self.threads && language.shares(FilterKind::Word);
        let mut by_speed = BY_SPEED.iter().skip(usize::from(!word_leads));
        let by_memory = (smallest, "it needs the least memory");
        match given {
            _ if sizings.len() == 1 => (smallest, "no other kind meets these needs"),
            Given::CapacityAndMemory(..) => (
                least(|sizing| sizing.plan.fpp()),
                "it has the lowest rate in that memory",
            ),
            Given::MemoryAndRate(..) => {
                let roomiest = least(|sizing| -(sizing.plan.capacity() as f64));
                (roomiest, "it holds the most keys in that memory")
            }
            _ if self.least_memory || self.known_keys => by_memory,
            _ => by_speed.find_map(affordable).unwrap_or(by_memory),
        }
    }
}
