//! What a filter's Redis keys are called. Stored filters depend on these names.
//!
//! | Redis key | Holds |
//! |---|---|
//! | `bloomline:{NAME}` | The record. A time bucket's `NAME` is `NAME:PERIODs:START`, in seconds. |
//! | `bloomline:{NAME:I}:GENERATION` | Shard `I`, from 0: the next `shard_blocks` blocks of `BlockedFilter::as_bytes()`. The last may be shorter. |
//! | `bloomline:{NAME}:lock` | A random id, during a push or creation. It lapses in 5 seconds. |
//! | `bloomline:{NAME}:upload:GENERATION` | Nothing. For an hour, it tells an unfinished upload from a lost filter. |
//! | `bloomline:{NAME:I}:blocks`, `:masks` | Scratch space within an insert's script |

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use crate::net::slot_of;
use crate::{Error, Result};

const MAX_NAME_BYTES: usize = 200;

/// A random name, so that no set of shards is ever mistaken for an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id(pub u64);

impl Id {
    pub fn random() -> Self {
        // The process id keeps forks apart, which inherit the state of `RandomState`.
        Self(RandomState::new().hash_one((SystemTime::now(), std::process::id())))
    }

    pub fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text, 16).ok().map(Self)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// A key in Redis, as opposed to a key in the filter.
pub(crate) struct RedisKey {
    pub text: String,
    pub slot: u16,
}

impl RedisKey {
    fn new(tag: &str, suffix: &str) -> Self {
        Self {
            text: format!("bloomline:{{{tag}}}{suffix}"),
            slot: slot_of(tag),
        }
    }
}

/// What the Redis key of a shard says about it.
pub(crate) struct Shard {
    pub filter: Name,
    pub generation: Id,
    pub key: RedisKey,
}

impl Shard {
    pub fn at(text: &str) -> Option<Self> {
        let (tag, generation) = text.strip_prefix("bloomline:{")?.rsplit_once("}:")?;
        let (filter, index) = tag.rsplit_once(':')?;
        let (filter, generation) = (Name::new(filter).ok()?, Id::parse(generation)?);
        let key = filter.shard(generation, index.parse().ok()?);
        (key.text == text).then_some(Self {
            filter,
            generation,
            key,
        })
    }
}

/// A filter's name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name(String);

impl Name {
    /// A `SCAN` pattern for the record of every filter.
    pub const RECORD_PATTERN: &str = "bloomline:{*}";

    pub fn new(name: &str) -> Result<Self> {
        // A brace would end the hash tag early, and put all shards in one slot.
        if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(['{', '}']) {
            return Err(Error::InvalidArgument(format!(
                "a filter's name must have 1 to {MAX_NAME_BYTES} bytes and no {{ or }}"
            )));
        }
        Ok(Self(name.into()))
    }

    /// The name of the time bucket that covers `period` seconds from `start`.
    pub fn bucket(&self, period: u64, start: u64) -> Result<Self> {
        Self::new(&format!("{}:{period}s:{start}", self.0))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn record(&self) -> RedisKey {
        RedisKey::new(&self.0, "")
    }

    pub fn lock(&self) -> RedisKey {
        RedisKey::new(&self.0, ":lock")
    }

    /// Marks the shards of `upload` as not yet, or never, a filter.
    pub fn upload_mark(&self, upload: Id) -> RedisKey {
        RedisKey::new(&self.0, &format!(":upload:{upload}"))
    }

    /// A shard has the same slot in every generation, so that a merge can combine them in place.
    pub fn shard(&self, generation: Id, shard: usize) -> RedisKey {
        RedisKey::new(&format!("{}:{shard}", self.0), &format!(":{generation}"))
    }

    /// Two keys in the slot of `shard`, which exist only while an insert's script runs.
    pub fn scratch(&self, shard: usize) -> [RedisKey; 2] {
        let tag = format!("{}:{shard}", self.0);
        [":blocks", ":masks"].map(|suffix| RedisKey::new(&tag, suffix))
    }

    /// The filter whose record is at `key`, if it is such a key.
    pub fn of_record(key: &str) -> Option<Self> {
        Self::new(key.strip_prefix("bloomline:{")?.strip_suffix('}')?).ok()
    }

    /// A `SCAN` pattern for the shards of every generation. It also matches those of a filter whose
    /// name goes on after a colon, as a time bucket's does.
    pub fn shard_pattern(&self) -> String {
        let escaped: String = self.0.chars().flat_map(|letter| ['\\', letter]).collect();
        format!("bloomline:{{{escaped}:*}}:*")
    }
}
