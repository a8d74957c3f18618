//! An array of blocks, and how a hash finds its place in one.

use alloc::vec::Vec;
use core::num::NonZero;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;
use core::slice;

use crate::simd::{
    Block, CHUNK, Cache, Chunk, ChunkSimd, prefetch, prefetch_address, scale, spill,
};

pub(super) const CACHE_LINE: usize = 64;

/// A filter up to this size stays in the L2 of CPUs with AVX-512, where prefetching costs a tenth or more and
/// saves nothing.
pub(crate) const CACHED_BYTES: usize = 1 << 20;

// SAFETY: a block is 64 plain bytes, so it has no padding and any bits are valid.
unsafe impl bytemuck::Zeroable for Block {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Block {}

/// One or more blocks. They read the same wherever they live.
pub(crate) struct Blocks {
    pub(super) first: NonNull<Block>,
    len: NonZero<usize>,
    /// What `first` points into. Borrowed blocks have none.
    heap: Option<Vec<u8>>,
}

// SAFETY: `first` points at plain bytes, and writes need `&mut self`.
unsafe impl Send for Blocks {}
// SAFETY: as above.
unsafe impl Sync for Blocks {}

impl Blocks {
    /// Reads `blocks` in place.
    ///
    /// # Safety
    ///
    /// `blocks` must stay where and as they are until the result is dropped.
    pub(crate) unsafe fn borrowed(blocks: &[Block]) -> Self {
        Self::new(NonNull::from(blocks), None)
    }

    pub(super) fn new(blocks: NonNull<[Block]>, heap: Option<Vec<u8>>) -> Self {
        Self {
            first: blocks.cast(),
            len: NonZero::new(blocks.len()).expect("a filter has at least one block"),
            heap,
        }
    }

    /// Unlike `len`, it makes no reference to blocks that other threads may be writing.
    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        self.len.get()
    }

    #[inline(always)]
    pub(crate) fn is_owned(&self) -> bool {
        self.heap.is_some()
    }

    /// Every way to write goes through this. Views lend their blocks only by `&`, so it cannot fail.
    #[inline(always)]
    pub(super) fn assert_owned(&self) {
        assert!(self.is_owned(), "borrowed blocks are read-only");
    }

    /// The block that `hash` picks.
    #[inline(always)]
    pub(crate) fn pick(&self, hash: u64) -> &Block {
        // SAFETY: `address_of` points at one of our blocks.
        unsafe { self.address_of(hash).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn pick_mut(&mut self, hash: u64) -> &mut Block {
        self.assert_owned();
        // SAFETY: as in `pick`. The blocks are ours, and `&mut self` excludes other references.
        unsafe { self.address_of(hash).as_mut() }
    }

    /// The 64-bit word that `hash` picks, which is in the block that it picks.
    #[inline(always)]
    pub(crate) fn pick_word(&self, hash: u64) -> &[u8; 8] {
        // SAFETY: `address_of` points into our blocks.
        unsafe { self.address_of(hash).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn pick_word_mut(&mut self, hash: u64) -> &mut [u8; 8] {
        self.assert_owned();
        // SAFETY: as in `pick_mut`.
        unsafe { self.address_of(hash).as_mut() }
    }

    /// Starts loading the block that `hash` picks. A borrowed one may straddle two lines, and asking for
    /// both ends of every block costs less than a test.
    #[inline(always)]
    pub(crate) fn prefetch(&self, hash: u64) {
        let bytes = &self.pick(hash).0;
        prefetch(&bytes[0]);
        prefetch(&bytes[CACHE_LINE - 1]);
    }

    /// Of the one that `hash` picks, if the blocks are cut into `T`s. A `T` is at most a block.
    #[inline(always)]
    pub(super) fn address_of<T>(&self, hash: u64) -> NonNull<T> {
        let count = self.count() * (size_of::<Block>() / size_of::<T>());
        // SAFETY: `scale` stays below a count that is not zero.
        unsafe { self.first.cast().add(scale(hash, count as u64) as usize) }
    }

    #[inline(always)]
    pub(crate) fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    #[inline(always)]
    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self)
    }
}

/// The same for a whole chunk at once, so that its probes do no arithmetic on addresses.
impl Blocks {
    /// Locates `chunk`, and starts loading its blocks unless they are likely in cache.
    #[inline(always)]
    pub(crate) fn prepare(&self, simd: impl ChunkSimd, chunk: &mut Chunk) {
        simd.locate(self.count(), chunk);
        if self.count() > CACHED_BYTES / size_of::<Block>() {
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
        let (first, offsets) = (self.first, chunk.offsets(self.count()));
        // SAFETY: each offset is that of one of our blocks.
        #[inline(always)]
        move |index| unsafe { first.byte_add(offsets[index] as usize) }
    }
}

impl Deref for Blocks {
    type Target = [Block];

    #[inline(always)]
    fn deref(&self) -> &[Block] {
        // SAFETY: `heap`, or whoever called `borrowed`, keeps `len` blocks alive at `first`.
        unsafe { slice::from_raw_parts(self.first.as_ptr(), self.count()) }
    }
}

impl DerefMut for Blocks {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Block] {
        self.assert_owned();
        // SAFETY: as in `deref`. The blocks are ours, and `&mut self` excludes other references.
        unsafe { slice::from_raw_parts_mut(self.first.as_ptr(), self.count()) }
    }
}

impl Clone for Blocks {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed(self.count() as u64).unwrap_or_else(|_| {
            alloc::alloc::handle_alloc_error(core::alloc::Layout::for_value::<[Block]>(self))
        });
        copy.copy_from_slice(self);
        copy
    }
}
