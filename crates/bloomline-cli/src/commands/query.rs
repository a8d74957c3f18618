//! `bloomline query`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::console;
use crate::filter::{FileOptions, LineFilter, Native, Purpose};
use crate::input::Input;

/// Print the lines that may be in a filter
///
/// As with grep, the exit status is 0 if a line is selected, 1 if none is, and 2 on an error.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloomline query banned.bloom signups.txt
  bloomline query -v banned.bloom signups.csv --column email > allowed.csv
  echo ada@example.org | bloomline query --mmap large.bloom
  tail -f visitors.log | bloomline query banned.bloom")]
pub struct Query {
    /// The filter to ask
    file: PathBuf,

    #[command(flatten)]
    selection: Selection,

    /// Read only the pages that the keys need, and skip the checksum; nothing may overwrite the
    /// file meanwhile
    #[arg(long)]
    mmap: bool,

    #[command(flatten)]
    options: FileOptions,
}

impl Query {
    pub fn run(self) -> Result<ExitCode> {
        if !self.mmap {
            return self.selection.run(&mut *self.options.load(&self.file)?);
        }
        ensure!(
            !self.options.format.is_guava()?,
            "--mmap cannot be used with --format guava"
        );
        let mut filter = Native::map(&self.file, &self.options.keys)?;
        self.selection.run(&mut filter)
    }
}

/// Which lines to look up, and what to print of them.
#[derive(clap::Args)]
pub struct Selection {
    #[command(flatten)]
    input: Input,

    /// Select the lines that are surely absent
    #[arg(short = 'v', long)]
    invert_match: bool,

    /// Print only how many lines are selected
    #[arg(short, long)]
    count: bool,
}

impl Selection {
    pub fn run(self, filter: &mut dyn LineFilter) -> Result<ExitCode> {
        let wanted = !self.invert_match;
        let mut printer = (!self.count).then(|| self.input.printer()).transpose()?;
        let (rule, mut selected) = (filter.rule(Purpose::Read), 0);
        self.input.for_each_batch("Querying", rule, |batch| {
            let mut answers = vec![false; batch.len()];
            filter.contains(batch, &mut answers)?;
            selected += batch.count(&answers, wanted);
            match &mut printer {
                Some(printer) => printer.print(batch, &answers, wanted, |_, _| Ok(())),
                None => Ok(()),
            }
        })?;
        if self.count {
            console::print(selected)?;
        }
        Ok(ExitCode::from(u8::from(selected == 0)))
    }
}
