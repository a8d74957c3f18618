//! Where a growing filter will stop.

use bloomline::{Ability, DynFilter, Plan};

use crate::{console, quantity};

/// A filter for more keys than this runs out of memory before it runs out of rate.
const ENDLESS: u64 = 10_000_000_000;
/// Layers for fewer keys have uneven rates, as their sizes are rounded to whole blocks.
const FEW: u64 = 1000;

/// Each layer of a scalable filter needs a lower rate than the last, until one is out of reach.
pub fn warn_if_growth_ends(plan: &Plan<DynFilter>) {
    // The search takes half a second. All layers together keep within ten times the first one's rate.
    if !plan.kind().can(Ability::Grow) || plan.fpp_at(16 * ENDLESS) <= 10.0 * plan.fpp() {
        return;
    }
    let capacity = plan.capacity();
    let with_next_layer = |keys: u64| keys.saturating_mul(2).saturating_add(capacity);
    // A new layer adds less to the rate than the last did. Where there is none, the last overfills.
    let rise = |keys: u64| plan.fpp_at(keys) - plan.fpp_at((keys - capacity) / 2);
    let last = std::iter::successors(Some(capacity), |&keys| Some(with_next_layer(keys)))
        .skip_while(|&keys| keys < FEW)
        .take_while(|&keys| keys < ENDLESS)
        .find(|&keys| rise(with_next_layer(keys)) > 1.5 * rise(keys));
    if let Some(keys) = last {
        console::warn(format_args!(
            "at this --fpp a scalable filter stops with an error after about {} distinct lines; \
             for more, raise --fpp, or pass --kind classic and --capacity",
            quantity::count(keys)
        ));
    }
}
