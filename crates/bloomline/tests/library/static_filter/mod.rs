//! The static filter, which has no inserts and so none of the checks that the other kinds share.

mod accuracy;
mod building;
mod files;
mod reference;

use bloomline::{Prehashed, StaticFilter};

use crate::measure::scramble;
use crate::reference::next;

/// Hashes that fall in the first eighth of every layer, so that the last layer bumps some of them.
fn crowded(count: usize) -> Vec<Prehashed> {
    let crowds = |&h: &u64| (next(h) | next(next(h)) | next(next(next(h)))) >> 61 == 0;
    let hashes = (0..).map(scramble).filter(crowds);
    hashes.take(count).map(Prehashed).collect()
}

/// Has every part that a file can have, if `fpp` is low and no power of two.
fn with_every_part(fpp: f64) -> (StaticFilter, Vec<Prehashed>) {
    let mut keys = crowded(500);
    keys.extend((1 << 40..).map(scramble).take(500).map(Prehashed));
    (StaticFilter::from_keys(&keys, fpp).unwrap(), keys)
}
