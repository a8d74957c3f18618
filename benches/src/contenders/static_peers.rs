//! Other crates' static filters. They take integers as they are, and text through foldhash.

use std::borrow::Cow;

use pleat::filter::Ribbon;
use xorf::{BinaryFuse8, BinaryFuse16, BinaryFuse32, Filter};

use super::adapter::{Adapter, Facts};
use super::peers::hash_text;
use super::spec::{Built, Size, Spec, built};
use crate::keys::{AnyKey, KeyView, Keys};

/// Up to this many keys pleat's plain build is its fastest, by its own measurements.
const MOST_UNPLEATED: usize = 1_000_000;

#[inline(always)]
fn integer(key: &impl AnyKey) -> u64 {
    match key.view() {
        KeyView::Integer(key) => key,
        KeyView::Text(key) => hash_text(key),
    }
}

fn integers(keys: &[impl AnyKey]) -> Cow<'_, [u64]> {
    match AnyKey::batch(keys) {
        Keys::Integers(keys) => keys.into(),
        Keys::Texts(keys) => keys.iter().map(integer).collect(),
    }
}

/// Of fingerprints of these rising `widths`, the narrowest that keeps the FPP, or the widest that
/// fits the memory at `slots` a key.
fn width(widths: &[u32], slots: f64, size: Size) -> Option<u32> {
    let mut widths = widths.iter().copied();
    match size {
        Size::Fpp(fpp) => widths.find(|&width| f64::from(width) >= -fpp.log2()),
        Size::BitsPerKey(bits) => widths.rfind(|&width| f64::from(width) * slots <= bits),
    }
}

pub fn pleat(spec: &Spec) -> Built {
    macro_rules! ribbons {
        ($($width:literal)*) => {
            match width(&[$($width),*], 1.1, spec.size) {
                $(Some($width) => built(Ribbon::<$width>::from_keys(&[0])),)*
                _ => Ok(None),
            }
        };
    }
    ribbons!(3 4 5 7 8 9 10 12 14 16 17 20)
}

impl<const WIDTH: usize> Adapter for Ribbon<WIDTH> {
    fn insert_many(&mut self, keys: &[impl AnyKey]) {
        let keys = &integers(keys);
        *self = match rayon::current_num_threads() {
            1 if keys.len() <= MOST_UNPLEATED => Self::from_keys(keys),
            1 => Self::from_keys_pleated(keys),
            threads => Self::from_keys_parallel(keys, threads),
        };
    }

    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        Ribbon::contains(self, integer(key))
    }

    fn contains_many(&self, keys: &[impl AnyKey], answers: &mut [bool]) {
        self.contains_batch(&integers(keys), answers);
    }

    fn facts(&self) -> Facts {
        Facts::of_bits(self.size_bytes() as u64 * 8, WIDTH as u32).with_batches()
    }
}

pub fn xorf(spec: &Spec) -> Built {
    match width(&[8, 16, 32], 1.13, spec.size) {
        Some(8) => built(Fuse::<BinaryFuse8, 8>(fuse(&[0]))),
        Some(16) => built(Fuse::<BinaryFuse16, 16>(fuse(&[0]))),
        Some(_) => built(Fuse::<BinaryFuse32, 32>(fuse(&[0]))),
        None => Ok(None),
    }
}

struct Fuse<F, const WIDTH: u32>(F);

fn fuse<F: for<'a> TryFrom<&'a [u64], Error = &'static str>>(keys: &[u64]) -> F {
    keys.try_into().expect("the keys are distinct")
}

impl<F, const WIDTH: u32> Adapter for Fuse<F, WIDTH>
where
    F: Filter<u64> + for<'a> TryFrom<&'a [u64], Error = &'static str> + Send + Sync + 'static,
{
    fn insert_many(&mut self, keys: &[impl AnyKey]) {
        self.0 = fuse(&integers(keys));
    }

    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        self.0.contains(&integer(key))
    }

    fn facts(&self) -> Facts {
        Facts::of_bits(self.0.len() as u64 * u64::from(WIDTH), WIDTH)
    }
}
