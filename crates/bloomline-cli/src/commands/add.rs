//! `bloomline add`

use std::path::PathBuf;

use anyhow::Result;

use crate::filter::{FileOptions, lock};
use crate::input::Input;

/// Add keys to a filter
///
/// The file is replaced in one step, once every key is read. Commands that write the same file take
/// turns, so none loses keys.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloomline add banned.bloom today.txt
  echo spam@example.org | bloomline add banned.bloom")]
pub struct Add {
    /// The filter to update
    file: PathBuf,

    #[command(flatten)]
    input: Input,

    #[command(flatten)]
    options: FileOptions,
}

impl Add {
    pub fn run(self) -> Result<()> {
        self.input.ensure_distinct_from(&self.file)?;
        let _lock = lock(&self.file)?;
        let mut filter = self.options.load(&self.file)?;
        filter.insert_all(&self.input)?;
        filter.save(&self.file)
    }
}
