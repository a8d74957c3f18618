//! The user's own keys: half of them are inserted, and the other half stand in for absent keys.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

use super::{FIRST_STRANGER, shuffle};

/// With fewer, a rate of 1% shows as under ten hits.
const FEWEST_KEYS: usize = 2000;

/// The distinct lines of a file, in a fixed random order.
pub struct KeyFile {
    keys: Vec<Box<[u8]>>,
    description: String,
}

impl KeyFile {
    /// Reads one key a line. Line endings, empty lines and repeats are dropped.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let lines = bytes.split(|byte| matches!(byte, b'\n' | b'\r'));
        let mut keys: Vec<Box<[u8]>> = lines.filter(|key| !key.is_empty()).map(Box::from).collect();

        let lines = keys.len();
        keys.sort_unstable();
        keys.dedup();
        let distinct = keys.len();
        ensure!(
            distinct >= FEWEST_KEYS,
            "{} is too small to measure: it has {distinct} distinct keys, one a line, \
             and a false-positive rate takes at least {FEWEST_KEYS}",
            path.display()
        );

        // Shuffled, or the absent half would be the end of the alphabet.
        shuffle(distinct, |a, b| keys.swap(a, b));
        let name = path.file_name().unwrap_or_default().display();
        let repeats = lines - distinct;
        let description = format!("{name}: {distinct} distinct keys, {repeats} repeats dropped");
        Ok(Self { keys, description })
    }

    /// The file's name and counts.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// How many keys may be inserted.
    pub fn members(&self) -> u64 {
        self.keys.len() as u64 / 2
    }

    pub(super) fn strangers(&self) -> u64 {
        self.keys.len() as u64 - self.members()
    }

    pub(super) fn key(&self, id: u64) -> &[u8] {
        let index = match id.checked_sub(FIRST_STRANGER) {
            Some(stranger) => self.members() + stranger % self.strangers(),
            None => id,
        };
        &self.keys[index as usize]
    }
}
