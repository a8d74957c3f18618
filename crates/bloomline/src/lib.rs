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
//! [`DynFilter`] is any of them, chosen at run time, and a [`View`] reads a saved one in place.
//!
//! These are all one type, [`Filter`], whose page lists their methods. [`Key`] says what can be
//! inserted, and [`Builder`] has the other ways to size a filter. [`TeachingFilter`] is for reading.
//!
//! # False negatives
//!
//! The bits never lose a key. A key that was inserted tests absent only if it is asked for as
//! another key, was removed or rotated out, or its bits were damaged and not verified. The manual's
//! page `docs/false-negatives.md` lists every way.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `std` | yes | Files, shared filters, `DynFilter`, random seeds, huge pages and run-time kernel detection. Without it the crate needs only `alloc`. |
//! | `mmap` | yes | Memory-mapped files. |
//! | `rayon` | yes | `par_insert_many` and `par_contains_many`. |
//! | `serde` | no | `Serialize` and `Deserialize`, for filters, as the bytes of the file format, and for [`FilterKind`], [`KeySettings`] and [`Health`]. |
//! | `uuid`, `bytes` | no | `Uuid`, and `Bytes` and `BytesMut`, as keys. |

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]
// Private supertraits seal the public ones and keep SIMD types out of the API.
#![allow(private_bounds)]
// Only AVX-512 takes keys by the chunk, so other targets leave that code unused.
#![cfg_attr(
    not(all(target_arch = "x86_64", target_feature = "sse2")),
    allow(dead_code)
)]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod block;
mod builder;
mod chunk;
mod collector;
mod error;
mod filter;
mod filters;
mod format;
#[cfg(feature = "std")]
mod guards;
mod health;
#[allow(unsafe_code)]
mod kernel;
mod key;
pub mod kind;
mod mask;
mod options;
#[cfg(feature = "rayon")]
mod parallel;
mod pipeline;
mod plan;
mod sizing;
#[allow(unsafe_code)]
mod storage;

pub use builder::Builder;
pub use collector::Collector;
pub use error::Error;
pub use filter::Filter;
pub use filters::blocked::{BlockedFilter, Location};
pub use filters::classic::ClassicFilter;
pub use filters::compact::CompactFilter;
pub use filters::counting::CountingFilter;
pub use filters::scalable::ScalableFilter;
pub use filters::teaching::TeachingFilter;
#[cfg(feature = "std")]
pub use filters::{concurrent::ConcurrentFilter, dynamic::DynFilter, rotating::RotatingFilter};
#[cfg(feature = "std")]
pub use format::FileInfo;
#[cfg(feature = "mmap")]
pub use format::Mapped;
pub use format::{BlockedView, View};
pub use health::Health;
pub use kernel::Kernel;
pub use key::{
    Decimal, Key, KeyHash, KeyHasher, KeySettings, KeyType, Prehashed, Sequence, StdHash,
    Timestamp, TimestampSorts,
};
pub use kind::FilterKind;
pub use plan::Plan;

/// Shared with the other bloomline crates, which pin this one's exact version. Not public API.
#[doc(hidden)]
#[cfg(feature = "std")]
pub mod plumbing {
    pub use crate::filters::merge::check_same_placement;
    pub use crate::format::{Lock, replace_file};
    pub use crate::guards::{check_removal, keep_time, room_for_new_keys, room_in_plan};
    pub use crate::health::{health_from_count, is_over_capacity};
    pub use crate::kernel::prefetch;
    pub use crate::key::{Text, hash_tuple};
    pub use crate::pipeline::{assert_one_answer_each, prehash};
    pub use crate::plan::with_fingerprint;
    pub use crate::storage::AtomicBlocks;
}
