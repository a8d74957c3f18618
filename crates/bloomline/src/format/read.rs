//! Loading.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::vec::Vec;

use super::CHECKSUM_BYTES;
use super::header::{Header, VERSION};
use crate::kind::Kind;
use crate::storage::Blocks;
use crate::{Error, Filter, FilterKind, Kernel};

impl<K: Kind> Filter<K> {
    /// Reads a file that [`save`](Self::save) wrote, in this release or an earlier one, and checks
    /// all of it. The filter comes back with its seed and key settings.
    ///
    /// # Errors
    ///
    /// [`Error::NotAFilter`], [`Error::Truncated`], [`Error::Damaged`], [`Error::NewerFormat`],
    /// [`Error::WrongKind`], [`Error::HashMismatch`], [`Error::OutOfMemory`] or [`Error::Io`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        Self::read(&mut file, metadata.is_file().then_some(metadata.len()))
    }

    /// Reads one filter from `reader`, and nothing past its end. Memory grows with the bytes that
    /// arrive, whatever the header claims.
    ///
    /// # Errors
    ///
    /// As [`load`](Self::load).
    pub fn read_from(mut reader: impl Read) -> Result<Self, Error> {
        Self::read(&mut reader, None)
    }

    /// Copies a filter out of `bytes`, which need not be aligned.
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
    /// As [`load`](Self::load).
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, Error> {
        let size = bytes.len() as u64;
        Self::read(&mut bytes, Some(size))
    }

    fn read(reader: &mut dyn Read, size: Option<u64>) -> Result<Self, Error> {
        let header = Self::read_header(reader, size)?;
        let arrays = read_arrays(reader, &header, size.is_some())?;
        Ok(Self::assemble(header, arrays))
    }

    /// A header that describes a valid filter of this kind, and of `size` bytes if that is known.
    pub(super) fn read_header(
        mut reader: &mut dyn Read,
        size: Option<u64>,
    ) -> Result<Header, Error> {
        let header = Header::read(&mut reader)?;
        if header.kind != K::KIND {
            return Err(Error::WrongKind {
                expected: K::KIND,
                found: header.kind,
            });
        }
        for &shape in &header.shapes {
            K::MODEL.check(shape).map_err(Error::damaged)?;
        }
        K::check(header.state, &header.shapes)?;
        size.map_or(Ok(()), |size| header.check_file_size(size))?;
        Ok(header)
    }

    pub(super) fn assemble(header: Header, arrays: Vec<Blocks>) -> Self {
        let engine = K::restore(
            header.state,
            header.shapes.into_iter().zip(arrays).collect(),
        );
        Self {
            engine,
            hasher: header.hasher,
            kernel: Kernel::detect(),
        }
    }
}

fn read_arrays(reader: &mut dyn Read, header: &Header, sized: bool) -> Result<Vec<Blocks>, Error> {
    let mut checksum = crc32fast::Hasher::new();
    let mut arrays = Vec::new();
    for shape in &header.shapes {
        let fill = |bytes: &mut [u8]| read_exact(reader, bytes).map(|()| checksum.update(bytes));
        let read = if sized {
            Blocks::read_known
        } else {
            Blocks::read_growing
        };
        arrays.push(read(shape.blocks, fill)?);
    }
    check_bits(checksum.finalize(), read_checksum(reader)?)?;
    Ok(arrays)
}

pub(super) fn check_bits(computed: u32, stored: u32) -> Result<(), Error> {
    if computed == stored {
        Ok(())
    } else {
        Err(Error::damaged("its bits fail their checksum"))
    }
}

pub(super) fn read_checksum(reader: &mut dyn Read) -> Result<u32, Error> {
    let mut bytes = [0; CHECKSUM_BYTES];
    read_exact(reader, &mut bytes).map(|()| u32::from_le_bytes(bytes))
}

fn read_exact(reader: &mut dyn Read, bytes: &mut [u8]) -> Result<(), Error> {
    reader
        .read_exact(bytes)
        .map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => Error::Truncated,
            _ => Error::Io(error),
        })
}

/// What a file holds, for choosing the type to load it as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileInfo {
    /// The kind of filter.
    pub kind: FilterKind,
    /// The version of the file format.
    pub version: u32,
    /// The stored CRC-32 of the filter's bits.
    pub checksum: u32,
}

impl FileInfo {
    /// Reads the two ends of a regular file. The bits between them are not checked.
    ///
    /// # Errors
    ///
    /// As [`Filter::load`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut file = File::open(path)?;
        let header = Header::read(&mut file)?;
        let checksum_at = file.seek(SeekFrom::End(-(CHECKSUM_BYTES as i64)))?;
        header.check_file_size(checksum_at + CHECKSUM_BYTES as u64)?;
        Ok(Self {
            kind: header.kind,
            version: VERSION,
            checksum: read_checksum(&mut file)?,
        })
    }
}
