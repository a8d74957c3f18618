//! Blocks that threads share.
//!
//! A vector load that races with an atomic write is undefined behaviour, even though bits are only
//! ever set. So a shared block is eight atomic words, which queries read by `Simd::load_shared`.
//!
//! Relaxed order is enough. If an insert happened before a query, coherence lets the query see
//! each word as the insert left or found it, or later.

use core::slice;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::blocks::Blocks;
use crate::Error;
use crate::simd::{Block, Chunk, ChunkSimd};

/// Blocks that are only ever reached through atomics.
pub struct AtomicBlocks(Blocks);

impl AtomicBlocks {
    /// `count` blocks of zeros; at least one.
    pub fn zeroed(count: u64) -> Result<Self, Error> {
        Blocks::zeroed(count).map(Self)
    }

    pub(crate) fn new(blocks: Blocks) -> Self {
        blocks.assert_owned();
        Self(blocks)
    }

    pub(crate) fn into_inner(self) -> Blocks {
        self.0
    }

    /// All the words, eight to a block.
    #[inline(always)]
    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: a block has the size of eight atomics, blocks of our own are aligned to 64 and
        // writable, and no plain reference to the blocks exists while `self` holds them.
        unsafe { slice::from_raw_parts(self.0.first.as_ptr().cast(), self.0.count() * 8) }
    }

    #[inline(always)]
    pub(crate) fn blocks(&self) -> &[[AtomicU64; 8]] {
        self.words().as_chunks().0
    }

    /// The block that `hash` picks.
    #[inline(always)]
    pub(crate) fn pick(&self, hash: u64) -> &[AtomicU64; 8] {
        // SAFETY: as in `words`, and `address_of` points at one of our blocks.
        unsafe { self.0.address_of(hash).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn pick_word(&self, hash: u64) -> &AtomicU64 {
        // SAFETY: as in `pick`.
        unsafe { self.0.address_of(hash).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        self.0.count()
    }

    /// The block of the `index`th key of a prepared `chunk`.
    #[inline(always)]
    pub(crate) fn pick_at(&self, chunk: &Chunk, index: usize) -> &[AtomicU64; 8] {
        // SAFETY: as in `pick`.
        unsafe { self.0.addresses(chunk)(index).cast().as_ref() }
    }

    #[inline(always)]
    pub(crate) fn prepare(&self, simd: impl ChunkSimd, chunk: &mut Chunk) {
        self.0.prepare(simd, chunk);
    }

    #[inline(always)]
    pub(crate) fn prefetch_chunk(&self, chunk: &mut Chunk) {
        self.0.prefetch_chunk(chunk);
    }

    /// A copy with at least the bits that were set before the call.
    pub(crate) fn snapshot(&self) -> Result<Blocks, Error> {
        let mut copy = Blocks::zeroed(self.0.count() as u64)?;
        for (copy, shared) in copy.iter_mut().zip(self.blocks()) {
            *copy = shared.read();
        }
        Ok(copy)
    }

    /// The same of some of the blocks.
    pub(crate) fn copy(&self, range: core::ops::Range<usize>) -> alloc::vec::Vec<Block> {
        self.blocks()[range].iter().map(SharedWords::read).collect()
    }

    pub(crate) fn clear(&self) {
        for word in self.words() {
            word.store(0, Relaxed);
        }
    }
}

impl Clone for AtomicBlocks {
    fn clone(&self) -> Self {
        Self(self.snapshot().unwrap_or_else(|_| {
            alloc::alloc::handle_alloc_error(core::alloc::Layout::for_value(self.words()))
        }))
    }
}

/// The words of one shared block. A trait, so that loom can check the logic on its own atomics.
pub(crate) trait SharedWords {
    fn load(&self, index: usize) -> u64;

    fn fetch_or(&self, index: usize, bits: u64);

    #[inline(always)]
    fn read(&self) -> Block {
        Block::from_words(core::array::from_fn(|index| self.load(index)))
    }

    /// Sets the bits of `mask`, paying for a locked instruction only on words that lack some.
    #[inline(always)]
    fn set(&self, mask: &Block) {
        let words = mask.words();
        // A branch per word would be a coin toss; a loop over this set mispredicts once at most.
        let mut lacking = (0..8).fold(0u32, |lacking, index| {
            lacking | u32::from(words[index] & !self.load(index) != 0) << index
        });
        while lacking != 0 {
            let index = lacking.trailing_zeros() as usize % 8;
            self.fetch_or(index, words[index]);
            lacking &= lacking - 1;
        }
    }
}

impl SharedWords for [AtomicU64; 8] {
    #[inline(always)]
    fn load(&self, index: usize) -> u64 {
        self[index].load(Relaxed)
    }

    #[inline(always)]
    fn fetch_or(&self, index: usize, bits: u64) {
        self[index].fetch_or(bits, Relaxed);
    }
}
