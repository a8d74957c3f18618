//! `bloomline merge`

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow, ensure};

use crate::filter::{
    FilterFile, FormatName, FormatOption, Funnel, Guava, KeyOptions, Native, lock,
};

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
            FormatName::Bloomline => self.fold(
                |path| Native::load(path, &self.keys),
                |merged, other| merged.merge(other, self.intersect),
            ),
            FormatName::Guava => {
                ensure!(
                    !self.intersect,
                    "Guava filters have a union but no --intersect"
                );
                self.keys.reconcile(Default::default())?;
                self.fold(Guava::load_bits, |merged, other| merged.union(other))
            }
        }
    }

    fn fold<F: FilterFile>(
        &self,
        load: impl Fn(&Path) -> Result<F>,
        merge: impl Fn(&mut F, &mut F) -> Result<()>,
    ) -> Result<()> {
        let _lock = lock(&self.output)?;
        let mut merged = load(&self.first)?;
        let mut capacities = vec![merged.capacity()];
        let mut unread = self.others.iter();
        while let Some(path) = unread.next() {
            let mut other = load(path)?;
            capacities.push(other.capacity());
            if let Err(mut error) = merge(&mut merged, &mut other) {
                if is_about_size(&error) && merged.capacity() != other.capacity() {
                    drop((merged, other));
                    for path in unread {
                        capacities.push(load(path)?.capacity());
                    }
                    let enough = self.common_capacity(capacities);
                    error = anyhow!(
                        "{error}; build each with --capacity {enough} and the same --fpp and key flags, and they will merge"
                    );
                }
                return Err(error.context(format!(
                    "{} and {}",
                    self.first.display(),
                    path.display()
                )));
            }
        }
        merged.save(&self.output)
    }

    /// A capacity that holds each of the filters' keys, and those of the result.
    fn common_capacity(&self, capacities: Vec<u64>) -> u64 {
        let combine = if self.intersect {
            u64::max
        } else {
            u64::saturating_add
        };
        capacities.into_iter().fold(0, combine)
    }
}

fn is_about_size(error: &Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(bloomline::Error::Mismatch {
            property: "size" | "k",
            ..
        })
    ) || error.is::<bloomline_guava::Error>()
}
