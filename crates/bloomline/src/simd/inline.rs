//! AVX-512 for one key, in a form that inlines into any caller.
//!
//! A function with AVX-512 on cannot be inlined into a caller without it, and for one key the call
//! costs as much as the probe. Assembly can be inlined anywhere. It keeps to registers from 16 up,
//! which SSE code never sees, so it needs no `vzeroupper`.

use core::arch::asm;
use core::mem::offset_of;

use super::block::Block;
use super::kernel::{InstructionSet, Kernel};
use super::mask::Rows;

/// Proof that the kernel in use is AVX-512.
pub(crate) struct InlineAvx512(());

impl Kernel {
    #[inline(always)]
    pub(crate) fn inline(self) -> Option<InlineAvx512> {
        // The assembly takes addresses to fill their registers, which on x32 they do not.
        (cfg!(target_pointer_width = "64") && matches!(self.0, InstructionSet::Avx512(_)))
            .then_some(InlineAvx512(()))
    }
}

/// Runs `instructions` with the key's block at `[{first} + {offset}]`, each lane's bit number in zmm16,
/// and a 1 in each lane of zmm17.
///
/// The block is number `scale(hash, blocks.len())`. Picked here, it takes three instructions fewer, in
/// a loop whose speed follows their number.
macro_rules! with_block_and_bit_numbers {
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

impl InlineAvx512 {
    /// Whether the key's block has every bit of its mask.
    #[inline(always)]
    pub(crate) fn covers(self, blocks: &[Block], rows: &Rows, hash: u64) -> bool {
        assert!(!blocks.is_empty());
        let empty_lanes: u16;
        // SAFETY: `self` proves AVX-512 and BMI2. It reads whole fields of `rows`, and one of `blocks`,
        // of which there is at least one.
        unsafe {
            with_block_and_bit_numbers!(
                blocks,
                rows,
                hash,
                [
                    "vpsllvd zmm16, zmm17, zmm16",
                    "vptestnmd k1, zmm16, [{first} + {offset}]",
                    "kmovw {lanes:e}, k1"
                ],
                first = in(reg) blocks.as_ptr(),
                lanes = lateout(reg) empty_lanes,
                options(pure, readonly, nostack)
            );
        }
        empty_lanes & *rows.lanes_in_use(hash) == 0
    }

    /// Sets the key's mask in its block.
    #[inline(always)]
    pub(crate) fn set(self, blocks: &mut [Block], rows: &Rows, hash: u64) {
        assert!(!blocks.is_empty());
        // SAFETY: as above, and `blocks` are ours to write.
        unsafe {
            with_block_and_bit_numbers!(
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
        }
    }
}
