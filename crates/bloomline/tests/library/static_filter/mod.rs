//! The static filter, which has no inserts and so none of the checks that the other kinds share.

mod accuracy;
mod building;
mod files;
pub mod reference;

use bloomline::{Prehashed, StaticFilter};

use crate::measure::scramble;
use crate::reference::next;

/// Whether `h` falls in the first eighth of every layer. The last layer bumps some such hashes.
pub fn crowds(h: u64) -> bool {
    (next(h) | next(next(h)) | next(next(next(h)))) >> 61 == 0
}

fn crowded(count: usize) -> Vec<Prehashed> {
    let hashes = (0..).map(scramble).filter(|&h| crowds(h));
    hashes.take(count).map(Prehashed).collect()
}

/// Has every part that a file can have, if `fpp` is low and no power of two.
fn with_every_part(fpp: f64) -> (StaticFilter, Vec<Prehashed>) {
    let mut keys = crowded(500);
    keys.extend((1 << 40..).map(scramble).take(500).map(Prehashed));
    (StaticFilter::from_keys(&keys, fpp).unwrap(), keys)
}
