//! A key's k bits anywhere in the array.

use core::convert::Infallible;

use libm::{exp, expm1, log1p, pow};

use super::{Cells, Census, Fixed, Insert, Intersecting, Model, Probe, Shape};
use crate::batch::{Answer, Prefetch};
use crate::simd::{Block, Portable, Simd, next_hash, prefetch, scale};
use crate::{FilterKind, Health, Kernel};

/// The layout of a [`ClassicFilter`](crate::ClassicFilter).
#[derive(Clone, Copy, Debug)]
pub struct Classic(());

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

impl Prefetch for Fixed<Classic> {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.blocks.bytes().len()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        for (byte, _) in positions(self, hash) {
            prefetch(&self.blocks.bytes()[byte]);
        }
    }
}

impl Probe for Fixed<Classic> {
    #[inline(always)]
    fn contains<S: Simd>(&self, _: S, hash: u64) -> bool {
        let bytes = self.blocks.bytes();
        positions(self, hash).all(|(byte, bit)| bytes[byte] & bit != 0)
    }

    /// It has no use for vectors, so one key need not pay to enter a kernel.
    #[inline(always)]
    fn contains_one(&self, _: Kernel, hash: u64) -> bool {
        self.contains(Portable, hash)
    }
}

impl Insert for Fixed<Classic> {
    type Refusal = Infallible;

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, _: S, hash: u64) -> Result<A, Infallible> {
        let positions = positions(self, hash);
        let bytes = self.blocks.bytes_mut();
        let mut missing = 0;
        for (byte, bit) in positions {
            missing |= bit & !bytes[byte];
            bytes[byte] |= bit;
        }
        Ok(A::keep(missing != 0))
    }

    #[inline(always)]
    fn insert_one<A: Answer>(&mut self, _: Kernel, hash: u64) -> Result<A, Infallible> {
        self.insert(Portable, hash)
    }
}

impl Cells for Classic {
    /// For a large filter this lands on m = -n ln p / (ln 2)^2 and k = (m / n) ln 2, plus the few bits
    /// that it costs for k to be a whole number.
    const MODEL: Model = Model {
        kind: FilterKind::Classic,
        max_k: 64,
        k_range: "from 1 to 64",
        margin: 1.0,
        fewest_keys_per_block: 1,
        fallback: None,
        rate,
    };

    fn of(_: Shape) -> Self {
        Self(())
    }

    fn health(shape: Shape, block: impl Fn(usize) -> Block) -> Health {
        let census = Census::take(shape.blocks, Self::CELLS_PER_BLOCK, block);
        let fpp = pow(census.fill_ratio(), f64::from(shape.k));
        // A key's bits fall apart from each other, so to a block each is a key of its own.
        Health {
            uneven: census.is_uneven(1),
            ..Health::new(&census, shape, census.keys(shape.k), fpp)
        }
    }
}

impl Intersecting for Classic {}

fn rate(k: u32, blocks: f64, keys: f64) -> f64 {
    let (k, bits) = (f64::from(k), blocks * Block::BITS as f64);
    let hits_per_bit = -k * keys * log1p(-1.0 / bits);
    let (fill, empty) = (-expm1(-hits_per_bit), exp(-hits_per_bit));
    // The textbook stops at fill^k. But the fill varies between filters and the fuller ones weigh
    // more, which for a tiny filter with a tight rate adds tens of percent.
    let variance = empty * (fill - hits_per_bit * empty) / bits;
    pow(fill, k) * exp(k * (k - 1.0) / 2.0 * variance / (fill * fill))
}
