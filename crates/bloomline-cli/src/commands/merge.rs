//! `bloomline merge`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::filter::{FileOptions, Guava, Merging, Native, lock};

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
    /// The filter file to write, which may be one of the inputs
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    files: Merging,

    #[command(flatten)]
    options: FileOptions,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let _lock = lock(&self.output)?;
        let merged = if self.options.format.is_guava()? {
            self.options.keys.reconcile(Default::default())?;
            ensure!(
                !self.files.intersect,
                "Guava filters have a union but no --intersect"
            );
            self.files.fold(Guava::load_bits, Guava::union)?
        } else {
            let load = |path: &_| Native::load(path, &self.options.keys);
            let merge = |ours: &mut Native, other: &mut _| ours.merge(other, self.files.intersect);
            self.files.fold(load, merge)?
        };
        merged.save(&self.output)
    }
}
