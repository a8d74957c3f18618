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
//! | [`WordFilter`] | A probe that needs no vector unit, for more memory. |
//! | [`ConcurrentFilter`], [`ConcurrentWordFilter`] | Inserts from many threads. |
//! | [`CompactFilter`] | Less memory at rates of 1e-3 and below. |
//! | [`CuckooFilter`], [`ConcurrentCuckooFilter`] | Removing keys. |
//! | [`CountingFilter`] | Removing keys that repeat, or merging. |
//! | [`ScalableFilter`] | An unknown number of keys. |
//! | [`RotatingFilter`] | "Seen in the last 24 hours?" |
//! | [`ClassicFilter`] | The lowest rates, and the least memory with inserts. |
//! | [`StaticFilter`] | The least memory, for keys that are all known at the start. |
//!
//! [`DynFilter`] is any of them, chosen at run time, and refuses calls that would lose keys. A
//! [`View`] reads a saved filter in place.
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
// Only AVX-512 takes keys by the chunk, and only `std` has the plumbing, so other builds leave code unused.
#![cfg_attr(
    not(all(target_arch = "x86_64", feature = "rayon")),
    allow(dead_code, unused_imports)
)]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

// Each layer uses only those that are listed before it.
mod filter_kind;

mod error;

mod key;

#[allow(unsafe_code)]
mod simd;

#[allow(unsafe_code)]
mod storage;

mod batch;

pub mod kind;

mod filter;

mod format;

pub use error::{Error, ErrorCode};
pub use filter::{
    BlockedFilter, Builder, ClassicFilter, Collector, CompactFilter, CountingFilter, CuckooFilter,
    Filter, Location, Plan, ScalableFilter, StaticFilter, WordFilter,
};
#[cfg(feature = "std")]
pub use filter::{
    ConcurrentCuckooFilter, ConcurrentFilter, ConcurrentWordFilter, DynFilter, RotatingFilter,
};
pub use filter_kind::{Ability, FilterKind};
#[cfg(feature = "std")]
pub use format::FileInfo;
pub use format::{BlockedView, View};
#[cfg(feature = "mmap")]
pub use format::{Mapped, MaybeMapped};
pub use key::{
    Decimal, Key, KeyHash, KeyHasher, KeySettings, KeySorts, KeyType, Prehashed, Sequence, StdHash,
    Timestamp, TimestampSorts,
};
#[cfg(feature = "std")]
pub use kind::rotating::Clock;
pub use kind::{health::Health, teaching::TeachingFilter};
pub use simd::Kernel;

/// Shared with the other bloomline crates, which pin this one's exact version. Not public API.
#[doc(hidden)]
#[cfg(feature = "std")]
pub mod plumbing {
    pub use crate::batch::{assert_one_answer_each, prehash};
    pub use crate::filter::at_scale::StaticSpool;
    pub use crate::filter::direct::*;
    pub use crate::filter::guards::{check_texts, over_capacity, room_in_plan, try_contains_many};
    pub use crate::filter::plumbing::*;
    pub use crate::filter::threads::SharedFilter;
    pub use crate::format::{Lock, check_replaceable, overwrite, replace_file};
    pub use crate::key::{Form, PARTS, Text, hash_tuple, plain_spelling, rewritten_integer, trim};
    pub use crate::kind::health::is_over_capacity;
    pub use crate::kind::ribbon::StaticParts;
    pub use crate::simd::prefetch;
    pub use crate::storage::{AtomicBlocks, check_memory};
}
