//! A sparse bitmap beside each bucket of a rotating filter, for counting keys across many buckets.
//!
//! The union of a few buckets' own bits gives their distinct keys. Beyond about eight full buckets
//! that union has no zeros left to count. A tally takes one bit from only a sample of the keys, so
//! the union of a whole window's tallies still has.

use core::sync::atomic::Ordering::Relaxed;

use crate::kind::Shape;
use crate::simd::{Block, next_hash, scale};
use crate::storage::AtomicBlocks;

#[derive(Clone)]
pub(crate) struct Tally {
    pub(crate) blocks: AtomicBlocks,
    /// Its `capacity` is the number of slots that keys spread over. Those past the end are dropped.
    pub(crate) shape: Shape,
}

impl Tally {
    /// An eighth of the bucket's blocks, and at most 32 KiB, which counts to about 0.3%.
    pub(crate) fn blocks_beside(bucket_blocks: u64) -> u64 {
        bucket_blocks.div_ceil(8).min(512)
    }

    /// Has a slot for every two keys of a full window.
    pub(crate) fn shape_beside(bucket: Shape, buckets: u32) -> Shape {
        let blocks = Self::blocks_beside(bucket.blocks);
        let slots = bucket.capacity.saturating_mul(buckets.into()) / 2;
        Shape {
            capacity: slots.max(blocks * Block::BITS),
            k: 1,
            blocks,
            layout: 1,
        }
    }

    /// The chance that a key sets any one bit.
    pub(crate) fn chance(&self) -> f64 {
        1.0 / self.shape.capacity as f64
    }

    #[inline(always)]
    pub(crate) fn record(&self, hash: u64) {
        let slot = scale(next_hash(hash), self.shape.capacity);
        if slot < self.shape.blocks * Block::BITS {
            let word = &self.blocks.words()[(slot / 64) as usize];
            let bit = (1u64 << (slot % 64)).to_le();
            if word.load(Relaxed) & bit == 0 {
                word.fetch_or(bit, Relaxed);
            }
        }
    }
}
