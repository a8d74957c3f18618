//! Runs of blocks: aligned ones on the heap, borrowed ones wherever they lie, and shared ones.

#[cfg(feature = "std")]
mod atomic;
mod blocks;
mod heap;

#[cfg(feature = "std")]
pub use atomic::AtomicBlocks;
#[cfg(feature = "std")]
pub(crate) use atomic::SharedWords;
pub(crate) use blocks::{Blocks, CACHED_BYTES};
pub(crate) use heap::STEP;
pub use heap::check_memory;
