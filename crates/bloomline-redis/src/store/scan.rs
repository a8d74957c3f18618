//! What only a walk over the server's keys can find: all filters, and shards without a record.

use std::collections::{BTreeMap, BTreeSet};

use redis::Value;

use super::names::{Name, Shard};
use super::{Access, Expiry, LEASE, Record, Store, commands};
use crate::net::{Resend, Server, Transport};
use crate::{Error, Result};

const UNLINKS_PER_ROUND: usize = 1000;

/// The names of all filters, sorted.
pub(crate) async fn list<T: Transport>(server: Server) -> Result<Vec<String>> {
    let mut names = BTreeSet::new();
    let note = |key: &str| names.extend(Name::of_record(key).map(|name| name.as_str().to_owned()));
    server
        .router::<T>()?
        .scan(Name::RECORD_PATTERN, note)
        .await?;
    Ok(names.into_iter().collect())
}

impl<T: Transport> Store<T> {
    /// Deletes the filter and its shards of every generation. Tells whether there were any.
    pub async fn purge(&self) -> Result<bool> {
        // Scanning first spares a filter that someone creates as soon as this one is gone.
        let shards = self.find_shards(|filter| *filter == self.name).await?;
        let had_record = match self.delete().await {
            // The scan has found its shards. Another program's key, or a later format's, stays.
            Err(Error::Unreadable { .. }) if self.has_record_of_this_format().await? => {
                self.send(commands::unlink(&self.name.record())).await?;
                true
            }
            outcome => outcome?,
        };
        self.unlink(&shards).await?;
        Ok(had_record || !shards.is_empty())
    }

    /// The shards of the `wanted` filters that a record has named, and so not those of an upload.
    /// There are none for a user who may not scan.
    pub async fn published_shards(&self, wanted: impl Fn(&Name) -> bool) -> Result<Vec<Shard>> {
        let mut shards = match self.find_shards(wanted).await {
            Err(error) if error.is_denial() => Vec::new(),
            shards => shards?,
        };
        let marks: BTreeMap<_, _> = (shards.iter())
            .map(|shard| (shard.generation, shard.filter.upload_mark(shard.generation)))
            .collect();
        let requests: Vec<_> = marks.values().map(commands::get).collect();
        let replies = self.router.send(&requests, Resend::Once).await?;
        let uploads: BTreeSet<_> = (marks.into_keys().zip(replies))
            .filter_map(|(generation, mark)| (mark != Value::Nil).then_some(generation))
            .collect();
        shards.retain(|shard| !uploads.contains(&shard.generation));
        Ok(shards)
    }

    /// Fails if one of these shards of the filter outlives its record, which was found missing.
    pub async fn refuse_leftovers(&self, shards: &[Shard]) -> Result<()> {
        let length = |shard: &Shard| commands::length(&shard.key);
        let requests: Vec<_> = shards.iter().map(length).collect();
        if requests.is_empty() {
            return Ok(());
        }
        // The nodes of a cluster expire a filter's keys by clocks that differ a little.
        T::sleep(LEASE).await;
        let lengths = self.router.send(&requests, Resend::Once).await?;
        let all_gone = lengths.iter().all(|length| *length == Value::Int(0));
        if all_gone || self.read_for(Access::Lookups).await?.is_some() {
            return Ok(());
        }
        Err(self.missing(&self.name.record(), Expiry::NEVER))
    }

    pub(super) async fn unlink(&self, shards: &[Shard]) -> Result<()> {
        for round in shards.chunks(UNLINKS_PER_ROUND) {
            let unlink = |shard: &Shard| commands::unlink(&shard.key);
            let requests: Vec<_> = round.iter().map(unlink).collect();
            self.router.send(&requests, Resend::Once).await?;
        }
        Ok(())
    }

    /// The shards of the `wanted` filters among this one and those whose names go on from its own.
    async fn find_shards(&self, wanted: impl Fn(&Name) -> bool) -> Result<Vec<Shard>> {
        let mut shards = Vec::new();
        let note = |key: &str| shards.extend(Shard::at(key).filter(|shard| wanted(&shard.filter)));
        self.router.scan(&self.name.shard_pattern(), note).await?;
        Ok(shards)
    }

    async fn has_record_of_this_format(&self) -> Result<bool> {
        let stored = self.send(commands::get(&self.name.record())).await?;
        Ok(matches!(stored, Value::BulkString(text) if Record::has_this_format(&text)))
    }
}
