//! The flags that choose the format of a filter's file.

use std::path::Path;

use anyhow::{Result, ensure};

use super::guava::{Funnel, Guava};
use super::interface::FilterFile;
use super::keys::KeyOptions;
use super::native::Native;

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
enum FormatName {
    Bloomline,
    /// The bytes of Guava's BloomFilter.writeTo
    Guava,
}

#[derive(clap::Args)]
pub struct FormatOptions {
    /// The format of the filter files
    #[arg(long, value_enum, default_value_t = FormatName::Bloomline, ignore_case = true, help_heading = "Guava")]
    format: FormatName,

    /// The funnel that Java uses for this filter, wherever keys are read; the file does not record it
    #[arg(long, value_enum, ignore_case = true, help_heading = "Guava")]
    funnel: Option<Funnel>,
}

impl FormatOptions {
    pub fn is_guava(&self) -> Result<bool> {
        let is_guava = self.format == FormatName::Guava;
        ensure!(
            is_guava || self.funnel.is_none(),
            "--funnel needs --format guava"
        );
        Ok(is_guava)
    }
}

/// A file's format, and how lines become its keys.
#[derive(clap::Args)]
#[command(mut_arg("funnel", |funnel| funnel.conflicts_with("KeyOptions")))]
pub struct FileOptions {
    #[command(flatten)]
    pub keys: KeyOptions,

    #[command(flatten)]
    pub format: FormatOptions,
}

impl FileOptions {
    /// Guava's funnel, or `None` for bloomline's own format.
    pub fn funnel(&self) -> Result<Option<Funnel>> {
        ensure!(
            !self.format.is_guava()? || self.format.funnel.is_some(),
            "--format guava needs the --funnel that Java uses for this filter"
        );
        Ok(self.format.funnel)
    }

    pub fn load(&self, path: &Path) -> Result<Box<dyn FilterFile>> {
        Ok(match self.funnel()? {
            Some(funnel) => Box::new(Guava::load(path, funnel)?),
            None => Box::new(Native::load(path, &self.keys)?),
        })
    }
}
