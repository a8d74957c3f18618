//! What several buckets say together, given that they share keys.

use std::vec::Vec;

use super::ring::Bucket;
use crate::Health;
use crate::kind::{Census, either, lanes};
use crate::simd::Block;
use crate::storage::{AtomicBlocks, SharedWords};

/// The health of `buckets`, newest first.
pub(super) fn health(buckets: &[&Bucket]) -> Health {
    let parts = Vec::from_iter(buckets.iter().map(|bucket| (bucket.keys.health(), 1)));
    let rate = |age: usize| parts[age].0.fpp;
    let added = (1..buckets.len())
        .map(|age| added_rate([buckets[age - 1], buckets[age]], [rate(age - 1), rate(age)]));
    Health::of_parts(&parts, distinct_keys(buckets), added.fold(rate(0), either))
}

pub(super) fn distinct_keys(buckets: &[&Bucket]) -> f64 {
    let Some(first) = buckets.first() else {
        return 0.0;
    };
    let union_of = |array: fn(&Bucket) -> &AtomicBlocks| {
        let union = |index: usize| {
            let block = |bucket: &&Bucket| array(bucket).blocks()[index].read();
            let blocks = buckets.iter().map(block);
            blocks.fold(Block([0; 64]), |all, one| all.zip_with(&one, |a, b| a | b))
        };
        Census::take(array(first).count() as u64, Block::BITS, union)
    };
    let keys = union_of(|bucket| &bucket.keys.blocks);
    let tallies = union_of(|bucket| &bucket.tally.blocks);
    if keys.fill_ratio() > 0.9 && tallies.noise() < keys.noise() {
        tallies.keys_at_chance(first.tally.chance())
    } else {
        keys.keys(first.keys.shape.k)
    }
}

/// The chance that a query passes `older` once `newer` has refused it, given each one's own rate.
/// Buckets that share keys also share false positives, so their rates do not simply add.
fn added_rate([newer, older]: [&Bucket; 2], [newer_rate, older_rate]: [f64; 2]) -> f64 {
    let both = lanes::health(newer.keys.shape, Block::BITS, |index| {
        (newer.keys.block(index)).zip_with(&older.keys.block(index), |a, b| a & b)
    });
    let refused = (1.0 - newer_rate).max(f64::EPSILON);
    ((older_rate - both.fpp) / refused).clamp(0.0, 1.0)
}
