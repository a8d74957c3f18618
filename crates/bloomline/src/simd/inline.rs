//! One key of a blocked filter, in a form that inlines into any caller.
//!
//! A function with AVX2 or AVX-512 on cannot be inlined into a caller without it, and for one key the
//! call costs as much as the probe. Assembly can be inlined anywhere.

use core::arch::asm;
use core::mem::offset_of;

use super::block::{BIT, Block, scale};
use super::kernel::{InstructionSet, Kernel};
use super::mask::Rows;
use super::portable::Portable;
use super::vectors::{Lanes, Simd};

/// Proof of an instruction set that has such a form.
pub(crate) struct Inline(Form);

enum Form {
    Avx512,
    Avx2,
    /// The build enables it, so the portable kernel is AVX2 code, which keeps its constants in registers.
    Avx2Throughout,
}

impl Kernel {
    #[inline(always)]
    pub(crate) fn inline(self) -> Option<Inline> {
        Some(Inline(match self.0 {
            // The assembly takes addresses to fill their registers, which on x32 they do not.
            _ if !cfg!(target_pointer_width = "64") => return None,
            InstructionSet::Avx512(_) => Form::Avx512,
            _ if cfg!(target_feature = "avx2") => Form::Avx2Throughout,
            InstructionSet::Avx2(_) => Form::Avx2,
            InstructionSet::Portable(_) => return None,
        }))
    }
}

/// Runs `instructions` with the key's block at `[{first} + {offset}]`, each lane's bit number in zmm16,
/// and a 1 in each lane of zmm17. SSE code never sees registers from 16 up, so it needs no `vzeroupper`.
///
/// The block is number `scale(hash, blocks.len())`. Picked here, it takes three instructions fewer, in
/// a loop whose speed follows their number.
macro_rules! avx512 {
    ($blocks:expr, $rows:expr, $hash:expr, [$($instruction:literal),*], $($operands:tt)*) => {
        asm!(
            "mulx {offset}, {offset}, {count}",
            "shl {offset}, 6",
            "vpbroadcastd zmm16, edx",
            "vpmulld zmm16, zmm16, [{rows} + {salts}]",
            "vpsrld zmm16, zmm16, 27",
            "vmovdqu32 zmm17, [{rows} + {ones}]",
            $($instruction,)*
            count = in(reg) $blocks.len(),
            offset = out(reg) _,
            rows = in(reg) $rows,
            salts = const offset_of!(Rows, salts),
            ones = const offset_of!(Rows, ones),
            $($operands)*,
            in("rdx") $hash,
            out("zmm16") _,
            out("zmm17") _,
            out("k1") _,
        )
    };
}

/// The same with the bit numbers in ymm0 and ymm1, and the key's row at `[{row}]`. It ends in
/// `vzeroupper`, which changes every 256-bit register that the caller may hold.
macro_rules! avx2 {
    ($blocks:expr, $rows:expr, $hash:expr, [$($instruction:literal),*], $($operands:tt)*) => {
        asm!(
            "vmovd xmm0, edx",
            "mulx {offset}, {offset}, {count}",
            "shl {offset}, 6",
            "vpbroadcastd ymm0, xmm0",
            "vpmulld ymm1, ymm0, [{rows} + {salts} + 32]",
            "vpmulld ymm0, ymm0, [{rows} + {salts}]",
            "vpsrld ymm0, ymm0, 27",
            "vpsrld ymm1, ymm1, 27",
            $($instruction,)*
            "vzeroupper",
            count = in(reg) $blocks.len(),
            offset = out(reg) _,
            rows = in(reg) $rows,
            row = in(reg) $rows.row($hash),
            salts = const offset_of!(Rows, salts),
            $($operands)*,
            in("rdx") $hash,
            out("ymm0") _, out("ymm1") _, out("ymm2") _, out("ymm3") _,
            out("ymm4") _, out("ymm5") _, out("ymm6") _, out("ymm7") _,
            out("ymm8") _, out("ymm9") _, out("ymm10") _, out("ymm11") _,
            out("ymm12") _, out("ymm13") _, out("ymm14") _, out("ymm15") _,
        )
    };
}

impl Inline {
    /// Whether the key's block has every bit of its mask.
    #[inline(always)]
    pub(crate) fn covers(self, blocks: &[Block], rows: &Rows, hash: u64) -> bool {
        assert!(!blocks.is_empty());
        let lacking: u32;
        match self.0 {
            // SAFETY: `self` proves AVX-512 and BMI2. It reads whole fields of `rows`, and one of `blocks`.
            Form::Avx512 => unsafe {
                avx512!(
                    blocks,
                    rows,
                    hash,
                    [
                        "vpsllvd zmm16, zmm17, zmm16",
                        "vptestnmd k1, zmm16, [{first} + {offset}]",
                        "kmovw {lanes:e}, k1"
                    ],
                    first = in(reg) blocks.as_ptr(),
                    lanes = lateout(reg) lacking,
                    options(pure, readonly, nostack)
                );
                lacking as u16 & *rows.lanes_in_use(hash) == 0
            },
            // SAFETY: the same, with AVX2.
            Form::Avx2 => unsafe {
                avx2!(
                    blocks,
                    rows,
                    hash,
                    [
                        "vmovdqu ymm2, [{first} + {offset}]",
                        "vmovdqu ymm3, [{first} + {offset} + 32]",
                        "vpsrlvd ymm0, ymm2, ymm0",
                        "vpsrlvd ymm1, ymm3, ymm1",
                        "vpandn ymm0, ymm0, [{row}]",
                        "vpandn ymm1, ymm1, [{row} + 32]",
                        "vpor ymm0, ymm0, ymm1",
                        "vpslld ymm0, ymm0, 31",
                        "vmovmskps {lanes:e}, ymm0"
                    ],
                    first = in(reg) blocks.as_ptr(),
                    lanes = lateout(reg) lacking,
                    options(pure, readonly, nostack)
                );
                lacking == 0
            },
            Form::Avx2Throughout => {
                // SAFETY: `scale` stays below a count that is not zero.
                let block =
                    unsafe { blocks.get_unchecked(scale(hash, blocks.len() as u64) as usize) };
                Portable.load(block).covers(rows.mask(Portable, BIT, hash))
            }
        }
    }

    /// Sets the key's mask in its block.
    #[inline(always)]
    pub(crate) fn set(self, blocks: &mut [Block], rows: &Rows, hash: u64) {
        assert!(!blocks.is_empty());
        match self.0 {
            // SAFETY: as above, and `blocks` are ours to write.
            Form::Avx512 => unsafe {
                avx512!(
                    blocks,
                    rows,
                    hash,
                    [
                        "kmovw k1, [{lanes}]",
                        "vpsllvd zmm16 {{k1}}{{z}}, zmm17, zmm16",
                        "vpord zmm16, zmm16, [{first} + {offset}]",
                        "vmovdqu32 [{first} + {offset}], zmm16"
                    ],
                    first = in(reg) blocks.as_mut_ptr(),
                    lanes = in(reg) rows.lanes_in_use(hash),
                    options(nostack)
                );
            },
            // SAFETY: the same, with AVX2.
            Form::Avx2 => unsafe {
                avx2!(
                    blocks,
                    rows,
                    hash,
                    [
                        "vmovdqu ymm2, [{row}]",
                        "vmovdqu ymm3, [{row} + 32]",
                        "vpsllvd ymm0, ymm2, ymm0",
                        "vpsllvd ymm1, ymm3, ymm1",
                        "vpor ymm0, ymm0, [{first} + {offset}]",
                        "vpor ymm1, ymm1, [{first} + {offset} + 32]",
                        "vmovdqu [{first} + {offset}], ymm0",
                        "vmovdqu [{first} + {offset} + 32], ymm1"
                    ],
                    first = in(reg) blocks.as_mut_ptr(),
                    options(nostack)
                );
            },
            Form::Avx2Throughout => {
                let index = scale(hash, blocks.len() as u64) as usize;
                // SAFETY: `scale` stays below a count that is not zero.
                let block = unsafe { blocks.get_unchecked_mut(index) };
                *block = Portable
                    .load(block)
                    .or(rows.mask(Portable, BIT, hash))
                    .to_block();
            }
        }
    }
}
