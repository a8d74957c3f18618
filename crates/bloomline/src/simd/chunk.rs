//! The keys that a batch works on at a time with AVX-512.

use super::block::{Block, scale};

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
    pub(super) lanes_in_use: [u32; CHUNK],
    /// Where the block that each hash picks is, in an array of `blocks`.
    offsets: [u64; CHUNK],
    blocks: usize,
    /// The lanes of each key's block that lack its bit, whether or not they are in use.
    pub(super) empty_lanes: [u16; CHUNK],
    /// In layout 2, which picks were found: a byte for each key.
    pub(super) found_picks: [u16; CHUNK / 2],
    /// Whether the answers are still to be made from `empty_lanes`.
    pub(super) is_unsettled: bool,
}

impl Chunk {
    pub(crate) const EMPTY: Self = Self {
        hashes: [0; CHUNK],
        lanes_in_use: [0; CHUNK],
        offsets: [0; CHUNK],
        blocks: 0,
        empty_lanes: [0; CHUNK],
        found_picks: [0; _],
        is_unsettled: false,
    };

    #[inline(always)]
    pub(super) fn locate(
        &mut self,
        blocks: usize,
        offsets_of: impl Fn([u64; GROUP], u32) -> [u64; GROUP],
    ) {
        if let Ok(count) = u32::try_from(blocks) {
            let groups = self.offsets.as_chunks_mut().0.iter_mut();
            for (offsets, &hashes) in groups.zip(self.hashes.as_chunks().0) {
                *offsets = offsets_of(hashes, count);
            }
        } else {
            self.locate_in_vast(blocks);
        }
        self.blocks = blocks;
    }

    /// From 256 GiB up.
    #[cold]
    #[inline(never)]
    fn locate_in_vast(&mut self, blocks: usize) {
        self.offsets = (self.hashes).map(|hash| scale(hash, blocks as u64) * Block::BYTES);
    }

    /// The byte offset of each key's block, which is sure to be one of so many `blocks`.
    #[inline(always)]
    pub(crate) fn offsets(&self, blocks: usize) -> &[u64; CHUNK] {
        assert!(self.blocks == blocks, "the chunk was not located here");
        &self.offsets
    }

    #[inline(always)]
    pub(crate) fn found_picks(&self) -> [u8; CHUNK] {
        bytemuck::cast(self.found_picks)
    }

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

/// Keeps the compiler from vectorizing a loop around `value`. Where a build enables AVX-512 it would
/// use gathers, which halve the speed.
#[inline(always)]
pub(crate) fn unvectorized(value: u64) -> u64 {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: the template is only a comment.
    unsafe {
        let mut value = value;
        core::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
        value
    }
    #[cfg(not(all(target_arch = "x86_64", not(miri))))]
    value
}
