//! Arithmetic on a group of keys or hashes, for the kernels that multiply 64-bit words by halves.

use super::{Lanes, Simd};
use crate::KeyHasher;
use crate::chunk::GROUP;
use crate::hash::QUICK;

/// A vector seen as eight 64-bit words, each of two 32-bit digits.
pub(super) trait Words: Copy {
    fn xor(self, other: Self) -> Self;
    fn add_words(self, other: Self) -> Self;
    /// The whole product of the low digits.
    fn mul_low_digits(self, other: Self) -> Self;
    /// The low word of the product.
    fn mul_words(self, other: Self) -> Self;
    fn shift_words_right<const COUNT: u32>(self) -> Self;
    fn swap_digits(self) -> Self;
    /// The low digits of `self` under the high digits of `other`.
    fn with_high_digits(self, other: Self) -> Self;

    #[inline(always)]
    fn high_digits(self) -> Self {
        self.shift_words_right::<32>()
    }
}

/// [`KeyHasher::hash_integer`] for each of `integers`.
#[inline(always)]
pub(super) fn hash_integers<S: Simd<Lanes: Words>>(
    simd: S,
    hasher: &KeyHasher,
    integers: [i128; GROUP],
) -> [u64; GROUP] {
    let (low, high) = halves(simd, integers);
    let mixed = folded_product(
        simd,
        low.swap_digits().xor(words(simd, [hasher.secret[1]; _])),
        low.xor(high).xor(words(simd, [hasher.start; _])),
    );
    let hashes = folded_product(simd, mixed, words(simd, [hasher.secret[1] ^ 8; _]));
    bytemuck::cast(hashes.to_array())
}

/// [`KeyHasher::hash_quickly`] for each of `integers`.
#[inline(always)]
pub(super) fn hash_quickly<S: Simd<Lanes: Words>>(
    simd: S,
    hasher: &KeyHasher,
    integers: [i128; GROUP],
) -> [u64; GROUP] {
    let (low, sign) = halves(simd, integers);
    let seeded = low
        .xor(words(simd, [hasher.start; _]))
        .xor(sign.and(words(simd, [hasher.secret[1]; _])));
    let folded = folded_product(simd, seeded, words(simd, [QUICK[0]; _]));
    bytemuck::cast(folded.mul_words(words(simd, [QUICK[1]; _])).to_array())
}

/// [`Simd::block_offsets`]. A count of one digit takes two products where a word takes four.
#[inline(always)]
pub(super) fn block_offsets<S: Simd<Lanes: Words>>(
    simd: S,
    hashes: [u64; GROUP],
    count: u32,
) -> [u64; GROUP] {
    let (hashes, count) = (words(simd, hashes), simd.splat(count));
    let carry = hashes.mul_low_digits(count).high_digits();
    let scaled = hashes.swap_digits().mul_low_digits(count).add_words(carry);
    // The block's number is the high digit, and its offset is 2^6 times that.
    let offsets = scaled.shift_words_right::<26>().and(words(simd, [!63; _]));
    bytemuck::cast(offsets.to_array())
}

#[inline(always)]
fn halves<S: Simd>(simd: S, integers: [i128; GROUP]) -> (S::Lanes, S::Lanes) {
    let (mut low, mut high) = ([0; GROUP], [0; GROUP]);
    for i in 0..GROUP {
        (low[i], high[i]) = (integers[i] as u64, (integers[i] >> 64) as u64);
    }
    (words(simd, low), words(simd, high))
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
