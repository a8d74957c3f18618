//! Finding the blocks of a whole chunk at once, so that its probes do no arithmetic on addresses.

use core::ptr::NonNull;

use super::{Blocks, CACHE_LINE, CACHED_BYTES};
use crate::block::{Block, scale};
use crate::chunk::{CHUNK, Chunk, spill};
use crate::kernel::{Cache, ChunkSimd, prefetch_address};

/// Where the block that each hash of a chunk picks is, in an array of `blocks`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Places {
    offsets: [u64; CHUNK],
    blocks: usize,
}

impl Places {
    pub(crate) const NOWHERE: Self = Self {
        offsets: [0; CHUNK],
        blocks: 0,
    };
}

/// From 256 GiB up.
#[cold]
#[inline(never)]
fn locate_in_vast(blocks: usize, hashes: &[u64; CHUNK], offsets: &mut [u64; CHUNK]) {
    *offsets = hashes.map(|hash| scale(hash, blocks as u64) * Block::BYTES);
}

impl Blocks {
    /// Sets the places of `chunk`.
    #[inline(always)]
    pub(crate) fn locate(&self, simd: impl ChunkSimd, chunk: &mut Chunk) {
        let offsets = &mut chunk.places.offsets;
        if let Ok(count) = u32::try_from(self.len) {
            let groups = offsets.as_chunks_mut().0.iter_mut();
            for (offsets, &hashes) in groups.zip(chunk.hashes.as_chunks().0) {
                *offsets = simd.block_offsets(hashes, count);
            }
        } else {
            locate_in_vast(self.len, &chunk.hashes, offsets);
        }
        chunk.places.blocks = self.len;
    }

    /// Locates `chunk`, and starts loading its blocks unless they are likely in cache.
    #[inline(always)]
    pub(crate) fn prepare(&self, simd: impl ChunkSimd, chunk: &mut Chunk) {
        self.locate(simd, chunk);
        if self.len > CACHED_BYTES / size_of::<Block>() {
            self.prefetch_chunk(chunk);
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch_chunk(&self, chunk: &mut Chunk) {
        self.prefetch_byte_of_each(chunk, 0);
        // Borrowed blocks may each straddle two lines.
        if !self.first.addr().get().is_multiple_of(CACHE_LINE) {
            self.prefetch_byte_of_each(chunk, CACHE_LINE - 1);
        }
    }

    #[inline(always)]
    fn prefetch_byte_of_each(&self, chunk: &mut Chunk, byte: usize) {
        let address = self.addresses(spill(chunk));
        for index in 0..CHUNK {
            let block = address(index).as_ptr().cast::<u8>();
            prefetch_address(block.wrapping_add(byte), Cache::L2);
        }
    }

    /// The block of the `index`th key of a located `chunk`.
    #[inline(always)]
    pub(crate) fn pick_at(&self, chunk: &Chunk, index: usize) -> &Block {
        // SAFETY: `addresses` points at one of our blocks.
        unsafe { self.addresses(chunk)(index).as_ref() }
    }

    /// Sets each of `out` to `change(its index, its key's block)`, in order.
    #[inline(always)]
    pub(crate) fn change_chunk<A>(
        &mut self,
        chunk: &Chunk,
        out: &mut [A; CHUNK],
        change: impl Fn(usize, &mut Block) -> A,
    ) {
        self.assert_owned();
        let address = self.addresses(chunk);
        chunk.answer(
            out,
            #[inline(always)]
            // SAFETY: as in `pick_mut`, and each reference ends before the next is made.
            |index, _| change(index, unsafe { address(index).as_mut() }),
        );
    }

    /// For each index, the address of one of our blocks. It holds copies of our fields, since the
    /// compiler must assume that writing a block changes them.
    #[inline(always)]
    pub(super) fn addresses(&self, chunk: &Chunk) -> impl Fn(usize) -> NonNull<Block> {
        let (first, count, places) = (self.first, self.len, &chunk.places);
        assert!(places.blocks == count, "the chunk was not located here");
        // SAFETY: only `locate` writes places, so each is that of one of `count` blocks.
        #[inline(always)]
        move |index| unsafe { first.byte_add(places.offsets[index] as usize) }
    }
}
