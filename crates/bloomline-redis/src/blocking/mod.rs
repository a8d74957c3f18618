//! The blocking API.

mod transport;

use std::sync::Arc;
use std::time::SystemTime;

use bloomline::{BlockedFilter, Key};

use crate::buckets::Buckets;
use crate::handle::Handle;
use crate::store::{Expiry, Store};
use crate::{Health, Plan, Result, Schedule, Server};
use transport::{Blocking, run};

/// A Bloom filter in Redis or Valkey.
///
/// Threads can share one, and clones share its connections. It reconnects by itself, so it stays
/// usable after an error. Every call that reaches Redis can fail with the [`Error`](crate::Error)
/// of a connection, timeout or server, and every call that touches a lost shard fails with
/// [`Lost`](crate::Error::Lost).
#[derive(Clone, Debug)]
pub struct RedisFilter(Arc<Handle<Blocking>>);

impl RedisFilter {
    /// Creates an empty filter, or opens it if it is there. Clients that race get the same one.
    ///
    /// After a flush this makes an empty filter. Where that would be wrong, use
    /// [`open`](Self::open), and [`push`](Self::push) a complete filter if none is found.
    ///
    /// # Errors
    /// [`Mismatch`](crate::Error::Mismatch) if the stored filter has another plan.
    pub fn create(server: impl Into<Server>, name: &str, plan: Plan) -> Result<Self> {
        run(Handle::create(
            Store::new(server.into(), name)?,
            &plan,
            Expiry::NEVER,
        ))
        .map(Self)
    }

    /// Opens a filter with the parameters that Redis holds.
    ///
    /// # Errors
    /// [`NotFound`](crate::Error::NotFound) if no filter has this name.
    pub fn open(server: impl Into<Server>, name: &str) -> Result<Self> {
        run(Handle::open(Store::new(server.into(), name)?)).map(Self)
    }

    /// Stores a copy of `filter` under `name`. One that is there is [replaced](Self::replace).
    pub fn push(server: impl Into<Server>, name: &str, filter: &BlockedFilter) -> Result<Self> {
        run(Handle::push(Store::new(server.into(), name)?, filter)).map(Self)
    }

    /// Adds `key`.
    pub fn insert<K: Key + ?Sized>(&self, key: &K) -> Result<()> {
        self.insert_many(&[key])
    }

    /// Adds `key`, and tells whether it was absent. Across all clients that is `true` at most once.
    ///
    /// It is never sent twice. After a broken connection or a timeout the key may be in, and a
    /// repeat then gives `false`.
    pub fn insert_if_new<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        run(self.0.insert_if_new(key))
    }

    /// Adds `keys`, in one round trip for each 10,000. After an error, some of them may be in.
    pub fn insert_many<K: Key>(&self, keys: &[K]) -> Result<()> {
        run(self.0.insert_many(keys, None))
    }

    /// [`insert_if_new`](Self::insert_if_new) for each key, in order. After an error, some keys may
    /// be in, and `out` means nothing.
    ///
    /// # Panics
    /// If `keys` and `out` differ in length.
    pub fn insert_many_if_new<K: Key>(&self, keys: &[K], out: &mut [bool]) -> Result<()> {
        run(self.0.insert_many(keys, Some(out)))
    }

    /// Whether `key` is probably present. `false` is certain.
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        run(self.0.contains(key))
    }

    /// [`contains`](Self::contains) for each key, in one round trip for each 10,000. After an
    /// error, `out` means nothing.
    ///
    /// # Panics
    /// If `keys` and `out` differ in length.
    pub fn contains_many<K: Key>(&self, keys: &[K], out: &mut [bool]) -> Result<()> {
        run(self.0.contains_many(keys, out))
    }

    /// A local copy, with every key that was inserted before the call.
    pub fn pull(&self) -> Result<BlockedFilter> {
        run(self.0.pull())
    }

    /// Swaps the contents and parameters for those of `filter`, at one instant for all clients.
    ///
    /// Keys inserted before that instant are dropped, even during the upload; to keep them, use
    /// [`union`](Self::union). This also repairs a filter that has lost data.
    pub fn replace(&self, filter: &BlockedFilter) -> Result<()> {
        run(self.0.replace(filter))
    }

    /// Adds the keys of `filter`, at one instant for all clients. No concurrent insert is lost.
    ///
    /// # Errors
    /// [`Mismatch`](crate::Error::Mismatch) if the size, k, seed or key settings differ.
    pub fn union(&self, filter: &BlockedFilter) -> Result<()> {
        run(self.0.union(filter))
    }

    /// [Replaces](Self::replace) the filter with an empty one.
    pub fn clear(&self) -> Result<()> {
        run(self.0.clear())
    }

    /// Removes the filter from Redis. Its other clients then get [`Lost`](crate::Error::Lost).
    pub fn delete(self) -> Result<()> {
        run(self.0.delete())
    }

    /// How full the filter is, and about how many distinct keys it holds. The servers count the
    /// bits, so none of them travel. This checks every shard.
    pub fn health(&self) -> Result<Health> {
        run(self.0.health())
    }

    /// The filter's name.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The capacity, size, k, seed and key settings, as of this client's last call.
    pub fn plan(&self) -> Plan {
        self.0.plan()
    }

    /// The number of Redis strings that hold the bits, as of this client's last call.
    pub fn shard_count(&self) -> usize {
        self.0.shard_count()
    }

    /// When the filter expires, if it is a time bucket.
    pub fn expires_at(&self) -> Option<SystemTime> {
        self.0.expires_at()
    }
}

/// A [`RedisFilter`] for each period of time, which Redis deletes when it is old.
///
/// ```no_run
/// use std::time::{Duration, SystemTime};
/// use bloomline::BlockedFilter;
/// use bloomline_redis::{RedisBuckets, Schedule};
///
/// const DAY: Duration = Duration::from_secs(86_400);
/// let plan = BlockedFilter::builder(1_000_000).fpp(0.01).plan()?;
/// let schedule = Schedule::new(DAY, 7 * DAY)?;
/// let active = RedisBuckets::create("redis://127.0.0.1:6379", "active", plan, schedule)?;
///
/// active.current()?.insert("ada")?;
/// let yesterday = active.at(SystemTime::now() - DAY)?.health()?.estimated_keys;
/// # Ok::<(), bloomline_redis::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RedisBuckets(Arc<Buckets<Blocking>>);

impl RedisBuckets {
    /// Creates or opens the current bucket. Every bucket gets `plan`.
    pub fn create(
        server: impl Into<Server>,
        name: &str,
        plan: Plan,
        schedule: Schedule,
    ) -> Result<Self> {
        run(Buckets::create(
            Store::new(server.into(), name)?,
            plan,
            schedule,
        ))
        .map(Self)
    }

    /// The bucket for now, by this machine's clock. Only a period's first call reaches Redis, to
    /// create or open it, so call this for each use.
    pub fn current(&self) -> Result<RedisFilter> {
        run(self.0.current()).map(RedisFilter)
    }

    /// Opens the bucket that covers `time`.
    ///
    /// # Errors
    /// [`Expired`](crate::Error::Expired) if it is too old, and otherwise
    /// [`NotFound`](crate::Error::NotFound) if it is not there.
    pub fn at(&self, time: SystemTime) -> Result<RedisFilter> {
        run(self.0.at(time)).map(RedisFilter)
    }
}
