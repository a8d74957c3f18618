//! The formats of filter files, and the flags that choose one.

use std::path::Path;

use anyhow::{Result, bail};

use super::guava::{Funnel, Guava};
use super::interface::FilterFile;
use super::keys::KeyOptions;
use super::native::Native;

/// A file's format, with what it takes to hash keys for it.
#[derive(Clone, Copy)]
pub enum Format {
    Bloomline,
    Guava(Funnel),
}

#[derive(clap::ValueEnum, Clone, Copy)]
pub enum FormatName {
    Bloomline,
    /// The bytes of Guava's BloomFilter.writeTo
    Guava,
}

#[derive(clap::Args)]
pub struct FormatOption {
    /// The format of the filter files
    #[arg(long, value_enum, default_value_t = FormatName::Bloomline, ignore_case = true, help_heading = "Guava")]
    pub format: FormatName,
}

/// A file's format, and how lines become its keys.
#[derive(clap::Args)]
pub struct FileOptions {
    #[command(flatten)]
    pub keys: KeyOptions,

    #[command(flatten)]
    format: FormatOption,

    /// The funnel that Java uses for this filter; the file does not record it
    #[arg(long, value_enum, ignore_case = true, help_heading = "Guava")]
    #[arg(required_if_eq("format", "guava"), conflicts_with = "KeyOptions")]
    funnel: Option<Funnel>,
}

impl FileOptions {
    pub fn format(&self) -> Result<Format> {
        match (self.format.format, self.funnel) {
            (FormatName::Bloomline, None) => Ok(Format::Bloomline),
            (FormatName::Guava, Some(funnel)) => Ok(Format::Guava(funnel)),
            _ => bail!("--funnel and --format guava go together"),
        }
    }

    pub fn load(&self, path: &Path) -> Result<Box<dyn FilterFile>> {
        Ok(match self.format()? {
            Format::Bloomline => Box::new(Native::load(path, &self.keys)?),
            Format::Guava(funnel) => Box::new(Guava::load(path, funnel)?),
        })
    }
}
