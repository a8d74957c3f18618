//! Google Guava's `BloomFilter` in Rust: the same bits, answers and bytes.
//!
//! ```
//! use bloomline_guava::{GuavaFilter, StringFunnel};
//!
//! let seen = GuavaFilter::new(StringFunnel, 10_000, 0.01)?;
//! seen.insert("https://example.org/");
//!
//! let bytes = seen.to_bytes(); // What Guava's `writeTo` writes and `readFrom` reads.
//! let copy = GuavaFilter::from_bytes(StringFunnel, &bytes)?;
//! assert!(copy.contains("https://example.org/"));
//! # Ok::<(), bloomline_guava::Error>(())
//! ```
//!
//! # Methods
//!
//! | Guava | [`GuavaFilter`] |
//! |---|---|
//! | `create(funnel, n, fpp)` | `new(funnel, n, fpp)`. Guava's default `fpp` is 0.03. |
//! | `put(key)` | `insert(&key)`, or `insert_if_new(&key)` for the result |
//! | `mightContain(key)` | `contains(&key)` |
//! | No batch calls | `insert_many`, `insert_many_if_new`, `contains_many` |
//! | `putAll(other)` | `union(&other)` |
//! | `isCompatible(other)` | Equal `plan()` and equal funnels |
//! | `approximateElementCount()` | `health().estimated_keys`; `None` where Guava throws |
//! | `expectedFpp()` | `health().fpp` |
//! | `writeTo(out)` | `write_to(out)`, `to_bytes()`, `save(path)` |
//! | `readFrom(in, funnel)` | `read_from(funnel, reader)`, `from_bytes`, `load` |
//! | `copy()`, `equals(other)` | `clone()`, `==` |
//!
//! # Funnels
//!
//! A [`Funnel`] turns a key into the bytes that are hashed. Guava's format does not record it, and
//! **another funnel than the filter was built with gives false negatives**. So every constructor
//! takes a funnel, and the funnel fixes the type of the keys:
//!
//! ```compile_fail,E0308
//! # use bloomline_guava::{GuavaFilter, LongFunnel};
//! let ids = GuavaFilter::new(LongFunnel, 10_000, 0.01).unwrap();
//! ids.insert(&42_i32); // Guava hashes an Integer and a Long differently.
//! ```
//!
//! To merge or inspect filters, or to choose the funnel at run time, start with [`NoFunnel`].
//!
//! A Java string may hold half of a surrogate pair, which a `str` cannot. `stringFunnel` hashes that
//! half as `?`, and [`Sink::put_char`] matches `unencodedCharsFunnel` on it.
//!
//! # Sizing and strategies
//!
//! [`Plan::new`] follows Guava 33.6.0. For n keys at the rate p, it takes m = -n ln p / (ln 2)² bits, truncated
//! and then rounded up to a multiple of 64, and k = max(1, round(-ln p / ln 2)).
//!
//! Guava 33.3.1 and older take k = max(1, round(m / n × ln 2)), with m before rounding up. That is one
//! lower for a few inputs, such as n = 100 at p = 0.0441. The releases between were not checked.
//! Filters merge only if k, size and strategy are equal, so to match a loaded filter, build from its
//! `plan()`.
//!
//! Both strategies start from the halves h1 and h2 of the key's Murmur3 x64 128-bit hash, with seed 0.
//!
//! | Strategy | First byte | Positions, each modulo the bit count |
//! |---|---|---|
//! | `Mitz64`, the default | 1 | h1 + i × h2 with its top bit cleared, for i from 0 to k - 1 |
//! | `Mitz32` | 0 | low32(h1) + i × high32(h1) as an `i32`, inverted if negative, for i from 1 to k |
//!
//! # File format
//!
//! | Bytes | Field |
//! |---|---|
//! | 1 | Strategy |
//! | 1 | k, unsigned |
//! | 4 | Word count, a big-endian `i32` |
//! | 8 for each word | The words, big-endian. Bit b is bit b % 64 of word b / 64. |

mod batch;
mod bits;
mod digest;
mod error;
mod filter;
mod format;
mod funnel;
mod health;
mod plan;
mod probe;
mod sizing;

pub use digest::{Digest, Sink};
pub use error::Error;
pub use filter::GuavaFilter;
pub use format::is_guava_file;
pub use funnel::{
    ByteArrayFunnel, Funnel, IntegerFunnel, LongFunnel, NoFunnel, StringFunnel,
    UnencodedCharsFunnel,
};
pub use health::Health;
pub use plan::{Plan, Strategy};
