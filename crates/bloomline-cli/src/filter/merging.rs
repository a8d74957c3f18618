//! Merging files one by one, in any format.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::interface::FilterFile;

pub struct Merging<'a> {
    pub first: &'a Path,
    pub others: &'a [PathBuf],
    pub intersect: bool,
}

/// Why two filters do not merge, where a common capacity would mend that.
#[derive(Debug)]
pub struct WrongSize(pub String);

impl WrongSize {
    pub fn overfull() -> Self {
        Self("together they hold too many keys to keep their rate".into())
    }
}

impl Display for WrongSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongSize {}

impl Merging<'_> {
    pub fn fold<F: FilterFile + 'static>(
        &self,
        load: impl Fn(&Path) -> Result<F>,
        merge: impl Fn(&mut F, &mut F) -> Result<()>,
    ) -> Result<Box<dyn FilterFile>> {
        let mut merged = load(self.first)?;
        let mut capacities = vec![merged.capacity()];
        let mut unread = self.others.iter();
        while let Some(path) = unread.next() {
            let mut other = load(path)?;
            capacities.push(other.capacity());
            if let Err(mut error) = merge(&mut merged, &mut other) {
                if error.is::<WrongSize>() {
                    drop((merged, other));
                    for path in unread {
                        capacities.push(load(path)?.capacity());
                    }
                    let enough = self.common_capacity(capacities);
                    error = anyhow!(
                        "{error}; build each with --capacity {enough} and the same --fpp and key flags, and they will merge"
                    );
                }
                let pair = format!("{} and {}", self.first.display(), path.display());
                return Err(error.context(pair));
            }
        }
        Ok(Box::new(merged))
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
