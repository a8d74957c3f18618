//! One face for no filter, an embedded one and one in Redis.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use bloomline::{BlockedFilter, ConcurrentFilter};
use bloomline_redis::{AsyncRedisFilter, Error, Server};

const REDIS_TIMEOUT: Duration = Duration::from_secs(1);

/// Where the filter lives.
pub enum Mode {
    None,
    Embedded,
    Redis(Server),
}

impl Mode {
    /// The error leaves out `text`, as a mistyped URL may hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(match text.to_lowercase().as_str() {
            "none" => Self::None,
            "embedded" => Self::Embedded,
            url if url.contains("://") => Self::Redis(Server::new(text).timeout(REDIS_TIMEOUT)),
            _ => bail!("--filter takes none, embedded, or a URL such as redis://127.0.0.1:6379"),
        })
    }

    /// Whether several instances see each other's inserts.
    pub fn is_shared(&self) -> bool {
        matches!(self, Self::Redis(_))
    }

    /// Puts `ids` to use. In Redis it replaces the filter `name`, for all instances at once.
    pub async fn publish(&self, name: &str, ids: BlockedFilter) -> Result<IdFilter, Error> {
        Ok(match self {
            Self::None => IdFilter::None,
            Self::Embedded => IdFilter::Embedded(Arc::new(ids.into())),
            Self::Redis(server) => {
                IdFilter::Redis(AsyncRedisFilter::push(server, name, &ids).await?)
            }
        })
    }
}

/// A cheap handle on the filter of the ids that exist.
#[derive(Clone)]
pub enum IdFilter {
    /// Passes every id.
    None,
    Embedded(Arc<ConcurrentFilter>),
    Redis(AsyncRedisFilter),
}

impl IdFilter {
    pub async fn insert(&self, id: i64) -> Result<(), Error> {
        match self {
            Self::None => {}
            Self::Embedded(filter) => filter.insert(&id),
            Self::Redis(filter) => filter.insert(&id).await?,
        }
        Ok(())
    }

    pub async fn contains(&self, id: i64) -> Result<bool, Error> {
        match self {
            Self::None => Ok(true),
            Self::Embedded(filter) => Ok(filter.contains(&id)),
            Self::Redis(filter) => filter.contains(&id).await,
        }
    }

    pub async fn contains_all(&self, ids: &[i64]) -> Result<bool, Error> {
        let mut found = vec![true; ids.len()];
        match self {
            Self::None => {}
            Self::Embedded(filter) => filter.contains_many(ids, &mut found),
            Self::Redis(filter) => filter.contains_many(ids, &mut found).await?,
        }
        Ok(!found.contains(&false))
    }

    pub fn capacity(&self) -> u64 {
        match self {
            Self::None => 0,
            Self::Embedded(filter) => filter.capacity(),
            Self::Redis(filter) => filter.plan().capacity(),
        }
    }
}
