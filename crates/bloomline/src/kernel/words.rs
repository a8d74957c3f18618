//! Hashing a group of integers at once, on the kernels that multiply 64-bit words by halves.

use super::{GROUP, Lanes, Simd};
use crate::KeyHasher;

/// A vector seen as eight 64-bit words, each of two 32-bit digits.
pub(super) trait Words: Copy {
    fn xor(self, other: Self) -> Self;
    fn add_words(self, other: Self) -> Self;
    /// The whole product of the low digits.
    fn mul_low_digits(self, other: Self) -> Self;
    /// `self >> 32`
    fn high_digits(self) -> Self;
    fn swap_digits(self) -> Self;
    /// The low digits of `self` under the high digits of `other`.
    fn with_high_digits(self, other: Self) -> Self;
}

/// [`KeyHasher::hash_integer`] for each of `integers`.
#[inline(always)]
pub(super) fn hash_integers<S: Simd<Lanes: Words>>(
    simd: S,
    hasher: &KeyHasher,
    integers: [i128; GROUP],
) -> [u64; GROUP] {
    let (mut low, mut high) = ([0; GROUP], [0; GROUP]);
    for i in 0..GROUP {
        (low[i], high[i]) = (integers[i] as u64, (integers[i] >> 64) as u64);
    }
    let (low, high) = (words(simd, low), words(simd, high));
    let mixed = folded_product(
        simd,
        low.swap_digits().xor(words(simd, [hasher.secret[1]; _])),
        low.xor(high).xor(words(simd, [hasher.start; _])),
    );
    let hashes = folded_product(simd, mixed, words(simd, [hasher.secret[1] ^ 8; _]));
    bytemuck::cast(hashes.to_array())
}

#[inline(always)]
fn words<S: Simd>(simd: S, words: [u64; GROUP]) -> S::Lanes {
    simd.lanes(bytemuck::cast(words))
}

/// The two halves of each 128-bit product, XORed, by long multiplication in base 2^32.
#[inline(always)]
fn folded_product<S: Simd<Lanes: Words>>(simd: S, a: S::Lanes, b: S::Lanes) -> S::Lanes {
    let (a_high, b_high) = (a.high_digits(), b.high_digits());

    let bottom = a.mul_low_digits(b);
    let cross = a_high.mul_low_digits(b).add_words(bottom.high_digits());
    let cross_low = cross.with_high_digits(simd.splat(0));
    let middle = a.mul_low_digits(b_high).add_words(cross_low);
    let carries = cross.high_digits().add_words(middle.high_digits());

    let high = a_high.mul_low_digits(b_high).add_words(carries);
    high.xor(bottom.with_high_digits(middle.swap_digits()))
}
