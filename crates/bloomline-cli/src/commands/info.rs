//! `bloomline info`

use std::path::PathBuf;

use anyhow::Result;
use bloomline::FileInfo;

use crate::filter::{FilterFile, FormatName, FormatOption, Funnel, Guava, KeyOptions, Native};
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

    #[command(flatten)]
    format: FormatOption,

    /// Accepted and not needed, as no keys are hashed
    #[arg(long, value_enum, ignore_case = true, help_heading = "Guava")]
    funnel: Option<Funnel>,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let mut report = Report::default();
        match self.format.format {
            FormatName::Guava => {
                let filter = Guava::load_bits(&self.file)?;
                filter.describe(&mut report);
                filter.warn_if_hashing_falls_short();
            }
            FormatName::Bloomline => {
                Native::load(&self.file, &KeyOptions::default())?.describe(&mut report);
                // A pipe is used up by now.
                if self.file.is_file() {
                    let header = FileInfo::read(&self.file)?;
                    report.number("format_version", header.version);
                    report.text("checksum", format_args!("{:08x}", header.checksum));
                }
            }
        }
        report.print(self.json)
    }
}
