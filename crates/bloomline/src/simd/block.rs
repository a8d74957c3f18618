//! The 512-bit block, and how a hash picks one.

/// Lanes in a block, which is also the most bits that a key can have in one.
pub(crate) const LANES: usize = 16;

/// 64-bit words in a block.
pub(crate) const WORDS: usize = 8;

/// The width of a cell that is one bit. Widths are passed as `cell`, and are constants once inlined.
pub(crate) const BIT: u32 = 1;
/// The width of a cell that is a counter.
pub(crate) const COUNTER: u32 = 4;

/// Sixteen little-endian 32-bit lanes, exactly as a file stores them. It is one cache line in our own
/// memory, and has no alignment of its own so that borrowed bytes can be read in place.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Block(pub(crate) [u8; 64]);

impl Block {
    pub(crate) const BYTES: u64 = 64;
    pub(crate) const BITS: u64 = 512;

    #[inline(always)]
    pub(crate) fn from_lanes(lanes: [u32; LANES]) -> Self {
        Self(bytemuck::cast(little_endian(lanes)))
    }

    #[inline(always)]
    pub(crate) fn lanes(&self) -> [u32; LANES] {
        little_endian(bytemuck::cast(self.0))
    }

    /// For bitwise work only: the order of the bytes within a word is the platform's.
    #[inline(always)]
    pub(crate) fn from_words(words: [u64; 8]) -> Self {
        Self(bytemuck::cast(words))
    }

    #[inline(always)]
    pub(crate) fn words(&self) -> [u64; 8] {
        bytemuck::cast(self.0)
    }

    /// Combines two blocks word by word.
    #[inline(always)]
    pub(crate) fn zip_with(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        let (ours, theirs) = (self.words(), other.words());
        Self::from_words(core::array::from_fn(|i| combine(ours[i], theirs[i])))
    }

    #[inline(always)]
    pub(crate) fn count_ones(&self) -> u32 {
        self.words().iter().map(|word| word.count_ones()).sum()
    }
}

#[inline(always)]
fn little_endian(lanes: [u32; LANES]) -> [u32; LANES] {
    if cfg!(target_endian = "big") {
        lanes.map(u32::swap_bytes)
    } else {
        lanes
    }
}

/// Maps a hash evenly onto `0..count` by its high bits, with no division.
#[inline(always)]
pub(crate) fn scale(hash: u64, count: u64) -> u64 {
    ((u128::from(hash) * u128::from(count)) >> 64) as u64
}

/// The index of the one of `items` that `hash` picks, which needs no bounds check.
#[inline(always)]
pub(crate) fn index_in<T>(items: &[T], hash: u64) -> usize {
    assert!(!items.is_empty());
    let index = scale(hash, items.len() as u64) as usize;
    // SAFETY: `scale` stays below a count that is not zero.
    unsafe { core::hint::assert_unchecked(index < items.len()) };
    index
}

/// A further hash of the same key, whose high bits say nothing of the previous one's.
#[inline(always)]
pub(crate) const fn next_hash(hash: u64) -> u64 {
    hash.wrapping_mul(0xd134_2543_de82_ef95).wrapping_add(1)
}
