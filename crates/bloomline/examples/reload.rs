//! A blacklist that is reloaded while requests go on.
//!
//! `cargo run --release -p bloomline --example reload`

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, thread};

use arc_swap::ArcSwap;
use bloomline::BlockedFilter;

/// Ids that each edition of the list adds.
const STEP: u64 = 200_000;
const EDITIONS: u64 = 5;

/// Runs in a job of its own. `save` replaces the file in one step, so no server reads half of it.
fn publish(path: &Path, edition: u64) -> Result<(), bloomline::Error> {
    BlockedFilter::from_keys(0..edition * STEP, 0.001)?.save(path)
}

/// Loads beside the filter in use, and swaps only a whole, verified one in. Requests that hold the
/// old one finish with it.
fn reload(banned: &ArcSwap<BlockedFilter>, path: &Path) -> Result<(), bloomline::Error> {
    banned.store(Arc::new(BlockedFilter::load(path)?));
    Ok(())
}

/// Asks about ids that every edition bans, takes no lock, and returns how often it asked.
fn serve(banned: &ArcSwap<BlockedFilter>, stop: &AtomicBool) -> usize {
    let ids = (0..STEP).cycle().take_while(|_| !stop.load(Relaxed));
    ids.inspect(|id| assert!(banned.load().contains(id)))
        .count()
}

fn follow_editions(banned: &ArcSwap<BlockedFilter>, path: &Path) -> Result<(), Box<dyn Error>> {
    for edition in 2..=EDITIONS {
        publish(path, edition)?;
        reload(banned, path)?;
        assert!(banned.load().contains(&(edition * STEP - 1)));
    }
    // A bad file changes nothing: the last good list stays in use.
    fs::write(path, "not a filter")?;
    let refusal = reload(banned, path).expect_err("the file is no filter");
    println!("Kept the old list: {refusal}");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("banned.bloom");
    publish(&path, 1)?;
    let banned = ArcSwap::from_pointee(BlockedFilter::load(&path)?);

    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        let server = scope.spawn(|| serve(&banned, &stop));
        let followed = follow_editions(&banned, &path);
        stop.store(true, Relaxed);
        let requests = server.join().expect("no banned id got through");
        println!("Answered {requests} requests across {EDITIONS} editions.");
        followed
    })
}
