//! The record: one line of text that holds a filter's parameters and names its shards.
//!
//! The record is `field=value` pairs, separated by single spaces, in this order. Ids and `hash` are 16
//! lower-case hex digits, and the rest is decimal. An unknown version, hash or key setting is refused.
//!
//! | Field | Meaning |
//! |---|---|
//! | `bloomline` | The version, which is the filter's layout: 1 or 2 |
//! | `capacity`, `k`, `blocks`, `shard_blocks` | The size |
//! | `seed`, `hash` | The seed, and `KeyHasher::fingerprint()`, which picks the hash |
//! | `key_settings` | `KeySettings::to_bits()` |
//! | `expires` | Milliseconds since 1970, or 0 for never |
//! | `generation` | The random id in the shards' names |
//! | `lineage` | An id that only a merge keeps |
//! | `pushed` | 1 if the lineage began with a replacing push, which clients of other lineages may follow |
//! | `replaces`, `old_blocks`, `old_shard_blocks` | In a handover: the generation to delete, and its size |
//! | `merges`, `upload` | In a handover: the two generations to OR into `generation` |

use std::collections::HashMap;
use std::fmt;

use bloomline::{BlockedFilter, KeySettings, plumbing};

use super::expiry::Expiry;
use super::names::Id;
use super::shards::{BLOCK_BYTES, Sharding};
use crate::Plan;

const MAGIC: &str = "bloomline";
/// A record's version is the layout of its filter, so that a client which knows only the first refuses the other.
const VERSIONS: [u32; 2] = [1, 2];

/// What is left to do after a push, before anyone may use the new generation.
#[derive(Clone, Copy)]
pub(crate) enum Handover {
    /// Delete the shards of `old`.
    Replace { old: Id, sharding: Sharding },
    /// Turn each pair of shards of `old` and `upload` into one of the new generation.
    Merge { old: Id, upload: Id },
}

#[derive(Clone)]
pub(crate) struct Record {
    pub plan: Plan,
    pub sharding: Sharding,
    pub expiry: Expiry,
    /// Names the shards. Every push changes it.
    pub generation: Id,
    /// Stays the same for as long as no key is dropped: a merge keeps it, a replacement does not.
    pub lineage: Id,
    /// Whether the lineage began with a replacing push, and not with an empty new filter.
    pub pushed: bool,
    pub handover: Option<Handover>,
}

impl Record {
    /// Whether a client of `earlier` may carry on here. A filter that was created anew has
    /// forgotten the keys of `earlier` without anyone having asked for that.
    pub fn succeeds(&self, earlier: &Self) -> bool {
        self.pushed || self.lineage == earlier.lineage
    }

    /// Whether both name the same shards, in the same state.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.generation == other.generation && self.handover.is_some() == other.handover.is_some()
    }

    /// The plan after a merge with `other`, whose sorts of timestamp it then holds too.
    pub fn plan_with(&self, other: &Plan) -> Result<Plan, bloomline::Error> {
        let hasher = self.plan.hasher();
        let (mut settings, theirs) = (hasher.key_settings(), other.hasher().key_settings());
        settings.timestamps = settings.timestamps.join(theirs.timestamps)?;
        let builder = BlockedFilter::builder(self.plan.capacity())
            .memory(self.plan.size_in_bytes())
            .k(self.plan.k())
            .layout(self.plan.layout())
            .seed(hasher.seed())
            .key_settings(settings);
        plumbing::with_fingerprint(builder.plan()?, hasher.fingerprint())
    }

    pub fn has_this_format(text: &[u8]) -> bool {
        let starts = VERSIONS.map(|version| format!("{MAGIC}={version} "));
        starts
            .iter()
            .any(|start| text.starts_with(start.as_bytes()))
    }

    /// The error is a reason, to follow "cannot be read:".
    pub fn parse(text: &str) -> Result<Self, String> {
        let fields = Fields(
            text.split(' ')
                .filter_map(|field| field.split_once('='))
                .collect(),
        );
        let version = fields
            .number::<u32>(MAGIC)
            .map_err(|_| "its key holds something else")?;
        if !VERSIONS.contains(&version) {
            return Err(format!(
                "it has format version {version}, and this build reads 1 and 2"
            ));
        }
        let sharding = fields.sharding("")?;
        let key_settings = KeySettings::from_bits(fields.number("key_settings")?)
            .ok_or("it has key settings that this build does not know")?;
        let plan = BlockedFilter::builder(fields.number("capacity")?)
            .memory(sharding.blocks() * BLOCK_BYTES as u64)
            .k(fields.number("k")?)
            .layout(version)
            .seed(fields.number("seed")?)
            .key_settings(key_settings)
            .plan()
            .map_err(|error| error.to_string())?;
        let plan = plumbing::with_fingerprint(plan, fields.id("hash")?.0)
            .map_err(|_| "it was made with another hash function")?;
        let handover = match (fields.id("replaces"), fields.id("merges")) {
            (Ok(old), _) => Some(Handover::Replace {
                old,
                sharding: fields.sharding("old_")?,
            }),
            (_, Ok(old)) => Some(Handover::Merge {
                old,
                upload: fields.id("upload")?,
            }),
            _ => None,
        };
        let record = Self {
            plan,
            sharding,
            expiry: Expiry(fields.number("expires")?),
            generation: fields.id("generation")?,
            lineage: fields.id("lineage")?,
            pushed: fields.number::<u8>("pushed")? == 1,
            handover,
        };
        // Records are compared as text, so each must have just one spelling.
        if record.to_string() != text {
            return Err("its parameters are damaged".into());
        }
        Ok(record)
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            plan,
            sharding,
            expiry,
            generation,
            lineage,
            pushed,
            handover,
        } = self;
        let hasher = plan.hasher();
        write!(
            f,
            "{MAGIC}={} capacity={} k={}",
            plan.layout(),
            plan.capacity(),
            plan.k()
        )?;
        write!(
            f,
            " blocks={} shard_blocks={}",
            sharding.blocks(),
            sharding.shard_blocks()
        )?;
        write!(
            f,
            " seed={} hash={}",
            hasher.seed(),
            Id(hasher.fingerprint())
        )?;
        write!(
            f,
            " key_settings={} expires={}",
            hasher.key_settings().to_bits(),
            expiry.0
        )?;
        write!(
            f,
            " generation={generation} lineage={lineage} pushed={}",
            u8::from(*pushed)
        )?;
        match handover {
            Some(Handover::Replace { old, sharding }) => {
                write!(f, " replaces={old} old_blocks={}", sharding.blocks())?;
                write!(f, " old_shard_blocks={}", sharding.shard_blocks())
            }
            Some(Handover::Merge { old, upload }) => write!(f, " merges={old} upload={upload}"),
            None => Ok(()),
        }
    }
}

struct Fields<'a>(HashMap<&'a str, &'a str>);

impl Fields<'_> {
    fn number<N: std::str::FromStr>(&self, field: &str) -> Result<N, String> {
        self.read(field, |text| text.parse().ok())
    }

    fn id(&self, field: &str) -> Result<Id, String> {
        self.read(field, Id::parse)
    }

    fn sharding(&self, prefix: &str) -> Result<Sharding, String> {
        let blocks = self.number(&format!("{prefix}blocks"))?;
        let shard_blocks = self.number(&format!("{prefix}shard_blocks"))?;
        Ok(Sharding::stored(blocks, shard_blocks)
            .ok_or("its size or shard size is out of range")?)
    }

    fn read<V>(&self, field: &str, parse: impl Fn(&str) -> Option<V>) -> Result<V, String> {
        let value = self.0.get(field).and_then(|text| parse(text));
        value.ok_or_else(|| format!("its field `{field}` is missing or damaged"))
    }
}
