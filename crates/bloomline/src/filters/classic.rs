//! A key's bits anywhere in the array.

use super::fixed::{Fixed, LayoutOps};
use super::merge::Intersecting;
use crate::block::{next_hash, scale};
use crate::health::Census;
use crate::kernel::{Simd, prefetch};
use crate::{Filter, FilterKind, Health};

/// The textbook layout: k bits anywhere in a flat array.
///
/// It takes the least memory and reaches any rate down to `capacity / 2^64`, but a key touches k
/// cache lines.
///
/// ```
/// let mut revoked = bloomline::ClassicFilter::new(10_000, 1e-12)?;
/// revoked.insert("token");
/// assert!(revoked.contains("token"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type ClassicFilter = Filter<Fixed<Classic>>;

/// The layout of a [`ClassicFilter`].
#[derive(Clone, Debug)]
pub enum Classic {}

/// The byte and the bit within it for each of a key's k positions.
///
/// Each comes from a whole new 64-bit value. The usual `h1 + i * h2` gives two keys the same
/// positions with chance 1/m², which in a small filter is far above a tight rate.
#[inline(always)]
fn positions(array: &Fixed<Classic>, mut hash: u64) -> impl Iterator<Item = (usize, u8)> + use<> {
    let bits = array.blocks.bytes().len() as u64 * 8;
    (0..array.shape.k).map(move |_| {
        let bit = scale(hash, bits);
        hash = next_hash(hash);
        ((bit / 8) as usize, 1 << (bit % 8))
    })
}

impl LayoutOps for Classic {
    const KIND: FilterKind = FilterKind::Classic;
    const IN_ONE_BLOCK: bool = false;
    const VECTORIZED: bool = false;

    #[inline(always)]
    fn prefetch(array: &Fixed<Self>, hash: u64) {
        for (byte, _) in positions(array, hash) {
            prefetch(&array.blocks.bytes()[byte]);
        }
    }

    #[inline(always)]
    fn contains<S: Simd>(array: &Fixed<Self>, _: S, hash: u64) -> bool {
        let bytes = array.blocks.bytes();
        positions(array, hash).all(|(byte, bit)| bytes[byte] & bit != 0)
    }

    #[inline(always)]
    fn insert<S: Simd>(array: &mut Fixed<Self>, _: S, hash: u64) -> bool {
        let positions = positions(array, hash);
        let bytes = array.blocks.bytes_mut();
        let mut missing = 0;
        for (byte, bit) in positions {
            missing |= bit & !bytes[byte];
            bytes[byte] |= bit;
        }
        missing != 0
    }

    fn health(array: &Fixed<Self>) -> Health {
        let shape = array.shape;
        let census = Census::take(shape.blocks, Self::CELLS_PER_BLOCK, |index| {
            array.blocks[index]
        });
        let fpp = libm::pow(census.fill_ratio(), f64::from(shape.k));
        // A key's bits fall apart from each other, so to a block each is a key of its own.
        Health {
            uneven: census.is_uneven(1),
            ..Health::new(&census, shape, census.keys(shape.k), fpp)
        }
    }
}

impl Intersecting for Classic {}
