//! AVX2: a block is two registers.

use core::arch::x86_64::*;

use super::{Job, Lanes, Simd, cpu_has};
use crate::block::LANES;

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

    #[cfg(feature = "std")]
    #[inline(always)]
    fn load_shared(self, block: &[super::AtomicU64; 8]) -> Vector {
        #[inline]
        #[target_feature(enable = "avx2")]
        fn load(block: &[super::AtomicU64; 8]) -> Vector {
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

/// Only an [`Avx2`] makes one, so holding one proves AVX2.
#[derive(Clone, Copy)]
pub(super) struct Vector(__m256i, __m256i);

/// Applies an AVX2 intrinsic to the low halves of some vectors, and to their high halves.
macro_rules! on_halves {
    ($intrinsic:expr, $($vector:expr),*) => {
        // SAFETY: see `Vector`.
        unsafe { Vector($intrinsic($($vector.0),*), $intrinsic($($vector.1),*)) }
    };
}

impl Lanes for Vector {
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        on_halves!(_mm256_and_si256, self, other)
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        on_halves!(_mm256_or_si256, self, other)
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        on_halves!(_mm256_andnot_si256, other, self)
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        on_halves!(_mm256_add_epi32, self, other)
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        on_halves!(_mm256_sub_epi32, self, other)
    }

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        on_halves!(_mm256_mullo_epi32, self, other)
    }

    #[inline(always)]
    fn shift_left_by(self, counts: Self) -> Self {
        on_halves!(_mm256_sllv_epi32, self, counts)
    }

    #[inline(always)]
    fn shift_right(self, count: u32) -> Self {
        let counts = Avx2(()).splat(count);
        on_halves!(_mm256_srlv_epi32, self, counts)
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
