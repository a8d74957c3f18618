//! Reads and writes on one generation of shards. A missing shard is an error here; whether a push
//! explains it is for the caller to find out.

use std::sync::Mutex;
use std::time::Instant;

use bloomline::{BlockedFilter, Key};
use redis::Value;

use super::probe::Probe;
use super::write::Write;
use crate::net::{Request, Resend, Transport};
use crate::store::commands;
use crate::store::{BLOCK_BYTES, LEASE, Name, Record, RedisKey, Store};
use crate::{Error, Health, Result, lock};

pub(super) struct Generation {
    pub record: Record,
    shards: Vec<RedisKey>,
    /// A time after which the record was seen to name this generation.
    confirmed: Mutex<Option<Instant>>,
}

/// Lookups that await their replies.
pub(super) struct Lookups {
    probes: Vec<Probe>,
    renewal: Option<Instant>,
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

    /// Appends a lookup of each key to `requests`.
    pub fn ask<'a, T, K: Key>(
        &'a self,
        store: &Store<T>,
        keys: &[K],
        requests: &mut Vec<Request<'a>>,
    ) -> Lookups {
        let probes: Vec<_> = keys
            .iter()
            .map(|key| Probe::new(&self.record, key))
            .collect();
        let read = |probe: &Probe| commands::read_block(&self.shards[probe.shard], probe.offset);
        requests.extend(probes.iter().map(read));
        Lookups {
            probes,
            renewal: self.renew_lease(store, requests),
        }
    }

    /// Takes the replies to `lookups` off the end of `replies`, and sets `found` where a key is.
    pub fn answer<T: Transport>(
        &self,
        store: &Store<T>,
        Lookups { probes, renewal }: Lookups,
        replies: &mut Vec<Value>,
        found: &mut [bool],
    ) -> Result<()> {
        self.confirm_lease(store, renewal, replies)?;
        let blocks = replies.drain(replies.len() - probes.len()..);
        for ((probe, reply), found) in probes.iter().zip(blocks).zip(found) {
            *found |= probe.is_in(self.bytes(store, probe.shard, &reply, BLOCK_BYTES)?);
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
            .map(|index| (index, Probe::new(&self.record, &keys[index])))
            .collect();
        let mut writes = Write::group(&mut probes);
        let mut outcome = Ok(());
        while !writes.is_empty() {
            let request = |write: &Write| {
                write.request(&store.name, &self.record, &self.shards[write.shard()])
            };
            let requests = writes.iter().map(request).collect();
            let (replies, still_current) = self.exchange(store, requests, resend).await?;
            outcome = outcome.and(still_current);

            for (write, reply) in std::mem::take(&mut writes).into_iter().zip(replies) {
                if let Value::ServerError(_) = reply {
                    writes.extend(write.without_scratch_keys());
                    continue;
                }
                match (
                    self.bytes(store, write.shard(), &reply, write.reply_size(&self.record)),
                    &mut new,
                ) {
                    (Ok(old), Some(new)) => write.mark_new(old, new),
                    (Ok(_), None) => {}
                    (Err(error), _) => {
                        round.extend(write.indexes());
                        outcome = Err(error);
                    }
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

    async fn read<T: Transport>(
        &self,
        store: &Store<T>,
        requests: Vec<Request<'_>>,
    ) -> Result<Vec<Value>> {
        let (replies, still_current) = self.exchange(store, requests, Resend::Once).await?;
        still_current.map(|()| replies)
    }

    /// Sends `requests`, and gives their replies and whether this generation is still current.
    async fn exchange<T: Transport>(
        &self,
        store: &Store<T>,
        mut requests: Vec<Request<'_>>,
        resend: Resend,
    ) -> Result<(Vec<Value>, Result<()>)> {
        let renewal = self.renew_lease(store, &mut requests);
        let mut replies = store.router.send(&requests, resend).await?;
        let still_current = self.confirm_lease(store, renewal, &mut replies);
        Ok((replies, still_current))
    }

    /// If the [`LEASE`] is over, appends a read of the record and gives the time of asking.
    fn renew_lease<T>(&self, store: &Store<T>, requests: &mut Vec<Request<'_>>) -> Option<Instant> {
        let now = Instant::now();
        if lock(&self.confirmed).is_some_and(|confirmed| now < confirmed + LEASE) {
            return None;
        }
        requests.push(commands::get(&store.name.record()));
        Some(now)
    }

    /// Takes the reply to a `renewal` off the end of `replies`, and fails if the record has changed.
    fn confirm_lease<T: Transport>(
        &self,
        store: &Store<T>,
        renewal: Option<Instant>,
        replies: &mut Vec<Value>,
    ) -> Result<()> {
        if renewal.is_some() {
            if replies.pop() != Some(Value::BulkString(self.record.to_string().into())) {
                return Err(store.missing(&store.name.record(), self.record.expiry));
            }
            *lock(&self.confirmed) = renewal;
        }
        Ok(())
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
