//! A blacklist of ten million ids, built once and mapped at each start-up.
//!
//! `cargo run --release -p bloomline --example blacklist`

use std::error::Error;
use std::path::Path;

use bloomline::BlockedFilter;

const BANNED: u64 = 10_000_000;
const FPP: f64 = 0.001;

/// Stands in for the database, where the even ids are banned.
fn banned_ids() -> impl Iterator<Item = u64> {
    (0..BANNED).map(|n| 2 * n)
}

/// Runs in a nightly job. `save` replaces the file in one step, so servers never see half of it.
fn build(path: &Path) -> Result<(), bloomline::Error> {
    let mut banned = BlockedFilter::new(BANNED, FPP)?;
    banned.extend(banned_ids());
    banned.save(path)
}

/// Runs in each server. Mapping reads only the header, and all processes share one copy.
#[allow(unsafe_code)]
fn serve(path: &Path) -> Result<(), bloomline::Error> {
    // SAFETY: only `save` writes this file, and it leaves a mapped copy untouched.
    let banned = unsafe { BlockedFilter::map(path)? };
    // This reads the whole file. Skip it to start at once, if you trust the disk.
    banned.verify()?;
    assert!(banned_ids().all(|id| banned.contains(&id)));

    // A hit means "probably", so ask the database before you turn anyone away.
    let visitors = 1_000_000;
    let innocent = banned_ids().map(|id| id + 1).take(visitors);
    let to_confirm = innocent.filter(|id| banned.contains(id)).count();
    assert!((to_confirm as f64) < 1.15 * FPP * visitors as f64);

    let megabytes = banned.size_in_bytes() as f64 / 1e6;
    println!("All {BANNED} banned ids are caught by a filter of {megabytes:.1} MB.");
    println!("Of {visitors} other ids, {to_confirm} need a second look.");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("banned.bloom");
    build(&path)?;
    Ok(serve(&path)?)
}
