//! The parts of a filter that only the other crates need, such as those that keep its bits elsewhere.

pub use super::merge::check_same_placement;
use crate::kind::dynamic::OneOf;
use crate::kind::{Blocked, Cells, Census, Run, Shape, Word, fill_run, is_same_request};
use crate::simd::Block;
use crate::{
    Ability, BlockedFilter, DynFilter, Error, FilterKind, Health, KeyHasher, Plan, Prehashed,
};

/// The plan with the hash that a stored filter has, by the fingerprint that was stored with it.
pub fn with_fingerprint(
    mut plan: Plan<BlockedFilter>,
    fingerprint: u64,
) -> Result<Plan<BlockedFilter>, Error> {
    let KeyHasher { settings, .. } = plan.hasher;
    plan.hasher = KeyHasher::stored(plan.hasher.seed(), fingerprint).ok_or(Error::HashMismatch)?;
    plan.hasher.settings = settings;
    Ok(plan)
}

/// `asked` with the shape of `stored`, if that is what its arguments give in layout 1. That is what
/// an earlier release made of them.
pub fn in_layout_of(
    mut asked: Plan<BlockedFilter>,
    stored: &Plan<BlockedFilter>,
) -> Plan<BlockedFilter> {
    if asked.layout() != stored.layout() && is_same_request(stored.shape, asked.shape) {
        asked.shape = stored.shape;
    }
    asked
}

/// The keys and the bytes at which a filter of this plan can grow no more, if it is one that grows.
pub fn end_of_growth(plan: &Plan<DynFilter>) -> Option<(u64, u64)> {
    let layers = || plan.options.growth.layers_from(plan.shape);
    let total = |of: fn(Shape) -> u64| layers().map(of).fold(0, u64::saturating_add);
    let ends = || {
        (
            total(|layer| layer.capacity),
            total(|layer| layer.size_in_bytes()),
        )
    };
    plan.kind().can(Ability::Grow).then(ends)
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
        FilterKind::Blocked => fill_run(Blocked::of(plan.shape), plan.kernel, run, hashes),
        FilterKind::Word => fill_run(Word::of(plan.shape), plan.kernel, run, hashes),
        other => return Err(other.cannot(Ability::Split)),
    }
    Ok(())
}

/// The bits of a blocked or a word filter, to OR such runs into.
pub fn bytes_mut(filter: &mut DynFilter) -> Option<&mut [u8]> {
    filter.bits.1.forget_count();
    match &mut filter.bits.0 {
        OneOf::Blocked(array) => Some(array.blocks.bytes_mut()),
        OneOf::Word(array) => Some(array.blocks.bytes_mut()),
        _ => None,
    }
}
