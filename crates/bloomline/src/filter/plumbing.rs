//! What the command, Python and Redis share, such as when a run must stop so as to lose no keys.

use std::time::SystemTime;

pub use super::merge::check_same_placement;
use crate::kind::dynamic::OneOf;
use crate::kind::{AnyKind, Blocked, Cells, Census, Run, Shared, Word, fill_run};
use crate::simd::Block;
use crate::{
    BlockedFilter, DynFilter, Error, Filter, FilterKind, Health, KeyHasher, Plan, Prehashed,
};

/// How many more keys de-duplication may call new, in a filter of this plan that holds `held`.
///
/// Count them down, and then ask again: 0 means that it must stop. That is never within the
/// capacity, and before the chance of dropping a new key is three times the planned rate.
pub fn room_in_plan<K: AnyKind>(plan: &Plan<Filter<K>>, held: u64) -> u64 {
    if plan.kind() == FilterKind::Scalable {
        return u64::MAX;
    }
    // Short of three times, as `held` is an estimate.
    let highest = f64::min(2.8 * plan.fpp(), plan.fpp().midpoint(1.0));
    let (mut most, mut too_many) = (plan.capacity(), u64::MAX);
    while too_many - most > 1 {
        let middle = most.midpoint(too_many);
        if plan.fpp_at(middle) <= highest {
            most = middle;
        } else {
            too_many = middle;
        }
    }
    // Asking reads the whole filter, so the last few keys are not worth it.
    let room = most.saturating_sub(held);
    if held > plan.capacity() && room < (most - plan.capacity()) / 8 {
        return 0;
    }
    // The keys that are dropped count in the model, but the caller cannot count them.
    (room as f64 * (1.0 - highest)).ceil() as u64
}

/// [`room_in_plan`] by the filter's own bits, all of which it reads. A rotating filter also keeps
/// the keys that it calls old, so count every key that it is given.
pub fn room_for_new_keys(filter: &DynFilter) -> u64 {
    let fullest = match &filter.bits.0 {
        OneOf::Scalable(_) => return u64::MAX,
        OneOf::Rotating(Shared(ring)) => ring.health_of_fullest_bucket(),
        _ => filter.health(),
    };
    // In a tiny filter, the estimate's error alone could use up the room.
    let least = u64::from(!fullest.over_capacity);
    room_in_plan(&filter.plan(), fullest.estimated_keys).max(least)
}

/// Passes unless a list to remove, of which a filter at the rate `fpp` found `present` keys and
/// lacked `absent`, is likely to have false positives among the former.
///
/// # Errors
///
/// [`Error::WrongList`].
pub fn check_removal(fpp: f64, present: u64, absent: u64) -> Result<(), Error> {
    let false_positives = absent as f64 * fpp / (1.0 - fpp);
    if present > 0 && (false_positives >= 0.1 || absent / 4 >= present) {
        return Err(Error::WrongList { present, absent });
    }
    Ok(())
}

/// Brings a rotating filter up to the system's time, unless it follows another clock.
pub fn keep_time(filter: &DynFilter) {
    if let OneOf::Rotating(Shared(ring)) = &filter.bits.0 {
        ring.keep_time(SystemTime::now());
    }
}

/// The plan with the hash that a stored filter has, by the fingerprint that was stored with it.
///
/// # Errors
///
/// [`Error::HashMismatch`] if this release has no such hash for the plan's seed.
pub fn with_fingerprint(
    mut plan: Plan<BlockedFilter>,
    fingerprint: u64,
) -> Result<Plan<BlockedFilter>, Error> {
    let KeyHasher { settings, .. } = plan.hasher;
    plan.hasher = KeyHasher::stored(plan.hasher.seed(), fingerprint).ok_or(Error::HashMismatch)?;
    plan.hasher.settings = settings;
    Ok(plan)
}

/// The health of a blocked filter whose bits were counted elsewhere. Its rate is the model's.
pub fn health_from_count(plan: &Plan<BlockedFilter>, set_bits: u64) -> Health {
    let census = Census {
        set: set_bits as f64,
        cells: (plan.shape.blocks * Block::BITS) as f64,
        blocks: plan.shape.blocks as f64,
        squares: 0.0,
    };
    let keys = census.keys(plan.k());
    Health {
        fpp: plan.fpp_at(keys.round() as u64),
        ..Health::new(&census, plan.shape, keys, 0.0)
    }
}

/// Inserts `hashes` into `run`, the bytes of whole blocks from block `first` on, of a filter of `plan`.
/// A hash belongs in block `hash * blocks / 2^64`.
///
/// # Errors
///
/// [`Error::Unsupported`] unless the plan is of a blocked or a word filter.
///
/// # Panics
///
/// If a hash belongs outside `run`.
pub fn insert_into_run(
    plan: &Plan<DynFilter>,
    run: &mut [u8],
    first: u64,
    hashes: &[Prehashed],
) -> Result<(), Error> {
    let (blocks, total) = (bytemuck::cast_slice_mut(run), plan.shape.blocks);
    let run = Run {
        blocks,
        first,
        total,
    };
    match plan.kind() {
        FilterKind::Blocked => fill_run(Blocked::for_k(plan.k()), plan.kernel, run, hashes),
        FilterKind::Word => fill_run(Word::for_k(plan.k()), plan.kernel, run, hashes),
        other => return Err(other.cannot("be built in parts")),
    }
    Ok(())
}

/// The bits of a blocked or a word filter, to OR such runs into.
pub fn bytes_mut(filter: &mut DynFilter) -> Option<&mut [u8]> {
    match &mut filter.bits.0 {
        OneOf::Blocked(array) => Some(array.blocks.bytes_mut()),
        OneOf::Word(array) => Some(array.blocks.bytes_mut()),
        _ => None,
    }
}
