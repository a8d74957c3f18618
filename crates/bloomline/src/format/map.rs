//! Filters that are read straight from a file's pages.

use std::fs::File;
use std::path::Path;

use memmap2::Mmap;

use super::files::at_path;
use super::view::View;
use crate::kind::{AnyKind, Viewable};
use crate::{Error, Filter};

/// A [`View`] of a memory-mapped file. It derefs to the filter, for every `&self` method.
pub type Mapped<F> = View<'static, F>;

impl<K: AnyKind + Viewable> Filter<K> {
    /// Opens a saved filter in constant time, by mapping it into memory. Only the header is read
    /// and checked; [`View::verify`] checks the bits, which also brings them all into memory.
    /// Processes that map one file share its pages.
    ///
    /// Concurrent and rotating filters cannot be mapped, as they insert through `&self`. A saved
    /// concurrent filter maps as a blocked one.
    ///
    /// ```
    /// # use bloomline::BlockedFilter;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("banned.bloom");
    /// # BlockedFilter::new(1000, 0.01)?.save(&path)?;
    /// // SAFETY: this file is only ever replaced by `save`.
    /// let banned = unsafe { BlockedFilter::map(&path)? };
    /// banned.verify()?;
    /// assert!(!banned.contains("ada"));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// Nothing may write to the file or shorten it while it is mapped. That would change answers
    /// unseen, or kill the process with `SIGBUS`, as can a failing disk or network file system.
    /// Replacing it by a rename, as [`save`](Self::save) and `mv` do, is safe on Unix: the mapping
    /// keeps the old contents. Copying over it with `cp` is not.
    ///
    /// # Errors
    ///
    /// As [`load`](Self::load), and [`Error::Unsupported`] if a `DynFilter` meets a rotating filter.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Mapped<Self>, Error> {
        let map = at_path(path.as_ref(), |path| {
            // SAFETY: the caller promises that the file does not change.
            Ok(unsafe { Mmap::map(&File::open(path)?)? })
        })?;
        View::from_owner_unverified(map, ..)
    }
}
