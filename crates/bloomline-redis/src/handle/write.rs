//! How the keys of a batch become scripts, and the scripts' replies become "new" or "not new".

use std::ops::Range;

use super::probe::Probe;
use crate::net::Request;
use crate::store::{BLOCK_BYTES, Name, Record, RedisKey, commands};

/// A key's index in its batch, and its place in the filter.
pub(super) type Entry = (usize, Probe);

/// For fewer keys, making and deleting the scratch keys costs the server more than it saves.
const MIN_KEYS_BY_BLOCKS: usize = 4;
/// This bounds the server's pause.
const MAX_KEYS_BY_BLOCKS: usize = 500;
/// Lua can unpack 8,000 values, and a key takes up to 64.
const MAX_KEYS_BY_BITS: usize = 100;
/// Blocks this close are read and written as one range. A wider gap saves the server little more,
/// and its zeros have to travel.
const MAX_GAP_BYTES: usize = 2 * BLOCK_BYTES;

/// One script, which inserts some keys into one shard at one instant.
pub(super) struct Write<'a> {
    entries: &'a [Entry],
    method: Method,
}

enum Method {
    /// [`commands::set_bits`]
    Bits,
    /// [`commands::or_ranges`]
    Blocks(Ranges),
}

/// Parts of a shard, taken end to end.
#[derive(Default)]
struct Ranges {
    ranges: Vec<Range<usize>>,
    size: usize,
    /// Where in them each entry's block starts.
    starts: Vec<usize>,
}

impl Ranges {
    fn covering(entries: &[Entry]) -> Self {
        let mut this = Self::default();
        for (_, Probe { offset, .. }) in entries {
            let end = offset + BLOCK_BYTES;
            match this.ranges.last_mut() {
                Some(last) if *offset <= last.end + MAX_GAP_BYTES => {
                    this.size += end - last.end;
                    last.end = end;
                }
                _ => {
                    this.size += BLOCK_BYTES;
                    this.ranges.push(*offset..end);
                }
            }
            this.starts.push(this.size - BLOCK_BYTES);
        }
        this
    }
}

impl<'a> Write<'a> {
    pub fn group(entries: &'a mut [Entry]) -> Vec<Self> {
        // The keys of a block keep their order, so of two equal keys the first is the new one.
        entries.sort_by_cached_key(|(index, probe)| (probe.shard, probe.offset, *index));
        let write = |entries: &'a [Entry]| {
            let method = match entries.len() {
                ..MIN_KEYS_BY_BLOCKS => Method::Bits,
                _ => Method::Blocks(Ranges::covering(entries)),
            };
            Self { entries, method }
        };
        entries
            .chunk_by(|(_, a), (_, b)| a.shard == b.shard)
            .flat_map(|shard| shard.chunks(MAX_KEYS_BY_BLOCKS))
            .map(write)
            .collect()
    }

    /// The same keys in scripts that touch only the shard, which a slot that is moving still runs.
    pub fn without_scratch_keys(self) -> impl Iterator<Item = Self> {
        self.entries.chunks(MAX_KEYS_BY_BITS).map(|entries| Self {
            entries,
            method: Method::Bits,
        })
    }

    pub fn shard(&self) -> usize {
        self.entries[0].1.shard
    }

    pub fn indexes(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(|(index, _)| *index)
    }

    pub fn request(&self, name: &Name, record: &Record, shard: &RedisKey) -> Request<'static> {
        let shard_size = record.sharding.size(self.shard());
        let probes = self.entries.iter().map(|(_, probe)| probe);
        match &self.method {
            Method::Bits => {
                let mut bits = Vec::with_capacity(self.reply_size(record));
                probes.for_each(|probe| probe.append_bits(&mut bits));
                commands::set_bits(shard, shard_size, &bits)
            }
            Method::Blocks(Ranges {
                ranges,
                size,
                starts,
            }) => {
                let mut masks = vec![0; *size];
                for (probe, &start) in probes.zip(starts) {
                    probe.add_to(&mut masks[start..]);
                }
                commands::or_ranges(
                    shard,
                    shard_size,
                    &name.scratch(self.shard()),
                    ranges,
                    &masks,
                )
            }
        }
    }

    pub fn reply_size(&self, record: &Record) -> usize {
        match &self.method {
            Method::Bits => self.entries.len() * record.plan.k() as usize,
            Method::Blocks(ranges) => ranges.size,
        }
    }

    /// Tells in `new`, by the keys' indexes, which of them lacked a bit.
    pub fn mark_new(&self, reply: &[u8], new: &mut [bool]) {
        match &self.method {
            Method::Bits => {
                let k = reply.len() / self.entries.len();
                for (index, old_bits) in self.indexes().zip(reply.chunks(k)) {
                    new[index] = old_bits.contains(&0);
                }
            }
            Method::Blocks(ranges) => {
                let mut blocks = reply.to_vec();
                for ((index, probe), &start) in self.entries.iter().zip(&ranges.starts) {
                    new[*index] = !probe.is_in(&blocks[start..]);
                    probe.add_to(&mut blocks[start..]);
                }
            }
        }
    }
}
