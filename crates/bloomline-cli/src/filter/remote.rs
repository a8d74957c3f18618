//! A filter in Redis.

use std::time::SystemTime;

use anyhow::Result;
use bloomline::{KeySettings, KeyType};
use bloomline_redis::RedisFilter;

use super::state::{describe_health, describe_plan, warn_if_over};
use super::{BothWays, KeyOptions, LineFilter, Purpose, rule_for};
use crate::input::{Batch, KeyRule};
use crate::report::Report;

pub struct Remote {
    filter: RedisFilter,
    settings: KeySettings,
    /// `--key-type int` on a filter of unspecified type. Other clients rely on the settings on the
    /// server, so those stay as they are and the lines are turned into integers here.
    sends_integers: bool,
    both_ways: BothWays,
}

impl Remote {
    pub fn new(filter: RedisFilter, options: &KeyOptions) -> Result<Self> {
        let stored = filter.plan().hasher().key_settings();
        let settings = options.reconcile(stored)?;
        anyhow::ensure!(
            settings == stored || matches!(settings.key_type, KeyType::Text | KeyType::Integer),
            "the filter in Redis has no key type; record this one with `redis push FILE --key-type`"
        );
        let sends_integers = settings != stored && settings.key_type == KeyType::Integer;
        Ok(Self {
            filter,
            settings,
            sends_integers,
            both_ways: BothWays::default(),
        })
    }

    pub fn describe(&self, report: &mut Report) -> Result<()> {
        let health = self.filter.health()?;
        let plan = self.filter.plan();
        report.text("name", self.filter.name());
        report.size(plan.size_in_bytes());
        report.count("shards", self.filter.shard_count() as u64);
        if let Some(expiry) = self.filter.expires_at() {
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
            self.filter.health()?,
            self.filter.plan().capacity(),
        ))
    }

    pub fn insert_if_new(&self, batch: &Batch, is_new: &mut [bool]) -> Result<()> {
        let keys = &batch.keys();
        Ok(match self.integers(keys) {
            Some(integers) => self.filter.insert_many_if_new(&integers, is_new),
            None => self.filter.insert_many_if_new(keys, is_new),
        }?)
    }

    fn integers(&self, keys: &[&[u8]]) -> Option<Vec<i128>> {
        let rule = self.rule(Purpose::Write);
        let parse = |key: &&[u8]| rule.integer(key).expect("the rule admitted only integers");
        self.sends_integers
            .then(|| keys.iter().map(parse).collect())
    }
}

impl LineFilter for Remote {
    fn rule(&self, purpose: Purpose) -> KeyRule {
        rule_for(self.settings, purpose)
    }

    fn insert(&mut self, batch: &Batch) -> Result<()> {
        let keys = &batch.keys();
        Ok(match self.integers(keys) {
            Some(integers) => self.filter.insert_many(&integers),
            None => self.filter.insert_many(keys),
        }?)
    }

    fn contains(&mut self, batch: &Batch, answers: &mut [bool]) -> Result<()> {
        let keys = &batch.keys();
        match self.integers(keys) {
            Some(integers) => self.filter.contains_many(&integers, answers),
            None => self.filter.contains_many(keys, answers),
        }?;
        self.both_ways
            .retry_as_integers(self.settings, batch, answers, |integers, found| {
                Ok(self.filter.contains_many(integers, found)?)
            })
    }
}
