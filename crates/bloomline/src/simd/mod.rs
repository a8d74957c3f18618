//! Blocks, masks, and the kernels that work on them.
//!
//! Kinds write their logic once, over [`Simd`] and [`Lanes`]. Each kernel has one entry point,
//! compiled with its CPU features on, into which that logic is inlined.

/// Asks the CPU where `std` allows it, and the build's target features otherwise.
#[cfg(target_arch = "x86_64")]
macro_rules! cpu_has {
    ($($feature:tt),*) => {{
        #[cfg(feature = "std")]
        let has_all = $(std::arch::is_x86_feature_detected!($feature))&&*;
        #[cfg(not(feature = "std"))]
        let has_all = cfg!(all($(target_feature = $feature),*));
        has_all
    }};
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod block;
mod chunk;
#[cfg(target_arch = "x86_64")]
mod inline;
mod kernel;
mod mask;
mod picks;
mod portable;
mod prefetch;
mod vectors;

pub(crate) use block::{BIT, Block, COUNTER, LANES, WORDS, index_in, next_hash, scale};
pub(crate) use chunk::{CHUNK, Chunk, GROUP, spill, unvectorized};
#[cfg(target_arch = "x86_64")]
pub(crate) use inline::Inline;
pub use kernel::Kernel;
pub(crate) use mask::Rows;
pub(crate) use picks::{ALL_FOUND, PICKS, picks_of};
pub(crate) use portable::Portable;
pub use prefetch::prefetch;
pub(crate) use prefetch::{Cache, prefetch_address};
pub(crate) use vectors::{COLUMNS, ChunkSimd, Job, Lanes, Simd};
