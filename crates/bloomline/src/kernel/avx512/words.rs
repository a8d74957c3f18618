//! Arithmetic on a group of keys or hashes. No instruction gives the whole product of two words,
//! so they are multiplied by halves.

use core::arch::x86_64::*;

use super::{Avx512, Vector};
use crate::KeyHasher;
use crate::chunk::GROUP;
use crate::kernel::{Lanes, Simd};
use crate::key::QUICK;

/// [`KeyHasher::hash_integer`] for each of `integers`.
#[inline(always)]
pub(super) fn hash_integers(
    simd: Avx512,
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
pub(super) fn hash_quickly(
    simd: Avx512,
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

/// The byte offset of each block. A count of one digit takes two products where a word takes four.
#[inline(always)]
pub(super) fn block_offsets(simd: Avx512, hashes: [u64; GROUP], count: u32) -> [u64; GROUP] {
    let (hashes, count) = (words(simd, hashes), simd.splat(count));
    let carry = hashes.mul_low_digits(count).high_digits();
    let scaled = hashes.swap_digits().mul_low_digits(count).add_words(carry);
    // The block's number is the high digit, and its offset is 2^6 times that.
    let offsets = scaled.shift_words_right::<26>().and(words(simd, [!63; _]));
    bytemuck::cast(offsets.to_array())
}

#[inline(always)]
fn halves(simd: Avx512, integers: [i128; GROUP]) -> (Vector, Vector) {
    let (mut low, mut high) = ([0; GROUP], [0; GROUP]);
    for i in 0..GROUP {
        (low[i], high[i]) = (integers[i] as u64, (integers[i] >> 64) as u64);
    }
    (words(simd, low), words(simd, high))
}

#[inline(always)]
fn words(simd: Avx512, words: [u64; GROUP]) -> Vector {
    simd.lanes(bytemuck::cast(words))
}

/// The two halves of each 128-bit product, XORed, by long multiplication in base 2^32.
#[inline(always)]
fn folded_product(simd: Avx512, a: Vector, b: Vector) -> Vector {
    let (a_high, b_high) = (a.high_digits(), b.high_digits());

    let bottom = a.mul_low_digits(b);
    let cross = a_high.mul_low_digits(b).add_words(bottom.high_digits());
    let cross_low = cross.with_high_digits(simd.splat(0));
    let middle = a.mul_low_digits(b_high).add_words(cross_low);
    let carries = cross.high_digits().add_words(middle.high_digits());

    let high = a_high.mul_low_digits(b_high).add_words(carries);
    high.xor(bottom.with_high_digits(middle.swap_digits()))
}

/// A vector seen as eight 64-bit words, each of two 32-bit digits.
impl Vector {
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_xor_si512(self.0, other.0)) }
    }

    #[inline(always)]
    fn add_words(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_add_epi64(self.0, other.0)) }
    }

    /// The whole product of the low digits.
    #[inline(always)]
    fn mul_low_digits(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_mul_epu32(self.0, other.0)) }
    }

    /// The low word of the product.
    #[inline(always)]
    fn mul_words(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_mullo_epi64(self.0, other.0)) }
    }

    #[inline(always)]
    fn shift_words_right<const COUNT: u32>(self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_srli_epi64::<COUNT>(self.0)) }
    }

    #[inline(always)]
    fn swap_digits(self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_shuffle_epi32::<_MM_PERM_CDAB>(self.0)) }
    }

    /// The low digits of `self` under the high digits of `other`.
    #[inline(always)]
    fn with_high_digits(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_mask_blend_epi32(0xaaaa, self.0, other.0)) }
    }

    #[inline(always)]
    fn high_digits(self) -> Self {
        self.shift_words_right::<32>()
    }
}
