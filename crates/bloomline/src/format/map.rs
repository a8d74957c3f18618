//! Filters that are read straight from a file's pages.

use core::ops::Deref;
use std::boxed::Box;
use std::fs::File;
use std::path::Path;

use memmap2::Mmap;

use super::files::at_path;
use super::view::View;
use crate::kind::{AnyKind, Viewable};
use crate::{DynFilter, Error, Filter};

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
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Mapped<Self>, Error> {
        let map = at_path(path.as_ref(), |path| {
            // SAFETY: the caller promises that the file does not change.
            Ok(unsafe { Mmap::map(&File::open(path)?)? })
        })?;
        View::from_owner_unverified(map, ..)
    }
}

/// A [`DynFilter`] that is owned or mapped, for code that serves both. It derefs to the filter.
#[derive(Debug)]
pub struct MaybeMapped(Bits);

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "the large one is the common one")]
enum Bits {
    Owned(DynFilter),
    /// Boxed, so that telling the two apart is a branch, which a lookup need not wait for.
    Mapped(Box<Mapped<DynFilter>>),
}

impl MaybeMapped {
    /// Maps a saved filter, and checks its bits if asked to `verify`. It loads a pipe, or a kind
    /// that cannot be mapped.
    ///
    /// # Safety
    ///
    /// As [`Filter::map`].
    pub unsafe fn map(path: impl AsRef<Path>, verify: bool) -> Result<Self, Error> {
        let path = path.as_ref();
        // SAFETY: the caller promises that the file does not change.
        let mapped = match path.is_file().then(|| unsafe { DynFilter::map(path) }) {
            None | Some(Err(Error::Unsupported { .. })) => {
                return DynFilter::load(path).map(Self::from);
            }
            Some(mapped) => mapped?,
        };
        if verify {
            mapped.verify()?;
        }
        Ok(Self(Bits::Mapped(Box::new(mapped))))
    }

    /// Whether its bits are a file's pages.
    #[inline(always)]
    pub fn is_mapped(&self) -> bool {
        matches!(self.0, Bits::Mapped(_))
    }

    /// The filter, to change it, or [`Error::ReadOnly`] if it is mapped.
    #[inline(always)]
    pub fn get_mut(&mut self) -> Result<&mut DynFilter, Error> {
        match &mut self.0 {
            Bits::Owned(filter) => Ok(filter),
            Bits::Mapped(_) => Err(Error::ReadOnly),
        }
    }

    /// The filter, which is a copy if it was mapped.
    pub fn into_owned(self) -> Result<DynFilter, Error> {
        match self.0 {
            Bits::Owned(filter) => Ok(filter),
            Bits::Mapped(filter) => filter.try_clone(),
        }
    }
}

impl From<DynFilter> for MaybeMapped {
    fn from(filter: DynFilter) -> Self {
        Self(Bits::Owned(filter))
    }
}

impl Deref for MaybeMapped {
    type Target = DynFilter;

    #[inline(always)]
    fn deref(&self) -> &DynFilter {
        match &self.0 {
            Bits::Owned(filter) => filter,
            Bits::Mapped(filter) => filter,
        }
    }
}
