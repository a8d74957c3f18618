//! Which kind of filter meets a user's needs best.

use std::time::Duration;

use bloomline::{Ability, FilterKind};

use super::sizing::Sizing;
use crate::filter::WindowOptions;
use crate::quantity;

/// What a word filter takes for a rate of about 0.1%. Beyond it a blocked filter is far smaller.
const MOST_WORD_BITS: f64 = 25.0;
/// Up to this size, bits a key say more about rounding to blocks than about the kind.
const TINY_BYTES: u64 = 1024;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Needs")]
pub struct Needs {
    /// All keys are known at the start, and none is added later
    #[arg(long, conflicts_with_all = ["threads", "remove", "expire", "grow"])]
    pub known_keys: bool,

    /// Several threads insert at once
    #[arg(long)]
    pub threads: bool,

    /// Keys are removed
    #[arg(long, conflicts_with_all = ["expire", "grow"])]
    pub remove: bool,

    /// Keys expire after this long, such as 24h; the capacity is for that time
    #[arg(long, visible_alias = "window", value_name = "TIME", value_parser = quantity::parse_window, conflicts_with = "grow")]
    pub expire: Option<Duration>,

    /// With --expire, a key may stay one part in N - 1 longer; each bucket takes memory [default: 5]
    #[arg(long, value_name = "N", requires = "expire")]
    pub buckets: Option<u32>,

    /// The number of keys is unknown; the capacity is a first guess
    #[arg(long)]
    pub grow: bool,

    /// Memory matters more than speed
    #[arg(long)]
    pub least_memory: bool,
}

impl Needs {
    /// The window that a filter of this kind gets.
    pub fn window(&self, kind: FilterKind) -> WindowOptions {
        let (length, buckets) = (self.expire, self.buckets);
        let window = kind
            .can(Ability::Expire)
            .then_some(WindowOptions { length, buckets });
        window.unwrap_or_default()
    }

    /// The kind, and the reason for it. `plan` gives a kind's plan, if it has one.
    pub fn choose(
        &self,
        plan: impl Fn(FilterKind) -> Option<Sizing>,
    ) -> (FilterKind, &'static str) {
        use FilterKind::*;

        // Bits a key for each halving of the rate, which compares plans of one size too.
        let waste = |plan: Sizing| plan.bits_per_key() / -plan.fpp().log2();
        let cost = |kind| plan(kind).map_or(f64::INFINITY, waste);
        let compact_is_small = cost(Compact) <= 1.07 * cost(Classic);
        let is_tiny = |kind| plan(kind).is_some_and(|plan| plan.size_in_bytes() <= TINY_BYTES);
        let blocked_is_huge = cost(Blocked) > 2.0 * cost(Classic) && !is_tiny(Blocked);
        let word_fits =
            is_tiny(Word) || plan(Word).is_some_and(|plan| plan.bits_per_key() <= MOST_WORD_BITS);
        let (threads, small) = (self.threads, self.least_memory);

        #[rustfmt::skip]
        let rules = [
            (self.known_keys, Static, "it is the smallest, and you have all its keys at the start"),
            (self.remove, Cuckoo, "it removes keys in little memory; if they repeat, use a counting one"),
            (self.expire.is_some(), Rotating, "it is the only kind that forgets old keys"),
            (self.grow, Scalable, "it grows as keys come, and keeps its rate"),
            (threads && word_fits && !small, Word, "a thread inserts with one atomic operation"),
            (threads && plan(Blocked).is_some(), Blocked, "it is the smallest that threads share"),
            (small && compact_is_small, Compact, "it is nearly as small as a classic one, and faster"),
            (small, Classic, "it is the smallest that takes inserts"),
            (blocked_is_huge, Classic, "at this rate the faster kinds need far more memory, or fail"),
        ];
        let first = rules.into_iter().find(|&(applies, ..)| applies);
        let otherwise = (Blocked, "it is fast and small, and suits most uses");
        first.map_or(otherwise, |(_, kind, reason)| (kind, reason))
    }
}
