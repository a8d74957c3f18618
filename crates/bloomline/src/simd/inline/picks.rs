//! One key in layout 2. Of `rows` it reads only the constants, so that a caller's loop keeps one
//! register for both layouts.
//!
//! # Safety
//!
//! Each function needs BMI2, the instruction set in its name, and at least one block.

use core::mem::offset_of;

use crate::simd::block::Block;
use crate::simd::mask::Rows;

/// Leaves the picks, widened with their signs, in both halves of zmm16.
macro_rules! picks_avx512 {
    () => {
        "imul rdx, [{rows} + {multiplier}]
         vpbroadcastq xmm16, rdx
         vpmovsxbd zmm16, xmm16"
    };
}

/// Leaves them in ymm0.
macro_rules! picks_avx2 {
    () => {
        "imul rdx, [{rows} + {multiplier}]
         vmovq xmm0, rdx
         vpmovsxbd ymm0, xmm0"
    };
}

/// A lane passes if its sign gets the bit, or if it is in the half that was not picked.
#[inline(always)]
pub(super) unsafe fn covers_avx512(blocks: &[Block], rows: &Rows, hash: u64) -> bool {
    let passing: u32;
    // SAFETY: it reads whole fields of `rows`, and one of `blocks`.
    unsafe {
        avx512!(
            blocks,
            [
                picks_avx512!(),
                "vmovdqu32 zmm17, [{first} + {offset}]",
                "vprolvd zmm17, zmm17, zmm16",
                "vpternlogd zmm17, zmm16, [{rows} + {halves}], {a_or_b_xor_c}",
                "vpmovd2m k1, zmm17",
                "kmovw {lanes:e}, k1"
            ],
            first = in(reg) blocks.as_ptr(),
            lanes = lateout(reg) passing,
            rows = in(reg) rows,
            multiplier = const offset_of!(Rows, picks.multiplier),
            halves = const offset_of!(Rows, picks.halves),
            a_or_b_xor_c = const 0xf0 | (0xcc ^ 0xaa),
            inout("rdx") hash => _,
            options(pure, readonly, nostack)
        );
    }
    passing == 0xffff
}

#[inline(always)]
pub(super) unsafe fn covers_avx2(blocks: &[Block], rows: &Rows, hash: u64) -> bool {
    let found: u32;
    // SAFETY: as above.
    unsafe {
        avx2!(
            blocks,
            [
                picks_avx2!(),
                "vmovdqu ymm1, [{first} + {offset}]",
                "vblendvps ymm1, ymm1, [{first} + {offset} + 32], ymm0",
                "vpand ymm0, ymm0, [{rows} + {place}]",
                "vpsllvd ymm0, ymm1, ymm0",
                "vmovmskps {lanes:e}, ymm0"
            ],
            first = in(reg) blocks.as_ptr(),
            lanes = lateout(reg) found,
            rows = in(reg) rows,
            multiplier = const offset_of!(Rows, picks.multiplier),
            place = const offset_of!(Rows, picks.place),
            inout("rdx") hash => _,
            options(pure, readonly, nostack)
        );
    }
    found == 0xff
}

/// A shift by 32 or more leaves nothing, which empties the half that was not picked.
#[inline(always)]
pub(super) unsafe fn set_avx512(
    blocks: &mut [Block],
    rows: &Rows,
    hash: u64,
    answers: bool,
) -> bool {
    // SAFETY: as above, and `blocks` are ours to write.
    unsafe {
        set_avx512!(
            blocks,
            answers,
            [
                picks_avx512!(),
                "vpandd zmm16, zmm16, dword ptr [{rows} + {kept}]{{1to16}}",
                "vpxord zmm16, zmm16, [{rows} + {halves}]",
                "vpbroadcastd zmm17, dword ptr [{rows} + {top}]",
                "vpsrlvd zmm16, zmm17, zmm16"
            ],
            rows = in(reg) rows,
            multiplier = const offset_of!(Rows, picks.multiplier),
            kept = const offset_of!(Rows, picks.half_and_place),
            halves = const offset_of!(Rows, picks.halves),
            top = const offset_of!(Rows, picks.top),
            inout("rdx") hash => _
        )
    }
}

#[inline(always)]
pub(super) unsafe fn set_avx2(blocks: &mut [Block], rows: &Rows, hash: u64, answers: bool) -> bool {
    // SAFETY: as above.
    unsafe {
        set_avx2!(
            blocks,
            answers,
            [
                picks_avx2!(),
                "vpand ymm0, ymm0, [{rows} + {kept}]",
                "vpxor ymm1, ymm0, [{rows} + {halves} + 32]",
                "vmovdqu ymm2, [{rows} + {top}]",
                "vpsrlvd ymm0, ymm2, ymm0",
                "vpsrlvd ymm1, ymm2, ymm1"
            ],
            rows = in(reg) rows,
            multiplier = const offset_of!(Rows, picks.multiplier),
            kept = const offset_of!(Rows, picks.half_and_place),
            halves = const offset_of!(Rows, picks.halves),
            top = const offset_of!(Rows, picks.top),
            inout("rdx") hash => _
        )
    }
}
