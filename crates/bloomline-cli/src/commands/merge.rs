//! `bloomline merge`

use std::path::PathBuf;

use anyhow::Result;

use crate::filter::{FileOptions, Merging, lock};

/// Combine filters into one
///
/// The filters must have been built with the same kind, capacity, FPP, seed and key settings. The
/// capacity must hold the keys of them all.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloomline merge monday.bloom tuesday.bloom -o week.bloom
  bloomline merge week.bloom wednesday.bloom -o week.bloom
  bloomline merge --intersect buyers.bloom sellers.bloom -o both.bloom")]
pub struct Merge {
    /// The first filter
    #[arg(value_name = "A")]
    first: PathBuf,

    /// The filters to merge into it
    #[arg(value_name = "B", required = true)]
    others: Vec<PathBuf>,

    /// The filter file to write, which may be one of the inputs
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// Keep the keys that are in every filter, not those in any
    #[arg(long)]
    intersect: bool,

    #[command(flatten)]
    options: FileOptions,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let format = self.options.format()?;
        let _lock = lock(&self.output)?;
        let merged = format.merge(&Merging {
            first: &self.first,
            others: &self.others,
            intersect: self.intersect,
        })?;
        merged.save(&self.output)
    }
}
