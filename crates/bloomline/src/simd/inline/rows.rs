//! One key in layout 1.
//!
//! # Safety
//!
//! Each function needs BMI2, the instruction set in its name, and at least one block.

use core::mem::offset_of;

use crate::simd::block::Block;
use crate::simd::mask::Rows;

/// Leaves each lane's bit number in zmm16, and a 1 in each lane of zmm17.
macro_rules! bit_numbers_avx512 {
    () => {
        "vpbroadcastd zmm16, edx
         vpmulld zmm16, zmm16, [{rows} + {salts}]
         vpsrld zmm16, zmm16, 27
         vmovdqu32 zmm17, [{rows} + {ones}]"
    };
}

/// Leaves them in ymm0 and ymm1.
macro_rules! bit_numbers_avx2 {
    () => {
        "vmovd xmm0, edx
         vpbroadcastd ymm0, xmm0
         vpmulld ymm1, ymm0, [{rows} + {salts} + 32]
         vpmulld ymm0, ymm0, [{rows} + {salts}]
         vpsrld ymm0, ymm0, 27
         vpsrld ymm1, ymm1, 27"
    };
}

#[inline(always)]
pub(super) unsafe fn covers_avx512(blocks: &[Block], rows: &Rows, hash: u64) -> bool {
    let lacking: u32;
    // SAFETY: it reads whole fields of `rows`, and one of `blocks`.
    unsafe {
        avx512!(
            blocks,
            [
                bit_numbers_avx512!(),
                "vpsllvd zmm16, zmm17, zmm16",
                "vptestnmd k1, zmm16, [{first} + {offset}]",
                "kmovw {lanes:e}, k1"
            ],
            first = in(reg) blocks.as_ptr(),
            lanes = lateout(reg) lacking,
            rows = in(reg) rows,
            salts = const offset_of!(Rows, salts),
            ones = const offset_of!(Rows, ones),
            in("rdx") hash,
            options(pure, readonly, nostack)
        );
    }
    lacking as u16 & *rows.lanes_in_use(hash) == 0
}

#[inline(always)]
pub(super) unsafe fn covers_avx2(blocks: &[Block], rows: &Rows, hash: u64) -> bool {
    let lacking: u32;
    // SAFETY: as above.
    unsafe {
        avx2!(
            blocks,
            [
                bit_numbers_avx2!(),
                "vmovdqu ymm2, [{first} + {offset}]",
                "vmovdqu ymm3, [{first} + {offset} + 32]",
                "vpsrlvd ymm0, ymm2, ymm0",
                "vpsrlvd ymm1, ymm3, ymm1",
                "vpandn ymm0, ymm0, [{rows} + 4 * {row}]",
                "vpandn ymm1, ymm1, [{rows} + 4 * {row} + 32]",
                "vpor ymm0, ymm0, ymm1",
                "vpslld ymm0, ymm0, 31",
                "vmovmskps {lanes:e}, ymm0"
            ],
            first = in(reg) blocks.as_ptr(),
            lanes = lateout(reg) lacking,
            rows = in(reg) rows,
            row = in(reg) Rows::row_number(hash),
            salts = const offset_of!(Rows, salts),
            in("rdx") hash,
            options(pure, readonly, nostack)
        );
    }
    lacking == 0
}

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
                bit_numbers_avx512!(),
                "kmovw k1, [{rows} + 2 * {row} + {in_use}]",
                "vpsllvd zmm16 {{k1}}{{z}}, zmm17, zmm16"
            ],
            rows = in(reg) rows,
            row = in(reg) Rows::row_number(hash),
            in_use = const offset_of!(Rows, rotated_patterns),
            salts = const offset_of!(Rows, salts),
            ones = const offset_of!(Rows, ones),
            in("rdx") hash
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
                bit_numbers_avx2!(),
                "vmovdqu ymm2, [{rows} + 4 * {row}]",
                "vmovdqu ymm3, [{rows} + 4 * {row} + 32]",
                "vpsllvd ymm0, ymm2, ymm0",
                "vpsllvd ymm1, ymm3, ymm1"
            ],
            rows = in(reg) rows,
            row = in(reg) Rows::row_number(hash),
            salts = const offset_of!(Rows, salts),
            in("rdx") hash
        )
    }
}
