//! Loading, from wherever the bytes come.

use super::CHECKSUM_BYTES;
use super::header::Header;
use crate::kind::{AnyKind, require};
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
        let header = Header::parse(bytes)?;
        let mut rest = &bytes[header.size()..];
        Self::decode(&header, Some(bytes.len() as u64), &mut |next| {
            next.copy_from_slice(rest.split_off(..next.len()).ok_or(Error::Truncated)?);
            Ok(())
        })
    }

    /// Copies and checks all that follows the header. `read` fills a buffer with the next bytes.
    pub(super) fn decode(
        header: &Header<'_>,
        size: Option<u64>,
        read: &mut dyn FnMut(&mut [u8]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (mut checksum, mut stored) = (crc32fast::Hasher::new(), [0; CHECKSUM_BYTES]);
        let filter = Self::assemble(header, size, |count| {
            let fill = |bytes: &mut [u8]| read(bytes).map(|()| checksum.update(bytes));
            if size.is_none() {
                return Blocks::read_growing(count, fill);
            }
            let mut blocks = Blocks::zeroed(count)?;
            blocks.bytes_mut().chunks_mut(STEP).try_for_each(fill)?;
            Ok(blocks)
        })?;
        read(&mut stored)?;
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

pub(super) fn check_bits(computed: u32, stored: [u8; CHECKSUM_BYTES]) -> Result<(), Error> {
    let agree = computed.to_le_bytes() == stored;
    require(agree, "its bits fail their checksum")
}
