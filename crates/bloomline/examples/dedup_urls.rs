//! Crawler threads that find the same links, and fetch each at most once.
//!
//! `cargo run --release -p bloomline --example dedup_urls`

use std::collections::HashSet;
use std::thread;

use bloomline::ConcurrentFilter;

const PAGES: usize = 200_000;
const THREADS: usize = 4;
const FPP: f64 = 0.001;

/// Gives the URLs that this thread gets to fetch.
fn crawl(seen: &ConcurrentFilter) -> Vec<String> {
    let links = (0..PAGES).map(|page| format!("https://example.org/page/{page}"));
    // `contains` and then `insert` would let two threads both take a URL.
    links.filter(|url| seen.insert_if_new(url)).collect()
}

fn main() -> Result<(), bloomline::Error> {
    let seen = ConcurrentFilter::new(PAGES as u64, FPP)?;
    let fetched = thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| scope.spawn(|| crawl(&seen)));
        threads.map(|thread| thread.join().unwrap()).concat()
    });
    assert_eq!(fetched.iter().collect::<HashSet<_>>().len(), fetched.len());

    // The price of a filter: a new URL that is a false positive is never fetched.
    let skipped = PAGES - fetched.len();
    assert!((skipped as f64) < FPP * PAGES as f64);

    println!("{THREADS} threads each found the same {PAGES} URLs, and none was fetched twice.");
    let kilobytes = seen.size_in_bytes() / 1000;
    println!("The filter took {kilobytes} kB and skipped {skipped} URLs by mistake.");
    Ok(())
}
