//! Whatever `wide` finds at build time: NEON, WebAssembly SIMD, SSE2 or plain integers.

use core::ops::{Add, BitAnd, BitOr, Mul, Shl, Sub};

use wide::{i32x8, u32x4, u32x8, u32x16};

use super::block::LANES;
use super::picks::{ALL_FOUND, PLACE, TOP};
use super::vectors::{COLUMNS, Job, Lanes, Simd};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Portable;

impl Simd for Portable {
    type Lanes = u32x16;

    // On x86-64 it seldom runs, and inlined it would only crowd the caller's loop.
    #[cfg_attr(target_arch = "x86_64", cold, inline(never))]
    #[cfg_attr(not(target_arch = "x86_64"), inline(always))]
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

    #[inline(always)]
    fn parities(self, words: [&[u8; 4 * COLUMNS]; 3], picks: [u32; 3]) -> u8 {
        let picked = |at: usize| {
            let words = bytemuck::cast::<_, [i32; COLUMNS]>(*words[at]).map(i32::from_le);
            i32x8::from(words) & i32x8::splat(picks[at].cast_signed())
        };
        let mut sum = picked(0) ^ picked(1) ^ picked(2);
        for shift in [16, 8, 4, 2, 1] {
            sum ^= sum << shift;
        }
        sum.to_bitmask() as u8
    }

    #[inline(always)]
    fn find_picks(self, block: u32x16, picks: u64) -> u8 {
        let [low, high]: [u32x8; 2] = bytemuck::cast(block);
        let (in_high, places) = halves_and_places(picks);
        let bits = (high & in_high | low & !in_high) << places;
        let [low, high]: [u32x4; 2] = bytemuck::cast(bits);
        let [low, high]: [u64; 2] = bytemuck::cast(low & high);
        let tops = u64::from(TOP) << 32 | u64::from(TOP);
        if low & high & tops == tops {
            ALL_FOUND
        } else {
            0
        }
    }

    #[inline(always)]
    fn mask_of_picks(self, picks: u64) -> u32x16 {
        picking::mask(picks)
    }
}

/// For each pick, all ones if it is in the high half, and its place.
#[inline(always)]
fn halves_and_places(picks: u64) -> (u32x8, u32x8) {
    let picks = picking::widen(picks);
    let places = bytemuck::cast::<_, u32x8>(picks) & u32x8::splat(PLACE);
    (bytemuck::cast(picks >> 31u32), places)
}

#[cfg(not(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
)))]
mod picking {
    use super::*;

    #[inline(always)]
    pub(super) fn widen(picks: u64) -> i32x8 {
        i32x8::from(picks.to_le_bytes().map(|pick| pick.cast_signed().into()))
    }

    #[inline(always)]
    pub(super) fn mask(picks: u64) -> u32x16 {
        let (in_high, places) = halves_and_places(picks);
        let bits = u32x8::splat(TOP) >> places;
        bytemuck::cast([bits & !in_high, bits & in_high])
    }
}

#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
mod picking {
    use core::arch::aarch64::*;
    use core::mem::transmute;

    use super::super::picks::HALF;
    use super::*;

    #[inline(always)]
    pub(super) fn widen(picks: u64) -> i32x8 {
        // SAFETY: the build enables NEON.
        unsafe {
            let picks = vmovl_s8(vcreate_s8(picks));
            transmute([vmovl_s16(vget_low_s16(picks)), vmovl_high_s16(picks)])
        }
    }

    /// A lane's count is its low byte. A negative one shifts right, which empties the half that was not picked.
    #[inline(always)]
    pub(super) fn mask(picks: u64) -> u32x16 {
        let each = |byte: u32| u64::from_le_bytes([byte as u8; 8]);
        let low = widen(picks & each(HALF | PLACE) ^ each(PLACE));
        let high = low ^ i32x8::splat(HALF.cast_signed());
        // SAFETY: as above.
        unsafe {
            let counts: [int32x4_t; 4] = transmute([low, high]);
            transmute(counts.map(|counts| vshlq_u32(vdupq_n_u32(1), counts)))
        }
    }
}

/// Defines each method as an operation on two vectors.
macro_rules! lane_wise {
    ($($method:ident => $operation:expr,)*) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            $operation(self, other)
        }
    )*};
}

impl Lanes for u32x16 {
    lane_wise! {
        and => BitAnd::bitand,
        or => BitOr::bitor,
        add => Add::add,
        sub => Sub::sub,
        mul => Mul::mul,
        shift_left_by => Shl::shl,
    }

    #[inline(always)]
    fn lacks(self, other: Self) -> Self {
        other & !self
    }

    #[inline(always)]
    fn shift_right(self, count: u32) -> Self {
        self >> count
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        let [low, high]: [u32x8; 2] = bytemuck::cast(self);
        let [low, high]: [u32x4; 2] = bytemuck::cast(low | high);
        bytemuck::cast::<u32x4, u128>(low | high) == 0
    }

    #[inline(always)]
    fn to_array(self) -> [u32; LANES] {
        u32x16::to_array(self)
    }
}
