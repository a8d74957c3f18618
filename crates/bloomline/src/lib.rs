//! Bloom filters that test a key with one cache line and one SIMD mask.
//!
//! A filter answers "was this key inserted?" with a certain *no* or a probable *yes*. You choose
//! how many keys it holds and its false-positive probability (FPP).
//!
//! ```
//! use bloomline::BlockedFilter;
//!
//! let mut seen = BlockedFilter::new(1_000_000, 0.01)?;
//! seen.insert("https://example.org/");
//! assert!(seen.contains("https://example.org/"));
//! # Ok::<(), bloomline::Error>(())
//! ```
//!
//! | Filter | Choose it for |
//! |---|---|
//! | [`BlockedFilter`] | Speed. Start here. |
//! | [`ConcurrentFilter`] | Inserts from many threads. |
//! | [`CompactFilter`] | Less memory at rates of 1e-3 and below. |
//! | [`CountingFilter`] | Removing keys. |
//! | [`ScalableFilter`] | An unknown number of keys. |
//! | [`RotatingFilter`] | "Seen in the last 24 hours?" |
//! | [`ClassicFilter`] | The least memory, and the lowest rates. |
//!
//! These are all one type, [`Filter`], whose page lists their methods. [`Key`] says what can be
//! inserted, and [`Builder`] has the other ways to size a filter. [`TeachingFilter`] is for reading.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `std` | yes | Files, shared filters, random seeds, huge pages and run-time kernel detection. Without it the crate needs only `alloc`. |
//! | `mmap` | yes | Memory-mapped files. |
//! | `rayon` | yes | `par_insert_many` and `par_contains_many`. |
//! | `serde` | no | `Serialize` and `Deserialize`, as the bytes of the file format. [`KeySettings`] are named fields. |
//! | `uuid`, `bytes` | no | `Uuid`, and `Bytes` and `BytesMut`, as keys. |

#![no_std]
// Private supertraits seal the public ones and keep SIMD types out of the API.
#![allow(private_bounds)]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod block;
mod builder;
mod error;
mod filter;
mod filters;
#[cfg(feature = "std")]
mod format;
mod hash;
mod health;
#[allow(unsafe_code)]
mod kernel;
mod key;
pub mod kind;
mod mask;
#[cfg(feature = "rayon")]
mod parallel;
mod pipeline;
mod plan;
mod sizing;
#[allow(unsafe_code)]
mod storage;

pub use builder::Builder;
pub use error::Error;
pub use filter::Filter;
pub use filters::blocked::{BlockedFilter, Location};
pub use filters::classic::ClassicFilter;
pub use filters::compact::CompactFilter;
pub use filters::counting::CountingFilter;
pub use filters::scalable::ScalableFilter;
pub use filters::teaching::TeachingFilter;
#[cfg(feature = "std")]
pub use filters::{concurrent::ConcurrentFilter, rotating::RotatingFilter};
#[cfg(feature = "std")]
pub use format::FileInfo;
#[cfg(feature = "mmap")]
pub use format::Mapped;
pub use hash::{KeyHash, KeyHasher};
pub use health::Health;
pub use kernel::Kernel;
pub use key::{Key, KeySettings, KeyType, Prehashed, Sequence, StdHash};
pub use kind::FilterKind;
pub use plan::Plan;

/// Shared with the other bloomline crates, which pin this one's exact version. Not public API.
#[doc(hidden)]
#[cfg(feature = "std")]
pub mod plumbing {
    pub use crate::format::{Lock, replace_file};
    pub use crate::health::health_from_count;
    pub use crate::kernel::prefetch;
    pub use crate::storage::AtomicBlocks;
}
