//! A short fingerprint of each key, in either of two buckets, so that a key can be taken out again.
//!
//! After Fan, Andersen, Kaminsky and Mitzenmacher, "Cuckoo Filter: Practically Better Than Bloom".
//! The plain and the concurrent filter share the table and its changes, and differ in their memory.

mod change;
#[cfg(feature = "std")]
mod concurrent;
#[cfg(feature = "std")]
mod guard;
#[cfg(all(test, feature = "std"))]
mod model_check;
mod plain;
mod sizing;
mod steps;
mod table;

#[cfg(feature = "std")]
pub use concurrent::ConcurrentCuckoo;
pub use plain::Cuckoo;

// For `guard`, which the model check gives loom's in their place.
#[cfg(feature = "std")]
use {
    super::rotating::wipes::Wipes,
    core::sync::atomic::AtomicU64,
    std::sync::{Mutex, MutexGuard},
};
