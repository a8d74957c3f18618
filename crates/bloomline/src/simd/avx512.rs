//! AVX-512: a block is one register.

use core::arch::x86_64::*;
use core::mem::transmute;
#[cfg(feature = "std")]
use core::sync::atomic::AtomicU64;

use super::block::LANES;
use super::chunk::{CHUNK, Chunk, GROUP, spill};
use super::mask::cell_starts;
use super::picks::{HALF, MULTIPLIER, PICKS, PLACE, TOP};
use super::vectors::{COLUMNS, ChunkSimd, Job, Lanes, Simd};
use crate::key::{KeyHasher, QUICK};

/// Exists only on a CPU with the features that `run` enables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        cpu_has!(
            "avx512f", "avx512vl", "avx512dq", "avx512bw", "bmi1", "bmi2", "popcnt"
        )
        .then_some(Self(()))
    }
}

impl Simd for Avx512 {
    type Lanes = Vector;

    #[inline(always)]
    fn run<T, J: Job<T>>(self, job: J, target: T) -> J::Output {
        #[inline]
        #[target_feature(enable = "avx512f,avx512vl,avx512dq,avx512bw,bmi1,bmi2,popcnt")]
        fn enter<T, J: Job<T>>(simd: Avx512, job: J, target: T) -> J::Output {
            job.run_chunked(simd, target)
        }
        // SAFETY: `detect` found these features before it made `self`.
        unsafe { enter(self, job, target) }
    }

    #[inline(always)]
    fn lanes(self, lanes: [u32; LANES]) -> Vector {
        // SAFETY: both types are 64 bytes of plain integers.
        unsafe { transmute(lanes) }
    }

    #[inline(always)]
    fn splat(self, value: u32) -> Vector {
        // SAFETY: `self` proves AVX-512.
        unsafe { Vector(_mm512_set1_epi32(value.cast_signed())) }
    }

    /// AVX2's way, with two of its steps in each ternary one.
    #[inline(always)]
    fn parities(self, words: [&[u8; 4 * COLUMNS]; 3], picks: [u32; 3]) -> u8 {
        const A_XOR_B_AND_C: i32 = 0xf0 ^ (0xcc & 0xaa);
        const A_XOR_B_WITHIN_C: i32 = (0xf0 ^ 0xcc) & 0xaa;
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let mut sum = _mm256_setzero_si256();
            for (words, picks) in words.into_iter().zip(picks) {
                let picks = _mm256_set1_epi32(picks.cast_signed());
                sum =
                    _mm256_ternarylogic_epi32::<A_XOR_B_AND_C>(sum, picks, bytemuck::cast(*words));
            }
            sum = _mm256_xor_si256(sum, _mm256_slli_epi32::<1>(sum));
            let (shifted, tops) = (
                _mm256_slli_epi32::<2>(sum),
                _mm256_set1_epi32(0x1111_1111 << 3),
            );
            sum = _mm256_ternarylogic_epi32::<A_XOR_B_WITHIN_C>(sum, shifted, tops);
            _mm256_movepi32_mask(_mm256_mullo_epi32(sum, _mm256_set1_epi32(0x1111_1111)))
        }
    }

    /// A rotation takes only the low five bits of its count.
    #[inline(always)]
    fn find_picks(self, block: Vector, picks: u64) -> u8 {
        let [low, high]: [__m256i; 2] = bytemuck::cast(block.to_array());
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let picks = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(picks.cast_signed()));
            let lanes = _mm256_mask_blend_epi32(_mm256_movepi32_mask(picks), low, high);
            _mm256_movepi32_mask(_mm256_rolv_epi32(lanes, picks))
        }
    }

    /// AVX2's way, with both halves in one vector.
    #[inline(always)]
    fn mask_of_picks(self, picks: u64) -> Vector {
        const A_AND_B_XOR_C: i32 = (0xf0 & 0xcc) ^ 0xaa;
        let halves = self.lanes(core::array::from_fn(|lane| (lane / PICKS) as u32 * HALF));
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let twice = _mm512_cvtepu8_epi32(_mm_set1_epi64x(picks.cast_signed()));
            let kept = self.splat(HALF | PLACE);
            top_shifted_by(_mm512_ternarylogic_epi32::<A_AND_B_XOR_C>(
                twice, kept.0, halves.0,
            ))
        }
    }

    #[cfg(feature = "std")]
    #[inline(always)]
    fn load_shared(self, block: &[AtomicU64; 8]) -> Vector {
        #[inline]
        #[target_feature(enable = "avx512f")]
        fn load(block: &[AtomicU64; 8]) -> __m512i {
            let lanes;
            // SAFETY: it reads the 64 bytes of `block`, and the trait says why a race is harmless.
            unsafe {
                core::arch::asm!(
                    "vmovdqu32 {lanes}, [{block}]",
                    lanes = out(zmm_reg) lanes,
                    block = in(reg) block,
                    options(readonly, nostack, preserves_flags),
                );
            }
            lanes
        }
        // SAFETY: `self` proves AVX-512.
        unsafe { Vector(load(block)) }
    }
}

impl ChunkSimd for Avx512 {
    #[inline(always)]
    fn hash_integers(self, hasher: &KeyHasher, integers: [i128; GROUP]) -> [u64; GROUP] {
        let (low, high) = halves(self, integers);
        let mixed = folded_product(
            self,
            low.swap_digits().xor(words(self, [hasher.secret[1]; _])),
            low.xor(high).xor(words(self, [hasher.start; _])),
        );
        let hashes = folded_product(self, mixed, words(self, [hasher.secret[1] ^ 8; _]));
        bytemuck::cast(hashes.to_array())
    }

    #[inline(always)]
    fn hash_quickly(self, hasher: &KeyHasher, integers: [i128; GROUP]) -> [u64; GROUP] {
        let (low, sign) = halves(self, integers);
        let seeded = low
            .xor(words(self, [hasher.start; _]))
            .xor(sign.and(words(self, [hasher.secret[1]; _])));
        let folded = folded_product(self, seeded, words(self, [QUICK[0]; _]));
        bytemuck::cast(folded.mul_words(words(self, [QUICK[1]; _])).to_array())
    }

    /// A count of one digit takes two products where a word takes four.
    #[inline(always)]
    fn block_offsets(self, hashes: [u64; GROUP], count: u32) -> [u64; GROUP] {
        let (hashes, count) = (words(self, hashes), self.splat(count));
        let carry = hashes.mul_low_digits(count).high_digits();
        let scaled = hashes.swap_digits().mul_low_digits(count).add_words(carry);
        // The block's number is the high digit, and its offset is 2^6 times that.
        let offsets = scaled.shift_words_right::<26>().and(words(self, [!63; _]));
        bytemuck::cast(offsets.to_array())
    }

    #[inline(always)]
    fn pick_rows(self, patterns: [u32; LANES], chunk: &mut Chunk) {
        let [first, second]: [[u32; LANES]; 2] = bytemuck::cast(chunk.hashes);
        let low_digits = self.lanes(core::array::from_fn(|lane| 2 * lane as u32));
        // SAFETY: `self` proves AVX-512.
        let picked = unsafe {
            let hashes =
                _mm512_permutex2var_epi32(self.lanes(first).0, low_digits.0, self.lanes(second).0);
            let patterns =
                _mm512_permutexvar_epi32(_mm512_srli_epi32::<5>(hashes), self.lanes(patterns).0);
            Vector(_mm512_rorv_epi32(patterns, hashes))
        };
        chunk.lanes_in_use = picked.to_array();
    }

    /// It tests all sixteen lanes of each block, and only afterwards asks which of them count, for
    /// the whole chunk at once. So no key needs its row, a branch or any scalar work.
    #[inline(always)]
    fn find_keys(self, cell: u32, chunk: &mut Chunk, block: impl Fn(&Chunk, usize) -> Vector) {
        let whole_cell = self.splat((1 << cell) - 1);
        chunk.is_unsettled = true;
        for index in 0..CHUNK {
            let starts = cell_starts(self, cell, chunk.hashes[index]);
            // SAFETY: `self` proves AVX-512.
            chunk.empty_lanes[index] = unsafe {
                // The compiler would turn a shift into one of the block, which takes a load of its own.
                let cells = _mm512_rolv_epi32(whole_cell.0, starts.0);
                _mm512_testn_epi32_mask(block(chunk, index).0, cells)
            };
        }
    }

    /// One load cannot take its bytes from sixteen stores that are still under way. Right after
    /// `find_keys` it would stall for them, which costs up to a quarter of the speed.
    #[inline(always)]
    fn settle(self, chunk: &Chunk, out: &mut [bool; CHUNK]) {
        if !chunk.is_unsettled {
            return;
        }
        // SAFETY: `self` proves AVX-512, and each byte of the answers is 0 or 1.
        *out = unsafe {
            let empty_lanes = _mm512_cvtepu16_epi32(bytemuck::cast(chunk.empty_lanes));
            let found = _mm512_testn_epi32_mask(self.lanes(chunk.lanes_in_use).0, empty_lanes);
            transmute::<__m128i, [bool; CHUNK]>(_mm_maskz_set1_epi8(found, 1))
        };
    }

    #[inline(always)]
    fn shifts(self, chunk: &Chunk) -> [[u8; LANES]; CHUNK] {
        let in_each_byte = |bits: u32| self.splat(bits * 0x0101_0101);
        let mut shifts = [[0; LANES]; 4];
        for (shifts, picks) in shifts
            .as_chunks_mut::<2>()
            .0
            .iter_mut()
            .zip(picks(self, chunk))
        {
            let low = picks.and(in_each_byte(HALF | PLACE));
            let high = low.xor(in_each_byte(HALF));
            let front = words(self, [0, 8, 1, 9, 2, 10, 3, 11]);
            let back = words(self, [4, 12, 5, 13, 6, 14, 7, 15]);
            // SAFETY: `self` proves AVX-512.
            *shifts = unsafe {
                [
                    Vector(_mm512_permutex2var_epi64(low.0, front.0, high.0)).to_array(),
                    Vector(_mm512_permutex2var_epi64(low.0, back.0, high.0)).to_array(),
                ]
            };
        }
        bytemuck::cast(shifts)
    }

    #[inline(always)]
    fn mask_of_shifts(self, shifts: [u8; LANES]) -> Vector {
        // SAFETY: `self` proves AVX-512.
        unsafe { top_shifted_by(_mm512_cvtepu8_epi32(bytemuck::cast(shifts))) }
    }

    /// Two keys share a vector, and one permutation takes their lanes from both of their blocks.
    #[inline(always)]
    fn find_chunk_picks(self, chunk: &mut Chunk, block: impl Fn(&Chunk, usize) -> Vector) {
        const A_AND_B_OR_C: i32 = (0xf0 & 0xcc) | 0xaa;
        let low_lanes = self.lanes(core::array::from_fn(|at| {
            (at / PICKS * LANES + at % PICKS) as u32
        }));
        let [front, back] = picks(self, chunk);
        let mut pairs: [[u64; 2]; CHUNK / 2] = bytemuck::cast([front.to_array(), back.to_array()]);
        for (index, &pair) in spill(&mut pairs).iter().enumerate() {
            let (first, second) = (block(chunk, 2 * index), block(chunk, 2 * index + 1));
            // SAFETY: `self` proves AVX-512.
            chunk.found_picks[index] = unsafe {
                let picks = _mm512_cvtepi8_epi32(bytemuck::cast(pair));
                let (signs, to_high) = (_mm512_srli_epi32::<28>(picks), self.splat(PICKS as u32));
                let lanes =
                    _mm512_ternarylogic_epi32::<A_AND_B_OR_C>(signs, to_high.0, low_lanes.0);
                let lanes = _mm512_permutex2var_epi32(first.0, lanes, second.0);
                _mm512_movepi32_mask(_mm512_rolv_epi32(lanes, picks))
            };
        }
    }

    /// The row is loaded as a mask register, where its window would straddle two cache lines.
    #[inline(always)]
    fn mask(self, cell: u32, chunk: &Chunk, index: usize) -> Vector {
        let cells = cell_starts(self, cell, chunk.hashes[index]);
        let in_use = chunk.lanes_in_use[index] as u16;
        // SAFETY: `self` proves AVX-512.
        unsafe { Vector(_mm512_maskz_sllv_epi32(in_use, self.splat(1).0, cells.0)) }
    }
}

/// Only an [`Avx512`] makes one, so holding one proves AVX-512.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Vector(__m512i);

/// Defines each method as an intrinsic on two vectors.
macro_rules! lane_wise {
    ($($(#[$doc:meta])? $method:ident => $intrinsic:expr,)*) => {$(
        $(#[$doc])?
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            // SAFETY: see `Vector`.
            unsafe { Self($intrinsic(self.0, other.0)) }
        }
    )*};
}

impl Lanes for Vector {
    lane_wise! {
        and => _mm512_and_si512,
        or => _mm512_or_si512,
        lacks => _mm512_andnot_si512,
        add => _mm512_add_epi32,
        sub => _mm512_sub_epi32,
        mul => _mm512_mullo_epi32,
        shift_left_by => _mm512_sllv_epi32,
    }

    #[inline(always)]
    fn shift_right(self, count: u32) -> Self {
        let counts = Avx512(()).splat(count).0;
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_srlv_epi32(self.0, counts)) }
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        // SAFETY: see `Vector`.
        unsafe { _mm512_test_epi32_mask(self.0, self.0) == 0 }
    }

    #[inline(always)]
    fn count_nonzero(self) -> u32 {
        // SAFETY: see `Vector`.
        unsafe { _mm512_test_epi32_mask(self.0, self.0).count_ones() }
    }

    #[inline(always)]
    fn to_array(self) -> [u32; LANES] {
        // SAFETY: both types are 64 bytes of plain integers.
        unsafe { transmute(self) }
    }
}

/// A count of 32 or more leaves nothing. Given the intrinsic, the compiler would test for that itself.
#[inline]
#[target_feature(enable = "avx512f")]
fn top_shifted_by(mut lanes: __m512i) -> Vector {
    // SAFETY: it changes only its output.
    unsafe {
        core::arch::asm!(
            "vpsrlvd {lanes}, {top}, {lanes}",
            lanes = inout(zmm_reg) lanes,
            top = in(zmm_reg) _mm512_set1_epi32(TOP.cast_signed()),
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    Vector(lanes)
}

/// `picks_of` for each hash of `chunk`.
#[inline(always)]
fn picks(simd: Avx512, chunk: &Chunk) -> [Vector; 2] {
    let [front, back]: [[u64; GROUP]; 2] = bytemuck::cast(chunk.hashes);
    let multiplier = words(simd, [MULTIPLIER; _]);
    [
        words(simd, front).mul_words(multiplier),
        words(simd, back).mul_words(multiplier),
    ]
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

/// The two halves of each 128-bit product, XORed, by long multiplication in base 2^32, as no
/// instruction gives the whole product of two words.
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
    lane_wise! {
        xor => _mm512_xor_si512,
        add_words => _mm512_add_epi64,
        /// The whole product of the low digits.
        mul_low_digits => _mm512_mul_epu32,
        /// The low word of the product.
        mul_words => _mm512_mullo_epi64,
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
