//! Loading from bytes in memory, and the checks that every way of loading makes.

use super::header::Header;
use super::{CHECKSUM_BYTES, STEP};
use crate::block::Block;
use crate::kind::Kind;
use crate::storage::Blocks;
use crate::{Error, Filter, Kernel};

impl<K: Kind> Filter<K> {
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
        let (header, mut blocks, stored) = Self::split(bytes)?;
        let mut checksum = crc32fast::Hasher::new();
        let filter = Self::assemble(&header, |count| {
            let mut array = Blocks::zeroed(count)?;
            for copy in array.chunks_mut(STEP) {
                copy.copy_from_slice(take(&mut blocks, copy.len() as u64));
                checksum.update(bytemuck::cast_slice(copy));
            }
            Ok(array)
        })?;
        check_bits(checksum.finalize(), stored).map(|()| filter)
    }

    /// The checked header of a whole file, the blocks of all its arrays, and their stored checksum.
    pub(super) fn split(
        file: &[u8],
    ) -> Result<(Header<'_>, &[Block], [u8; CHECKSUM_BYTES]), Error> {
        let header = Self::checked_header(file, Some(file.len() as u64))?;
        let (blocks, checksum) = file[header.size()..]
            .split_last_chunk()
            .expect("the size was checked");
        Ok((header, bytemuck::cast_slice(blocks), *checksum))
    }

    /// A header that describes a valid filter of this kind, and of `size` bytes if that is known.
    pub(super) fn checked_header(bytes: &[u8], size: Option<u64>) -> Result<Header<'_>, Error> {
        let header = Header::parse(bytes)?;
        if !K::accepts(header.kind) {
            return Err(Error::WrongKind {
                expected: K::DEFAULT_KIND,
                found: header.kind,
            });
        }
        for shape in header.shapes() {
            header.kind.model().check(shape).map_err(Error::damaged)?;
        }
        K::check(&header)?;
        size.map_or(Ok(()), |size| header.check_file_size(size))?;
        Ok(header)
    }

    /// Asks `next_array` for each array in turn, by its number of blocks.
    pub(super) fn assemble(
        header: &Header<'_>,
        mut next_array: impl FnMut(u64) -> Result<Blocks, Error>,
    ) -> Result<Self, Error> {
        Ok(Self {
            bits: K::restore(header, &mut next_array)?,
            hasher: header.hasher,
            kernel: Kernel::detect(),
        })
    }
}

/// Takes the next array's blocks off the front of those that [`Filter::split`] gave.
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
