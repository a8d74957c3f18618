//! An open filter: the calls that users make, and how they follow a push to the next generation.

mod budget;
mod generation;
mod lookup;
mod probe;
mod write;

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use bloomline::plumbing::assert_one_answer_each;
use bloomline::{BlockedFilter, Key};

use crate::net::Transport;
use crate::store::{Access, Change, Expiry, Record, Store};
use crate::{Error, Health, Plan, Result, lock};
pub(crate) use generation::Answers;
use generation::Generation;

/// Keys in one round trip. This bounds the buffers of client and server, whatever the batch.
const KEYS_PER_ROUND: usize = 10_000;
/// How often one call starts over because of a push before it gives up.
const MAX_RESTARTS: u32 = 20;

pub(crate) struct Handle<T> {
    store: Store<T>,
    generation: Mutex<Arc<Generation>>,
}

impl<T: Transport> Handle<T> {
    pub async fn create(store: Store<T>, plan: &Plan, expiry: Expiry) -> Result<Arc<Self>> {
        Self::create_with(store, plan, expiry, true).await
    }

    /// See [`Change::Create`] for `maybe_lost`.
    pub async fn create_with(
        store: Store<T>,
        plan: &Plan,
        expiry: Expiry,
        maybe_lost: bool,
    ) -> Result<Arc<Self>> {
        let (record, created) = store
            .publish(Change::Create {
                plan,
                bytes: None,
                expiry,
                maybe_lost,
            })
            .await?;
        if !created {
            store.require_same_plan(&record.plan, plan)?;
        }
        Ok(Self::new(store, record))
    }

    pub async fn open(store: Store<T>) -> Result<Arc<Self>> {
        let record = store.read_existing(Access::Lookups).await?;
        Ok(Self::new(store, record))
    }

    pub async fn push(
        store: Store<T>,
        filter: &BlockedFilter,
        expiry: Option<Expiry>,
    ) -> Result<Arc<Self>> {
        let (plan, bytes) = (&filter.plan(), Some(filter.as_bytes()));
        let (record, _) = store
            .publish(Change::Replace {
                plan,
                bytes,
                known: None,
                expiry,
            })
            .await?;
        Ok(Self::new(store, record))
    }

    pub async fn push_if_absent(
        store: Store<T>,
        filter: &BlockedFilter,
    ) -> Result<Option<Arc<Self>>> {
        let (plan, bytes) = (&filter.plan(), Some(filter.as_bytes()));
        let (record, created) = store
            .publish(Change::Create {
                plan,
                bytes,
                expiry: Expiry::NEVER,
                maybe_lost: true,
            })
            .await?;
        Ok(created.then(|| Self::new(store, record)))
    }

    fn new(store: Store<T>, record: Record) -> Arc<Self> {
        let generation = Mutex::new(Arc::new(Generation::new(&store.name, record)));
        Arc::new(Self { store, generation })
    }

    pub fn name(&self) -> &str {
        self.store.name.as_str()
    }

    pub fn plan(&self) -> Plan {
        self.generation().record.plan
    }

    pub fn shard_count(&self) -> usize {
        self.generation().record.sharding.count()
    }

    pub fn expires_at(&self) -> Option<SystemTime> {
        self.generation().record.expiry.time()
    }

    pub async fn insert_if_new<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        let mut new = [false];
        self.insert_many_if_new(&[key], &mut new).await?;
        Ok(new[0])
    }

    pub async fn insert_many_if_new<K: Key>(&self, keys: &[K], new: &mut [bool]) -> Result<()> {
        let in_doubt = &mut [];
        self.insert_many(keys, Some(Answers { new, in_doubt }))
            .await
    }

    pub async fn insert_many<K: Key>(
        &self,
        keys: &[K],
        mut answers: Option<Answers<'_>>,
    ) -> Result<()> {
        if let Some(answers) = &mut answers {
            assert_one_answer_each(keys, answers.new);
            answers.new.fill(false);
        }
        let mut call = self.call().await?;
        let mut unsent = 0..keys.len();
        let mut round = Vec::new();
        let mut is_checked = false;
        loop {
            // Keys were rightly called old only if the filter still has room afterwards.
            let calls_old = |answers: &Answers| answers.new.contains(&false);
            let is_sent = unsent.is_empty() && round.is_empty();
            if is_sent && (is_checked || !answers.as_ref().is_some_and(calls_old)) {
                return Ok(());
            }
            let (generation, store) = (call.generation.clone(), &self.store);
            let step = async {
                let most = match answers {
                    Some(_) => generation.room(store).await?.min(KEYS_PER_ROUND),
                    None => KEYS_PER_ROUND,
                };
                is_checked = is_sent;
                round.extend(unsent.by_ref().take(most.saturating_sub(round.len())));
                (generation.insert(store, keys, &mut round, answers.as_mut())).await
            };
            if let Err(error) = step.await {
                call.follow(error).await?;
                // A merge carries over the keys that got in, and repeating those would turn their
                // "new" into "not new". A replacement has dropped them.
                if call.generation.record.lineage != generation.record.lineage {
                    call.count_restart()?;
                    unsent = 0..keys.len();
                    round.clear();
                }
            }
        }
    }

    pub async fn pull(&self) -> Result<BlockedFilter> {
        let mut call = self.call().await?;
        loop {
            match call.generation.pull(&self.store).await {
                Ok(filter) => return Ok(filter),
                Err(error) => call.restart(error).await?,
            }
        }
    }

    pub async fn health(&self) -> Result<Health> {
        let mut call = self.call().await?;
        loop {
            match call.generation.health(&self.store, u64::MAX).await {
                Ok(health) => return Ok(health),
                Err(error) => call.restart(error).await?,
            }
        }
    }

    pub async fn replace(&self, filter: &BlockedFilter) -> Result<()> {
        let known = &self.generation().record;
        let (plan, bytes) = (&filter.plan(), Some(filter.as_bytes()));
        self.publish(Change::Replace {
            plan,
            bytes,
            known: Some(known),
            expiry: None,
        })
        .await
    }

    pub async fn clear(&self) -> Result<()> {
        // This handle may not have seen the latest push, and with it the latest plan.
        let known = self
            .store
            .read()
            .await?
            .unwrap_or_else(|| self.generation().record.clone());
        self.publish(Change::Replace {
            plan: &known.plan,
            bytes: None,
            known: Some(&known),
            expiry: None,
        })
        .await
    }

    pub async fn union(&self, filter: &BlockedFilter) -> Result<()> {
        let held = self.health().await?.estimated_keys;
        let known = &self.generation().record;
        self.store
            .require_same_placement(&known.plan, &filter.plan())?;
        if held.saturating_add(filter.health().estimated_keys) > known.plan.capacity() {
            // Only the bits can tell how far the two overlap.
            self.pull().await?.union(filter)?;
        }
        self.publish(Change::Merge { filter, known }).await?;
        // A lost shard stays lost, and then its share of `filter` did not arrive.
        self.health().await.map(drop)
    }

    pub async fn delete(&self) -> Result<()> {
        self.store.delete().await.map(drop)
    }

    /// Catches up with pushes, and fails if the filter is gone or was created anew.
    pub async fn refresh(&self) -> Result<()> {
        let known = &self.generation().record;
        let record = self.store.read_for(Access::Lookups).await?;
        let record = record.filter(|next| next.succeeds(known));
        self.adopt(
            record.ok_or_else(|| self.store.missing(&self.store.name.record(), known.expiry))?,
        );
        Ok(())
    }

    async fn publish(&self, change: Change<'_>) -> Result<()> {
        self.adopt(self.store.publish(change).await?.0);
        Ok(())
    }

    fn generation(&self) -> Arc<Generation> {
        lock(&self.generation).clone()
    }

    fn adopt(&self, record: Record) -> Arc<Generation> {
        let mut current = lock(&self.generation);
        if !current.record.is_same_as(&record) {
            *current = Arc::new(Generation::new(&self.store.name, record));
        }
        current.clone()
    }

    async fn call(&self) -> Result<Call<'_, T>> {
        let mut call = Call {
            access: Access::Any,
            ..self.lookup_call()
        };
        let record = &call.generation.record;
        if record.handover.is_some() {
            let gone = self.store.missing(&self.store.name.record(), record.expiry);
            call.follow(gone).await?;
        }
        Ok(call)
    }

    fn lookup_call(&self) -> Call<'_, T> {
        Call {
            handle: self,
            access: Access::Lookups,
            generation: self.generation(),
            restarts: 0,
        }
    }
}

impl<T: Transport> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

/// One call's view of the filter. It answers from a single generation, or starts over.
struct Call<'a, T> {
    handle: &'a Handle<T>,
    access: Access,
    generation: Arc<Generation>,
    restarts: u32,
}

impl<T: Transport> Call<'_, T> {
    async fn restart(&mut self, error: Error) -> Result<()> {
        self.follow(error).await?;
        self.count_restart()
    }

    /// Moves on to the current generation if a push explains `error`, and otherwise returns it.
    async fn follow(&mut self, error: Error) -> Result<()> {
        // A push may also have put off the expiry that this client knows of.
        let (Error::Lost { .. } | Error::Expired { .. }) = error else {
            return Err(error);
        };
        let known = &self.generation.record;
        let record = self.handle.store.read_for(self.access).await?;
        let successor = record.filter(|next| !next.is_same_as(known) && next.succeeds(known));
        self.generation = self.handle.adopt(successor.ok_or(error)?);
        Ok(())
    }

    fn count_restart(&mut self) -> Result<()> {
        self.restarts += 1;
        if self.restarts > MAX_RESTARTS {
            return Err(Error::Contended {
                name: self.handle.name().into(),
            });
        }
        Ok(())
    }
}
