//! Filter files in bloomline's own format.

use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use bloomline::{DynFilter, Error, FilterKind, Key, KeyHasher, KeyType, Mapped};

use super::interface::{FilterFile, LineFilter};
use super::keyed::{Keyed, Operation, Store};
use super::keys::KeyOptions;
use super::state::{describe_health, describe_plan, warn_if_over};
use crate::console;
use crate::report::Report;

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

    /// Opens a filter for queries that read only the pages they need. One that cannot be mapped is loaded.
    #[allow(unsafe_code)]
    pub fn map(path: &Path, options: &KeyOptions) -> Result<Box<dyn LineFilter>> {
        // SAFETY: bloomline replaces a file and never writes into it. `--mmap` says that its user
        // must keep other programs from doing so.
        match path.is_file().then(|| unsafe { DynFilter::map(path) }) {
            None | Some(Err(Error::Unsupported { .. })) => Ok(Box::new(Self::load(path, options)?)),
            Some(mapped) => Ok(Box::new(opened(path, mapped, options)?)),
        }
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

    pub fn merge(&mut self, other: &mut Self, intersect: bool) -> Result<()> {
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
        Ok(if intersect {
            self.store.intersect(&other.store)
        } else {
            self.store.union(&other.store)
        }?)
    }

    /// Returns whether it warned.
    pub fn warn_if_overfull(&self) -> bool {
        let grows = self.store.kind() == FilterKind::Scalable;
        !grows
            && self.keys_at_most > self.capacity()
            && warn_if_over(self.store.health(), self.capacity())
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
        Err(_) if bloomline_guava::is_guava_file(path) => Err(anyhow!(
            "this is a Guava filter; build, add, query, merge and info take it with --format guava"
        )),
        Err(error) => Err(error.into()),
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
        if self.period().is_some() {
            self.rotate_to(SystemTime::now())?;
        }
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
        // The error starts with the path.
        self.store
            .save(path)
            .map_err(|error| anyhow!("cannot write {error}"))?;
        self.warn_if_overfull();
        Ok(())
    }

    fn describe(&self, report: &mut Report) {
        let health = self.store.health();
        report.text("format", "bloomline");
        report.text("kind", self.store.kind());
        report.size(self.store.size_in_bytes() as u64);
        describe_plan(self.store.plan(), self.capacity(), report);
        describe_health(health, report);
        report.flag("uneven", health.uneven);
    }

    fn capacity(&self) -> u64 {
        self.store.capacity()
    }
}
