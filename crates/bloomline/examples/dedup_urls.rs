//! Crawler threads that find the same links, and fetch each at most once.
//!
//! `cargo run --release -p bloomline --example dedup_urls`

use std::collections::HashSet;
use std::sync::Mutex;
use std::thread;

use bloomline::{Error, ScalableFilter};

const PAGES: usize = 200_000;
const LINKS_ON_A_PAGE: usize = 100;
const THREADS: usize = 4;
const FPP: f64 = 0.001;

/// Gives the URLs that this thread gets to fetch.
fn crawl(seen: &Mutex<ScalableFilter>) -> Result<Vec<String>, Error> {
    let mut fetched = Vec::new();
    for first in (0..PAGES).step_by(LINKS_ON_A_PAGE) {
        let links: [String; LINKS_ON_A_PAGE] =
            std::array::from_fn(|link| format!("https://example.org/page/{}", first + link));
        // One call for a page's links takes the lock seldom, and lets no two threads take one URL.
        let mut is_new = [false; LINKS_ON_A_PAGE];
        (seen.lock().unwrap()).insert_many_if_new(&links, &mut is_new)?;
        let answered = links.into_iter().zip(is_new);
        fetched.extend(answered.filter_map(|(url, is_new)| is_new.then_some(url)));
    }
    Ok(fetched)
}

fn main() -> Result<(), Error> {
    // A crawler cannot know how many URLs it will meet. A filter of a fixed size would drop ever
    // more of them once it was full, where this one grows.
    let seen = Mutex::new(ScalableFilter::new(10_000, FPP)?);
    let shares = thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| scope.spawn(|| crawl(&seen)));
        threads.map(|thread| thread.join().unwrap())
    });
    let fetched = shares.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    assert_eq!(fetched.iter().collect::<HashSet<_>>().len(), fetched.len());

    // The price of a filter: a new URL that is a false positive is never fetched.
    let skipped = PAGES - fetched.len();
    assert!((skipped as f64) < FPP * PAGES as f64);

    println!("{THREADS} threads each found the same {PAGES} URLs, and none was fetched twice.");
    let kilobytes = seen.lock().unwrap().size_in_bytes() / 1000;
    println!("The filter grew to {kilobytes} kB and skipped {skipped} URLs by mistake.");
    Ok(())
}
