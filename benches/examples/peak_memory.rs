//! Fills a `BlockedFilter` at 1% and prints the process's peak memory, as Linux counts it.
//!
//! `cargo run --release -p bloomline-bench --example peak_memory [KEYS]`, by default 1e9 keys.

use anyhow::{Context, Result, ensure};
use bloomline::BlockedFilter;

const BATCH: u64 = 4096;

fn main() -> Result<()> {
    let keys = std::env::args()
        .nth(1)
        .map_or(Ok(1e9), |keys| keys.parse::<f64>());
    let keys = keys.context("KEYS must be a number, such as 1e9")? as u64;

    let mut filter = BlockedFilter::new(keys, 0.01)?;
    let mut batch = Vec::new();
    for start in (0..keys).step_by(BATCH as usize) {
        batch.clear();
        batch.extend(start..keys.min(start + BATCH));
        filter.insert_many(&batch);
    }
    ensure!(
        (0..keys).step_by(1000).all(|key| filter.contains(&key)),
        "a key was lost"
    );

    let status = std::fs::read_to_string("/proc/self/status").context("this needs Linux")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let peak_kib: u64 = peak.context("the system reports no peak")?.trim().parse()?;
    println!("keys:            {keys}");
    println!("bit array:       {} bytes", filter.size_in_bytes());
    println!("peak resident:   {} bytes", peak_kib * 1024);
    Ok(())
}
