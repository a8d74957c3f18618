//! Filters in bloomline's own format.

mod format;

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use bloomline::plumbing::keep_time;
use bloomline::{DynFilter, Error, FilterKind, Key, KeyHasher, KeyType, Mapped};

use super::format::other_format;
use super::interface::FilterFile;
use super::keyed::{Keyed, Operation, Store};
use super::keys::KeyOptions;
use super::merging::WrongSize;
use super::state::warn_if_over;
use crate::console;

pub use format::NativeFormat;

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

    fn is_empty(&self) -> bool {
        self.store.health().fill_ratio == 0.0
    }
}
