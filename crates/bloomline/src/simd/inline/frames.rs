//! What the assembly of both layouts has in common.

/// Runs `instructions` with the hash in rdx and the key's block at `[{first} + {offset}]`. They may use
/// zmm16, zmm17 and k1. SSE code never sees registers from 16 up, so it needs no `vzeroupper`.
///
/// The block is number `scale(hash, blocks.len())`. Picked here, it takes three instructions fewer, in
/// a loop whose speed follows their number.
macro_rules! avx512 {
    ($blocks:expr, [$($instruction:expr),*], $($operands:tt)*) => {
        core::arch::asm!(
            "mulx {offset}, {offset}, {count}",
            "shl {offset}, 6",
            $($instruction,)*
            count = in(reg) $blocks.len(),
            offset = out(reg) _,
            $($operands)*,
            out("zmm16") _,
            out("zmm17") _,
            out("k1") _,
        )
    };
}

/// The same for AVX2. It ends in `vzeroupper`, which changes every 256-bit register that the caller
/// may hold.
macro_rules! avx2 {
    ($blocks:expr, [$($instruction:expr),*], $($operands:tt)*) => {
        core::arch::asm!(
            "mulx {offset}, {offset}, {count}",
            "shl {offset}, 6",
            $($instruction,)*
            "vzeroupper",
            count = in(reg) $blocks.len(),
            offset = out(reg) _,
            $($operands)*,
            out("ymm0") _, out("ymm1") _, out("ymm2") _, out("ymm3") _,
            out("ymm4") _, out("ymm5") _, out("ymm6") _, out("ymm7") _,
            out("ymm8") _, out("ymm9") _, out("ymm10") _, out("ymm11") _,
            out("ymm12") _, out("ymm13") _, out("ymm14") _, out("ymm15") _,
        )
    };
}

/// Sets the mask that `instructions` leave in zmm16, and gives whether the block lacked any of it.
/// The compiler cannot drop work from assembly, so there is a second form for when nobody asks.
macro_rules! set_avx512 {
    ($blocks:expr, $answers:expr, [$($instruction:expr),*], $($operands:tt)*) => {
        if $answers {
            let changed: u32;
            avx512!(
                $blocks,
                [
                    $($instruction,)*
                    "vpord zmm16, zmm16, [{first} + {offset}]",
                    "vpcmpneqd k1, zmm16, [{first} + {offset}]",
                    "vmovdqu32 [{first} + {offset}], zmm16",
                    "kmovw {lanes:e}, k1"
                ],
                first = in(reg) $blocks.as_mut_ptr(),
                lanes = lateout(reg) changed,
                $($operands)*,
                options(nostack)
            );
            changed != 0
        } else {
            avx512!(
                $blocks,
                [
                    $($instruction,)*
                    "vpord zmm16, zmm16, [{first} + {offset}]",
                    "vmovdqu32 [{first} + {offset}], zmm16"
                ],
                first = in(reg) $blocks.as_mut_ptr(),
                $($operands)*,
                options(nostack)
            );
            false
        }
    };
}

/// The same for a mask in ymm0 and ymm1.
macro_rules! set_avx2 {
    ($blocks:expr, $answers:expr, [$($instruction:expr),*], $($operands:tt)*) => {
        if $answers {
            let unchanged: u32;
            avx2!(
                $blocks,
                [
                    $($instruction,)*
                    "vpor ymm0, ymm0, [{first} + {offset}]",
                    "vpor ymm1, ymm1, [{first} + {offset} + 32]",
                    "vpcmpeqd ymm2, ymm0, [{first} + {offset}]",
                    "vpcmpeqd ymm3, ymm1, [{first} + {offset} + 32]",
                    "vmovdqu [{first} + {offset}], ymm0",
                    "vmovdqu [{first} + {offset} + 32], ymm1",
                    "vpand ymm2, ymm2, ymm3",
                    "vmovmskps {lanes:e}, ymm2"
                ],
                first = in(reg) $blocks.as_mut_ptr(),
                lanes = lateout(reg) unchanged,
                $($operands)*,
                options(nostack)
            );
            unchanged != 0xff
        } else {
            avx2!(
                $blocks,
                [
                    $($instruction,)*
                    "vpor ymm0, ymm0, [{first} + {offset}]",
                    "vpor ymm1, ymm1, [{first} + {offset} + 32]",
                    "vmovdqu [{first} + {offset}], ymm0",
                    "vmovdqu [{first} + {offset} + 32], ymm1"
                ],
                first = in(reg) $blocks.as_mut_ptr(),
                $($operands)*,
                options(nostack)
            );
            false
        }
    };
}
