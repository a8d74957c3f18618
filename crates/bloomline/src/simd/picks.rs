//! From a hash to the eight bits that a key has in a block of layout 2.
//!
//! Byte `i` of a key's picks names one bit. Its top bit chooses lane `i` or lane `i + 8`, and its low
//! five count down from the top of that lane. So widening the bytes with their signs gives a blend its
//! choices and a shift its counts, and the key's bits land in the signs. Stored filters depend on this.

/// The bytes of a key's picks, which is its k.
pub(crate) const PICKS: usize = 8;

/// What [`Simd::find_picks`](super::Simd::find_picks) gives if a block has all of a key's bits.
pub(crate) const ALL_FOUND: u8 = u8::MAX;

/// The bits of a pick that count within a lane, and the one that chooses the half of the block.
pub(super) const PLACE: u32 = 0x1f;
pub(super) const HALF: u32 = 0x80;

/// The bit that a place of 0 names.
pub(super) const TOP: u32 = 1 << 31;

pub(super) const MULTIPLIER: u64 = 0xd134_2543_de82_ef95;

/// The keys of a block share their hashes' high bits, so those need mixing. The low half of the product
/// that picks the block would be free, but repeats its bytes where the block count is near a power of two.
#[inline(always)]
pub(crate) fn picks_of(hash: u64) -> u64 {
    hash.wrapping_mul(MULTIPLIER)
}
