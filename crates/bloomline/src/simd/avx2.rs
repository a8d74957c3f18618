//! AVX2: a block is two registers.

use core::arch::x86_64::*;
#[cfg(feature = "std")]
use core::sync::atomic::AtomicU64;

use super::block::LANES;
use super::picks::{HALF, PLACE, TOP};
use super::vectors::{COLUMNS, Job, Lanes, Simd};

/// Exists only on a CPU with the features that `run` enables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        cpu_has!("avx2", "bmi1", "bmi2", "popcnt").then_some(Self(()))
    }
}

impl Simd for Avx2 {
    type Lanes = Vector;

    #[inline(always)]
    fn run<T, J: Job<T>>(self, job: J, target: T) -> J::Output {
        #[inline]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn enter<T, J: Job<T>>(simd: Avx2, job: J, target: T) -> J::Output {
            job.run(simd, target)
        }
        // SAFETY: `detect` found these features before it made `self`.
        unsafe { enter(self, job, target) }
    }

    #[inline(always)]
    fn lanes(self, lanes: [u32; LANES]) -> Vector {
        let [low, high] = bytemuck::cast(lanes);
        Vector(low, high)
    }

    #[inline(always)]
    fn splat(self, value: u32) -> Vector {
        // SAFETY: `self` proves AVX2.
        let half = unsafe { _mm256_set1_epi32(value.cast_signed()) };
        Vector(half, half)
    }

    #[inline(always)]
    fn parities(self, words: [&[u8; 4 * COLUMNS]; 3], picks: [u32; 3]) -> u8 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let mut sum = _mm256_setzero_si256();
            for (words, picks) in words.into_iter().zip(picks) {
                let picks = _mm256_set1_epi32(picks.cast_signed());
                sum = _mm256_xor_si256(sum, _mm256_and_si256(bytemuck::cast(*words), picks));
            }
            // Two folds leave each nibble's parity in its top bit, and a product adds those up in the sign.
            sum = _mm256_xor_si256(sum, _mm256_slli_epi32::<1>(sum));
            sum = _mm256_xor_si256(sum, _mm256_slli_epi32::<2>(sum));
            sum = _mm256_and_si256(sum, _mm256_set1_epi32(0x1111_1111 << 3));
            sum = _mm256_mullo_epi32(sum, _mm256_set1_epi32(0x1111_1111));
            _mm256_movemask_ps(_mm256_castsi256_ps(sum)) as u8
        }
    }

    #[inline(always)]
    fn find_picks(self, Vector(low, high): Vector, picks: u64) -> u8 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let picks = opaque(_mm256_cvtepi8_epi32(_mm_cvtsi64_si128(picks.cast_signed())));
            let lanes = _mm256_castps_si256(_mm256_blendv_ps(
                _mm256_castsi256_ps(low),
                _mm256_castsi256_ps(high),
                _mm256_castsi256_ps(picks),
            ));
            let bits = _mm256_sllv_epi32(lanes, _mm256_and_si256(picks, self.splat(PLACE).0));
            _mm256_movemask_ps(_mm256_castsi256_ps(bits)) as u8
        }
    }

    /// A shift by 32 or more leaves nothing, so a count that keeps `HALF` empties the other half.
    #[inline(always)]
    fn mask_of_picks(self, picks: u64) -> Vector {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let picks = opaque(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(picks.cast_signed())));
            let low = _mm256_and_si256(picks, self.splat(HALF | PLACE).0);
            let high = _mm256_xor_si256(low, self.splat(HALF).0);
            let top = self.splat(TOP).0;
            Vector(_mm256_srlv_epi32(top, low), _mm256_srlv_epi32(top, high))
        }
    }

    #[cfg(feature = "std")]
    #[inline(always)]
    fn load_shared(self, block: &[AtomicU64; 8]) -> Vector {
        #[inline]
        #[target_feature(enable = "avx2")]
        fn load(block: &[AtomicU64; 8]) -> Vector {
            let (low, high);
            // SAFETY: it reads the 64 bytes of `block`, and the trait says why a race is harmless.
            unsafe {
                core::arch::asm!(
                    "vmovdqu {low}, [{block}]",
                    "vmovdqu {high}, [{block} + 32]",
                    low = out(ymm_reg) low,
                    high = out(ymm_reg) high,
                    block = in(reg) block,
                    options(readonly, nostack, preserves_flags),
                );
            }
            Vector(low, high)
        }
        // SAFETY: `self` proves AVX2.
        unsafe { load(block) }
    }
}

/// Hides where `lanes` came from, or the compiler widens the same bytes again for each use.
#[inline]
#[target_feature(enable = "avx2")]
fn opaque(mut lanes: __m256i) -> __m256i {
    // SAFETY: the template is only a comment.
    unsafe {
        core::arch::asm!("/* {} */", inout(ymm_reg) lanes, options(pure, nomem, nostack, preserves_flags));
    }
    lanes
}

/// Only an [`Avx2`] makes one, so holding one proves AVX2.
#[derive(Clone, Copy)]
pub(super) struct Vector(__m256i, __m256i);

/// Defines each method as an intrinsic on the low halves of two vectors, and on their high halves.
macro_rules! lane_wise {
    ($($method:ident => $intrinsic:expr,)*) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            // SAFETY: see `Vector`.
            unsafe { Self($intrinsic(self.0, other.0), $intrinsic(self.1, other.1)) }
        }
    )*};
}

impl Lanes for Vector {
    lane_wise! {
        and => _mm256_and_si256,
        or => _mm256_or_si256,
        lacks => _mm256_andnot_si256,
        add => _mm256_add_epi32,
        sub => _mm256_sub_epi32,
        mul => _mm256_mullo_epi32,
        shift_left_by => _mm256_sllv_epi32,
    }

    #[inline(always)]
    fn shift_right(self, count: u32) -> Self {
        let counts = Avx2(()).splat(count).0;
        // SAFETY: see `Vector`.
        unsafe {
            Self(
                _mm256_srlv_epi32(self.0, counts),
                _mm256_srlv_epi32(self.1, counts),
            )
        }
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        // SAFETY: see `Vector`.
        unsafe {
            let either = _mm256_or_si256(self.0, self.1);
            _mm256_testz_si256(either, either) == 1
        }
    }

    #[inline(always)]
    fn to_array(self) -> [u32; LANES] {
        bytemuck::cast([self.0, self.1])
    }
}
