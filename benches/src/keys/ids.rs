//! The numbers that keys are made from.

/// Ids from here up are never inserted, so this is also the largest capacity.
pub const FIRST_STRANGER: u64 = 5_000_000_000;

/// SplitMix64. It is a bijection, so distinct ids give distinct keys.
pub fn scramble(id: u64) -> u64 {
    let mut x = id.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Maps a uniform `random` to `0..bound`.
#[inline]
pub fn below(random: u64, bound: u64) -> u64 {
    ((u128::from(random) * u128::from(bound)) >> 64) as u64
}

/// Calls `swap` as a fair shuffle of `len` items would, the same way every time.
pub(super) fn shuffle(len: usize, mut swap: impl FnMut(usize, usize)) {
    for last in 1..len {
        swap(last, below(scramble(last as u64), last as u64 + 1) as usize);
    }
}
