//! The file format: a header, the blocks of each array, and a checksum of those blocks.
//!
//! The checksum comes last so that a filter can be saved in one pass while its bits change.

mod header;
mod kinds;
mod lock;
#[cfg(feature = "mmap")]
#[allow(unsafe_code)]
mod map;
mod read;
mod replace;
#[cfg(feature = "serde")]
mod serde;
mod write;

pub(crate) use kinds::Stored;
pub use lock::Lock;
#[cfg(feature = "mmap")]
pub use map::Mapped;
pub use read::FileInfo;
pub use replace::replace_file;

const CHECKSUM_BYTES: usize = 4;
