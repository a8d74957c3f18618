//! `bloomline remove`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bloomline::FilterKind;
use bloomline::plumbing::check_removal;

use crate::filter::{FilterFile, KeyOptions, LineFilter, Native, Purpose, lock};
use crate::input::Input;
use crate::{console, quantity};

/// Remove keys from a counting filter
///
/// Remove only keys that were added, and each no more often than it was added. Removing a false
/// positive can make the filter miss other keys, so a list with many absent keys is refused.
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
        let _lock = lock(&self.file)?;
        let mut filter = Native::load(&self.file, &self.keys)?;
        let kind = filter.store.kind();
        ensure!(
            kind == FilterKind::Counting,
            "{}: a {kind} filter cannot remove keys; rebuild it with --kind counting",
            self.file.display()
        );

        let fpp = filter.store.health().fpp;
        let (mut removed, mut keys, mut absent) = (Vec::new(), 0, 0);
        self.input
            .for_each_batch("Removing", filter.rule(Purpose::Write), |batch| {
                removed.resize(batch.len(), false);
                filter.remove(batch, &mut removed)?;
                keys += batch.len() as u64;
                absent += removed.iter().filter(|&&removed| !removed).count() as u64;
                Ok(())
            })?;
        check_removal(fpp, keys - absent, absent)
            .with_context(|| format!("{} stays as it is", self.file.display()))?;
        if absent > 0 {
            let absent = quantity::count(absent);
            console::warn(format_args!(
                "skipped {absent} of the keys as not in the filter"
            ));
        }
        filter.save(&self.file)
    }
}
