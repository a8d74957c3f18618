//! Which kind of filter meets a user's needs best.

use std::time::Duration;

use bloomline::{FilterKind, Kernel};

use super::Sizing;
use crate::quantity;

#[derive(clap::Args)]
#[command(next_help_heading = "Needs")]
pub struct Needs {
    /// Several threads insert at once
    #[arg(long)]
    pub threads: bool,

    /// Keys are removed
    #[arg(long, conflicts_with_all = ["expire", "grow"])]
    pub remove: bool,

    /// Keys expire after this long, such as 24h; the capacity is for that time
    #[arg(long, value_name = "TIME", value_parser = parse_window, conflicts_with = "grow")]
    pub expire: Option<Duration>,

    /// The number of keys is unknown; the capacity is a first guess
    #[arg(long)]
    pub grow: bool,

    /// Memory matters more than speed
    #[arg(long)]
    pub least_memory: bool,
}

fn parse_window(text: &str) -> Result<Duration, &'static str> {
    Some(quantity::parse_duration(text)?)
        .filter(|window| !window.is_zero())
        .ok_or("expected a time above 0")
}

impl Needs {
    /// The kind, and the reason for it. `plan` gives a kind's plan, if it has one.
    pub fn choose(
        &self,
        _: Kernel,
        plan: impl Fn(FilterKind) -> Option<Sizing>,
    ) -> (FilterKind, &'static str) {
        use FilterKind::*;

        // Bits a key for each halving of the rate, which compares plans of one size too.
        let waste = |plan: Sizing| plan.bits_per_key() / -plan.fpp().log2();
        let cost = |kind| plan(kind).map_or(f64::INFINITY, waste);
        let compact_is_small = cost(Compact) <= 1.07 * cost(Classic);
        let blocked_is_huge = cost(Blocked) > 2.0 * cost(Classic);
        let (threads, small) = (self.threads, self.least_memory);

        #[rustfmt::skip]
        let rules = [
            (self.remove, Counting, "it is the only kind that can remove keys"),
            (self.expire.is_some(), Rotating, "it is the only kind that forgets old keys"),
            (self.grow, Scalable, "it grows as keys come, and keeps its rate"),
            (threads && plan(Blocked).is_some(), Blocked, "it is the smallest that threads share"),
            (small && compact_is_small, Compact, "it is nearly as small as a classic one, and faster"),
            (small, Classic, "it is the smallest that takes inserts"),
            (blocked_is_huge, Classic, "at this rate the faster kinds need far more memory, or fail"),
        ];
        let first = rules.into_iter().find(|&(applies, ..)| applies);
        let otherwise = (Blocked, "it is the fastest");
        first.map_or(otherwise, |(_, kind, reason)| (kind, reason))
    }
}
