//! The user's own keys: half of them are inserted, and the other half stand in for absent keys.

use std::path::Path;

use anyhow::{Result, ensure};
use bloomline_cli::list::{KeyRule, Layout, List, ProgressBar};

use super::ids::{FIRST_STRANGER, shuffle};

/// With fewer, a rate of 1% shows as under ten hits.
const FEWEST_KEYS: usize = 2000;

/// The distinct keys of a file, in a fixed random order.
pub struct KeyFile {
    keys: Vec<Box<[u8]>>,
    description: String,
}

impl KeyFile {
    /// Reads `path` as the command reads a list. Repeats are dropped.
    pub fn read(path: &Path, layout: Layout) -> Result<Self> {
        let (paths, mut keys) = (vec![path.into()], Vec::<Box<[u8]>>::new());
        let (warn, progress) = (
            |text: &str| eprintln!("warning: {text}"),
            ProgressBar::hidden(),
        );
        List { paths, layout }.read(KeyRule::default(), warn, progress, |batch| {
            keys.extend(batch.keys_iter().map(|key| key.0.into()));
            Ok(true)
        })?;
        let lines = keys.len();
        keys.sort_unstable();
        keys.dedup();
        let distinct = keys.len();
        ensure!(
            distinct >= FEWEST_KEYS,
            "{} is too small to measure: it has {distinct} distinct keys, \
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
