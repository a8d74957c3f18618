//! What the commands ask of a format of filter files.

use std::path::Path;

use anyhow::Result;

use super::interface::{Built, FilterFile, LineFilter};
use super::merging::Merging;
use super::sizing::Recipe;
use crate::input::Input;
use crate::report::Report;

/// A format of filter files, with the flags that say how lines become its keys.
pub trait Format {
    fn load(&self, path: &Path) -> Result<Box<dyn FilterFile>>;
    /// Opens a filter for queries that read only the pages they need.
    fn map(&self, path: &Path) -> Result<Box<dyn LineFilter>>;
    /// Checks the file, and reports its parameters and health.
    fn describe(&self, path: &Path, report: &mut Report) -> Result<()>;
    fn build(&self, recipe: &Recipe, input: &Input) -> Result<Built>;
    fn merge(&self, files: &Merging) -> Result<Box<dyn FilterFile>>;
}
