//! Filters in readers and writers.

use std::io::{ErrorKind, Read, Write};
use std::vec::Vec;

use super::header::{ENVELOPE_BYTES, Header};
use crate::kind::AnyKind;
use crate::{Error, Filter};

impl<K: AnyKind> Filter<K> {
    /// Reads one filter from `reader`, and nothing past its end. Memory grows with the bytes that
    /// arrive, whatever the header claims.
    ///
    /// ```
    /// # use bloomline::BlockedFilter;
    /// let mut stream = Vec::new();
    /// BlockedFilter::from_keys(["ada"], 0.01)?.write_to(&mut stream)?;
    /// stream.extend(b"more");
    ///
    /// let mut reader = &stream[..];
    /// assert!(BlockedFilter::read_from(&mut reader)?.contains("ada"));
    /// assert_eq!(reader, b"more");
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn read_from(mut reader: impl Read) -> Result<Self, Error> {
        Self::read(&mut reader, None)
    }

    /// Streams what [`save`](Self::save) would store to `writer`, which needs no buffer.
    pub fn write_to(&self, mut writer: impl Write) -> Result<(), Error> {
        self.encode(&mut |bytes| Ok(writer.write_all(bytes)?))?;
        Ok(writer.flush()?)
    }

    /// `size` is that of `reader`, if it is a regular file.
    pub(super) fn read(reader: &mut dyn Read, size: Option<u64>) -> Result<Self, Error> {
        let header = read_header(reader)?;
        let header = Header::parse(&header)?;
        Self::decode(&header, size, &mut |next| {
            reader.read_exact(next).map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => Error::Truncated,
                _ => Error::Io(error),
            })
        })
    }
}

/// As many bytes as the header claims to have, or as there are.
pub(super) fn read_header(reader: &mut dyn Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    reader.take(ENVELOPE_BYTES as u64).read_to_end(&mut bytes)?;
    let rest = Header::claimed_size(&bytes)? - ENVELOPE_BYTES;
    reader.take(rest as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
