//! Keeps the hashes of a list that is read only once, until their number gives the filter its size.

use std::env;
use std::io::{Read, Seek, Write};

use anyhow::{Context, Result};
use tempfile::SpooledTempFile;

use crate::input::{Batch, Input, KeyRule};

/// A list with no more hashes than fit in this needs no file.
const MEMORY_BYTES: usize = 4 << 20;
const HASHES_AT_ONCE: u64 = 1 << 14;

/// Hashes of `N` bytes each. The file has no name, so nothing is left of it after a crash.
pub struct Spool<const N: usize> {
    file: SpooledTempFile,
    pub count: u64,
}

impl<const N: usize> Spool<N> {
    /// Reads all of `input`. `hash` appends the hashes of a batch.
    pub fn fill(
        input: &Input,
        rule: KeyRule,
        hash: impl Fn(&Batch, &mut Vec<[u8; N]>),
    ) -> Result<Self> {
        let mut file = tempfile::spooled_tempfile(MEMORY_BYTES);
        let (mut hashes, mut count) = (Vec::new(), 0);
        input.for_each_batch("Reading", rule, |batch| {
            hashes.clear();
            hash(batch, &mut hashes);
            count += hashes.len() as u64;
            file.write_all(hashes.as_flattened()).with_context(failure)
        })?;
        Ok(Self { file, count })
    }

    /// Gives `each` the hashes in their order.
    pub fn drain(mut self, mut each: impl FnMut(&[[u8; N]]) -> Result<()>) -> Result<()> {
        self.file.rewind().with_context(failure)?;
        let mut buffer = vec![[0; N]; self.count.min(HASHES_AT_ONCE) as usize];
        while self.count > 0 {
            let hashes = &mut buffer[..self.count.min(HASHES_AT_ONCE) as usize];
            (self.file.read_exact(hashes.as_flattened_mut())).with_context(failure)?;
            self.count -= hashes.len() as u64;
            each(hashes)?;
        }
        Ok(())
    }
}

fn failure() -> String {
    format!(
        "cannot keep the keys' hashes in {} (TMPDIR names another folder, and --capacity needs none)",
        env::temp_dir().display()
    )
}
