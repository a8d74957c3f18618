//! A filter per period of time. Each is an ordinary filter whose Redis keys expire.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use bloomline::Key;

use crate::handle::Handle;
use crate::net::Transport;
use crate::store::{CENTURY, Expiry, Name, Shard, Store};
use crate::{Error, Plan, Result, lock};

/// The most periods that one lookup spans, and that a client remembers buckets for.
const MAX_PERIODS: u32 = 10_000;
/// A bucket that is created this soon after its start has no predecessor worth a scan, which would
/// hold up every client at each new period.
const FRESH: Duration = Duration::from_secs(60);

/// How time is cut into buckets, and how long they are kept.
///
/// Buckets start at whole periods since 1970, so daily ones start at midnight UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    period: u64,
    retention: u64,
}

impl Schedule {
    /// A bucket for each `period`, which expires `retention` after its period ends.
    ///
    /// # Errors
    /// Both must be whole seconds, from one second to a century.
    pub fn new(period: Duration, retention: Duration) -> Result<Self> {
        let seconds = |what, duration: Duration| {
            if duration.is_zero() || duration.subsec_nanos() != 0 || duration > CENTURY {
                return Err(Error::InvalidArgument(format!(
                    "the {what} must be whole seconds, from one second to a century, not {duration:?}"
                )));
            }
            Ok(duration.as_secs())
        };
        Ok(Self {
            period: seconds("period", period)?,
            retention: seconds("retention", retention)?,
        })
    }

    /// The start of the bucket that covers `time`, in seconds since 1970.
    fn start(self, time: SystemTime) -> u64 {
        let seconds = time
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default()
            .as_secs();
        seconds - seconds % self.period
    }

    /// The starts of the bucket that covers `time` and of those before it, `periods` in all. The
    /// next one's comes first, as a writer whose clock is ahead is already filling it.
    fn recent(self, time: SystemTime, periods: u32) -> Result<impl Iterator<Item = u64>> {
        let kept = (self.retention / self.period + 1).min(MAX_PERIODS.into());
        if !(1..=kept).contains(&periods.into()) {
            return Err(Error::InvalidArgument(format!(
                "a lookup spans 1 to {kept} periods, not {periods}: no more than are retained, and at most {MAX_PERIODS}"
            )));
        }
        let latest = self.start(time) + self.period;
        Ok((0..=periods.into()).map_while(move |age: u64| latest.checked_sub(age * self.period)))
    }

    fn expiry(self, start: u64) -> Expiry {
        Expiry((start + self.period + self.retention).saturating_mul(1000))
    }
}

pub(crate) struct Buckets<T> {
    store: Store<T>,
    plan: Plan,
    schedule: Schedule,
    /// The bucket in use, and its start.
    current: Mutex<Option<(u64, Arc<Handle<T>>)>>,
    /// The buckets that this client has found, by their starts. It can tell that one of these was
    /// lost, and not just never used, even if nothing is left of it.
    seen: Mutex<BTreeMap<u64, Arc<Handle<T>>>>,
    /// The shards that were there when this client began, of buckets that it has yet to look at.
    /// They show a loss from before its time.
    traces: Mutex<BTreeMap<Name, Arc<[Shard]>>>,
}

impl<T: Transport> Buckets<T> {
    pub async fn create(store: Store<T>, plan: Plan, schedule: Schedule) -> Result<Arc<Self>> {
        let mut traces = BTreeMap::<_, Vec<_>>::new();
        for shard in store.published_shards(|name| *name != store.name).await? {
            traces.entry(shard.filter.clone()).or_default().push(shard);
        }
        let traces = traces
            .into_iter()
            .map(|(name, shards)| (name, shards.into()));
        let buckets = Self {
            store,
            plan,
            schedule,
            current: Mutex::new(None),
            seen: Mutex::default(),
            traces: Mutex::new(traces.collect()),
        };
        buckets.current().await?;
        Ok(Arc::new(buckets))
    }

    pub async fn current(&self) -> Result<Arc<Handle<T>>> {
        let start = self.schedule.start(SystemTime::now());
        if let Some((cached, handle)) = &*lock(&self.current)
            && *cached == start
        {
            return Ok(handle.clone());
        }
        // One that was seen and is gone must not come back empty.
        let seen = lock(&self.seen).get(&start).cloned();
        if let Some(handle) = seen {
            handle.refresh().await?;
        }
        let (store, expiry) = (self.store(start)?, self.schedule.expiry(start));
        let maybe_lost = lock(&self.traces).contains_key(&store.name)
            || SystemTime::now() > SystemTime::UNIX_EPOCH + Duration::from_secs(start) + FRESH;
        let handle = Handle::create_with(store, &self.plan, expiry, maybe_lost).await?;
        *lock(&self.current) = Some((start, handle.clone()));
        self.remember(start, &handle);
        Ok(handle)
    }

    pub async fn at(&self, time: SystemTime) -> Result<Arc<Handle<T>>> {
        let start = self.schedule.start(time);
        let seen = lock(&self.seen).get(&start).cloned();
        match seen {
            Some(handle) => handle.refresh().await.map(|()| handle),
            None => self.open(start).await,
        }
    }

    pub async fn contains_recent<K: Key + ?Sized>(&self, key: &K, periods: u32) -> Result<bool> {
        let mut found = [false];
        self.contains_many_recent(&[key], periods, &mut found)
            .await?;
        Ok(found[0])
    }

    pub async fn contains_many_recent<K: Key>(
        &self,
        keys: &[K],
        periods: u32,
        found: &mut [bool],
    ) -> Result<()> {
        loop {
            let now = SystemTime::now();
            match self.try_contains_many(now, periods, keys, found).await {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                // The period ended during the call, and took the oldest bucket with it.
                Err(Error::Expired { .. })
                    if self.schedule.start(now) != self.schedule.start(SystemTime::now()) => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Gives `false` if it came upon buckets that it had not seen. It has then opened them.
    async fn try_contains_many<K: Key>(
        &self,
        now: SystemTime,
        periods: u32,
        keys: &[K],
        found: &mut [bool],
    ) -> Result<bool> {
        let (mut handles, mut unseen, mut names) = (Vec::new(), Vec::new(), Vec::new());
        for start in self.schedule.recent(now, periods)? {
            if let Some(handle) = lock(&self.seen).get(&start) {
                self.require_retention(handle, start, periods)?;
                handles.push(handle.clone());
            } else {
                unseen.push(start);
                names.push(self.store(start)?.name);
            }
        }
        let traced: Vec<_> = (unseen.iter().zip(&names))
            .filter(|(_, name)| lock(&self.traces).contains_key(name))
            .collect();
        for &(&start, _) in &traced {
            match self.open(start).await {
                Ok(_) | Err(Error::NotFound { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        if !traced.is_empty() {
            return Ok(false);
        }
        let appeared =
            Handle::any_contains(&self.store.router, &handles, &names, keys, found).await?;
        for &index in &appeared {
            self.open(unseen[index]).await?;
        }
        Ok(appeared.is_empty())
    }

    /// If writers keep buckets for fewer periods than are asked, the expired ones would count as empty.
    fn require_retention(&self, bucket: &Handle<T>, start: u64, periods: u32) -> Result<()> {
        let needed =
            Expiry((start + u64::from(periods) * self.schedule.period).saturating_mul(1000));
        if bucket
            .expires_at()
            .is_none_or(|time| Some(time) >= needed.time())
        {
            return Ok(());
        }
        Err(Error::InvalidArgument(format!(
            "bucket {:?} was created with a retention too short for a lookup of {periods} periods",
            bucket.name()
        )))
    }

    async fn open(&self, start: u64) -> Result<Arc<Handle<T>>> {
        let store = self.store(start)?;
        let opened = Handle::open(self.store(start)?).await;
        match opened {
            Ok(ref handle) => self.remember(start, handle),
            Err(Error::NotFound { name }) if self.schedule.expiry(start).has_passed() => {
                return Err(Error::Expired { name });
            }
            Err(Error::NotFound { .. }) => {
                let shards = lock(&self.traces).get(&store.name).cloned();
                store.refuse_leftovers(&shards.unwrap_or_default()).await?;
            }
            Err(error) => return Err(error),
        }
        lock(&self.traces).remove(&store.name);
        opened
    }

    fn remember(&self, start: u64, handle: &Arc<Handle<T>>) {
        let Schedule { period, retention } = self.schedule;
        let span = retention.min(u64::from(MAX_PERIODS) * period);
        let oldest = self.schedule.start(SystemTime::now()).saturating_sub(span);
        let mut seen = lock(&self.seen);
        seen.entry(start).or_insert_with(|| handle.clone());
        *seen = seen.split_off(&oldest);
    }

    fn store(&self, start: u64) -> Result<Store<T>> {
        let name = self.store.name.bucket(self.schedule.period, start)?;
        Ok(Store {
            router: self.store.router.clone(),
            name,
        })
    }
}

impl<T> fmt::Debug for Buckets<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}, {:?}", self.store.name.as_str(), self.schedule)
    }
}
