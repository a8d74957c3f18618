//! AVX-512 for one key, in a form that inlines into any caller.
//!
//! A function with AVX-512 on cannot be inlined into a caller without it, and for one key the call
//! costs as much as the probe. Assembly can be inlined anywhere. It keeps to registers from 16 up,
//! which SSE code never sees, so it needs no `vzeroupper`.

use core::arch::asm;
use core::mem::offset_of;

use super::{InstructionSet, Kernel};
use crate::block::Block;
use crate::mask::Rows;

/// Proof that the kernel in use is AVX-512.
pub(crate) struct InlineAvx512(());

impl Kernel {
    #[inline(always)]
    pub(crate) fn inline(self) -> Option<InlineAvx512> {
        matches!(self.0, InstructionSet::Avx512(_)).then_some(InlineAvx512(()))
    }
}

/// Runs `instructions` with each lane's bit number in zmm16.
macro_rules! with_bit_numbers {
    ($rows:expr, $hash:expr, [$($instruction:literal),*], $($operands:tt)*) => {
        asm!(
            "vpbroadcastd zmm16, {hash:e}",
            "vpmulld zmm16, zmm16, [{rows} + {salts}]",
            "vpsrld zmm16, zmm16, 27",
            $($instruction,)*
            hash = in(reg) $hash,
            rows = in(reg) $rows,
            salts = const offset_of!(Rows, salts),
            out("zmm16") _,
            out("zmm17") _,
            $($operands)*
        )
    };
}

impl InlineAvx512 {
    /// Whether `block` has every bit of the key's mask.
    #[inline(always)]
    pub(crate) fn covers(self, block: &Block, rows: &Rows, hash: u64) -> bool {
        let empty_lanes: u16;
        // SAFETY: `self` proves AVX-512, and each read is of a whole field or referent.
        unsafe {
            with_bit_numbers!(
                rows,
                hash,
                [
                    "vmovdqu32 zmm17, [{rows} + {ones}]",
                    "vpsllvd zmm16, zmm17, zmm16",
                    "vptestnmd k1, zmm16, [{block}]",
                    "kmovw {lanes:e}, k1"
                ],
                ones = const offset_of!(Rows, ones),
                block = in(reg) block,
                lanes = lateout(reg) empty_lanes,
                out("k1") _,
                options(readonly, nostack, preserves_flags)
            );
        }
        empty_lanes & rows.lanes_in_use(hash) == 0
    }

    /// Sets the key's mask in `block`.
    #[inline(always)]
    pub(crate) fn set(self, block: &mut Block, rows: &Rows, hash: u64) {
        // SAFETY: as above, and `block` is ours to write.
        unsafe {
            with_bit_numbers!(
                rows,
                hash,
                [
                    "vmovdqu32 zmm17, [{row}]",
                    "vpsllvd zmm16, zmm17, zmm16",
                    "vpord zmm16, zmm16, [{block}]",
                    "vmovdqu32 [{block}], zmm16"
                ],
                row = in(reg) rows.row(hash),
                block = in(reg) block,
                options(nostack, preserves_flags)
            );
        }
    }
}
