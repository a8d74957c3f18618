//! Loading from bytes in memory, and the checks that every way of loading makes.

use super::CHECKSUM_BYTES;
use super::header::Header;
use crate::kind::AnyKind;
use crate::simd::Block;
use crate::storage::{Blocks, STEP};
use crate::{Error, Filter, Kernel};

impl<K: AnyKind> Filter<K> {
    /// Copies a filter out of `bytes`, which need not be aligned, and checks all of it. The filter
    /// comes back with its seed and key settings. A [`View`](crate::View) reads one in place.
    ///
    /// ```
    /// # use bloomline::BlockedFilter;
    /// let filter = BlockedFilter::new(1000, 0.01)?;
    /// assert_eq!(BlockedFilter::from_bytes(&filter.to_bytes())?, filter);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NotAFilter`], [`Error::Truncated`], [`Error::Damaged`], [`Error::NewerFormat`],
    /// [`Error::WrongKind`], [`Error::HashMismatch`] or [`Error::OutOfMemory`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (header, mut blocks, stored) = split(bytes)?;
        let mut checksum = crc32fast::Hasher::new();
        let filter = Self::assemble(&header, Some(bytes.len() as u64), |count| {
            let mut array = Blocks::zeroed(count)?;
            for copy in array.chunks_mut(STEP / size_of::<Block>()) {
                copy.copy_from_slice(take(&mut blocks, copy.len() as u64));
                checksum.update(bytemuck::cast_slice(copy));
            }
            Ok(array)
        })?;
        check_bits(checksum.finalize(), stored).map(|()| filter)
    }

    /// Asks `next_array` for each array in turn, by its number of blocks. It first checks the header,
    /// and then the `size` of the file if that is known.
    pub(super) fn assemble(
        header: &Header<'_>,
        mut size: Option<u64>,
        mut next_array: impl FnMut(u64) -> Result<Blocks, Error>,
    ) -> Result<Self, Error> {
        let mut checked_array = |count| {
            (size.take()).map_or(Ok(()), |size| header.check_file_size(size))?;
            next_array(count)
        };
        let mut bits = K::restore(&header.saved, &mut checked_array)?;
        // A typed filter drops the record, as its inserts would not keep it true.
        if let Some(guard) = bits.guard_mut() {
            guard.sorts = header.sorts;
        }
        Ok(Self::of(bits, header.hasher, Kernel::detect()))
    }
}

/// The header of a whole file, the blocks of all its arrays, and their stored checksum.
pub(super) fn split(file: &[u8]) -> Result<(Header<'_>, &[Block], [u8; CHECKSUM_BYTES]), Error> {
    let header = Header::parse(file)?;
    let rest = file[header.size()..].split_last_chunk();
    let (blocks, checksum) = rest.ok_or(Error::Truncated)?;
    Ok((
        header,
        bytemuck::cast_slice(blocks.as_chunks::<64>().0),
        *checksum,
    ))
}

/// Takes the next array's blocks off the front of those that [`split`] gave.
pub(super) fn take<'a>(blocks: &mut &'a [Block], count: u64) -> &'a [Block] {
    blocks
        .split_off(..count as usize)
        .expect("the size was checked")
}

pub(super) fn check_bits(computed: u32, stored: [u8; CHECKSUM_BYTES]) -> Result<(), Error> {
    if computed.to_le_bytes() == stored {
        Ok(())
    } else {
        Err(Error::damaged("its bits fail their checksum"))
    }
}
