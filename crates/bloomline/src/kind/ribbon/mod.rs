//! The static kind: a bumped ribbon, after Dillinger, Hübschle-Schneider, Sanders and Walzer, "Fast
//! Succinct Retrieval and Approximate Membership using Ribbon" (2022).
//!
//! Each key is a linear equation over 64 neighbouring slots, and a layer is the solution of all that
//! fit. It has fewer slots than keys, so hardly any is wasted. The keys that do not fit are bumped to
//! the next layer, and after the last to a plain list, which bounds a build whatever its hashes are.

mod build;
mod kind;
mod layer;
mod layout;
mod lookup;
#[cfg(feature = "std")]
mod parts;
mod shard;
mod sort;
#[cfg(feature = "std")]
mod spill;
mod width;

pub use lookup::Static;
#[cfg(feature = "std")]
pub use parts::StaticParts;
#[cfg(feature = "std")]
pub(crate) use spill::Spill;
pub(crate) use width::Width;
