//! Filters in bloomline's own format.

mod build;

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use bloomline::plumbing::overwrite;
use bloomline::{
    Ability, DynFilter, Error, FileInfo, FilterKind, Key, KeyHasher, KeySorts, KeyType, MaybeMapped,
};

use super::destination::check_target;
use super::interface::FilterFile;
use super::keyed::{Keyed, Operation, Store};
use super::keys::KeyOptions;
use super::merging::WrongSize;
use super::state::{describe_health, describe_plan, describe_window, warn_if_over};
use crate::report::Report;
use crate::{console, interrupt};

pub type Native = Keyed<MaybeMapped>;

impl Native {
    pub fn of(filter: DynFilter) -> Result<Self> {
        Self::new(filter.into(), &KeyOptions::default())
    }

    pub fn create(plan: bloomline::Plan<DynFilter>) -> Result<Self> {
        let mut filter = Self::of(plan.build()?)?;
        filter.keys_at_most = 0;
        Ok(filter)
    }

    pub fn load(path: &Path, options: &KeyOptions) -> Result<Self> {
        Self::opened(path, DynFilter::load(path).map(Into::into), options)
    }

    /// Opens it for queries that read only the pages they need.
    #[allow(unsafe_code)]
    pub fn map(path: &Path, options: &KeyOptions) -> Result<Self> {
        // SAFETY: bloomline replaces a file and never writes into it. `--mmap` says that its user
        // must keep other programs from doing so.
        Self::opened(path, unsafe { MaybeMapped::map(path, false) }, options)
    }

    /// Checks the file, and reports its parameters and health.
    pub fn describe(path: &Path, report: &mut Report) -> Result<()> {
        let filter = Self::load(path, &KeyOptions::default())?.store;
        let health = filter.health();
        report.text("format", "bloomline");
        report.text("kind", filter.kind());
        report.size(filter.size_in_bytes() as u64);
        describe_plan(filter.plan(), filter.capacity(), report);
        describe_window(&filter, report);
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

    /// Has any error name `path` once.
    fn opened(
        path: &Path,
        store: Result<MaybeMapped, Error>,
        options: &KeyOptions,
    ) -> Result<Self> {
        let filter = match store {
            Ok(store) => Self::new(store, options),
            Err(error @ Error::Io(_)) => return Err(error.into()),
            Err(_) if bloomline_guava::is_guava_file(path) => Err(anyhow!(
                "this is a Guava filter; build, add, query, merge and info take it with --format guava"
            )),
            Err(error) => Err(error.into()),
        };
        filter.with_context(|| path.display().to_string())
    }

    /// Saves without looking at its health.
    pub fn write(&self, path: &Path) -> Result<()> {
        check_target(path, || self.store.is_blank())?;
        // The error starts with the path.
        overwrite(&self.store, path).map_err(|error| anyhow!("cannot write {error}"))
    }

    /// Stores `--key-type` in a filter that has no type, on its way to `destination`.
    pub fn store_key_type(&mut self, destination: &str) -> Result<()> {
        if self.store.key_settings() != self.settings {
            self.store.get_mut()?.set_key_settings(self.settings);
            console::warn(format_args!(
                "{destination} will hold {}; any key that a service inserted as another type \
                 will not be found in it",
                self.settings
            ));
        }
        Ok(())
    }

    pub fn merge(&mut self, other: &mut Self, intersect: bool) -> Result<()> {
        if self.is_untyped() != other.is_untyped() {
            ensure!(
                ![self.settings.key_type, other.settings.key_type].contains(&KeyType::Unspecified),
                "only one of them says what type its keys are; pass --key-type to declare it for both"
            );
            self.store_key_type("the result")?;
            other.store_key_type("the result")?;
        }
        let merged = if intersect {
            self.store.get_mut()?.intersect(&other.store)
        } else {
            self.store.get_mut()?.union(&other.store)
        };
        merged.map_err(|error| match error {
            Error::Mismatch {
                property: "size" | "k",
                ..
            } if self.capacity() != other.capacity() => WrongSize(error.to_string()).into(),
            Error::Mismatch {
                property: "layout", ..
            } => anyhow!("{error}, by `build --layout 1`"),
            Error::MergeBreaksRate { kind, .. } if kind != FilterKind::Compact => {
                WrongSize::overfull().into()
            }
            error => error.into(),
        })
    }

    pub fn warn_if_overfull(&self) {
        if !self.store.kind().can(Ability::Grow) && self.keys_at_most > self.capacity() {
            warn_if_over(self.store.health(), self.capacity());
        }
    }
}

impl Store for MaybeMapped {
    fn hasher(&self) -> KeyHasher {
        DynFilter::hasher(self)
    }

    fn check(&self, sorts: KeySorts) -> Result<()> {
        Ok(DynFilter::check(self, sorts)?)
    }

    fn apply(
        &mut self,
        operation: Operation,
        keys: &[impl Key],
        answers: &mut [bool],
    ) -> Result<()> {
        match operation {
            Operation::Contains => {
                self.check(keys.first().map(Key::sorts).unwrap_or_default())?;
                self.contains_many(keys, answers);
            }
            Operation::Insert => self.get_mut()?.try_insert_many(keys)?,
            // A repeat would renew its key, and a line that keeps coming would never be new again.
            Operation::InsertIfNew if self.kind().can(Ability::Expire) => {
                self.apply(Operation::Contains, keys, answers)?;
                let absent = keys.iter().zip(&*answers).filter(|&(_, &found)| !found);
                let absent = Vec::from_iter(absent.map(|(key, _)| key));
                let mut is_new = vec![false; absent.len()];
                let inserted = self.get_mut()?.try_insert_many_if_new(&absent, &mut is_new);
                let mut is_new = is_new.into_iter();
                for answer in answers {
                    *answer = !*answer && is_new.next() == Some(true);
                }
                inserted?;
            }
            Operation::InsertIfNew => self.get_mut()?.try_insert_many_if_new(keys, answers)?,
        }
        Ok(())
    }
}

impl FilterFile for Native {
    fn save(&self, path: &Path) -> Result<()> {
        interrupt::put_off();
        self.write(path)?;
        self.warn_if_overfull();
        Ok(())
    }

    fn capacity(&self) -> u64 {
        self.store.capacity()
    }

    fn keys(&self) -> Option<u64> {
        let health = self.store.health();
        (!health.saturated).then_some(health.estimated_keys)
    }
}
