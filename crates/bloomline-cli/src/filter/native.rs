//! Filter files in bloomline's own format.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use bloomline::plumbing::keep_time;
use bloomline::{
    Builder, DynFilter, Error, FileInfo, FilterKind, Key, KeyHasher, KeyType, Mapped, Prehashed,
};

use super::format::other_format;
use super::interface::{Built, FilterFile, Format, LineFilter, Purpose};
use super::keyed::{Keyed, Operation, Store};
use super::keys::{KeyOptions, rule_for};
use super::merging::{Merging, WrongSize};
use super::sizing::Recipe;
use super::state::{describe_health, describe_plan, warn_if_over};
use crate::console;
use crate::input::{Input, KeyRule};
use crate::report::Report;
use crate::spool::Spool;

pub struct NativeFormat<'a>(pub &'a KeyOptions);

impl Format for NativeFormat<'_> {
    fn load(&self, path: &Path) -> Result<Box<dyn FilterFile>> {
        Ok(Box::new(Native::load(path, self.0)?))
    }

    /// A filter that cannot be mapped is loaded.
    #[allow(unsafe_code)]
    fn map(&self, path: &Path) -> Result<Box<dyn LineFilter>> {
        // SAFETY: bloomline replaces a file and never writes into it. `--mmap` says that its user
        // must keep other programs from doing so.
        match path.is_file().then(|| unsafe { DynFilter::map(path) }) {
            None | Some(Err(Error::Unsupported { .. })) => Ok(self.load(path)?),
            Some(mapped) => Ok(Box::new(opened(path, mapped, self.0)?)),
        }
    }

    fn describe(&self, path: &Path, report: &mut Report) -> Result<()> {
        let filter = Native::load(path, self.0)?.store;
        let health = filter.health();
        report.text("format", "bloomline");
        report.text("kind", filter.kind());
        report.size(filter.size_in_bytes() as u64);
        describe_plan(filter.plan(), filter.capacity(), report);
        describe_health(health, report);
        report.flag("uneven", health.uneven);
        // A pipe is used up by now.
        if path.is_file() {
            let header = FileInfo::read(path)?;
            report.number("format_version", header.version);
            report.text("checksum", format_args!("{:08x}", header.checksum));
        }
        Ok(())
    }

    fn build(&self, recipe: &Recipe, input: &Input) -> Result<Built> {
        let create = |capacity| Native::create(self.builder(recipe, capacity).plan()?);
        if let Some(built) = recipe.fill(input, self.rule(), create)? {
            return Ok(built);
        }
        // A filter for one key hashes as any other does, and refuses a bad rate before the list is used up.
        let hasher = self.builder(recipe, 1).plan()?.hasher();
        let spool = Spool::fill(input, self.rule(), |batch, hashes| {
            let keys = batch.keys_iter();
            hashes.extend(keys.map(|key| key.hash_key(&hasher).to_le_bytes()));
        })?;
        let (mut filter, keys) = (create(spool.count)?, spool.count);
        spool.drain(|hashes| {
            let hashes = hashes
                .iter()
                .map(|&hash| Prehashed(u64::from_le_bytes(hash)));
            filter.insert_hashes(&Vec::from_iter(hashes))
        })?;
        Ok((Box::new(filter), keys))
    }

    fn merge(&self, files: &Merging) -> Result<Box<dyn FilterFile>> {
        files.fold(
            |path| Native::load(path, self.0),
            |merged, other| merged.merge(other, files.intersect),
        )
    }
}

impl NativeFormat<'_> {
    fn rule(&self) -> KeyRule {
        rule_for(self.0.for_new_filter(), Purpose::Write)
    }

    fn builder(&self, recipe: &Recipe, capacity: u64) -> Builder<DynFilter> {
        DynFilter::builder(capacity.max(1))
            .kind(recipe.kind.unwrap_or(FilterKind::Blocked))
            .fpp(recipe.fpp)
            .seed(recipe.seed.unwrap_or_default())
            .key_settings(self.0.for_new_filter())
    }
}

pub type Native = Keyed<DynFilter>;

impl Native {
    pub fn create(plan: bloomline::Plan<DynFilter>) -> Result<Self> {
        let mut filter = Self::new(plan.build()?, &KeyOptions::default())?;
        filter.keys_at_most = 0;
        Ok(filter)
    }

    pub fn load(path: &Path, options: &KeyOptions) -> Result<Self> {
        opened(path, DynFilter::load(path), options)
    }

    /// Saves without looking at its health.
    pub fn write(&self, path: &Path) -> Result<()> {
        // The error starts with the path.
        (self.store.save(path)).map_err(|error| anyhow!("cannot write {error}"))
    }

    /// Stores `--key-type` in a filter that has no type, on its way to `destination`.
    pub fn store_key_type(&mut self, destination: &str) {
        if self.store.key_settings() != self.settings {
            self.store.set_key_settings(self.settings);
            console::warn(format_args!(
                "{destination} will hold {}; any key that a service inserted as another type \
                 will not be found in it",
                self.settings
            ));
        }
    }

    fn merge(&mut self, other: &mut Self, intersect: bool) -> Result<()> {
        if self.is_untyped() != other.is_untyped() {
            ensure!(
                ![self.settings, other.settings]
                    .iter()
                    .any(|s| s.key_type == KeyType::Unspecified),
                "only one of them says what type its keys are; pass --key-type to declare it for both"
            );
            self.store_key_type("the result");
            other.store_key_type("the result");
        }
        let merged = if intersect {
            self.store.intersect(&other.store)
        } else {
            self.store.union(&other.store)
        };
        merged.map_err(|error| match error {
            Error::Mismatch {
                property: "size" | "k",
                ..
            } if self.capacity() != other.capacity() => WrongSize(error.to_string()).into(),
            Error::MergeBreaksRate { kind, .. } if kind != FilterKind::Compact => {
                WrongSize::overfull().into()
            }
            error => error.into(),
        })
    }

    pub fn warn_if_overfull(&self) {
        if self.store.kind() != FilterKind::Scalable && self.keys_at_most > self.capacity() {
            warn_if_over(self.store.health(), self.capacity());
        }
    }
}

/// Has any error name `path` once.
fn opened<S: Store>(
    path: &Path,
    store: Result<S, Error>,
    options: &KeyOptions,
) -> Result<Keyed<S>> {
    let filter = match store {
        Ok(store) => Keyed::new(store, options),
        Err(error @ Error::Io(_)) => return Err(error.into()),
        Err(error) => Err(other_format(path).map_or(error.into(), anyhow::Error::msg)),
    };
    filter.with_context(|| path.display().to_string())
}

impl Store for DynFilter {
    fn hasher(&self) -> KeyHasher {
        self.hasher()
    }

    fn apply(
        &mut self,
        operation: Operation,
        keys: &[impl Key],
        answers: &mut [bool],
    ) -> Result<()> {
        // A key's age counts from the filter's clock, which stood still while it lay in its file.
        keep_time(self);
        match operation {
            Operation::Contains => self.contains_many(keys, answers),
            Operation::Insert => self.try_insert_many(keys)?,
            Operation::InsertIfNew => self.try_insert_many_if_new(keys, answers)?,
            Operation::Remove => self.remove_many(keys, answers)?,
        }
        Ok(())
    }
}

impl Store for Mapped<DynFilter> {
    fn hasher(&self) -> KeyHasher {
        DynFilter::hasher(self)
    }

    fn apply(
        &mut self,
        operation: Operation,
        keys: &[impl Key],
        answers: &mut [bool],
    ) -> Result<()> {
        ensure!(
            operation == Operation::Contains,
            "a mapped filter cannot be changed"
        );
        self.contains_many(keys, answers);
        Ok(())
    }
}

impl FilterFile for Native {
    fn save(&self, path: &Path) -> Result<()> {
        self.write(path)?;
        self.warn_if_overfull();
        Ok(())
    }

    fn capacity(&self) -> u64 {
        self.store.capacity()
    }
}
