//! `bloomline info`

use std::path::PathBuf;

use anyhow::Result;

use crate::filter::{FormatOptions, KeyOptions};
use crate::report::Report;

/// Show a filter's parameters, health and checksum
///
/// It reads the whole file, and fails if the checksum does not match.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloomline info banned.bloom
  bloomline info --json banned.bloom | jq .over_capacity
  bloomline info --format guava ids.bin")]
pub struct Info {
    /// The filter to describe
    file: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Print the seed even if it is not 0, and so may be a secret
    #[arg(long)]
    show_seed: bool,

    #[command(flatten)]
    format: FormatOptions,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let (keys, mut report) = (KeyOptions::default(), Report::new(self.show_seed));
        (self.format.format(&keys)?).describe(&self.file, &mut report)?;
        report.print(self.json)
    }
}
