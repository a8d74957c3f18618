//! The keys that a batch works on at a time with AVX-512.

use crate::storage::Places;

/// Keys in a chunk: the 32-bit lanes in a 512-bit vector. So few let the CPU overlap the hashing of
/// one chunk with the probing of another, which is about 10% faster than chunks of 32 or 64.
pub(crate) const CHUNK: usize = 16;

/// Keys that a kernel hashes at once: the 64-bit words in a 512-bit vector.
pub(crate) const GROUP: usize = 8;

/// Hashes, and what AVX-512 works out from them between one stage of a batch and the next.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Chunk {
    pub(crate) hashes: [u64; CHUNK],
    /// Each key's row, a bit for each lane, in the low half.
    pub(crate) lanes_in_use: [u32; CHUNK],
    pub(crate) places: Places,
    /// The lanes of each key's block that lack its bit, whether or not they are in use.
    pub(crate) empty_lanes: [u16; CHUNK],
    /// Whether the answers are still to be made from `empty_lanes`.
    pub(crate) is_unsettled: bool,
}

impl Chunk {
    pub(crate) const EMPTY: Self = Self {
        hashes: [0; CHUNK],
        lanes_in_use: [0; CHUNK],
        places: Places::NOWHERE,
        empty_lanes: [0; CHUNK],
        is_unsettled: false,
    };

    /// Sets each of `out` to `answer(its index, its hash)`, in order.
    #[inline(always)]
    pub(crate) fn answer<A>(&self, out: &mut [A; CHUNK], mut answer: impl FnMut(usize, u64) -> A) {
        for (index, slot) in out.iter_mut().enumerate() {
            *slot = answer(index, self.hashes[index]);
        }
    }
}

/// Keeps a value in memory. The compiler would otherwise move an array's elements to or from a vector
/// register one by one, or vectorize a loop of hashes, and either is several times slower.
#[inline(always)]
pub(crate) fn spill<T>(value: &mut T) -> &mut T {
    core::hint::black_box(&mut *value);
    value
}
