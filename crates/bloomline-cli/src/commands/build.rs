//! `bloomline build`

use std::path::PathBuf;

use anyhow::Result;

use crate::console;
use crate::filter::{FileOptions, Guava, Native, Recipe, Strategy, lock};
use crate::input::Input;

/// Build a filter from a list of keys
///
/// It replaces only a filter or an empty file. A list with no keys replaces no filter that has some.
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  bloomline build banned.txt -o banned.bloom
  bloomline build users.csv --column email --ignore-case --trim -o users.bloom
  bloomline build hashes.txt.gz --delimiter : --field 1 --key-type hex -o hashes.bloom
  bloomline build visitors.txt --window 24h --capacity 5M -o recent.bloom
  seq 1000000 | bloomline build --fpp 0.1% --key-type int -o ids.bloom
  bloomline build ids.txt --format guava --funnel long -o ids.bin"
)]
pub struct Build {
    #[command(flatten)]
    input: Input,

    /// The filter file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    recipe: Recipe,

    #[command(flatten)]
    options: FileOptions,

    /// Guava's hashing strategy [default: mitz64]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Guava")]
    #[arg(requires = "funnel")]
    strategy: Option<Strategy>,
}

impl Build {
    pub fn run(self) -> Result<()> {
        let funnel = self.options.funnel()?;
        self.input.ensure_distinct_from(&self.output)?;
        let _lock = lock(&self.output)?;

        let (filter, keys) = match funnel {
            Some(funnel) => Guava::build(&self.recipe, &self.input, funnel, self.strategy)?,
            None => Native::build(&self.recipe, &self.input, &self.options.keys)?,
        };
        filter.save(&self.output)?;
        // A capacity and an empty standard input are the way to ask for an empty filter.
        let is_piped = self.input.list.sources().all(|source| source.is_stdin());
        if keys == 0 && (!is_piped || self.recipe.capacity.is_none()) {
            console::warn("the input has no keys, so the filter is empty");
        }
        Ok(())
    }
}
