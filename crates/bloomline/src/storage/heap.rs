//! Memory of our own, aligned to a cache line or to a huge page.

use alloc::vec::Vec;
use core::ops::Range;

use crate::Error;
use crate::simd::Block;

pub(super) const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// Bytes that are read or written at a time: few enough to be still in cache for their checksum.
pub(crate) const STEP: usize = 256 << 10;

/// An allocation, and the aligned part of it that holds blocks.
pub(crate) struct Heap(pub(super) Vec<u8>, pub(super) Range<usize>);

impl Heap {
    pub(super) fn zeroed(count: u64) -> Result<Self, Error> {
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
        Ok(Self(bytes, start..start + size))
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
                let room = (2 * start).clamp(end, size) + slack;
                bytes
                    .try_reserve_exact(room - start)
                    .map_err(|_| out_of_memory(count))?;
            }
            bytes.resize(end, 0);
            fill(&mut bytes[start..])?;
        }
        // Growing may move the buffer, so it can be aligned only now.
        bytes.resize(size + slack, 0);
        let start = padding(&bytes, CACHE_LINE);
        bytes.copy_within(..size, start);
        Ok(Self(bytes, start..start + size))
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
#[cfg(all(feature = "std", target_os = "linux"))]
pub(super) fn advise_huge_pages(bytes: &mut [u8]) {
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
