//! AVX-512: a block is one register.

mod words;

use core::arch::x86_64::*;
use core::mem::transmute;

use super::{ChunkSimd, Job, Lanes, Simd, cpu_has};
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
}

impl ChunkSimd for Avx512 {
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

    #[inline(always)]
    fn pick_rows(self, rows: &Rows, chunk: &mut Chunk) {
        let [first, second]: [[u32; LANES]; 2] = bytemuck::cast(chunk.hashes);
        let low_digits = self.lanes(core::array::from_fn(|lane| 2 * lane as u32));
        // SAFETY: `self` proves AVX-512.
        let picked = unsafe {
            let hashes =
                _mm512_permutex2var_epi32(self.lanes(first).0, low_digits.0, self.lanes(second).0);
            let patterns = _mm512_permutexvar_epi32(
                _mm512_srli_epi32::<5>(hashes),
                self.lanes(rows.patterns).0,
            );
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
