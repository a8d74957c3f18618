//! Reading blocks from a source that may hold fewer than it claims.

use alloc::vec::Vec;

use super::{Blocks, CACHE_LINE, out_of_memory, padding, size_of_blocks};
use crate::Error;

/// Bytes read at a time: few enough to be still in cache when they are checksummed.
const STEP: usize = 256 << 10;

impl Blocks {
    /// Reads `count` blocks that the source is known to hold.
    pub(crate) fn read_known(
        count: u64,
        fill: impl FnMut(&mut [u8]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut blocks = Self::zeroed(count)?;
        blocks.bytes_mut().chunks_mut(STEP).try_for_each(fill)?;
        Ok(blocks)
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
        Ok(Self::on_heap(bytes, start..start + size))
    }
}
