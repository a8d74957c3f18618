//! Runs of blocks: aligned ones on the heap, or borrowed ones wherever they lie.

#[cfg(feature = "std")]
mod atomic;
mod places;
#[cfg(feature = "std")]
mod stream;

use alloc::vec::Vec;
use core::ops::{Deref, DerefMut, Range};
use core::ptr::NonNull;
use core::slice;

#[cfg(feature = "std")]
pub use atomic::AtomicBlocks;
#[cfg(feature = "std")]
pub(crate) use atomic::SharedWords;
pub(crate) use places::Places;

use crate::Error;
use crate::block::{Block, scale};
use crate::kernel::prefetch;

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// A filter up to this size stays in the L2 of CPUs with AVX-512, where prefetching costs a tenth or more and
/// saves nothing.
pub(crate) const CACHED_BYTES: usize = 1 << 20;

// SAFETY: a block is 64 plain bytes, so it has no padding and any bits are valid.
unsafe impl bytemuck::Zeroable for Block {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Block {}

/// One or more blocks. They read the same wherever they live.
pub(crate) struct Blocks {
    first: NonNull<Block>,
    len: usize,
    /// What `first` points into. Borrowed blocks have none.
    heap: Option<Vec<u8>>,
}

// SAFETY: `first` points at plain bytes, and writes need `&mut self`.
unsafe impl Send for Blocks {}
// SAFETY: as above.
unsafe impl Sync for Blocks {}

impl Blocks {
    pub(crate) fn zeroed(count: u64) -> Result<Self, Error> {
        let size = size_of_blocks(count)?;
        let alignment = if size >= HUGE_PAGE {
            HUGE_PAGE
        } else {
            CACHE_LINE
        };
        // Asked for this alignment, the allocator would write every zero at once. Aligning by
        // hand lets it hand over untouched pages, which cost nothing until a key lands in them.
        let bytes = bytemuck::allocation::try_zeroed_vec::<u8>(size + alignment - 1)
            .map_err(|()| out_of_memory(count))?;
        let start = padding(&bytes, alignment);
        Ok(Self::on_heap(bytes, start..start + size))
    }

    fn on_heap(mut bytes: Vec<u8>, range: Range<usize>) -> Self {
        let blocks: &mut [Block] = bytemuck::cast_slice_mut(&mut bytes[range]);
        advise_huge_pages(blocks);
        Self::new(NonNull::from(blocks), Some(bytes))
    }

    /// Reads `blocks` in place.
    ///
    /// # Safety
    ///
    /// `blocks` must stay where and as they are until the result is dropped.
    pub(crate) unsafe fn borrowed(blocks: &[Block]) -> Self {
        Self::new(NonNull::from(blocks), None)
    }

    fn new(blocks: NonNull<[Block]>, heap: Option<Vec<u8>>) -> Self {
        assert!(!blocks.is_empty(), "a filter has at least one block");
        Self {
            first: blocks.cast(),
            len: blocks.len(),
            heap,
        }
    }

    /// Every way to write goes through this. Views lend their blocks only by `&`, so it cannot fail.
    #[inline(always)]
    fn assert_owned(&self) {
        assert!(self.heap.is_some(), "borrowed blocks are read-only");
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

    /// Starts loading the block that `hash` picks. A borrowed one may straddle two lines, and asking for
    /// both ends of every block costs less than a test.
    #[inline(always)]
    pub(crate) fn prefetch(&self, hash: u64) {
        let bytes = &self.pick(hash).0;
        prefetch(&bytes[0]);
        prefetch(&bytes[CACHE_LINE - 1]);
    }

    #[inline(always)]
    fn address_of(&self, hash: u64) -> NonNull<Block> {
        // SAFETY: `scale` stays below a count that is not zero, which `new` checked.
        unsafe { self.first.add(scale(hash, self.len as u64) as usize) }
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

impl Deref for Blocks {
    type Target = [Block];

    #[inline(always)]
    fn deref(&self) -> &[Block] {
        // SAFETY: `heap`, or whoever called `borrowed`, keeps `len` blocks alive at `first`.
        unsafe { slice::from_raw_parts(self.first.as_ptr(), self.len) }
    }
}

impl DerefMut for Blocks {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Block] {
        self.assert_owned();
        // SAFETY: as in `deref`. The blocks are ours, and `&mut self` excludes other references.
        unsafe { slice::from_raw_parts_mut(self.first.as_ptr(), self.len) }
    }
}

impl Clone for Blocks {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed(self.len as u64).unwrap_or_else(|_| {
            alloc::alloc::handle_alloc_error(core::alloc::Layout::for_value::<[Block]>(self))
        });
        copy.copy_from_slice(self);
        copy
    }
}

/// The size in bytes, leaving room below `usize::MAX` for any padding.
fn size_of_blocks(count: u64) -> Result<usize, Error> {
    let size = isize::try_from(count.saturating_mul(Block::BYTES));
    size.map(isize::cast_unsigned)
        .map_err(|_| out_of_memory(count))
}

fn out_of_memory(count: u64) -> Error {
    Error::OutOfMemory {
        bytes: count.saturating_mul(Block::BYTES),
    }
}

/// Bytes to skip to reach `alignment`, a power of two.
fn padding(bytes: &[u8], alignment: usize) -> usize {
    bytes.as_ptr().addr().wrapping_neg() % alignment
}

/// Random probes of a large filter otherwise miss the TLB as often as the cache.
fn advise_huge_pages(_blocks: &mut [Block]) {
    #[cfg(all(feature = "std", target_os = "linux"))]
    {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(_blocks);
        let start = padding(bytes, HUGE_PAGE).min(bytes.len());
        let size = (bytes.len() - start) / HUGE_PAGE * HUGE_PAGE;
        if size > 0 {
            // SAFETY: the range is ours, and this advice changes no contents. A refusal is harmless.
            unsafe {
                libc::madvise(
                    bytes[start..].as_mut_ptr().cast(),
                    size,
                    libc::MADV_HUGEPAGE,
                )
            };
        }
    }
}
