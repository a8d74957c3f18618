//! `bloomline info`

use std::path::PathBuf;

use anyhow::Result;

use crate::filter::{FormatOptions, Guava, Native};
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

    #[command(flatten)]
    report: Report,

    #[command(flatten)]
    format: FormatOptions,
}

impl Info {
    pub fn run(mut self) -> Result<()> {
        if self.format.is_guava()? {
            Guava::describe(&self.file, &mut self.report)?;
        } else {
            Native::describe(&self.file, &mut self.report)?;
        }
        self.report.print()
    }
}
