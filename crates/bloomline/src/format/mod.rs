//! The file format: a header, the blocks of each array, and a checksum of those blocks.
//!
//! The checksum comes last so that a filter can be saved in one pass while its bits change.

#[cfg(all(feature = "std", unix))]
mod access;
#[cfg(feature = "std")]
mod claim;
#[cfg(feature = "std")]
mod files;
mod header;
#[cfg(feature = "std")]
mod lock;
#[cfg(feature = "mmap")]
#[allow(unsafe_code)]
mod map;
mod read;
#[cfg(feature = "std")]
mod replace;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "std")]
mod stream;
#[allow(unsafe_code)]
mod view;
mod write;

#[cfg(feature = "mmap")]
pub use map::{Mapped, MaybeMapped};
pub use view::{BlockedView, View};
#[cfg(feature = "std")]
pub use {
    files::{FileInfo, check_replaceable, overwrite},
    lock::Lock,
    replace::replace_file,
};

const CHECKSUM_BYTES: usize = 4;
