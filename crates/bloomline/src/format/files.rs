//! Filters at paths.

use core::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::header::{Header, VERSION};
use super::replace::replace;
use super::stream::read_header;
use super::{CHECKSUM_BYTES, Lock};
use crate::kind::{AnyKind, require};
use crate::{DynFilter, Error, Filter, FilterKind};

impl<K: AnyKind> Filter<K> {
    /// Reads a file that [`save`](Self::save) wrote, in this release or an earlier one, and checks
    /// all of it. The filter comes back with its seed and key settings. `path` may be a pipe.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        at_path(path.as_ref(), |path| {
            let mut file = File::open(path)?;
            let metadata = file.metadata()?;
            let filter = Self::read(&mut file, metadata.is_file().then_some(metadata.len()))?;
            // A pipe has no size to check, and what follows may be a second filter's keys.
            let stray = io::copy(&mut file.take(1), &mut io::sink())?;
            require(stray == 0, "stray bytes follow it").map(|()| filter)
        })
    }

    /// Writes the filter to `path` atomically: if the write fails or the process dies, the path holds
    /// the old file or the new one, whole. A symbolic link is followed.
    ///
    /// On Unix a new file has mode 0600 if the seed is not 0, as the seed may be a secret. One that
    /// is replaced keeps its group and mode, and on Linux and macOS its ACL. Only root can keep
    /// another user as its owner; anyone else becomes the owner, and the old one has only the
    /// rights of the group or of others. On Windows it gets the permissions of a new file.
    ///
    /// A filter that threads share can be saved while they insert. The file has every key that the
    /// filter held when the call began. It takes no lock, so of two saves the later one wins; to add
    /// to a file that others change too, use [`update`](Self::update).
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
    /// [`Error::Io`], also if `path` is write-protected or something other than a regular file, or
    /// if keeping its users would take a group, mode or ACL that the caller may not set. A
    /// [`DynFilter`] gives [`Error::ForeignFile`] or [`Error::WouldLoseKeys`] rather than destroy data.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        if let Some(guard) = self.bits.guard() {
            check_replaceable(path.as_ref(), || !guard.was_emptied && self.holds_no_keys())?;
        }
        overwrite(self, path.as_ref())
    }

    /// Loads the filter at `path`, lets `change` work on it, and saves it. If `change` fails, the
    /// file stays as it was.
    ///
    /// All the while it holds the lock that other updates and the `bloomline` command take, and it
    /// waits for that lock, so they lose none of each other's keys. Readers do not wait. An update
    /// of the same file from inside `change` is an error.
    ///
    /// ```
    /// # use bloomline::{BlockedFilter, DynFilter};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("banned.bloom");
    /// # BlockedFilter::new(1000, 0.01)?.save(&path)?;
    /// let is_new = DynFilter::update(&path, |banned| banned.try_insert_if_new("mallory"))?;
    /// assert!(is_new && DynFilter::load(&path)?.contains("mallory"));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn update<T, E: From<Error>>(
        path: impl AsRef<Path>,
        change: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let path = path.as_ref();
        let lock = at_path(path, |path| Ok(Lock::acquire(path, || {})?))?;
        let mut filter = Self::load(path)?;
        let result = change(&mut filter)?;
        at_path(path, |_| Ok(lock.ensure_held()?))?;
        filter.save(path)?;
        Ok(result)
    }
}

/// Passes if a new filter may take the place of what is at `path`: nothing, an empty file, or a filter,
/// even a damaged one. One that `is_blank` may replace only a filter that has no keys either.
pub fn check_replaceable(path: &Path, is_blank: impl FnOnce() -> bool) -> Result<(), Error> {
    // Reading a pipe could wait for good. The save itself refuses one.
    if !(path.metadata()).is_ok_and(|about| about.is_file() && about.len() > 0) {
        return Ok(());
    }
    match FileInfo::read(path) {
        Err(Error::NotAFilter) => Err(Error::ForeignFile),
        Err(error @ Error::Io(_)) => Err(error),
        _ if is_blank() && !DynFilter::load(path).is_ok_and(|old| old.is_blank()) => {
            Err(Error::WouldLoseKeys)
        }
        _ => Ok(()),
    }
}

/// Saves `filter` over whatever is at `path`.
pub fn overwrite<K: AnyKind>(filter: &Filter<K>, path: &Path) -> Result<(), Error> {
    let write = |file: &mut File| filter.write_to(file);
    at_path(path, |path| replace(path, filter.seed() != 0, write))
}

/// What a file holds, without loading it.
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
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        at_path(path.as_ref(), |path| {
            let mut file = File::open(path)?;
            let header = read_header(&mut file)?;
            let header = Header::parse(&header)?;
            let checksum_at = file.seek(SeekFrom::End(-(CHECKSUM_BYTES as i64)))?;
            header.check_file_size(checksum_at + CHECKSUM_BYTES as u64)?;
            let mut checksum = [0; CHECKSUM_BYTES];
            file.read_exact(&mut checksum)?;
            Ok(Self {
                kind: header.saved.kind,
                version: VERSION,
                checksum: u32::from_le_bytes(checksum),
            })
        })
    }
}

/// Runs `work`, and has an I/O error from it name `path`.
pub(super) fn at_path<T>(
    path: &Path,
    work: impl FnOnce(&Path) -> Result<T, Error>,
) -> Result<T, Error> {
    work(path).map_err(|error| match error {
        Error::Io(cause) => {
            let path = path.to_path_buf();
            Error::Io(io::Error::new(cause.kind(), PathError { path, cause }))
        }
        other => other,
    })
}

#[derive(Debug)]
struct PathError {
    path: PathBuf,
    cause: io::Error,
}

impl fmt::Display for PathError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.cause)
    }
}

impl core::error::Error for PathError {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        Some(&self.cause)
    }
}
