//! The flags that choose the format of a filter's file.

use anyhow::{Result, ensure};

use super::format::Format;
use super::guava::{Funnel, GuavaFormat, Strategy};
use super::keys::KeyOptions;
use super::native::NativeFormat;

#[derive(clap::ValueEnum, Clone, Copy)]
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
    pub fn format<'a>(&self, keys: &'a KeyOptions) -> Result<Box<dyn Format + 'a>> {
        self.format_with(keys, None)
    }

    fn format_with<'a>(
        &self,
        keys: &'a KeyOptions,
        strategy: Option<Strategy>,
    ) -> Result<Box<dyn Format + 'a>> {
        let funnel = self.funnel;
        Ok(match self.format {
            FormatName::Bloomline => {
                ensure!(funnel.is_none(), "--funnel needs --format guava");
                Box::new(NativeFormat(keys))
            }
            FormatName::Guava => {
                keys.reconcile(Default::default())?;
                Box::new(GuavaFormat { funnel, strategy })
            }
        })
    }
}

/// A file's format, and how lines become its keys.
#[derive(clap::Args)]
#[command(mut_arg("funnel", |funnel| funnel.conflicts_with("KeyOptions")))]
pub struct FileOptions {
    #[command(flatten)]
    keys: KeyOptions,

    #[command(flatten)]
    format: FormatOptions,
}

impl FileOptions {
    pub fn format(&self) -> Result<Box<dyn Format + '_>> {
        self.format.format(&self.keys)
    }
}

/// [`FileOptions`], and those that only a new file takes.
#[derive(clap::Args)]
pub struct NewFileOptions {
    #[command(flatten)]
    file: FileOptions,

    /// Guava's hashing strategy [default: mitz64]
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        requires = "funnel",
        help_heading = "Guava"
    )]
    strategy: Option<Strategy>,
}

impl NewFileOptions {
    pub fn format(&self) -> Result<Box<dyn Format + '_>> {
        self.file.format.format_with(&self.file.keys, self.strategy)
    }
}
