//! Fills a new filter from a list, whose length may have to give the filter its size.

use std::env;
use std::io::{Read, Seek, Write};

use anyhow::{Context, Result, ensure};

use super::interface::{Built, FilterFile};
use crate::input::{Batch, Input, KeyRule};

/// A list with no more hashes than fit in this needs no file.
const MEMORY_BYTES: usize = 4 << 20;
const HASHES_AT_ONCE: u64 = 1 << 14;

/// `create` makes a filter for a capacity. If there is none, and the list can be read only once,
/// `hash` appends the hashes of each batch, and they are kept until `insert` can take them.
pub fn fill<F: FilterFile + 'static, const N: usize>(
    input: &Input,
    rule: KeyRule,
    capacity: Option<u64>,
    create: impl Fn(u64) -> Result<F>,
    hash: impl Fn(&Batch, &mut Vec<[u8; N]>),
    insert: impl Fn(&mut F, &[[u8; N]]) -> Result<()>,
) -> Result<Built> {
    let counted = match capacity {
        None if input.list.is_plain_files()? => Some(input.count_keys(rule.clone())?),
        _ => None,
    };
    if let Some(capacity) = capacity.or(counted) {
        let mut filter = create(capacity.max(1))?;
        let keys = filter.insert_all(input)?;
        ensure!(
            counted.is_none_or(|counted| keys >= counted),
            "the input lost keys after they were counted; pass --capacity to read it only once"
        );
        return Ok((Box::new(filter), keys));
    }
    // The file has no name, so nothing is left of it after a crash.
    let (mut file, mut hashes) = (tempfile::spooled_tempfile(MEMORY_BYTES), Vec::new());
    let keys = input.for_each_batch("Reading", rule, |batch| {
        hashes.clear();
        hash(batch, &mut hashes);
        file.write_all(hashes.as_flattened()).with_context(failure)
    })?;
    let mut filter = create(keys.max(1))?;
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
