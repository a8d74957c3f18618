//! AVX-512: a block is one register.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::words::{self, Words};
use super::{Job, Lanes, Simd, cpu_has};
use crate::KeyHasher;
use crate::block::LANES;
use crate::chunk::{CHUNK, Chunk, GROUP};
use crate::mask::{Rows, cell_starts};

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

    #[inline(always)]
    pub(super) fn run<T, J: Job<T>>(self, job: J, target: T) -> J::Output {
        #[inline]
        #[target_feature(enable = "avx512f,avx512vl,avx512dq,avx512bw,bmi1,bmi2,popcnt")]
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

    #[inline(always)]
    fn hash_quickly(self, hasher: &KeyHasher, integers: [i128; GROUP]) -> [u64; GROUP] {
        words::hash_quickly(self, hasher, integers)
    }

    #[inline(always)]
    fn block_offsets(self, hashes: [u64; GROUP], count: u32) -> [u64; GROUP] {
        words::block_offsets(self, hashes, count)
    }

    /// It tests all sixteen lanes of each block, and only afterwards asks which of them count, for
    /// sixteen keys at once. So no key needs its row, a branch or any scalar work.
    #[inline(always)]
    fn find_keys<const CELL: u32>(
        self,
        rows: &Rows,
        chunk: &Chunk,
        block: impl Fn(usize) -> Vector,
        out: &mut [bool],
    ) {
        let whole_cell = self.splat((1 << CELL) - 1);
        let mut empty_lanes = [0; CHUNK];
        for (group, hashes) in chunk.groups().iter().enumerate() {
            for (index, &hash) in (group * GROUP..).zip(hashes) {
                let cells = whole_cell.shift_left_by(cell_starts::<CELL, Self>(self, hash));
                // SAFETY: `self` proves AVX-512.
                empty_lanes[index] = unsafe { _mm512_testn_epi32_mask(block(index).0, cells.0) };
            }
        }
        let sixteens = chunk
            .slots
            .as_chunks()
            .0
            .iter()
            .zip(empty_lanes.as_chunks().0);
        for (out, (hashes, empty_lanes)) in out.chunks_mut(LANES).zip(sixteens) {
            self.store_answers(self.rows_avoid(rows, hashes, empty_lanes), out);
        }
    }
}

impl Avx512 {
    /// A bit for each hash: whether its row has none of its `lanes`.
    #[inline(always)]
    fn rows_avoid(self, rows: &Rows, hashes: &[u64; LANES], lanes: &[u16; LANES]) -> u16 {
        let [first, second]: [[u32; LANES]; 2] = bytemuck::cast(*hashes);
        let low_digits = self.lanes(core::array::from_fn(|lane| 2 * lane as u32));
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let hashes =
                _mm512_permutex2var_epi32(self.lanes(first).0, low_digits.0, self.lanes(second).0);
            let patterns = _mm512_permutexvar_epi32(
                _mm512_srli_epi32::<5>(hashes),
                self.lanes(rows.patterns).0,
            );
            let rows = _mm512_rorv_epi32(patterns, hashes);
            _mm512_testn_epi32_mask(rows, _mm512_cvtepu16_epi32(bytemuck::cast(*lanes)))
        }
    }

    /// Widens the lowest bits of `answers` into `out`, which has at most sixteen slots.
    #[inline(always)]
    fn store_answers(self, answers: u16, out: &mut [bool]) {
        let slots = ((1u32 << out.len().min(LANES)) - 1) as u16;
        // SAFETY: `self` proves AVX-512. It writes only the bytes of `out`, each as 0 or 1.
        unsafe {
            _mm_mask_storeu_epi8(
                out.as_mut_ptr().cast(),
                slots,
                _mm_maskz_set1_epi8(answers, 1),
            )
        }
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

    #[inline(always)]
    fn with_high_digits(self, other: Self) -> Self {
        // SAFETY: see `Vector`.
        unsafe { Self(_mm512_mask_blend_epi32(0xaaaa, self.0, other.0)) }
    }
}
