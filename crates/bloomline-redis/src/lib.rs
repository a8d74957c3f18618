#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

// `blocking` and `asynchronous` each supply a `net::Transport` and the public types. Everything
// else is written once, as async functions that do no I/O of their own:
// buckets -> handle -> store -> net.
#[cfg(feature = "tokio")]
mod asynchronous;
mod blocking;
mod buckets;
mod error;
mod handle;
mod net;
mod store;

#[cfg(feature = "tokio")]
pub use asynchronous::{AsyncRedisBuckets, AsyncRedisFilter};
#[doc(hidden)]
pub use blocking::plumbing;
pub use blocking::{RedisBuckets, RedisFilter};
pub use bloomline::Health;
pub use buckets::Schedule;
pub use error::Error;
pub use net::Server;

type Plan = bloomline::Plan<bloomline::BlockedFilter>;
type Result<T> = std::result::Result<T, Error>;

/// Locks a cache. No update leaves one half made, so another thread's panic does not spoil it.
fn lock<T>(cache: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    cache
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner())
}
