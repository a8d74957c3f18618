//! How a filter's bytes are cut into shards.
//!
//! A block's little-endian bit `b` is Redis bit `b ^ 7`. Shards are small, so that no command holds the
//! server for long. A shard is created whole, under a new name, and inserts first check its length. So
//! nothing recreates a lost shard, and a lookup's `GETRANGE` comes back short.

use std::ops::{Range, RangeInclusive};

use crate::{Error, Plan, Result};

pub(crate) const BLOCK_BYTES: usize = 64;

const MAX_BLOCKS: u64 = (1 << 40) / BLOCK_BYTES as u64;

/// A shard is one block short of a power of two. That leaves room for Redis's string header, which
/// would otherwise push the allocation into a size class a quarter larger.
const SHARD_BLOCKS: RangeInclusive<u64> = 255..=16_383;
/// A small filter gets small shards, so that it too spreads over a cluster.
const SPREAD: u64 = 16;
/// Shards handled whole in one round trip. This bounds its bytes and the server's pause.
const SHARDS_PER_ROUND: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Sharding {
    blocks: u64,
    shard_blocks: u64,
}

impl Sharding {
    pub fn choose(plan: &Plan) -> Result<Self> {
        let bytes = plan.size_in_bytes();
        let blocks = bytes / BLOCK_BYTES as u64;
        let shard_blocks = (blocks / SPREAD).next_power_of_two() - 1;
        let shard_blocks = shard_blocks.clamp(*SHARD_BLOCKS.start(), *SHARD_BLOCKS.end());
        Self::stored(blocks, shard_blocks).ok_or_else(|| {
            Error::InvalidArgument(format!(
                "a filter in Redis holds at most 1 TiB, not {bytes} bytes"
            ))
        })
    }

    pub fn stored(blocks: u64, shard_blocks: u64) -> Option<Self> {
        let sharding = Self {
            blocks,
            shard_blocks,
        };
        let valid = (1..=MAX_BLOCKS).contains(&blocks)
            && SHARD_BLOCKS.contains(&shard_blocks)
            && blocks.div_ceil(shard_blocks) <= MAX_BLOCKS.div_ceil(*SHARD_BLOCKS.end());
        valid.then_some(sharding)
    }

    pub fn blocks(self) -> u64 {
        self.blocks
    }

    pub fn shard_blocks(self) -> u64 {
        self.shard_blocks
    }

    /// The start of the filter, of at most so many blocks.
    pub fn first(self, blocks: u64) -> Self {
        let blocks = blocks.min(self.blocks);
        Self { blocks, ..self }
    }

    pub fn count(self) -> usize {
        self.blocks.div_ceil(self.shard_blocks) as usize
    }

    /// Every shard's index, in groups of one round trip each.
    pub fn rounds(self) -> impl Iterator<Item = Range<usize>> {
        let count = self.count();
        (0..count)
            .step_by(SHARDS_PER_ROUND)
            .map(move |first| first..count.min(first + SHARDS_PER_ROUND))
    }

    /// The shard that holds `block`, and the block's byte offset in it.
    pub fn locate(self, block: u64) -> (usize, usize) {
        let offset = (block % self.shard_blocks) as usize * BLOCK_BYTES;
        ((block / self.shard_blocks) as usize, offset)
    }

    /// The size of `shard` in bytes. Only the last may be short.
    pub fn size(self, shard: usize) -> usize {
        let remaining = self.blocks - shard as u64 * self.shard_blocks;
        remaining.min(self.shard_blocks) as usize * BLOCK_BYTES
    }

    /// Where `shard` lies in a local filter's bytes.
    pub fn span(self, shard: usize) -> Range<usize> {
        let start = shard * self.shard_blocks as usize * BLOCK_BYTES;
        start..start + self.size(shard)
    }
}
