//! Keeps the hashes of a list that is read only once, until their number gives the filter its size.

use std::env;
use std::io::{Read, Seek, Write};

use anyhow::{Context, Result};

use super::interface::{Built, FilterFile};
use crate::input::{Batch, Input, KeyRule};

/// A list with no more hashes than fit in this needs no file.
const MEMORY_BYTES: usize = 4 << 20;
const HASHES_AT_ONCE: u64 = 1 << 14;

/// Reads all of `input`, of whose batches `hash` appends the hashes. Then it has `create` make a
/// filter for their number, and gives them to `insert` in their order.
pub fn fill<F: FilterFile + 'static, const N: usize>(
    input: &Input,
    rule: KeyRule,
    hash: impl Fn(&Batch, &mut Vec<[u8; N]>),
    create: impl FnOnce(u64) -> Result<F>,
    insert: impl Fn(&mut F, &[[u8; N]]) -> Result<()>,
) -> Result<Built> {
    // The file has no name, so nothing is left of it after a crash.
    let (mut file, mut hashes) = (tempfile::spooled_tempfile(MEMORY_BYTES), Vec::new());
    let keys = input.for_each_batch("Reading", rule, |batch| {
        hashes.clear();
        hash(batch, &mut hashes);
        file.write_all(hashes.as_flattened()).with_context(failure)
    })?;
    let mut filter = create(keys)?;
    file.rewind().with_context(failure)?;
    for done in (0..keys).step_by(HASHES_AT_ONCE as usize) {
        hashes.resize(HASHES_AT_ONCE.min(keys - done) as usize, [0; N]);
        (file.read_exact(hashes.as_flattened_mut())).with_context(failure)?;
        insert(&mut filter, &hashes)?;
    }
    Ok((Box::new(filter), keys))
}

fn failure() -> String {
    format!(
        "cannot keep the keys' hashes in {} (TMPDIR names another folder, and --capacity needs none)",
        env::temp_dir().display()
    )
}
