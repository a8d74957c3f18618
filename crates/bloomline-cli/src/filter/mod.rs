//! Filter files of either format, behind what the commands need of them.

mod advice;
mod guava;
mod keys;
mod kind;
mod native;
mod remote;
mod state;

use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use advice::{explain, warn_if_growth_ends};
pub use guava::{Funnel, Guava, Strategy};
pub use keys::{KeyOptions, rule_for};
pub use kind::{Budget, Kind, Sizing, parse_seed};
pub use native::Native;
pub use remote::Remote;

use keys::BothWays;

use crate::input::{Batch, Input, KeyRule};
use crate::report::Report;

/// A filter that takes lines as keys. They must have passed its [`rule`](Self::rule).
pub trait LineFilter {
    fn rule(&self, purpose: Purpose) -> KeyRule;
    fn insert(&mut self, batch: &Batch) -> Result<()>;
    fn contains(&mut self, batch: &Batch, answers: &mut [bool]) -> Result<()>;

    /// Inserts all of `input`, and returns how many keys that was.
    fn insert_all(&mut self, input: &Input, rule: KeyRule) -> Result<u64> {
        let mut count = 0;
        input.for_each_batch("Adding", rule, |batch| {
            count += batch.len() as u64;
            self.insert(batch)
        })?;
        Ok(count)
    }
}

/// A filter that lives in a file.
pub trait FilterFile: LineFilter {
    /// Replaces the file in one step. The caller holds its [`Lock`](crate::lock::Lock).
    fn write(&self, path: &Path) -> Result<()>;
    fn describe(&self, report: &mut Report);
    /// Returns whether it warned.
    fn warn_if_overfull(&self) -> bool;

    fn save(&self, path: &Path) -> Result<()> {
        self.write(path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        self.warn_if_overfull();
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Write,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum Format {
    Bloomline,
    /// The bytes of Guava's BloomFilter.writeTo
    Guava,
}

#[derive(clap::Args)]
pub struct FormatOption {
    /// The format of the filter files
    #[arg(long, value_enum, default_value_t = Format::Bloomline, ignore_case = true, help_heading = "Guava")]
    pub format: Format,
}

/// A file's format, and how lines become its keys.
#[derive(clap::Args)]
pub struct FileOptions {
    #[command(flatten)]
    pub keys: KeyOptions,

    #[command(flatten)]
    format: FormatOption,

    /// The funnel that Java uses for this filter; the file does not record it
    #[arg(long, value_enum, ignore_case = true, help_heading = "Guava")]
    #[arg(required_if_eq("format", "guava"), conflicts_with = "KeyOptions")]
    funnel: Option<Funnel>,
}

impl FileOptions {
    /// The funnel, if the format is Guava's.
    pub fn funnel(&self) -> Result<Option<Funnel>> {
        let is_guava = self.format.format == Format::Guava;
        ensure!(
            is_guava == self.funnel.is_some(),
            "--funnel and --format guava go together"
        );
        Ok(self.funnel)
    }

    pub fn load(&self, path: &Path) -> Result<Box<dyn FilterFile>> {
        Ok(match self.funnel()? {
            Some(funnel) => Box::new(Guava::load(path, funnel)?),
            None => Box::new(Native::load(path, &self.keys)?),
        })
    }
}
