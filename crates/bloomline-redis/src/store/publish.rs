//! Creating, replacing and merging: upload a generation, then swap the record.
//!
//! The uploaded shards expire in an hour. The pusher checks them, lifts that expiry, and swaps the
//! record unless it has changed.

use std::time::Duration;

use bloomline::{BlockedFilter, plumbing};
use redis::Value;

use super::expiry::Expiry;
use super::names::{Id, Shard};
use super::record::{Handover, Record};
use super::shards::Sharding;
use super::{Access, LEASE, Store, commands};
use crate::net::{Resend, Transport};
use crate::{Error, Plan, Result};

/// The lock only saves memory, by keeping a fleet that starts at once from uploading a copy each.
/// Should it lapse, the swap of the record still picks one winner.
const LOCK_TERM: Duration = Duration::from_secs(5);
const LOCK_POLL: Duration = Duration::from_millis(20);
/// How long the shards of an abandoned upload stay.
const UPLOAD_GRACE: Duration = Duration::from_secs(3600);

const YES: Value = Value::Int(1);

#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    /// Store `bytes`, or an empty filter, unless there is a filter. `maybe_lost` has it look for
    /// what is left of an earlier one, which it must not pass itself off as.
    Create {
        plan: &'a Plan,
        bytes: Option<&'a [u8]>,
        expiry: Expiry,
        maybe_lost: bool,
    },
    /// Store `bytes`, or an empty filter, in place of whatever there is. `known` is the caller's
    /// last record, which stands in if the one in Redis was lost. Without an `expiry`, the old one
    /// stays.
    Replace {
        plan: &'a Plan,
        bytes: Option<&'a [u8]>,
        known: Option<&'a Record>,
        expiry: Option<Expiry>,
    },
    /// Add the keys of `filter` to what has become of `known`.
    Merge {
        filter: &'a BlockedFilter,
        known: &'a Record,
    },
}

impl<T: Transport> Store<T> {
    /// Gives the record that is current afterwards, and whether this call made the change. Only a
    /// creation can find that there is none to make.
    pub async fn publish(&self, change: Change<'_>) -> Result<(Record, bool)> {
        let (lock, holder) = (self.name.lock(), Id::random());
        loop {
            // Reading first lets a full server, which refuses the lock, still open a filter.
            if let Change::Create { .. } = change
                && let Some(record) = self.read_for(Access::Lookups).await?
            {
                return Ok((record, false));
            }
            if self.send(commands::lock(&lock, holder, LOCK_TERM)).await? == YES {
                let outcome = self.try_publish(change, holder).await;
                // If this fails, the lock lapses.
                let _ = self.send(commands::delete_if_equal(&lock, &holder)).await;
                if outcome? {
                    return Ok((self.read_existing(Access::Any).await?, true));
                }
            }
            T::sleep(LOCK_POLL).await;
        }
    }

    /// Gives `false` if another client changed the record first.
    async fn try_publish(&self, change: Change<'_>, holder: Id) -> Result<bool> {
        let current = self.read().await?;
        let mut leftovers = Vec::new();
        let bytes = match (change, &current) {
            (Change::Create { .. }, Some(_)) => return Ok(false),
            (
                Change::Create {
                    bytes, maybe_lost, ..
                },
                None,
            ) => {
                if maybe_lost {
                    self.refuse_leftovers(&self.leftovers().await?).await?;
                }
                bytes
            }
            (Change::Replace { bytes, .. }, Some(_)) => bytes,
            (Change::Replace { bytes, .. }, None) => {
                // Clients may still be inserting into shards whose record was evicted. Once their
                // leases are over, their next call finds out.
                T::sleep(LEASE).await;
                leftovers = self.leftovers().await?;
                bytes
            }
            (Change::Merge { filter, .. }, _) => Some(filter.as_bytes()),
        };
        let upload = Id::random();
        let next = self.next_record(change, current.as_ref(), upload)?;
        if next.expiry.has_passed() {
            return Err(self.missing(&self.name.record(), next.expiry));
        }

        let outcome = match self.upload(upload, &next, bytes, holder).await {
            // If the swap's reply is lost, the upload may be the filter by now, and must stay.
            Ok(()) => {
                let swap = commands::swap_record(&self.name.record(), current.as_ref(), &next);
                Ok(self.router.send_one(swap, Resend::Never).await? == YES)
            }
            Err(error) => Err(error),
        };
        // Clearing up may fail too, but the outcome is the one to report.
        let is_settled = match outcome {
            Ok(true) => {
                let _ = self.unlink(&leftovers).await;
                true
            }
            _ => self.delete_shards(upload, next.sharding).await.is_ok(),
        };
        if is_settled {
            let mark = self.name.upload_mark(upload);
            let _ = self.send(commands::unlink(&mark)).await;
        }
        outcome
    }

    /// The shards of this name, which has no record.
    async fn leftovers(&self) -> Result<Vec<Shard>> {
        self.published_shards(|filter| *filter == self.name).await
    }

    fn next_record(
        &self,
        change: Change<'_>,
        current: Option<&Record>,
        upload: Id,
    ) -> Result<Record> {
        let new = |plan: &Plan, expiry| -> Result<Record> {
            Ok(Record {
                plan: *plan,
                sharding: Sharding::choose(plan)?,
                expiry,
                generation: upload,
                lineage: upload,
                pushed: false,
                handover: None,
            })
        };
        match change {
            Change::Create { plan, expiry, .. } => new(plan, expiry),
            Change::Replace {
                plan,
                known,
                expiry,
                ..
            } => {
                let old = current.or(known);
                let handover = old.map(|old| Handover::Replace {
                    old: old.generation,
                    sharding: old.sharding,
                });
                let expiry = expiry
                    .or(old.map(|old| old.expiry))
                    .unwrap_or(Expiry::NEVER);
                Ok(Record {
                    pushed: true,
                    handover,
                    ..new(plan, expiry)?
                })
            }
            Change::Merge { filter, known } => {
                let old = current.filter(|current| current.succeeds(known));
                let old = old.ok_or_else(|| self.missing(&self.name.record(), known.expiry))?;
                self.require_same_placement(&old.plan, &filter.plan())?;
                let handover = Some(Handover::Merge {
                    old: old.generation,
                    upload,
                });
                Ok(Record {
                    plan: old.plan_with(&filter.plan())?,
                    generation: Id::random(),
                    handover,
                    ..old.clone()
                })
            }
        }
    }

    /// Writes the shards with a short life, then checks that all are there and extends it.
    async fn upload(
        &self,
        upload: Id,
        next: &Record,
        bytes: Option<&[u8]>,
        holder: Id,
    ) -> Result<()> {
        let Record {
            sharding, expiry, ..
        } = *next;
        let key = |shard| self.name.shard(upload, shard);
        let write = |shard| match bytes {
            Some(bytes) => {
                commands::upload(&key(shard), &bytes[sharding.span(shard)], UPLOAD_GRACE)
            }
            None => commands::upload_zeros(&key(shard), sharding.size(shard), UPLOAD_GRACE),
        };
        let mark = || commands::upload(&self.name.upload_mark(upload), b"", UPLOAD_GRACE);
        let renewals = || [commands::lock(&self.name.lock(), holder, LOCK_TERM), mark()];
        self.send(mark()).await?;
        for round in sharding.rounds() {
            let requests: Vec<_> = round.map(write).chain(renewals()).collect();
            self.router.send(&requests, Resend::Once).await?;
        }
        let keep = |shard| commands::keep(&key(shard), sharding.size(shard), expiry);
        for round in sharding.rounds() {
            let requests: Vec<_> = round.clone().map(keep).chain(renewals()).collect();
            let replies = self.router.send(&requests, Resend::Once).await?;
            if let Some((shard, _)) = round.zip(replies).find(|(_, reply)| *reply != YES) {
                return Err(self.missing(&key(shard), expiry));
            }
        }
        // A merge cannot finish in a slot that is moving, and once begun it would hold up inserts.
        if let Some(Handover::Merge { old, .. }) = next.handover {
            let keys = |shard| [next.generation, old, upload].map(|id| self.name.shard(id, shard));
            self.for_each_shard(sharding, |shard| commands::rehearse_merge(&keys(shard)))
                .await?;
        }
        Ok(())
    }

    pub fn require_same_plan(&self, stored: &Plan, given: &Plan) -> Result<()> {
        self.require_same_placement(stored, &plumbing::in_layout_of(*given, stored))?;
        let (stored, given) = (stored.capacity(), given.capacity());
        if stored != given {
            return Err(self.mismatch("capacity", stored.to_string(), given.to_string()));
        }
        Ok(())
    }

    pub fn require_same_placement(&self, stored: &Plan, given: &Plan) -> Result<()> {
        plumbing::check_same_placement(stored, given).map_err(|error| match error {
            bloomline::Error::Mismatch {
                property,
                ours,
                theirs,
                ..
            } => {
                let parameter = if property == "size" {
                    "size in bytes"
                } else {
                    property
                };
                self.mismatch(parameter, ours, theirs)
            }
            other => other.into(),
        })
    }

    /// The values are empty where they are secret.
    fn mismatch(&self, parameter: &'static str, stored: String, given: String) -> Error {
        Error::Mismatch {
            name: self.name.as_str().into(),
            parameter,
            values: (!stored.is_empty()).then_some((stored, given)),
        }
    }
}
