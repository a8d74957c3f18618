//! `bloomline remove`

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::filter::{FilterFile, KeyOptions, LineFilter, Native, Purpose};
use crate::input::Input;
use crate::lock::Lock;
use crate::{console, quantity};

/// Remove keys from a counting filter
///
/// Remove only keys that were added, and each no more often than it was added. Removing a false
/// positive can make the filter miss other keys.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloomline build banned.txt --kind counting -o banned.bloom
  bloomline remove banned.bloom pardoned.txt")]
pub struct Remove {
    /// The filter to update
    file: PathBuf,

    #[command(flatten)]
    input: Input,

    #[command(flatten)]
    keys: KeyOptions,
}

impl Remove {
    pub fn run(self) -> Result<()> {
        self.input.ensure_distinct_from(&self.file)?;
        let _lock = Lock::acquire(&self.file)?;
        let mut filter = Native::load(&self.file, &self.keys)?;
        let rule = filter.rule(Purpose::Write);
        let counting = filter
            .as_counting()
            .with_context(|| self.file.display().to_string())?;

        let mut absent = 0;
        self.input.for_each_batch("Removing", rule, |batch| {
            absent += batch
                .keys()
                .iter()
                .filter(|key| !counting.remove(key))
                .count() as u64;
            Ok(())
        })?;
        if absent > 0 {
            let absent = quantity::count(absent);
            console::warn(format_args!(
                "skipped {absent} of the keys as not in the filter"
            ));
        }
        filter.save(&self.file)
    }
}
