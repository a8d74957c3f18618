//! Prints the longest that a writer of a full `ConcurrentCuckooFilter` takes over a removal and an insert,
//! while another thread copies the filter. The first row shows what the system alone adds.
//!
//! `cargo run --release -p bloomline-bench --example writer_stall | scripts/medians During`

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bloomline::ConcurrentCuckooFilter;

const KEYS: u64 = 10_000_000;
const ROUNDS: usize = 21;

fn main() -> Result<()> {
    let filter = ConcurrentCuckooFilter::new(KEYS, 0.01)?;
    filter.insert_many(&Vec::from_iter(0..KEYS))?;
    let folder = tempfile::tempdir()?;
    let calls: [(&str, &(dyn Fn() + Sync)); 4] = [
        ("nothing", &|| std::thread::sleep(Duration::from_millis(20))),
        ("save", &|| {
            filter.save(folder.path().join("rows.bloom")).unwrap()
        }),
        ("snapshot", &|| drop(black_box(filter.snapshot().unwrap()))),
        ("health", &|| _ = black_box(filter.health())),
    ];
    let mut oldest = 0;
    for (name, call) in calls.repeat(ROUNDS) {
        let mut longest = Duration::ZERO;
        std::thread::scope(|scope| {
            let other = scope.spawn(call);
            while !other.is_finished() {
                let start = Instant::now();
                ensure!(filter.remove(&oldest), "a key was lost");
                filter.insert(&(oldest + KEYS))?;
                longest = start.elapsed().max(longest);
                oldest += 1;
            }
            Ok(())
        })?;
        println!("{name}\tLongest, ms\t{}", 1e3 * longest.as_secs_f64());
    }
    Ok(())
}
