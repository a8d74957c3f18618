//! A filter as Redis holds it: a record, and the generation of shards that the record names.
//!
//! A push uploads new shards, swaps the record, and then hands over: the old shards are deleted or
//! merged into the new. Nobody inserts into the new generation before the last old shard is gone,
//! so a client of the old one is either still right or finds its shard missing. Whoever reads a
//! record in mid-handover finishes the job, so the pusher may die at any point.

pub(crate) mod commands;
mod expiry;
mod names;
mod publish;
mod record;
mod scan;
mod shards;

use std::sync::Arc;
use std::time::Duration;

use redis::Value;

use crate::net::{Request, Resend, Router, Server, Transport};
use crate::{Error, Result};
pub(crate) use expiry::{CENTURY, Expiry};
use names::Id;
pub(crate) use names::{Name, RedisKey, Shard};
pub(crate) use publish::Change;
pub(crate) use record::{Handover, Record};
pub(crate) use scan::list;
pub(crate) use shards::BLOCK_BYTES;
use shards::Sharding;

/// How long a client may use its shards without checking that the record still names them.
///
/// Missing shards tell a client of every change but one: if the record alone is evicted, nobody
/// can find the old shards to delete them. The check also keeps the record recently used.
pub(crate) const LEASE: Duration = Duration::from_millis(250);

/// What a client means to do with a filter.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// These can read both halves of a merge, and so need not wait for a slot that is moving.
    Lookups,
    Any,
}

pub(crate) struct Store<T> {
    pub router: Arc<Router<T>>,
    pub name: Name,
}

impl<T: Transport> Store<T> {
    pub fn new(server: Server, name: &str) -> Result<Self> {
        Ok(Self {
            router: server.router()?,
            name: Name::new(name)?,
        })
    }

    /// The current record, with no handover left to do.
    pub async fn read(&self) -> Result<Option<Record>> {
        self.read_for(Access::Any).await
    }

    /// The current record. Where `access` allows, it may have a merge left that cannot finish now.
    pub async fn read_for(&self, access: Access) -> Result<Option<Record>> {
        let key = self.name.record();
        loop {
            let Value::BulkString(text) = self.send(commands::get(&key)).await? else {
                return Ok(None);
            };
            let record = Record::parse(&String::from_utf8_lossy(&text)).map_err(|reason| {
                Error::Unreadable {
                    name: self.name.as_str().into(),
                    reason,
                }
            })?;
            match record.handover {
                None => return Ok(Some(record)),
                Some(Handover::Replace { old, sharding }) => {
                    self.delete_shards(old, sharding).await?
                }
                Some(Handover::Merge { old, upload }) => {
                    let merge = |shard| {
                        let keys =
                            [record.generation, old, upload].map(|id| self.name.shard(id, shard));
                        let merge =
                            commands::merge(&keys, record.sharding.size(shard), record.expiry);
                        match access {
                            Access::Lookups => merge.impatient(),
                            Access::Any => merge,
                        }
                    };
                    if !self.for_each_shard(record.sharding, merge).await? {
                        return Ok(Some(record));
                    }
                }
            }
            let settled = Record {
                handover: None,
                ..record.clone()
            };
            self.send(commands::swap_record(&key, Some(&record), &settled))
                .await?;
        }
    }

    pub async fn read_existing(&self, access: Access) -> Result<Record> {
        self.read_for(access).await?.ok_or_else(|| Error::NotFound {
            name: self.name.as_str().into(),
        })
    }

    /// The shards go first, so that after an interruption the record still leads to the rest.
    /// Tells whether there was a record.
    pub async fn delete(&self) -> Result<bool> {
        let mut found = false;
        while let Some(record) = self.read().await? {
            found = true;
            self.delete_shards(record.generation, record.sharding)
                .await?;
            self.send(commands::delete_if_equal(&self.name.record(), &record))
                .await?;
        }
        Ok(found)
    }

    /// The error for a missing `key` of a filter with this `expiry`.
    pub fn missing(&self, key: &RedisKey, expiry: Expiry) -> Error {
        let name = self.name.as_str().into();
        if expiry.has_passed() {
            return Error::Expired { name };
        }
        Error::Lost {
            name,
            redis_key: key.text.clone(),
        }
    }

    async fn delete_shards(&self, generation: Id, sharding: Sharding) -> Result<()> {
        let unlink = |shard| commands::unlink(&self.name.shard(generation, shard));
        self.for_each_shard(sharding, unlink).await.map(drop)
    }

    /// Gives `false` if an impatient request was turned away.
    async fn for_each_shard(
        &self,
        sharding: Sharding,
        request: impl Fn(usize) -> Request<'static>,
    ) -> Result<bool> {
        for round in sharding.rounds() {
            let requests: Vec<_> = round.map(&request).collect();
            let replies = self.router.send(&requests, Resend::Once).await?;
            if (replies.iter()).any(|reply| matches!(reply, Value::ServerError(_))) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn send(&self, request: Request<'_>) -> Result<Value> {
        self.router.send_one(request, Resend::Once).await
    }
}
