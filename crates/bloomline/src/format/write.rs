//! Saving.

use std::io::{self, Write};
use std::path::Path;
use std::vec::Vec;

use super::header::{Header, State};
use super::kinds::Source;
use super::replace_file;
use crate::block::Block;
use crate::kind::Kind;
use crate::sizing::Shape;
use crate::storage::SharedWords;
use crate::{Error, Filter};

/// Blocks written at a time: few enough to be still in cache after they are checksummed.
const STEP: usize = 4096;

impl<K: Kind> Filter<K> {
    /// Writes the filter to `path`, atomically and durably: whatever goes wrong, the path holds the
    /// old file or the new one, whole. A link is followed, and a file keeps its permissions.
    ///
    /// A filter that threads share can be saved while they insert. The file has every key inserted
    /// before the call.
    ///
    /// ```
    /// # use bloomline::BlockedFilter;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("seen.bloom");
    /// let mut seen = BlockedFilter::new(1000, 0.01)?;
    /// seen.insert("ada");
    /// seen.save(&path)?;
    /// assert!(BlockedFilter::load(&path)?.contains("ada"));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Io`], also if `path` is something other than a regular file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(replace_file(path.as_ref(), |file| self.write(file))?)
    }

    /// Streams what [`save`](Self::save) would store to `writer`, which needs no buffer.
    ///
    /// # Errors
    ///
    /// [`Error::Io`].
    pub fn write_to(&self, mut writer: impl Write) -> Result<(), Error> {
        Ok(self.write(&mut writer)?)
    }

    /// What [`save`](Self::save) would store.
    pub fn to_bytes(&self) -> Vec<u8> {
        let file_size = self
            .engine
            .store(|state, arrays| self.header(state, arrays).file_size());
        let mut bytes = Vec::with_capacity(file_size as usize);
        self.write(&mut bytes)
            .expect("writing to a Vec cannot fail");
        bytes
    }

    fn header(&self, state: State, arrays: &[(Shape, Source<'_>)]) -> Header {
        let shapes = arrays.iter().map(|(shape, _)| *shape).collect();
        Header {
            kind: K::KIND,
            hasher: self.hasher,
            state,
            shapes,
        }
    }

    fn write(&self, writer: &mut dyn Write) -> io::Result<()> {
        self.engine.store(|state, arrays| {
            writer.write_all(&self.header(state, arrays).encode())?;
            write_arrays(writer, arrays.iter().map(|(_, source)| source))
        })
    }
}

fn write_arrays<'a>(
    writer: &mut dyn Write,
    sources: impl Iterator<Item = &'a Source<'a>>,
) -> io::Result<()> {
    let mut checksum = crc32fast::Hasher::new();
    let mut write = |blocks: &[Block]| {
        checksum.update(bytemuck::cast_slice(blocks));
        writer.write_all(bytemuck::cast_slice(blocks))
    };
    for source in sources {
        match source {
            Source::Plain(blocks) => blocks.chunks(STEP).try_for_each(&mut write)?,
            Source::Atomic(shared) => shared.blocks().chunks(STEP).try_for_each(|blocks| {
                write(&blocks.iter().map(SharedWords::read).collect::<Vec<_>>())
            })?,
        }
    }
    writer.write_all(&checksum.finalize().to_le_bytes())?;
    writer.flush()
}
