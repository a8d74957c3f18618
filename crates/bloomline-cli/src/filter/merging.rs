//! Merging files one by one, in any format.

use std::iter;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::interface::FilterFile;

#[derive(clap::Args)]
pub struct Merging {
    /// The first filter
    #[arg(value_name = "A")]
    first: PathBuf,

    /// The filters to merge into it
    #[arg(value_name = "B", required = true)]
    others: Vec<PathBuf>,

    /// Keep the keys that are in every filter, not those in any
    #[arg(long)]
    pub intersect: bool,
}

/// Why two filters do not merge, where a common capacity would mend that.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongSize(pub String);

impl WrongSize {
    pub fn overfull() -> Self {
        Self("together they hold too many keys to keep their rate".into())
    }
}

impl Merging {
    pub fn fold<F: FilterFile + 'static>(
        &self,
        load: impl Fn(&Path) -> Result<F>,
        merge: impl Fn(&mut F, &mut F) -> Result<()>,
    ) -> Result<Box<dyn FilterFile>> {
        let mut merged = load(&self.first)?;
        for path in &self.others {
            if let Err(mut error) = load(path).map(|mut other| merge(&mut merged, &mut other))? {
                if error.is::<WrongSize>() {
                    drop(merged);
                    error = anyhow!(
                        "{error}; build each with {} and the same --fpp and key flags, and they will merge",
                        self.common_capacity(load)?
                    );
                }
                let pair = format!("{} and {}", self.first.display(), path.display());
                return Err(error.context(pair));
            }
        }
        Ok(Box::new(merged))
    }

    /// A capacity that holds each of the filters' keys, and those of the result.
    fn common_capacity<F: FilterFile>(&self, load: impl Fn(&Path) -> Result<F>) -> Result<String> {
        let mut enough = 0_u64;
        for path in iter::once(&self.first).chain(&self.others) {
            let filter = load(path)?;
            let needed = match filter.keys() {
                Some(keys) if keys <= filter.capacity() => filter.capacity(),
                // The count is less sure in an overfull filter.
                Some(keys) => keys + keys / 10,
                None => {
                    let why = format!("{} is too full to count", path.display());
                    return Ok(format!(
                        "a --capacity for the keys of all the lists ({why})"
                    ));
                }
            };
            enough = match self.intersect {
                true => enough.max(needed),
                false => enough.saturating_add(needed),
            };
        }
        Ok(format!("--capacity {enough}"))
    }
}
