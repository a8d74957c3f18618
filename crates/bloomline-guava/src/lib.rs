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
