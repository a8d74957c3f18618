//! `bloomline remove`

use std::path::PathBuf;

use anyhow::{Context, Result};
use bloomline::Ability;

use crate::filter::{FilterFile, KeyOptions, LineFilter, Native, Purpose, lock};
use crate::input::Input;
use crate::{console, quantity};

/// Remove keys from a cuckoo or a counting filter
///
/// Remove only keys that were added, and each no more often than it was added. Removing a false
/// positive can make the filter miss other keys, so a list with many absent keys is refused.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloomline build banned.txt --kind cuckoo -o banned.bloom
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
        let unchanged = || format!("{} stays as it is", self.file.display());
        (filter.store.kind().require(Ability::Remove)).with_context(unchanged)?;

        // Whether it is the wrong list shows only in the whole of it.
        let mut hashes = Vec::new();
        let collect = |batch: &_| filter.hash_to_remove(batch, &mut hashes);
        (self.input).for_each_batch("Removing", filter.rule(Purpose::Write), collect)?;
        let mut removed = vec![false; hashes.len()];
        (filter.store.get_mut()?.remove_many(&hashes, &mut removed)).with_context(unchanged)?;

        let absent = removed.iter().filter(|&&removed| !removed).count() as u64;
        if absent > 0 {
            let absent = quantity::count(absent);
            console::warn(format_args!(
                "skipped {absent} of the keys as not in the filter"
            ));
        }
        filter.save(&self.file)
    }
}
