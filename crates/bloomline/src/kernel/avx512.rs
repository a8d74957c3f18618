//! AVX-512: a block is one register.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::words::{self, Words};
use super::{GROUP, Job, Lanes, Simd, cpu_has};
use crate::KeyHasher;
use crate::block::LANES;

/// Exists only on a CPU with the features that `run` enables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        cpu_has!("avx512f", "avx512vl", "avx512dq", "bmi1", "bmi2", "popcnt").then_some(Self(()))
    }

    #[inline(always)]
    pub(super) fn run<T, J: Job<T>>(self, job: J, target: T) -> J::Output {
        #[inline]
        #[target_feature(enable = "avx512f,avx512vl,avx512dq,bmi1,bmi2,popcnt")]
        fn enter<T, J: Job<T>>(simd: Avx512, job: J, target: T) -> J::Output {
            job.run(simd, target)
        }
        // SAFETY: `detect` found these features before it made `self`.
        unsafe { enter(self, job, target) }
    }
}

impl Simd for Avx512 {
    type Lanes = Vector;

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

    #[cfg(feature = "std")]
    #[inline(always)]
    fn load_shared(self, block: &[super::AtomicU64; 8]) -> Vector {
        #[inline]
        #[target_feature(enable = "avx512f")]
        fn load(block: &[super::AtomicU64; 8]) -> __m512i {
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

    #[inline(always)]
    fn hash_integers(self, hasher: &KeyHasher, integers: [i128; GROUP]) -> [u64; GROUP] {
        words::hash_integers(self, hasher, integers)
    }
}

/// Only an [`Avx512`] makes one, so holding one proves AVX-512.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Vector(__m512i);

impl Lanes for Vector {
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_and_si512(self.0, other.0)) }
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_or_si512(self.0, other.0)) }
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_andnot_si512(other.0, self.0)) }
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_add_epi32(self.0, other.0)) }
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_sub_epi32(self.0, other.0)) }
    }

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_mullo_epi32(self.0, other.0)) }
    }

    #[inline(always)]
    fn shift_left_by(self, counts: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_sllv_epi32(self.0, counts.0)) }
    }

    #[inline(always)]
    fn shift_right(self, count: u32) -> Self {
        // SAFETY: see `Vector`.
        unsafe {
            Self(_mm512_srlv_epi32(
                self.0,
                _mm512_set1_epi32(count.cast_signed()),
            ))
        }
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        // SAFETY: see `Vector`.
        unsafe { _mm512_test_epi32_mask(self.0, self.0) == 0 }
    }

    #[inline(always)]
    fn to_array(self) -> [u32; LANES] {
        // SAFETY: both types are 64 bytes of plain integers.
        unsafe { transmute(self) }
    }
}

impl Words for Vector {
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

    #[inline(always)]
    fn mul_low_digits(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_mul_epu32(self.0, other.0)) }
    }

    #[inline(always)]
    fn high_digits(self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_srli_epi64::<32>(self.0)) }
    }

    #[inline(always)]
    fn swap_digits(self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_shuffle_epi32::<_MM_PERM_CDAB>(self.0)) }
    }

    #[inline(always)]
    fn with_high_digits(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_mask_blend_epi32(0xaaaa, self.0, other.0)) }
    }
}
