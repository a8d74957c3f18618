//! The kinds of filter. Each file has only what sets its kind apart.

pub(crate) mod blocked;
pub(crate) mod classic;
pub(crate) mod compact;
#[cfg(feature = "std")]
pub(crate) mod concurrent;
pub(crate) mod counting;
#[cfg(feature = "std")]
pub(crate) mod dynamic;
pub(crate) mod fixed;
#[cfg(feature = "std")]
pub(crate) mod kind_specific;
pub(crate) mod merge;
#[cfg(feature = "std")]
pub(crate) mod rotating;
pub(crate) mod scalable;
#[cfg(feature = "std")]
pub(crate) mod shared;
pub(crate) mod teaching;
