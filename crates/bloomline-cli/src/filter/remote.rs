//! A filter in Redis.

use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use bloomline::{Key, KeyHasher};
use bloomline_redis::RedisFilter;

use super::keyed::{Keyed, Operation, Store};
use super::state::{describe_health, describe_plan, warn_if_over};
use crate::report::Report;

pub type Remote = Keyed<RedisFilter>;

impl Remote {
    pub fn describe(&self, report: &mut Report) -> Result<()> {
        let (plan, health) = (self.store.plan(), self.store.health()?);
        report.text("name", self.store.name());
        report.size(plan.size_in_bytes());
        report.count("shards", self.store.shard_count() as u64);
        if let Some(expiry) = self.store.expires_at() {
            let left = expiry.duration_since(SystemTime::now()).unwrap_or_default();
            report.count("ttl_seconds", left.as_secs());
        }
        describe_plan(plan, plan.capacity(), report);
        describe_health(health, report);
        Ok(())
    }

    /// Returns whether it warned.
    pub fn warn_if_overfull(&self) -> Result<bool> {
        Ok(warn_if_over(
            self.store.health()?,
            self.store.plan().capacity(),
        ))
    }
}

impl Store for RedisFilter {
    const KEEPS_ITS_HASHER: bool = false;

    fn hasher(&self) -> KeyHasher {
        self.plan().hasher()
    }

    fn apply(
        &mut self,
        operation: Operation,
        keys: &[impl Key],
        answers: &mut [bool],
    ) -> Result<()> {
        let key_type = || self.hasher().key_settings().key_type;
        let before = key_type();
        match operation {
            Operation::Contains => self.contains_many(keys, answers),
            Operation::Insert => self.insert_many(keys),
            Operation::InsertIfNew => self.insert_many_if_new(keys, answers),
            Operation::Remove => bail!("a filter in Redis cannot remove keys"),
        }?;
        // The lines were read as keys of the old type, so the answers could be false negatives.
        ensure!(
            key_type() == before,
            "a push has changed the filter's key type; run the command again"
        );
        Ok(())
    }
}
