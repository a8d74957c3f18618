//! What following the system's clock costs a `RotatingFilter`, beside one that reads no clock.
//!
//! `cargo run --release -p bloomline-bench --example clock | scripts/medians Call`

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use bloomline::{Clock, RotatingFilter};

/// Few enough to stay in cache, where the clock's share is largest.
const KEYS: u64 = 20_480;
const BATCH: usize = 1024;
const ROUNDS: usize = 2001;

type Call = fn(&RotatingFilter, &[u64]);

fn main() -> Result<()> {
    let calls: [(&str, Call); 4] = [
        ("contains", |filter, keys| {
            black_box(keys.iter().filter(|key| filter.contains(key)).count());
        }),
        ("insert", |filter, keys| {
            keys.iter().for_each(|key| filter.insert(key));
        }),
        ("contains_many", |filter, keys| {
            filter.contains_many(keys, black_box(&mut [false; BATCH]));
        }),
        ("insert_many", |filter, keys| filter.insert_many(keys)),
    ];
    let keys = Vec::from_iter(0..KEYS);
    let builder = RotatingFilter::builder(KEYS).buckets(5);
    // One filter takes both clocks in turn, so that both have the same memory.
    let filter = builder.window(Duration::from_secs(86_400)).build()?;
    // Its clock starts with its first key.
    filter.insert_many(&keys);

    for (name, call) in calls.repeat(ROUNDS) {
        for (column, clock) in [
            ("No clock, ns", Clock::Events),
            ("Clock, ns", Clock::System),
        ] {
            filter.set_clock(clock)?;
            let start = Instant::now();
            keys.chunks(BATCH).for_each(|keys| call(&filter, keys));
            let time = start.elapsed().as_nanos() as f64 / KEYS as f64;
            println!("`{name}`\t{column}\t{time}");
        }
    }
    Ok(())
}
