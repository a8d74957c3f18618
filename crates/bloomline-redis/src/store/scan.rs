//! What only a walk over the server's keys can find: all filters, and shards without a record.

use std::collections::BTreeSet;

use redis::Value;

use super::names::Name;
use super::{Record, Store, commands};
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
        let mut shards = Vec::new();
        let note = |key: &str| shards.extend(self.name.as_shard(key));
        self.router.scan(&self.name.shard_pattern(), note).await?;
        let had_record = match self.delete().await {
            // The scan has found its shards. Another program's key, or a later format's, stays.
            Err(Error::Unreadable { .. }) if self.has_record_of_this_format().await? => {
                self.send(commands::unlink(&self.name.record())).await?;
                true
            }
            outcome => outcome?,
        };
        for round in shards.chunks(UNLINKS_PER_ROUND) {
            let requests: Vec<_> = round.iter().map(commands::unlink).collect();
            self.router.send(&requests, Resend::Once).await?;
        }
        Ok(had_record || !shards.is_empty())
    }

    async fn has_record_of_this_format(&self) -> Result<bool> {
        let stored = self.send(commands::get(&self.name.record())).await?;
        Ok(matches!(stored, Value::BulkString(text) if Record::has_this_format(&text)))
    }
}
