//! A filter per period of time. Each is an ordinary filter whose Redis keys expire.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use crate::handle::Handle;
use crate::net::Transport;
use crate::store::{Expiry, Store};
use crate::{Error, Plan, Result, lock};

const CENTURY: Duration = Duration::from_secs(36_525 * 86_400);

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
}

impl<T: Transport> Buckets<T> {
    pub async fn create(store: Store<T>, plan: Plan, schedule: Schedule) -> Result<Arc<Self>> {
        let buckets = Self {
            store,
            plan,
            schedule,
            current: Mutex::new(None),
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
        let handle =
            Handle::create(self.store(start)?, &self.plan, self.schedule.expiry(start)).await?;
        *lock(&self.current) = Some((start, handle.clone()));
        Ok(handle)
    }

    pub async fn at(&self, time: SystemTime) -> Result<Arc<Handle<T>>> {
        let start = self.schedule.start(time);
        Handle::open(self.store(start)?)
            .await
            .map_err(|error| match error {
                Error::NotFound { name } if self.schedule.expiry(start).has_passed() => {
                    Error::Expired { name }
                }
                other => other,
            })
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
