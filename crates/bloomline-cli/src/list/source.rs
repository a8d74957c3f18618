//! One file of keys, or standard input, and how messages point into it.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use same_file::Handle;

#[derive(Clone, Copy)]
pub struct Source<'a>(pub &'a Path);

impl Source<'_> {
    pub fn is_stdin(self) -> bool {
        self.0 == Path::new("-")
    }

    /// The size of a regular file; `None` for anything that can be read only once.
    pub fn size(self) -> Result<Option<u64>> {
        if self.is_stdin() {
            return Ok(None);
        }
        let about = self.0.metadata().with_context(|| self.to_string())?;
        ensure!(!about.is_dir(), "{self}: is a directory");
        Ok(about.is_file().then_some(about.len()))
    }

    /// The file's identity. A named pipe has none here, as opening it would block.
    pub fn handle(self) -> Option<Handle> {
        if self.is_stdin() {
            return Handle::stdin().ok();
        }
        self.0.is_file().then(|| Handle::from_path(self.0).ok())?
    }

    pub(super) fn open(self) -> io::Result<Box<dyn Read>> {
        if self.is_stdin() {
            return Ok(Box::new(io::stdin()));
        }
        Ok(Box::new(File::open(self.0)?))
    }
}

impl Display for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_stdin() {
            f.write_str("(standard input)")
        } else {
            self.0.display().fmt(f)
        }
    }
}

/// A line of a source, for messages.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub source: Source<'a>,
    pub line: u64,
}

impl Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source, self.line)
    }
}

/// The start of some input, quoted and escaped so that it cannot drive the terminal.
pub fn excerpt(bytes: &[u8]) -> String {
    const SHOWN: usize = 60;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]);
    format!("{start:?}{}", if bytes.len() > SHOWN { "..." } else { "" })
}
