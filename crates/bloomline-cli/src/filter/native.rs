//! Filter files in bloomline's own format, whose kind is known only at run time.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bloomline::{
    BlockedFilter, Builder, ClassicFilter, CompactFilter, CountingFilter, FileInfo, Filter,
    FilterKind, Health, KeyHasher, KeySettings, KeyType, Prehashed, RotatingFilter, ScalableFilter,
};

use super::state::{describe_health, describe_plan, warn_if_over};
use super::{BothWays, FilterFile, KeyOptions, Kind, LineFilter, Purpose, rule_for};
use crate::input::{Batch, KeyRule};
use crate::report::Report;

enum Any {
    Blocked(BlockedFilter),
    Compact(CompactFilter),
    Classic(ClassicFilter),
    Counting(CountingFilter),
    Rotating(RotatingFilter),
    Scalable(ScalableFilter),
}

/// Evaluates `$body` for whichever filter `$any` holds. A scalable one may have a body of its own.
macro_rules! with {
    ($any:expr, $filter:ident => $body:expr) => {
        with!($any, $filter => $body, scalable => $body)
    };
    ($any:expr, $filter:ident => $body:expr, scalable => $scalable:expr) => {
        match $any {
            Any::Blocked($filter) => $body,
            Any::Compact($filter) => $body,
            Any::Classic($filter) => $body,
            Any::Counting($filter) => $body,
            Any::Rotating($filter) => $body,
            Any::Scalable($filter) => $scalable,
        }
    };
}

/// Evaluates `$body` with the hashes of a batch if it has them, and otherwise with its keys.
macro_rules! with_keys {
    ($batch:expr, $keys:ident => $body:expr) => {
        if let Some($keys) = $batch.hashes() {
            $body
        } else {
            let $keys = &$batch.keys();
            $body
        }
    };
}

pub struct Native {
    any: Any,
    /// No more keys than this are in it. While it is within capacity, no scan need check that.
    keys_at_most: u64,
    both_ways: BothWays,
}

impl Native {
    pub fn new(kind: Kind, capacity: u64, fpp: f64, seed: u64, keys: KeySettings) -> Result<Self> {
        fn sized<K: bloomline::kind::Kind>(capacity: u64, fpp: f64) -> Builder<Filter<K>> {
            Filter::builder(capacity).fpp(fpp)
        }
        let mut any = match kind {
            Kind::Blocked => Any::Blocked(sized(capacity, fpp).seed(seed).build()?),
            Kind::Compact => Any::Compact(sized(capacity, fpp).seed(seed).build()?),
            Kind::Classic => Any::Classic(sized(capacity, fpp).seed(seed).build()?),
            Kind::Counting => Any::Counting(sized(capacity, fpp).seed(seed).build()?),
            Kind::Scalable => Any::Scalable(sized(capacity, fpp).seed(seed).build()?),
        };
        with!(&mut any, filter => filter.set_key_settings(keys));
        Ok(Self {
            any,
            keys_at_most: 0,
            both_ways: BothWays::default(),
        })
    }

    pub fn load(path: &Path, options: &KeyOptions) -> Result<Self> {
        let load = || -> Result<Any> {
            let mut any = read(path)?;
            with!(&mut any, filter => filter.set_key_settings(options.reconcile(filter.key_settings())?));
            Ok(any)
        };
        Ok(load().with_context(|| path.display().to_string())?.into())
    }

    pub fn kind(&self) -> FilterKind {
        match self.any {
            Any::Blocked(_) => FilterKind::Blocked,
            Any::Compact(_) => FilterKind::Compact,
            Any::Classic(_) => FilterKind::Classic,
            Any::Counting(_) => FilterKind::Counting,
            Any::Rotating(_) => FilterKind::Rotating,
            Any::Scalable(_) => FilterKind::Scalable,
        }
    }

    pub fn capacity(&self) -> u64 {
        with!(&self.any, filter => filter.capacity())
    }

    /// The capacity and rate that it was built for.
    pub fn planned(&self) -> (u64, f64) {
        with!(&self.any, filter => (filter.plan().capacity(), filter.plan().fpp()))
    }

    pub fn health(&self) -> Health {
        with!(&self.any, filter => filter.health())
    }

    fn key_settings(&self) -> KeySettings {
        with!(&self.any, filter => filter.key_settings())
    }

    pub fn hasher(&self) -> KeyHasher {
        with!(&self.any, filter => filter.hasher())
    }

    /// Inserts what its [`hasher`](Self::hasher) made, in little-endian bytes.
    pub fn insert_hashes(&mut self, hashes: &[[u8; 8]]) -> Result<()> {
        let keys: Vec<_> = hashes
            .iter()
            .map(|&hash| Prehashed(u64::from_le_bytes(hash)))
            .collect();
        with!(&mut self.any,
            filter => filter.insert_many(&keys),
            scalable => filter.insert_many(&keys)?
        );
        self.keys_at_most = self.keys_at_most.saturating_add(keys.len() as u64);
        Ok(())
    }

    pub fn insert_if_new(&mut self, batch: &Batch, is_new: &mut [bool]) -> Result<()> {
        with_keys!(batch, keys => with!(&mut self.any,
            filter => filter.insert_many_if_new(keys, is_new),
            scalable => filter.insert_many_if_new(keys, is_new)?
        ));
        self.keys_at_most = self.keys_at_most.saturating_add(batch.len() as u64);
        Ok(())
    }

    pub fn as_counting(&mut self) -> Result<&mut CountingFilter> {
        let kind = self.kind();
        let Any::Counting(filter) = &mut self.any else {
            bail!("a {kind} filter cannot remove keys; build it with --kind counting");
        };
        Ok(filter)
    }

    pub fn as_blocked(&self) -> Result<&BlockedFilter> {
        let Any::Blocked(filter) = &self.any else {
            bail!(
                "this is a {} filter; build it with --kind blocked",
                self.kind()
            );
        };
        Ok(filter)
    }

    pub fn merge(&mut self, other: &Self, intersect: bool) -> Result<()> {
        let is_open = |filter: &Self| filter.key_settings().key_type == KeyType::Unspecified;
        ensure!(
            is_open(self) == is_open(other),
            "only one of them says whether its keys are text or integers; \
             pass --key-type text or --key-type int to declare it for both"
        );
        let (kind, other_kind) = (self.kind(), other.kind());
        ensure!(
            kind == other_kind,
            "the filters differ in kind: {kind} against {other_kind}"
        );
        Ok(match (&mut self.any, &other.any, intersect) {
            (Any::Blocked(ours), Any::Blocked(theirs), false) => ours.union(theirs),
            (Any::Compact(ours), Any::Compact(theirs), false) => ours.union(theirs),
            (Any::Classic(ours), Any::Classic(theirs), false) => ours.union(theirs),
            (Any::Counting(ours), Any::Counting(theirs), false) => ours.union(theirs),
            (Any::Blocked(ours), Any::Blocked(theirs), true) => ours.intersect(theirs),
            (Any::Classic(ours), Any::Classic(theirs), true) => ours.intersect(theirs),
            (Any::Counting(ours), Any::Counting(theirs), true) => ours.intersect(theirs),
            (.., true) => bail!("{kind} filters cannot be intersected"),
            (.., false) => bail!("{kind} filters cannot be merged"),
        }?)
    }
}

fn read(path: &Path) -> Result<Any> {
    // The header is read first and the whole file after it, which a pipe does not allow.
    ensure!(
        path.metadata()?.is_file(),
        "a filter is read from a regular file"
    );
    ensure!(
        !bloomline_guava::is_guava_file(path),
        "this is a Guava filter; build, add, query, merge and info take it with --format guava"
    );
    Ok(match FileInfo::read(path)?.kind {
        FilterKind::Blocked => Any::Blocked(Filter::load(path)?),
        FilterKind::Compact => Any::Compact(Filter::load(path)?),
        FilterKind::Classic => Any::Classic(Filter::load(path)?),
        FilterKind::Counting => Any::Counting(Filter::load(path)?),
        FilterKind::Rotating => Any::Rotating(Filter::load(path)?),
        FilterKind::Scalable => Any::Scalable(Filter::load(path)?),
        kind => bail!("this command cannot read a {kind} filter"),
    })
}

impl From<Any> for Native {
    fn from(any: Any) -> Self {
        Self {
            any,
            keys_at_most: u64::MAX,
            both_ways: BothWays::default(),
        }
    }
}

impl From<BlockedFilter> for Native {
    fn from(filter: BlockedFilter) -> Self {
        Any::Blocked(filter).into()
    }
}

impl LineFilter for Native {
    fn rule(&self, purpose: Purpose) -> KeyRule {
        KeyRule {
            hasher: Some(self.hasher()),
            ..rule_for(self.key_settings(), purpose)
        }
    }

    fn insert(&mut self, batch: &Batch) -> Result<()> {
        with_keys!(batch, keys => with!(&mut self.any,
            filter => filter.insert_many(keys),
            scalable => filter.insert_many(keys)?
        ));
        self.keys_at_most = self.keys_at_most.saturating_add(batch.len() as u64);
        Ok(())
    }

    fn contains(&mut self, batch: &Batch, answers: &mut [bool]) -> Result<()> {
        with_keys!(batch, keys => with!(&self.any, filter => filter.contains_many(keys, answers)));
        self.both_ways
            .retry_as_integers(self.key_settings(), batch, answers, |integers, found| {
                with!(&self.any, filter => filter.contains_many(integers, found));
                Ok(())
            })
    }
}

impl FilterFile for Native {
    fn write(&self, path: &Path) -> Result<()> {
        Ok(with!(&self.any, filter => filter.save(path))?)
    }

    fn describe(&self, report: &mut Report) {
        report.text("format", "bloomline");
        report.text("kind", self.kind());
        report.size(with!(&self.any, filter => filter.size_in_bytes()) as u64);
        with!(&self.any, filter => describe_plan(filter.plan(), filter.capacity(), report));
        describe_health(self.health(), report);
    }

    fn warn_if_overfull(&self) -> bool {
        let may_be_over =
            self.kind() != FilterKind::Scalable && self.keys_at_most > self.capacity();
        may_be_over && warn_if_over(self.health(), self.capacity())
    }
}
