//! Reads and writes on one generation of shards. A missing shard is an error here; whether a push
//! explains it is for the caller to find out.

use std::sync::Mutex;
use std::time::Instant;

use bloomline::plumbing::health_from_count;
use bloomline::{BlockedFilter, Key};
use redis::Value;

use super::budget::{Allowance, COUNTED_BLOCKS, GLIMPSED_BLOCKS};
use super::probe::Probe;
use super::write::Write;
use crate::net::{Reply, Request, Resend, Transport};
use crate::store::commands;
use crate::store::{BLOCK_BYTES, Handover, LEASE, Name, Record, RedisKey, Store};
use crate::{Error, Health, Result, lock};

/// What is known of the keys of an insert, by their indexes, even if it ends in an error.
pub(crate) struct Answers<'a> {
    /// Redis has confirmed that the filter did not have the key.
    pub new: &'a mut [bool],
    /// The key was sent and got no reply. This is empty if nobody asks.
    pub in_doubt: &'a mut [bool],
}

pub(super) struct Generation {
    pub record: Record,
    shards: Vec<RedisKey>,
    /// While a moving slot holds up a merge, the two halves that each shard is to be made of.
    halves: Vec<[RedisKey; 2]>,
    /// A time after which the record was seen to name this generation.
    confirmed: Mutex<Option<Instant>>,
    allowance: Mutex<Option<Allowance>>,
}

/// Lookups that await their replies.
pub(super) struct Lookups {
    probes: Vec<Probe>,
    renewal: Option<Instant>,
}

impl Generation {
    pub fn new(name: &Name, record: Record) -> Self {
        let shards = 0..record.sharding.count();
        let halves = match record.handover {
            Some(Handover::Merge { old, upload }) => (shards.clone())
                .map(|shard| [old, upload].map(|half| name.shard(half, shard)))
                .collect(),
            _ => Vec::new(),
        };
        Self {
            shards: shards
                .map(|shard| name.shard(record.generation, shard))
                .collect(),
            halves,
            record,
            confirmed: Mutex::new(None),
            allowance: Mutex::new(None),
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
        requests.reserve(probes.len());
        for &Probe { shard, offset, .. } in &probes {
            // The halves come first, so that a shard that is merged meanwhile is not missed.
            if let Some(halves) = self.halves.get(shard) {
                requests.extend(halves.iter().map(|half| commands::read_block(half, offset)));
            }
            requests.push(commands::read_block(&self.shards[shard], offset));
        }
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
        let reads = if self.halves.is_empty() { 1 } else { 3 };
        let first = replies.len() - reads * probes.len();
        for ((probe, replies), found) in
            probes.iter().zip(replies[first..].chunks(reads)).zip(found)
        {
            let block = |reply| self.bytes(store, probe.shard, reply, BLOCK_BYTES);
            *found |= match (block(&replies[reads - 1]), replies) {
                (Err(_), [old, upload, _]) => {
                    let halves = block(old)?.iter().zip(block(upload)?);
                    probe.is_in(&Vec::from_iter(halves.map(|(old, upload)| old | upload)))
                }
                (merged, _) => probe.is_in(merged?),
            };
        }
        replies.truncate(first);
        Ok(())
    }

    /// How many keys a round of de-duplication may take. It fails if the filter is too full.
    pub async fn room<T: Transport>(&self, store: &Store<T>) -> Result<usize> {
        if let Some(allowance) = *lock(&self.allowance) {
            return Ok(allowance.keys_per_round);
        }
        let allowance =
            Allowance::new(&self.record.plan, self.health(store, COUNTED_BLOCKS).await?)?;
        *lock(&self.allowance) = Some(allowance);
        Ok(allowance.keys_per_round)
    }

    /// Ends the allowance, unless the set bits that Redis `counted` among `bytes` are within it.
    fn note_glimpse(&self, counted: &Value, bytes: usize) {
        let fill = match *counted {
            Value::Int(bits) => bits as f64 / (8 * bytes) as f64,
            _ => f64::INFINITY,
        };
        lock(&self.allowance).take_if(|allowance| fill > allowance.highest_fill);
    }

    /// Inserts the keys whose indexes are in `round`, and leaves in it those that found no shard.
    pub async fn insert<T: Transport, K: Key>(
        &self,
        store: &Store<T>,
        keys: &[K],
        round: &mut Vec<usize>,
        mut answers: Option<&mut Answers<'_>>,
    ) -> Result<()> {
        let resend = match answers {
            Some(_) => Resend::Never,
            None => Resend::Once,
        };
        let mut probes: Vec<_> = round
            .drain(..)
            .map(|index| (index, Probe::new(&self.record, &keys[index])))
            .collect();
        // A shard that a key picks, so that glimpses spread over a cluster as the keys do.
        let glimpse = (probes.first().filter(|_| answers.is_some())).map(|(_, probe)| {
            let most = GLIMPSED_BLOCKS as usize * BLOCK_BYTES;
            (
                &self.shards[probe.shard],
                most.min(self.record.sharding.size(probe.shard)),
            )
        });
        let mut writes = Write::group(&mut probes);
        let mut outcome = Ok(());
        while !writes.is_empty() {
            let request = |write: &Write| {
                write.request(&store.name, &self.record, &self.shards[write.shard()])
            };
            let mut requests: Vec<_> = writes.iter().map(request).collect();
            requests.extend(glimpse.map(|(shard, bytes)| commands::glimpse(shard, bytes)));
            let renewal = self.renew_lease(store, &mut requests);
            let mut replies = vec![Reply::NotRun; requests.len()];
            let sent = store
                .router
                .send_into(&requests, resend, &mut replies)
                .await;
            let mut reads = Vec::from_iter(replies.drain(writes.len()..).map(Reply::into_value));
            if let Some((_, bytes)) = glimpse {
                self.note_glimpse(&reads[0], bytes);
            }

            // Even if a node has failed, the others' replies are the only word of what was new.
            for (write, reply) in std::mem::take(&mut writes).into_iter().zip(replies) {
                match (reply, &mut answers) {
                    (Reply::Given(Value::ServerError(_)), _) => {
                        writes.extend(write.without_scratch_keys());
                    }
                    (Reply::Given(reply), answers) => {
                        let size = write.reply_size(&self.record);
                        match (self.bytes(store, write.shard(), &reply, size), answers) {
                            (Ok(old), Some(answers)) => write.mark_new(old, answers.new),
                            (Ok(_), None) => {}
                            (Err(error), _) => {
                                round.extend(write.indexes());
                                outcome = Err(error);
                            }
                        }
                    }
                    (Reply::InDoubt, Some(answers)) => {
                        for index in write.indexes() {
                            if let Some(in_doubt) = answers.in_doubt.get_mut(index) {
                                *in_doubt = true;
                            }
                        }
                    }
                    (Reply::InDoubt | Reply::NotRun, _) => {}
                }
            }
            sent?;
            outcome = outcome.and(self.confirm_lease(store, renewal, &mut reads));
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
                filter.as_bytes_mut(self.record.plan.layout())?[sharding.span(shard)]
                    .copy_from_slice(bytes);
            }
        }
        Ok(filter)
    }

    /// The health as the first `blocks` show it, or all blocks if there are no more.
    pub async fn health<T: Transport>(&self, store: &Store<T>, blocks: u64) -> Result<Health> {
        let sharding = self.record.sharding;
        let sample = sharding.first(blocks);
        let count = |shard| {
            commands::count_bits(
                &self.shards[shard],
                sharding.size(shard),
                sample.size(shard),
            )
        };
        let mut set_bits = 0;
        for round in sample.rounds() {
            let replies = self.read(store, round.clone().map(count).collect()).await?;
            for (shard, reply) in round.zip(replies) {
                let Value::Int(bits) = reply else {
                    return Err(self.missing(store, shard));
                };
                set_bits += bits.unsigned_abs();
            }
        }
        let in_all = set_bits as f64 * (sharding.blocks() as f64 / sample.blocks() as f64);
        Ok(health_from_count(&self.record.plan, in_all as u64))
    }

    /// Sends `requests`, and fails if this generation is no longer current.
    async fn read<T: Transport>(
        &self,
        store: &Store<T>,
        mut requests: Vec<Request<'_>>,
    ) -> Result<Vec<Value>> {
        let renewal = self.renew_lease(store, &mut requests);
        let mut replies = store.router.send(&requests, Resend::Once).await?;
        self.confirm_lease(store, renewal, &mut replies)?;
        Ok(replies)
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
