//! The cuckoo filter of `docs/format.md`, one bit at a time.

use crate::reference::{Array, next, scale};

fn buckets(table: &Array) -> u64 {
    (512 * table.blocks - 64) / (8 * table.k) * 2
}

/// The fingerprint of `h`, and its two buckets.
pub fn place(table: &Array, h: u64) -> (u64, [u64; 2]) {
    let buckets = buckets(table);
    let first = scale(h, buckets) as u64;
    let fingerprint = 1 + scale(h.wrapping_mul(buckets), (1 << table.k) - 1) as u64;

    let regions = (buckets / 32768).max(1);
    let region = (first / 32768).min(regions - 1);
    let start = 32768 * region;
    let size = if region == regions - 1 {
        buckets - start
    } else {
        32768
    };
    let sum = scale(next(fingerprint * fingerprint), size) as u64 | 1;
    let second = start + (sum + size - (first - start)) % size;
    (fingerprint, [first, second])
}

fn slot(table: &Array, index: u64) -> u64 {
    let bit = |i: u64| u64::from(table.bytes[i as usize / 8] >> (i % 8) & 1);
    (0..table.k).map(|i| bit(index * table.k + i) << i).sum()
}

/// How many slots stand for `h`. It is present if any does.
pub fn copies(table: &Array, h: u64) -> usize {
    let (fingerprint, buckets) = place(table, h);
    let slots = buckets.into_iter().flat_map(|b| 4 * b..4 * b + 4);
    slots.filter(|&i| slot(table, i) == fingerprint).count()
}
