//! A filter in Redis.

use std::time::SystemTime;

use anyhow::{Result, ensure};
use bloomline::{Key, KeyHasher};
use bloomline_redis::{RedisFilter, plumbing};

use super::keyed::{Keyed, Operation, Store};
use super::keys::KeyOptions;
use super::state::{describe_health, describe_plan, warn_if_over};
use crate::report::Report;

pub type Remote = Keyed<InRedis>;

pub struct InRedis {
    pub filter: RedisFilter,
    /// For each key of each [`Operation::InsertIfNew`], whether it was sent and got no reply.
    pub in_doubt: Vec<bool>,
}

impl Remote {
    pub fn over(filter: RedisFilter, keys: &KeyOptions) -> Result<Self> {
        let in_doubt = Vec::new();
        Self::new(InRedis { filter, in_doubt }, keys)
    }

    pub fn describe(&self, report: &mut Report) -> Result<()> {
        let filter = &self.store.filter;
        let (health, plan) = (filter.health()?, filter.plan());
        report.text("name", filter.name());
        report.size(plan.size_in_bytes());
        report.count("shards", filter.shard_count() as u64);
        if let Some(expiry) = filter.expires_at() {
            let left = expiry.duration_since(SystemTime::now()).unwrap_or_default();
            report.count("ttl_seconds", left.as_secs());
        }
        describe_plan(plan, plan.capacity(), report);
        describe_health(health, report);
        Ok(())
    }

    pub fn warn_if_overfull(&self) -> Result<()> {
        let filter = &self.store.filter;
        warn_if_over(filter.health()?, filter.plan().capacity());
        Ok(())
    }
}

impl Store for InRedis {
    const IS_SHARED: bool = true;

    fn hasher(&self) -> KeyHasher {
        self.filter.plan().hasher()
    }

    fn apply(
        &mut self,
        operation: Operation,
        keys: &[impl Key],
        answers: &mut [bool],
    ) -> Result<()> {
        // A silent pipe gives empty batches, which are no reason to call Redis.
        if keys.is_empty() {
            return Ok(());
        }
        let Self { filter, in_doubt } = self;
        let key_type = || filter.plan().hasher().key_settings().key_type;
        let before = key_type();
        match operation {
            Operation::Contains => filter.contains_many(keys, answers),
            Operation::Insert => filter.insert_many(keys),
            Operation::InsertIfNew => {
                let first = in_doubt.len();
                in_doubt.resize(first + keys.len(), false);
                plumbing::insert_many_if_new(filter, keys, answers, &mut in_doubt[first..])
            }
        }?;
        // The lines were read as keys of the old type, so the answers could be false negatives.
        ensure!(
            key_type() == before,
            "a push has changed the filter's key type; run the command again"
        );
        Ok(())
    }
}
