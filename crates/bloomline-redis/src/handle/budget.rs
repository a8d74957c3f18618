//! Stops de-duplication before a filter that is too full takes new keys for repeats.
//!
//! A count of the bits gives a client an [`Allowance`]. Other clients fill the filter too, so each
//! write brings back a glimpse of its fill, and one that is too high calls for a new count.

use bloomline::plumbing::{health_from_count, over_capacity, room_in_plan};

use crate::{Health, Plan, Result};

/// Enough for a count of keys to be within about 0.5%.
pub(super) const COUNTED_BLOCKS: u64 = 4096;
/// Within about 2%, and few enough to cost the server less than the write does.
pub(super) const GLIMPSED_BLOCKS: u64 = 255;
/// A round takes this fraction of the room, as other clients may be taking theirs.
const CLIENTS: u64 = 16;

#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub keys_per_round: usize,
    /// The share of bits that is set once half of the room is taken.
    pub highest_fill: f64,
}

impl Allowance {
    pub fn new(plan: &Plan, health: Health) -> Result<Self> {
        // In a tiny filter, the estimate's error alone could use up the room.
        let room = room_in_plan(plan, health.estimated_keys).max((!health.over_capacity).into());
        if room == 0 {
            return Err(over_capacity(plan).into());
        }
        Ok(Self {
            keys_per_round: room.div_ceil(CLIENTS).try_into().unwrap_or(usize::MAX),
            highest_fill: fill_at(plan, health.estimated_keys.saturating_add(room / 2)),
        })
    }
}

/// The highest fill that stands for no more than `keys`.
fn fill_at(plan: &Plan, keys: u64) -> f64 {
    let bits = 8 * plan.size_in_bytes();
    let (mut most, mut too_many) = (0, bits);
    while too_many - most > 1 {
        let middle = most.midpoint(too_many);
        if health_from_count(plan, middle).estimated_keys <= keys {
            most = middle;
        } else {
            too_many = middle;
        }
    }
    most as f64 / bits as f64
}
