//! The async API, for tokio.

mod transport;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bloomline::{BlockedFilter, Key};

use crate::buckets::Buckets;
use crate::handle::Handle;
use crate::store::{self, Expiry, Store};
use crate::{Health, Plan, Result, Schedule, Server};
use transport::Tokio;

/// [`RedisFilter`](crate::RedisFilter) for a tokio runtime with I/O and time enabled.
///
/// Tasks and clones share one connection per node. Dropping a call's future is as safe as a
/// timeout: a write may or may not have happened.
///
/// ```no_run
/// # async fn example() -> Result<(), bloomline_redis::Error> {
/// use bloomline_redis::AsyncRedisFilter;
///
/// let seen = AsyncRedisFilter::open("redis://127.0.0.1:6379", "seen").await?;
/// if seen.insert_if_new("order-17").await? {
///     println!("first sight");
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct AsyncRedisFilter(Arc<Handle<Tokio>>);

impl AsyncRedisFilter {
    /// See [`RedisFilter::create`](crate::RedisFilter::create).
    pub async fn create(server: impl Into<Server>, name: &str, plan: Plan) -> Result<Self> {
        Handle::create(Store::new(server.into(), name)?, &plan, Expiry::NEVER)
            .await
            .map(Self)
    }

    /// See [`RedisFilter::create_with_ttl`](crate::RedisFilter::create_with_ttl).
    pub async fn create_with_ttl(
        server: impl Into<Server>,
        name: &str,
        plan: Plan,
        ttl: Duration,
    ) -> Result<Self> {
        Handle::create(Store::new(server.into(), name)?, &plan, Expiry::after(ttl)?)
            .await
            .map(Self)
    }

    /// See [`RedisFilter::open`](crate::RedisFilter::open).
    pub async fn open(server: impl Into<Server>, name: &str) -> Result<Self> {
        Handle::open(Store::new(server.into(), name)?)
            .await
            .map(Self)
    }

    /// See [`RedisFilter::push`](crate::RedisFilter::push).
    pub async fn push(
        server: impl Into<Server>,
        name: &str,
        filter: &BlockedFilter,
    ) -> Result<Self> {
        Handle::push(Store::new(server.into(), name)?, filter, None)
            .await
            .map(Self)
    }

    /// See [`RedisFilter::push_with_ttl`](crate::RedisFilter::push_with_ttl).
    pub async fn push_with_ttl(
        server: impl Into<Server>,
        name: &str,
        filter: &BlockedFilter,
        ttl: Duration,
    ) -> Result<Self> {
        let expiry = Some(Expiry::after(ttl)?);
        Handle::push(Store::new(server.into(), name)?, filter, expiry)
            .await
            .map(Self)
    }

    /// See [`RedisFilter::push_if_absent`](crate::RedisFilter::push_if_absent).
    pub async fn push_if_absent(
        server: impl Into<Server>,
        name: &str,
        filter: &BlockedFilter,
    ) -> Result<Option<Self>> {
        Ok(
            Handle::push_if_absent(Store::new(server.into(), name)?, filter)
                .await?
                .map(Self),
        )
    }

    /// See [`RedisFilter::list`](crate::RedisFilter::list).
    pub async fn list(server: impl Into<Server>) -> Result<Vec<String>> {
        store::list::<Tokio>(server.into()).await
    }

    /// See [`RedisFilter::purge`](crate::RedisFilter::purge).
    pub async fn purge(server: impl Into<Server>, name: &str) -> Result<bool> {
        Store::<Tokio>::new(server.into(), name)?.purge().await
    }

    /// See [`RedisFilter::insert`](crate::RedisFilter::insert).
    pub async fn insert<K: Key + ?Sized>(&self, key: &K) -> Result<()> {
        self.insert_many(&[key]).await
    }

    /// See [`RedisFilter::insert_if_new`](crate::RedisFilter::insert_if_new).
    pub async fn insert_if_new<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        self.0.insert_if_new(key).await
    }

    /// See [`RedisFilter::insert_many`](crate::RedisFilter::insert_many).
    pub async fn insert_many<K: Key>(&self, keys: &[K]) -> Result<()> {
        self.0.insert_many(keys, None).await
    }

    /// See [`RedisFilter::insert_many_if_new`](crate::RedisFilter::insert_many_if_new).
    pub async fn insert_many_if_new<K: Key>(&self, keys: &[K], out: &mut [bool]) -> Result<()> {
        self.0.insert_many_if_new(keys, out).await
    }

    /// See [`RedisFilter::contains`](crate::RedisFilter::contains).
    pub async fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        self.0.contains(key).await
    }

    /// See [`RedisFilter::contains_many`](crate::RedisFilter::contains_many).
    pub async fn contains_many<K: Key>(&self, keys: &[K], out: &mut [bool]) -> Result<()> {
        self.0.contains_many(keys, out).await
    }

    /// See [`RedisFilter::pull`](crate::RedisFilter::pull).
    pub async fn pull(&self) -> Result<BlockedFilter> {
        self.0.pull().await
    }

    /// See [`RedisFilter::replace`](crate::RedisFilter::replace).
    pub async fn replace(&self, filter: &BlockedFilter) -> Result<()> {
        self.0.replace(filter).await
    }

    /// See [`RedisFilter::union`](crate::RedisFilter::union).
    pub async fn union(&self, filter: &BlockedFilter) -> Result<()> {
        self.0.union(filter).await
    }

    /// See [`RedisFilter::clear`](crate::RedisFilter::clear).
    pub async fn clear(&self) -> Result<()> {
        self.0.clear().await
    }

    /// See [`RedisFilter::delete`](crate::RedisFilter::delete).
    pub async fn delete(self) -> Result<()> {
        self.0.delete().await
    }

    /// See [`RedisFilter::health`](crate::RedisFilter::health).
    pub async fn health(&self) -> Result<Health> {
        self.0.health().await
    }

    /// See [`RedisFilter::name`](crate::RedisFilter::name).
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// See [`RedisFilter::plan`](crate::RedisFilter::plan).
    pub fn plan(&self) -> Plan {
        self.0.plan()
    }

    /// See [`RedisFilter::shard_count`](crate::RedisFilter::shard_count).
    pub fn shard_count(&self) -> usize {
        self.0.shard_count()
    }

    /// See [`RedisFilter::expires_at`](crate::RedisFilter::expires_at).
    pub fn expires_at(&self) -> Option<SystemTime> {
        self.0.expires_at()
    }
}

/// [`RedisBuckets`](crate::RedisBuckets) for a tokio runtime with I/O and time enabled.
#[derive(Clone, Debug)]
pub struct AsyncRedisBuckets(Arc<Buckets<Tokio>>);

impl AsyncRedisBuckets {
    /// See [`RedisBuckets::create`](crate::RedisBuckets::create).
    pub async fn create(
        server: impl Into<Server>,
        name: &str,
        plan: Plan,
        schedule: Schedule,
    ) -> Result<Self> {
        Buckets::create(Store::new(server.into(), name)?, plan, schedule)
            .await
            .map(Self)
    }

    /// See [`RedisBuckets::current`](crate::RedisBuckets::current).
    pub async fn current(&self) -> Result<AsyncRedisFilter> {
        self.0.current().await.map(AsyncRedisFilter)
    }

    /// See [`RedisBuckets::at`](crate::RedisBuckets::at).
    pub async fn at(&self, time: SystemTime) -> Result<AsyncRedisFilter> {
        self.0.at(time).await.map(AsyncRedisFilter)
    }

    /// See [`RedisBuckets::contains_recent`](crate::RedisBuckets::contains_recent).
    pub async fn contains_recent<K: Key + ?Sized>(&self, key: &K, periods: u32) -> Result<bool> {
        self.0.contains_recent(key, periods).await
    }

    /// See [`RedisBuckets::contains_many_recent`](crate::RedisBuckets::contains_many_recent).
    pub async fn contains_many_recent<K: Key>(
        &self,
        keys: &[K],
        periods: u32,
        out: &mut [bool],
    ) -> Result<()> {
        self.0.contains_many_recent(keys, periods, out).await
    }
}
