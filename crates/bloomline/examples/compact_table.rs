//! Regenerates the table that sizes compact filters, by filling real ones:
//!
//! ```text
//! cargo run --release --example compact_table > table.rs
//! mv table.rs crates/bloomline/src/kind/compact/table.rs
//! ```
//!
//! The keys are fixed, so it prints the same table until the layout changes.

use bloomline::{CompactFilter, Error};

const BLOCKS: u64 = 1 << 17;
const COLUMNS: i32 = 15;

/// For each column, the factor on the hits per bit with which the classic formulas give the
/// filter's rate, and the one with which they give its fill.
fn factors(k: u32) -> Result<Vec<[f64; 2]>, Error> {
    let mut filter = CompactFilter::builder(1).memory(BLOCKS * 64).k(k).build()?;
    let mut inserted = 0;
    let column = |index| {
        let hits = 2f64.powf(f64::from(index) / 2.0) / 16.0;
        let keys = (hits * (BLOCKS * 512) as f64 / f64::from(k)) as u64;
        filter.extend(inserted..keys);
        inserted = keys;

        let rate: f64 = filter
            .as_bytes()
            .chunks(64)
            .map(|block| pass_chance(block, k))
            .sum();
        let fills = [
            (rate / BLOCKS as f64).powf(1.0 / f64::from(k)),
            filter.health().fill_ratio,
        ];
        fills.map(|fill| -(-fill).ln_1p() / hits)
    };
    Ok((0..COLUMNS).map(column).collect())
}

/// The chance that `block` has a random bit set in each of `k` random lanes.
fn pass_chance(block: &[u8], k: u32) -> f64 {
    // Indexed by how many lanes the query has yet to choose.
    let mut chances = [0.0; 17];
    chances[k as usize] = 1.0;
    for (lanes_left, lane) in (1..=16).rev().zip(block.as_chunks().0) {
        let fill = f64::from(u32::from_le_bytes(*lane).count_ones()) / 32.0;
        for wanted in 1..=lanes_left {
            let chooses = chances[wanted] * wanted as f64 / lanes_left as f64;
            chances[wanted] -= chooses;
            chances[wanted - 1] += chooses * fill;
        }
    }
    chances[0]
}

fn main() -> Result<(), Error> {
    let rows = (1..=16).map(factors).collect::<Result<Vec<_>, _>>()?;
    println!(
        "//! Written by `examples/compact_table.rs`: a row for each k, a column for each load."
    );
    println!("#![allow(clippy::approx_constant)]");
    for (which, name) in ["RATE_FACTORS", "FILL_FACTORS"].into_iter().enumerate() {
        println!("\n#[rustfmt::skip]\npub(super) const {name}: [[f32; {COLUMNS}]; 16] = [");
        for row in &rows {
            let cells: Vec<_> = row
                .iter()
                .map(|cell| format!("{:.4}", cell[which]))
                .collect();
            println!("    [{}],", cells.join(", "));
        }
        println!("];");
    }
    Ok(())
}
