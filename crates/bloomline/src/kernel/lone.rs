//! One key of a blocked filter, without entering a kernel.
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
pub(crate) struct Lone(());

impl Kernel {
    #[inline(always)]
    pub(crate) fn lone(self) -> Option<Lone> {
        matches!(self.0, InstructionSet::Avx512(_)).then_some(Lone(()))
    }
}

/// Runs `instructions` with the mask in zmm16, made as [`Rows::mask`] makes it.
macro_rules! with_mask {
    ($rows:expr, $hash:expr, [$($instruction:literal),*], $($operands:tt)*) => {
        asm!(
            "vpbroadcastd zmm16, {hash:e}",
            "vpmulld zmm16, zmm16, [{rows} + {salts}]",
            "vpsrld zmm16, zmm16, 27",
            "vmovdqu32 zmm17, [{rows} + 4 * {start} + {windows}]",
            "vpsllvd zmm16, zmm17, zmm16",
            $($instruction,)*
            hash = in(reg) $hash,
            rows = in(reg) $rows,
            start = in(reg) Rows::window_start($hash),
            salts = const offset_of!(Rows, salts),
            windows = const offset_of!(Rows, windows),
            out("zmm16") _,
            out("zmm17") _,
            $($operands)*
        )
    };
}

impl Lone {
    /// Whether `block` has every bit of the mask.
    #[inline(always)]
    pub(crate) fn covers(self, block: &Block, rows: &Rows, hash: u64) -> bool {
        let lanes_lacking: u32;
        // SAFETY: `self` proves AVX-512, and every window ends inside `rows`.
        unsafe {
            with_mask!(
                rows,
                hash,
                [
                    "vpandd zmm17, zmm16, [{block}]",
                    "vpcmpneqd k1, zmm16, zmm17",
                    "kmovw {lanes:e}, k1"
                ],
                block = in(reg) block,
                lanes = lateout(reg) lanes_lacking,
                out("k1") _,
                options(readonly, nostack, preserves_flags)
            );
        }
        lanes_lacking == 0
    }

    /// Sets the mask in `block`.
    #[inline(always)]
    pub(crate) fn set(self, block: &mut Block, rows: &Rows, hash: u64) {
        // SAFETY: as above, and `block` is aligned and ours to write.
        unsafe {
            with_mask!(
                rows,
                hash,
                ["vpord zmm16, zmm16, [{block}]", "vmovdqa32 [{block}], zmm16"],
                block = in(reg) block,
                options(nostack, preserves_flags)
            );
        }
    }
}
