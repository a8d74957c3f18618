//! Don't recommend what a reader has already read: a small filter for each reader.
//!
//! `cargo run --release -p bloomline --example already_read`

use bloomline::BlockedFilter;

const READERS: u64 = 10_000;
const ARTICLES_READ: u64 = 500;
const FPP: f64 = 0.01;

/// Each reader has read the even articles of some stretch of the archive.
fn history(reader: u64) -> impl Iterator<Item = u64> {
    (0..ARTICLES_READ).map(move |n| 2 * (reader + n))
}

/// A false positive only hides an unread article, which nobody notices.
fn recommend(read: &BlockedFilter, candidates: &[u64]) -> Vec<u64> {
    let mut is_read = vec![false; candidates.len()];
    read.contains_many(candidates, &mut is_read);
    let answers = candidates.iter().zip(is_read);
    answers
        .filter_map(|(&article, is_read)| (!is_read).then_some(article))
        .collect()
}

fn main() -> Result<(), bloomline::Error> {
    // Sizing is a search, so do it once. Each filter is then a single allocation.
    let plan = BlockedFilter::builder(ARTICLES_READ).fpp(FPP).plan()?;
    let mut filters = Vec::new();
    for reader in 0..READERS {
        let mut read = plan.build()?;
        read.extend(history(reader));
        filters.push(read);
    }

    let (mut unread, mut recommended) = (0, 0);
    for (reader, read) in (0..).zip(&filters) {
        let candidates = Vec::from_iter(2 * reader..2 * reader + 100);
        let picks = recommend(read, &candidates);
        assert!(picks.iter().all(|article| article % 2 == 1));
        unread += candidates.len() / 2;
        recommended += picks.len();
    }
    let hidden = 1.0 - recommended as f64 / unread as f64;
    assert!(hidden < 1.5 * FPP);

    // Between visits a filter can live in the reader's row, or in a cache.
    let stored = filters[0].to_bytes();
    assert_eq!(BlockedFilter::from_bytes(&stored)?, filters[0]);

    println!("None of {READERS} readers was offered an article that they had read.");
    println!("{:.2}% of unread articles were hidden.", 100.0 * hidden);
    let (bits, saved) = (plan.size_in_bytes(), stored.len());
    println!("{ARTICLES_READ} articles take {bits} bytes, or {saved} when stored.");
    Ok(())
}
