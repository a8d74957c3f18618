//! Which kind of filter meets a user's needs best.

use std::time::Duration;

use bloomline::{Ability, FilterKind, Kernel};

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
        kernel: Kernel,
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
            (self.remove, Counting, "it is the only kind that can remove keys"),
            (self.expire.is_some(), Rotating, "it is the only kind that forgets old keys"),
            (self.grow, Scalable, "it grows as keys come, and keeps its rate"),
            (threads && word_fits && !small, Word, "a thread inserts with one atomic operation"),
            (threads && plan(Blocked).is_some(), Blocked, "it is the smallest that threads share"),
            (small && compact_is_small, Compact, "it is nearly as small as a classic one, and faster"),
            (small, Classic, "it is the smallest that takes inserts"),
            (blocked_is_huge, Classic, "at this rate the faster kinds need far more memory, or fail"),
            (kernel.name() == "avx512", Blocked, "it has the fastest batches on this CPU, with AVX-512"),
            (word_fits, Word, "it is the fastest without AVX-512, though blocked is smaller"),
        ];
        let first = rules.into_iter().find(|&(applies, ..)| applies);
        let otherwise = (Blocked, "it is the fastest at so low a rate");
        first.map_or(otherwise, |(_, kind, reason)| (kind, reason))
    }
}

#[cfg(test)]
mod tests {
    use bloomline::DynFilter;

    use super::*;

    #[test]
    fn without_avx512_a_word_filter_is_the_choice_down_to_a_thousandth() {
        let portable = Kernel::available().last().unwrap();
        let choice = |fpp| {
            let plan = |kind| {
                DynFilter::builder(1_000_000)
                    .kind(kind)
                    .fpp(fpp)
                    .plan()
                    .ok()
            };
            Needs::default().choose(portable, plan).0
        };
        let kinds = [FilterKind::Word, FilterKind::Word, FilterKind::Blocked];
        assert_eq!([0.01, 0.001, 0.0005].map(choice), kinds);
    }
}
