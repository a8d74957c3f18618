//! What tells one [`Filter`](crate::Filter) from another. Only generic code needs these names.
//!
//! ```
//! use bloomline::kind::{Fixed, Kind, Layout};
//! use bloomline::{CompactFilter, Filter};
//!
//! fn is_banned<K: Kind>(filter: &Filter<K>, user: u64) -> bool {
//!     filter.contains(&user)
//! }
//!
//! fn ban<L: Layout>(filter: &mut Filter<Fixed<L>>, user: u64) {
//!     filter.insert(&user);
//! }
//!
//! let mut banned = CompactFilter::new(1000, 0.001)?;
//! ban(&mut banned, 7);
//! assert!(is_banned(&banned, 7));
//! # Ok::<(), bloomline::Error>(())
//! ```

#[cfg(feature = "std")]
mod atomic;
mod blocked;
mod build;
mod classic;
mod collect;
mod compact;
mod counting;
mod cuckoo;
#[cfg(feature = "std")]
pub(crate) mod dynamic;
mod fixed;
mod guard;
pub(crate) mod health;
mod lanes;
mod probe;
pub(crate) mod ribbon;
#[cfg(feature = "std")]
pub(crate) mod rotating;
mod scalable;
#[cfg(feature = "std")]
mod shared;
pub(crate) mod sizing;
pub(crate) mod stored;
pub(crate) mod teaching;
mod word;

pub use crate::filter_kind::FilterKind;
pub use blocked::Blocked;
pub use classic::Classic;
pub use compact::Compact;
pub use counting::Counting;
pub use cuckoo::Cuckoo;
pub use fixed::{Fixed, Layout};
pub use ribbon::Static;
pub use scalable::Scalable;
pub use word::Word;
#[cfg(feature = "std")]
pub use {
    atomic::Atomic, blocked::shared::Concurrent, cuckoo::ConcurrentCuckoo, dynamic::Dynamic,
    rotating::Rotating, shared::Shared,
};

pub(crate) use blocked::is_same_request;
pub(crate) use build::{Build, Collected};
pub(crate) use fixed::{Cells, FillRun, InOneBlock, Intersecting, Run, fill_run};
pub(crate) use guard::Guard;
pub(crate) use health::{Census, either, is_over_capacity};
pub(crate) use probe::{Insert, Probe};
pub(crate) use sizing::{Model, Request, Shape, Target, checked_fpp, equal_hash_rate};
pub(crate) use stored::{NextArray, Saved, Sink, State, Stored, UNUSED, Viewable, require};
#[cfg(feature = "std")]
pub(crate) use {atomic::store_shared, shared::SharedInsert, shared::claim_key};

/// Any kind, even one that only answers. It cannot be implemented outside this crate.
pub trait AnyKind: Probe + Build + Stored {}

impl<K: Probe + Build + Stored> AnyKind for K {}

/// The part of a filter that holds its bits, and takes keys. It cannot be implemented outside this crate.
pub trait Kind: AnyKind + Insert {}

impl<K: AnyKind + Insert> Kind for K {}
