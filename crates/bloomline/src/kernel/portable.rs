//! Whatever `wide` finds at build time: NEON, WebAssembly SIMD, SSE2 or plain integers.

use wide::{u32x4, u32x16};

use super::{Job, Lanes, Simd};
use crate::block::LANES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Portable;

impl Simd for Portable {
    type Lanes = u32x16;

    // On x86-64 it seldom runs, and inlined it would only crowd the caller's loop.
    #[cfg_attr(
        all(target_arch = "x86_64", target_feature = "sse2"),
        cold,
        inline(never)
    )]
    #[cfg_attr(
        not(all(target_arch = "x86_64", target_feature = "sse2")),
        inline(always)
    )]
    fn run<T, J: Job<T>>(self, job: J, target: T) -> J::Output {
        job.run(self, target)
    }

    #[inline(always)]
    fn lanes(self, lanes: [u32; LANES]) -> u32x16 {
        u32x16::from_array(lanes)
    }

    #[inline(always)]
    fn splat(self, value: u32) -> u32x16 {
        u32x16::splat(value)
    }
}

impl Lanes for u32x16 {
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self & other
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        self | other
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        self & !other
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn shift_left_by(self, counts: Self) -> Self {
        self << counts
    }

    #[inline(always)]
    fn shift_right(self, count: u32) -> Self {
        self >> count
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        let [a, b, c, d]: [u32x4; 4] = bytemuck::cast(self);
        bytemuck::cast::<u32x4, u128>(a | b | c | d) == 0
    }

    #[inline(always)]
    fn to_array(self) -> [u32; LANES] {
        u32x16::to_array(self)
    }
}
