//! Reads and writes on one generation of shards. A missing shard is an error here; whether a push
//! explains it is for the caller to find out.

use std::sync::Mutex;
use std::time::Instant;

use bloomline::{BlockedFilter, Key};
use redis::Value;

use super::KEYS_PER_ROUND;
use crate::net::{Request, Resend, Transport};
use crate::store::commands::{self, KEYS_PER_INSERT};
use crate::store::{BLOCK_BYTES, LEASE, Name, Record, RedisKey, Store};
use crate::{Error, Health, Result, lock};

pub(super) struct Generation {
    pub record: Record,
    shards: Vec<RedisKey>,
    /// A time after which the record was seen to name this generation.
    confirmed: Mutex<Option<Instant>>,
}

/// Where one key's bits are.
struct Probe {
    shard: usize,
    offset: usize,
    mask: [u8; BLOCK_BYTES],
}

impl Probe {
    fn is_in(&self, block: &[u8]) -> bool {
        self.mask
            .iter()
            .zip(block)
            .fold(0, |missing, (mask, byte)| missing | mask & !byte)
            == 0
    }

    /// Appends the mask's bits as offsets in the shard. Redis counts from a byte's highest bit.
    fn append_bits(&self, bits: &mut Vec<usize>) {
        for (index, bytes) in self.mask.as_chunks().0.iter().enumerate() {
            let mut word = u64::from_le_bytes(*bytes);
            while word != 0 {
                bits.push(self.offset * 8 + index * 64 + (word.trailing_zeros() as usize ^ 7));
                word &= word - 1;
            }
        }
    }
}

impl Generation {
    pub fn new(name: &Name, record: Record) -> Self {
        let shards = (0..record.sharding.count()).map(|shard| name.shard(record.generation, shard));
        Self {
            shards: shards.collect(),
            record,
            confirmed: Mutex::new(None),
        }
    }

    pub async fn contains_many<T: Transport, K: Key>(
        &self,
        store: &Store<T>,
        keys: &[K],
        found: &mut [bool],
    ) -> Result<()> {
        for (keys, found) in keys
            .chunks(KEYS_PER_ROUND)
            .zip(found.chunks_mut(KEYS_PER_ROUND))
        {
            let probes: Vec<_> = keys.iter().map(|key| self.probe(key)).collect();
            let read =
                |probe: &Probe| commands::read_block(&self.shards[probe.shard], probe.offset);
            let replies = self.read(store, probes.iter().map(read).collect()).await?;
            for ((probe, reply), found) in probes.iter().zip(&replies).zip(found) {
                *found = probe.is_in(self.bytes(store, probe.shard, reply, BLOCK_BYTES)?);
            }
        }
        Ok(())
    }

    /// Inserts the keys whose indexes are in `round`, and leaves in it those that found no shard.
    pub async fn insert<T: Transport, K: Key>(
        &self,
        store: &Store<T>,
        keys: &[K],
        round: &mut Vec<usize>,
        mut new: Option<&mut [bool]>,
        resend: Resend,
    ) -> Result<()> {
        let mut probes: Vec<_> = round
            .drain(..)
            .map(|index| (index, self.probe(&keys[index])))
            .collect();
        // The sort is stable, so of two equal keys the first is the new one.
        probes.sort_by_key(|(_, probe)| probe.shard);
        let groups: Vec<_> = probes
            .chunk_by(|(_, a), (_, b)| a.shard == b.shard)
            .flat_map(|group| group.chunks(KEYS_PER_INSERT))
            .collect();
        let k = self.record.plan.k() as usize;
        let requests = groups.iter().map(|group| {
            let shard = group[0].1.shard;
            let mut bits = Vec::with_capacity(group.len() * k);
            group
                .iter()
                .for_each(|(_, probe)| probe.append_bits(&mut bits));
            commands::set_bits(&self.shards[shard], self.record.sharding.size(shard), &bits)
        });
        let (replies, mut outcome) = self.exchange(store, requests.collect(), resend).await?;

        for (group, reply) in groups.iter().zip(&replies) {
            match (
                self.bytes(store, group[0].1.shard, reply, group.len() * k),
                &mut new,
            ) {
                (Ok(old_bits), Some(new)) => {
                    for ((index, _), old_bits) in group.iter().zip(old_bits.chunks(k)) {
                        new[*index] = old_bits.contains(&0);
                    }
                }
                (Ok(_), None) => {}
                (Err(error), _) => {
                    round.extend(group.iter().map(|(index, _)| index));
                    outcome = Err(error);
                }
            }
        }
        outcome
    }

    pub async fn pull<T: Transport>(&self, store: &Store<T>) -> Result<BlockedFilter> {
        let sharding = self.record.sharding;
        let mut filter = self.record.plan.build()?;
        for round in sharding.rounds() {
            let requests = self.shards[round.clone()]
                .iter()
                .map(commands::get)
                .collect();
            for (shard, reply) in round.zip(self.read(store, requests).await?) {
                let bytes = self.bytes(store, shard, &reply, sharding.size(shard))?;
                filter.as_bytes_mut()[sharding.span(shard)].copy_from_slice(bytes);
            }
        }
        Ok(filter)
    }

    pub async fn health<T: Transport>(&self, store: &Store<T>) -> Result<Health> {
        let sharding = self.record.sharding;
        let count = |shard| commands::count_bits(&self.shards[shard], sharding.size(shard));
        let mut set_bits = 0;
        for round in sharding.rounds() {
            let replies = self.read(store, round.clone().map(count).collect()).await?;
            for (shard, reply) in round.zip(replies) {
                let Value::Int(bits) = reply else {
                    return Err(self.missing(store, shard));
                };
                set_bits += bits.unsigned_abs();
            }
        }
        Ok(bloomline::plumbing::health_from_count(
            &self.record.plan,
            set_bits,
        ))
    }

    fn probe(&self, key: &impl Key) -> Probe {
        let location = self.record.plan.locate(key);
        let (shard, offset) = self.record.sharding.locate(location.block);
        Probe {
            shard,
            offset,
            mask: location.mask,
        }
    }

    async fn read<T: Transport>(
        &self,
        store: &Store<T>,
        requests: Vec<Request<'_>>,
    ) -> Result<Vec<Value>> {
        let (replies, still_current) = self.exchange(store, requests, Resend::Once).await?;
        still_current.map(|()| replies)
    }

    /// Sends `requests`, and gives their replies and whether this generation is still the current
    /// one. When the [`LEASE`] is over, a read of the record travels along to settle that.
    async fn exchange<T: Transport>(
        &self,
        store: &Store<T>,
        mut requests: Vec<Request<'_>>,
        resend: Resend,
    ) -> Result<(Vec<Value>, Result<()>)> {
        let now = Instant::now();
        if lock(&self.confirmed).is_some_and(|confirmed| now < confirmed + LEASE) {
            return Ok((store.router.send(&requests, resend).await?, Ok(())));
        }
        let key = store.name.record();
        requests.push(commands::get(&key));
        let mut replies = store.router.send(&requests, resend).await?;
        if replies.pop() != Some(Value::BulkString(self.record.to_string().into())) {
            return Ok((replies, Err(store.missing(&key, self.record.expiry))));
        }
        *lock(&self.confirmed) = Some(now);
        Ok((replies, Ok(())))
    }

    /// The `expected` bytes of a reply. Anything else means that `shard` is gone.
    fn bytes<'a, T: Transport>(
        &self,
        store: &Store<T>,
        shard: usize,
        reply: &'a Value,
        expected: usize,
    ) -> Result<&'a [u8]> {
        match reply {
            Value::BulkString(bytes) if bytes.len() == expected => Ok(bytes),
            _ => Err(self.missing(store, shard)),
        }
    }

    fn missing<T: Transport>(&self, store: &Store<T>, shard: usize) -> Error {
        store.missing(&self.shards[shard], self.record.expiry)
    }
}
