//! `bloomline merge`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::filter::{FilterFile, Format, FormatOption, Funnel, Guava, KeyOptions, Native};
use crate::lock::Lock;

/// Combine filters into one
///
/// The filters must have been built with the same kind, capacity, FPP, seed and key settings.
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
    keys: KeyOptions,

    #[command(flatten)]
    format: FormatOption,

    /// Accepted and not needed, as no keys are hashed
    #[arg(long, value_enum, ignore_case = true, help_heading = "Guava")]
    funnel: Option<Funnel>,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        match self.format.format {
            Format::Bloomline => self.fold(
                |path| Native::load(path, &self.keys),
                |merged, other| merged.merge(other, self.intersect),
            ),
            Format::Guava => {
                ensure!(
                    !self.intersect,
                    "Guava filters have a union but no --intersect"
                );
                self.keys.reconcile(Default::default())?;
                self.fold(Guava::load_bits, Guava::union)
            }
        }
    }

    fn fold<F: FilterFile>(
        &self,
        load: impl Fn(&Path) -> Result<F>,
        merge: impl Fn(&mut F, &F) -> Result<()>,
    ) -> Result<()> {
        let _lock = Lock::acquire(&self.output)?;
        let mut merged = load(&self.first)?;
        for path in &self.others {
            merge(&mut merged, &load(path)?)
                .with_context(|| format!("{} and {}", self.first.display(), path.display()))?;
        }
        merged.save(&self.output)
    }
}
