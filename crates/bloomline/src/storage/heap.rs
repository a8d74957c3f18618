//! Memory of our own, aligned to a cache line or to a huge page.

use alloc::vec::Vec;

use super::blocks::{Blocks, CACHE_LINE};
use crate::Error;
use crate::simd::Block;

const HUGE_PAGE: usize = 2 << 20;

/// Bytes that are read or written at a time: few enough to be still in cache for their checksum.
pub(crate) const STEP: usize = 256 << 10;

/// Gives [`Error::OutOfMemory`] ahead of allocations whose failure would end the process.
pub fn check_memory(bytes: usize) -> Result<(), Error> {
    let mut room = Vec::<u8>::new();
    let refusal = Error::OutOfMemory {
        bytes: bytes as u64,
    };
    room.try_reserve_exact(bytes).or(Err(refusal))?;
    drop(core::hint::black_box(room));
    Ok(())
}

impl Blocks {
    pub(crate) fn zeroed(count: u64) -> Result<Self, Error> {
        let size = size_of_blocks(count)?;
        let alignment = match size {
            HUGE_PAGE.. => HUGE_PAGE,
            _ => CACHE_LINE,
        };
        // Asked for this alignment, the allocator would write every zero at once. Aligning by
        // hand lets it hand over untouched pages, which cost nothing until a key lands in them.
        let bytes = bytemuck::allocation::try_zeroed_vec::<u8>(size + alignment - 1)
            .map_err(|()| out_of_memory(count))?;
        Ok(Self::on_heap(bytes, alignment, size))
    }

    /// Reads `count` blocks, allocating at most twice what has arrived so far.
    pub(crate) fn read_growing(
        count: u64,
        mut fill: impl FnMut(&mut [u8]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let size = size_of_blocks(count)?;
        let slack = CACHE_LINE - 1;
        let mut bytes = Vec::new();
        while bytes.len() < size {
            let (start, end) = (bytes.len(), size.min(bytes.len() + STEP));
            if end + slack > bytes.capacity() {
                let more = (2 * start).clamp(end, size) + slack - start;
                (bytes.try_reserve_exact(more)).map_err(|_| out_of_memory(count))?;
            }
            bytes.resize(end, 0);
            fill(&mut bytes[start..])?;
        }
        // Growing may move the buffer, so it can be aligned only now.
        bytes.resize(size + slack, 0);
        let start = padding(&bytes, CACHE_LINE);
        bytes.copy_within(..size, start);
        Ok(Self::on_heap(bytes, CACHE_LINE, size))
    }

    /// The first `size` bytes that have this alignment.
    fn on_heap(mut bytes: Vec<u8>, alignment: usize, size: usize) -> Self {
        let start = padding(&bytes, alignment);
        let aligned = &mut bytes[start..start + size];
        #[cfg(all(feature = "std", target_os = "linux"))]
        advise_huge_pages(aligned);
        let blocks = bytemuck::cast_slice_mut(aligned).into();
        Self::new(blocks, Some(bytes))
    }
}

/// The size in bytes, leaving room below `usize::MAX` for any padding.
fn size_of_blocks(count: u64) -> Result<usize, Error> {
    let size = isize::try_from(count.saturating_mul(Block::BYTES));
    Ok(size.map_err(|_| out_of_memory(count))?.cast_unsigned())
}

fn out_of_memory(count: u64) -> Error {
    let bytes = count.saturating_mul(Block::BYTES);
    Error::OutOfMemory { bytes }
}

/// Bytes to skip to reach `alignment`, a power of two.
fn padding(bytes: &[u8], alignment: usize) -> usize {
    bytes.as_ptr().addr().wrapping_neg() % alignment
}

/// Random probes of a large filter otherwise miss the TLB as often as the cache.
#[cfg(all(feature = "std", target_os = "linux"))]
fn advise_huge_pages(bytes: &mut [u8]) {
    let start = padding(bytes, HUGE_PAGE).min(bytes.len());
    let size = (bytes.len() - start) / HUGE_PAGE * HUGE_PAGE;
    if size > 0 {
        let first_page = bytes[start..].as_mut_ptr().cast();
        // SAFETY: the range is ours, and this advice changes no contents. A refusal is harmless.
        unsafe { libc::madvise(first_page, size, libc::MADV_HUGEPAGE) };
    }
}
