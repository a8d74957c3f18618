//! The blocking API.

pub mod plumbing;
mod transport;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bloomline::{BlockedFilter, Key};

use crate::buckets::Buckets;
use crate::handle::Handle;
use crate::store::{self, Expiry, Store};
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
    /// A filter that the same arguments gave in layout 1 counts as the same, and keeps that layout.
    ///
    /// Before it makes one, it walks over the server's keys as [`list`](Self::list) does, to find
    /// what is left of a lost filter. A flush leaves nothing, so this then makes an empty filter.
    /// Where that would be wrong, use [`open`](Self::open), and [`push`](Self::push) a complete
    /// filter if none is found.
    ///
    /// # Errors
    /// [`Mismatch`](crate::Error::Mismatch) if the stored filter has another plan, and
    /// [`Lost`](crate::Error::Lost) if only shards of it are left. [`push`](Self::push) and
    /// [`purge`](Self::purge) clear those away.
    ///
    /// ```no_run
    /// # use bloomline_redis::RedisFilter;
    /// # let url = "redis://127.0.0.1:6379";
    /// let plan = bloomline::BlockedFilter::builder(1_000_000).fpp(0.001).plan()?;
    /// let seen = RedisFilter::create(url, "seen", plan)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn create(server: impl Into<Server>, name: &str, plan: Plan) -> Result<Self> {
        run(Handle::create(
            Store::new(server.into(), name)?,
            &plan,
            Expiry::NEVER,
        ))
        .map(Self)
    }

    /// [`create`](Self::create), for a filter that Redis deletes when `ttl` has passed.
    ///
    /// Inserts do not put that off, and a filter that is already there keeps its own expiry.
    /// Afterwards its clients get [`Expired`](crate::Error::Expired).
    ///
    /// # Errors
    /// Also [`InvalidArgument`](crate::Error::InvalidArgument) unless `ttl` is from a second to a
    /// century.
    ///
    /// ```no_run
    /// # use bloomline_redis::RedisFilter;
    /// # let url = "redis://127.0.0.1:6379";
    /// let plan = bloomline::BlockedFilter::builder(1_000_000).fpp(0.001).plan()?;
    /// let day = std::time::Duration::from_secs(86_400);
    /// let seen = RedisFilter::create_with_ttl(url, "seen", plan, day)?;
    /// assert!(seen.expires_at().is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn create_with_ttl(
        server: impl Into<Server>,
        name: &str,
        plan: Plan,
        ttl: Duration,
    ) -> Result<Self> {
        run(Handle::create(
            Store::new(server.into(), name)?,
            &plan,
            Expiry::after(ttl)?,
        ))
        .map(Self)
    }

    /// Opens a filter with the parameters that Redis holds.
    ///
    /// # Errors
    /// [`NotFound`](crate::Error::NotFound) if no filter has this name.
    ///
    /// ```no_run
    /// # use bloomline_redis::RedisFilter;
    /// # let url = "redis://127.0.0.1:6379";
    /// # let rebuild = || bloomline::BlockedFilter::new(1000, 0.01);
    /// let seen = match RedisFilter::open(url, "seen") {
    ///     Err(bloomline_redis::Error::NotFound { .. }) => RedisFilter::push(url, "seen", &rebuild()?)?,
    ///     opened => opened?,
    /// };
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn open(server: impl Into<Server>, name: &str) -> Result<Self> {
        run(Handle::open(Store::new(server.into(), name)?)).map(Self)
    }

    /// Stores a copy of `filter` under `name`. One that is there is [replaced](Self::replace),
    /// and its expiry stays.
    ///
    /// ```no_run
    /// # use bloomline_redis::RedisFilter;
    /// # let url = "redis://127.0.0.1:6379";
    /// let mut local = bloomline::BlockedFilter::new(1_000_000, 0.01)?;
    /// local.insert_many(&["ada", "grace"]);
    /// let seen = RedisFilter::push(url, "seen", &local)?;
    /// assert!(seen.contains("ada")?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn push(server: impl Into<Server>, name: &str, filter: &BlockedFilter) -> Result<Self> {
        run(Handle::push(Store::new(server.into(), name)?, filter, None)).map(Self)
    }

    /// [`push`](Self::push), after which the filter expires in `ttl`, whatever expiry it had. To
    /// drop an expiry, delete the filter and push it again.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::Error::InvalidArgument) unless `ttl` is from a second to a century.
    pub fn push_with_ttl(
        server: impl Into<Server>,
        name: &str,
        filter: &BlockedFilter,
        ttl: Duration,
    ) -> Result<Self> {
        let expiry = Some(Expiry::after(ttl)?);
        run(Handle::push(
            Store::new(server.into(), name)?,
            filter,
            expiry,
        ))
        .map(Self)
    }

    /// Stores a copy of `filter`, unless a filter has this name: then it gives `None`.
    ///
    /// Other clients see no filter or the whole one, where [`create`](Self::create) and then
    /// [`union`](Self::union) would show them an empty one. Clients of an earlier filter of this name
    /// do not take this one for it.
    ///
    /// # Errors
    /// [`Lost`](crate::Error::Lost) if shards of an earlier filter are left, as for
    /// [`create`](Self::create).
    ///
    /// ```no_run
    /// # use bloomline_redis::RedisFilter;
    /// # let url = "redis://127.0.0.1:6379";
    /// let mut local = bloomline::BlockedFilter::new(1_000_000, 0.01)?;
    /// local.insert_many(&["ada", "grace"]);
    /// if RedisFilter::push_if_absent(url, "seen", &local)?.is_none() {
    ///     RedisFilter::open(url, "seen")?.union(&local)?;
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn push_if_absent(
        server: impl Into<Server>,
        name: &str,
        filter: &BlockedFilter,
    ) -> Result<Option<Self>> {
        Ok(run(Handle::push_if_absent(
            Store::new(server.into(), name)?,
            filter,
        ))?
        .map(Self))
    }

    /// The names of all filters on the server, time buckets included, in sorted order.
    ///
    /// It walks over all of the server's keys, 1,000 a step, so it takes time in proportion to the
    /// database while other clients go on. It can miss keys whose slot moves meanwhile.
    ///
    /// ```no_run
    /// # use bloomline_redis::RedisFilter;
    /// # let url = "redis://127.0.0.1:6379";
    /// for name in RedisFilter::list(url)? {
    ///     println!("{name}");
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn list(server: impl Into<Server>) -> Result<Vec<String>> {
        run(store::list::<Blocking>(server.into()))
    }

    /// Removes a filter, and any shards of that name that a lost record or a failed push left
    /// behind. Tells whether there was anything to remove.
    ///
    /// It walks over the server's keys, as [`list`](Self::list) does. A push of that name that runs
    /// meanwhile may end in [`Lost`](crate::Error::Lost).
    ///
    /// ```no_run
    /// # use bloomline_redis::RedisFilter;
    /// # let url = "redis://127.0.0.1:6379";
    /// if !RedisFilter::purge(url, "seen")? {
    ///     println!("there was no such filter");
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn purge(server: impl Into<Server>, name: &str) -> Result<bool> {
        run(Store::<Blocking>::new(server.into(), name)?.purge())
    }

    /// Adds `key`.
    pub fn insert<K: Key + ?Sized>(&self, key: &K) -> Result<()> {
        self.insert_many(&[key])
    }

    /// Adds `key`, and tells whether it was absent. Across all clients that is `true` at most once,
    /// until the filter is replaced or Redis loses the insert.
    ///
    /// It is never sent again once it may have counted. After a broken connection or a timeout the
    /// key may be in, and a repeat then gives `false`.
    ///
    /// # Errors
    /// A false positive calls a new key old. Past the capacity, and before the chance of that has
    /// tripled, it gives [`Filter`](crate::Error::Filter) with [`bloomline::Error::OverCapacity`],
    /// whichever clients filled the filter. [`replace`](Self::replace) it with a larger one.
    ///
    /// ```no_run
    /// # let seen = bloomline_redis::RedisFilter::open("redis://127.0.0.1:6379", "seen")?;
    /// if seen.insert_if_new("order-17")? {
    ///     println!("no client has seen this order before");
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn insert_if_new<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        run(self.0.insert_if_new(key))
    }

    /// Adds `keys`, in one round trip for each 10,000. After an error, some of them may be in.
    pub fn insert_many<K: Key>(&self, keys: &[K]) -> Result<()> {
        run(self.0.insert_many(keys, None))
    }

    /// [`insert_if_new`](Self::insert_if_new) for each key, in order. After an error, `out` is
    /// `true` for the keys that Redis confirmed as new. Act on those, as a repeat gives `false` for
    /// them. Any other key may or may not be in.
    ///
    /// A round trip takes up to 10,000 keys, and a sixteenth of the room that the filter has left.
    ///
    /// # Panics
    /// If `keys` and `out` differ in length.
    ///
    /// ```no_run
    /// # let seen = bloomline_redis::RedisFilter::open("redis://127.0.0.1:6379", "seen")?;
    /// let mut new = [false; 3];
    /// seen.insert_many_if_new(&["ada", "grace", "ada"], &mut new)?;
    /// assert!(!new[2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn insert_many_if_new<K: Key>(&self, keys: &[K], out: &mut [bool]) -> Result<()> {
        run(self.0.insert_many_if_new(keys, out))
    }

    /// Whether `key` is probably present. `false` is certain, unless a failover or restart has
    /// dropped the insert.
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        run(self.0.contains(key))
    }

    /// [`contains`](Self::contains) for each key, in one round trip for each 10,000. After an
    /// error, `out` means nothing.
    ///
    /// # Panics
    /// If `keys` and `out` differ in length.
    ///
    /// ```no_run
    /// # let seen = bloomline_redis::RedisFilter::open("redis://127.0.0.1:6379", "seen")?;
    /// seen.insert_many(&[17, 18])?;
    /// let mut found = [false; 2];
    /// seen.contains_many(&[17, 18], &mut found)?;
    /// assert_eq!(found, [true, true]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn contains_many<K: Key>(&self, keys: &[K], out: &mut [bool]) -> Result<()> {
        run(self.0.contains_many(keys, out))
    }

    /// A local copy, with every key that was inserted before the call.
    ///
    /// ```no_run
    /// # let seen = bloomline_redis::RedisFilter::open("redis://127.0.0.1:6379", "seen")?;
    /// seen.pull()?.save("seen.bloom")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn pull(&self) -> Result<BlockedFilter> {
        run(self.0.pull())
    }

    /// Swaps the contents and parameters for those of `filter`, at one instant for all clients.
    ///
    /// Keys inserted before that instant are dropped, even during the upload; to keep them, use
    /// [`union`](Self::union). This also repairs a filter that has lost data. If the seed or key
    /// settings change, a `KeyHash` made before the push panics, as with any other filter.
    ///
    /// ```no_run
    /// # let seen = bloomline_redis::RedisFilter::open("redis://127.0.0.1:6379", "seen")?;
    /// let mut larger = bloomline::BlockedFilter::new(2 * seen.plan().capacity(), 0.01)?;
    /// larger.insert_many(&["ada", "grace"]);
    /// seen.replace(&larger)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn replace(&self, filter: &BlockedFilter) -> Result<()> {
        run(self.0.replace(filter))
    }

    /// Adds the keys of `filter`, at one instant for all clients. No concurrent insert is lost.
    ///
    /// # Errors
    /// [`Mismatch`](crate::Error::Mismatch) if the size, k, seed or key settings differ, and
    /// [`Filter`](crate::Error::Filter) if the result would be over capacity. Nothing has then
    /// changed. Where the two counts of keys add up to more, it [pulls](Self::pull) a copy to see.
    ///
    /// ```no_run
    /// # let seen = bloomline_redis::RedisFilter::open("redis://127.0.0.1:6379", "seen")?;
    /// let mut additions = seen.plan().build()?;
    /// additions.insert_many(&["ada", "grace"]);
    /// seen.union(&additions)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
    ///
    /// A count cannot show crowded blocks, so `uneven` is always `false` and `fpp` is the rate for
    /// keys that hash well. To check `Prehashed` keys, ask a [pulled](Self::pull) copy.
    ///
    /// ```no_run
    /// # let seen = bloomline_redis::RedisFilter::open("redis://127.0.0.1:6379", "seen")?;
    /// let health = seen.health()?;
    /// if health.over_capacity {
    ///     println!("{} keys, so the rate is now {}", health.estimated_keys, health.fpp);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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

    /// When the filter expires, if it has a time to live or is a time bucket.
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
    /// Creates or opens the current bucket. Every new bucket gets `plan`.
    ///
    /// It walks over the server's keys, as [`RedisFilter::list`] does, to learn which buckets have
    /// shards. One of those that turns out to lack its record is [`Lost`](crate::Error::Lost).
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
    /// [`Expired`](crate::Error::Expired) if it is too old, and [`Lost`](crate::Error::Lost) if this
    /// client has seen it and it is gone. Otherwise [`NotFound`](crate::Error::NotFound) if it is not
    /// there: nobody used that period, or Redis lost the bucket before this client saw it.
    pub fn at(&self, time: SystemTime) -> Result<RedisFilter> {
        run(self.0.at(time)).map(RedisFilter)
    }

    /// Whether `key` is probably in the current bucket or in the `periods - 1` before it.
    ///
    /// The current period has only begun, so to cover seven whole days, ask for eight. The buckets'
    /// false-positive rates add up. The next period's bucket is asked too, in case a writer's clock
    /// is ahead. A bucket that is not there counts as empty, unless this client has seen it or its
    /// shards.
    ///
    /// # Errors
    /// [`Lost`](crate::Error::Lost) if a shard that the key needs is gone, or a bucket that this
    /// client has seen. [`InvalidArgument`](crate::Error::InvalidArgument) if `periods` is 0, over
    /// 10,000, or more than the schedule retains.
    ///
    /// ```no_run
    /// # fn example(active: bloomline_redis::RedisBuckets) -> Result<(), bloomline_redis::Error> {
    /// active.current()?.insert("ada")?;
    /// assert!(active.contains_recent("ada", 7)?);
    /// # Ok(())
    /// # }
    /// ```
    pub fn contains_recent<K: Key + ?Sized>(&self, key: &K, periods: u32) -> Result<bool> {
        run(self.0.contains_recent(key, periods))
    }

    /// [`contains_recent`](Self::contains_recent) for each key. Once the buckets are open, that is one
    /// round trip per node for up to 10,000 keys and 100,000 keys times buckets. After an error, `out`
    /// means nothing.
    ///
    /// # Panics
    /// If `keys` and `out` differ in length.
    pub fn contains_many_recent<K: Key>(
        &self,
        keys: &[K],
        periods: u32,
        out: &mut [bool],
    ) -> Result<()> {
        run(self.0.contains_many_recent(keys, periods, out))
    }
}
