//! The filter that is built once.

use super::Filter;
use crate::kind::Static;

/// The smallest filter, for keys that are all known at the start. It has no inserts and no merges.
///
/// From 100,000 keys, at any rate from 1% to 1e-9, its file is within 3% of log2(1 / FPP) bits a key,
/// the least that any filter can take. The same set of keys always gives the same bytes.
///
/// ```
/// let blocked = bloomline::StaticFilter::from_keys(0..100_000, 0.001)?;
/// assert!(blocked.contains(&42) && blocked.plan().bits_per_key() < 10.2);
///
/// let billion = bloomline::StaticFilter::builder(1_000_000_000).fpp(1e-6).plan()?;
/// assert!(billion.bits_per_key() < 20.3);
/// # Ok::<(), bloomline::Error>(())
/// ```
///
/// A build takes 16 bytes for each key. With the `rayon` feature, over 65,536 keys are built on the
/// threads of the current pool. A rate below the number of keys divided by 2^64 is refused.
///
/// Its [`k`](Filter::k) is the bits in a key's fingerprint, and its capacity is its distinct keys. A
/// [`Plan`](crate::Plan) only estimates its size, which varies a little with the keys. For a seed or
/// key settings, use a [`Collector`](crate::Collector).
pub type StaticFilter = Filter<Static>;
