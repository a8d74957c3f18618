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

use core::fmt;

pub use crate::filters::blocked::Blocked;
pub use crate::filters::classic::Classic;
pub use crate::filters::compact::Compact;
pub use crate::filters::counting::Counting;
pub use crate::filters::fixed::{Fixed, Layout};
pub use crate::filters::scalable::Scalable;
#[cfg(feature = "std")]
pub use crate::filters::{concurrent::Concurrent, rotating::Rotating, shared::Shared};
use crate::kernel::Simd;
use crate::pipeline::Memory;
use crate::sizing::{Model, Request, Shape};
use crate::{Error, Health, Kernel};

/// The part of a filter that holds its bits. It cannot be implemented outside this crate.
#[cfg(feature = "std")]
pub trait Kind: Engine + crate::format::Stored {}
#[cfg(feature = "std")]
impl<K: Engine + crate::format::Stored> Kind for K {}

/// The part of a filter that holds its bits. It cannot be implemented outside this crate.
#[cfg(not(feature = "std"))]
pub trait Kind: Engine {}
#[cfg(not(feature = "std"))]
impl<K: Engine> Kind for K {}

/// What each kind supplies for the methods that all filters have.
pub(crate) trait Engine: Memory + Clone + Send + Sync + 'static {
    const KIND: FilterKind;
    /// The model of each of its arrays.
    const MODEL: Model;

    /// The parameters that only this kind has.
    type Options: Copy + Default + fmt::Debug + Send + Sync;

    fn plan(request: Request, options: Self::Options) -> Result<(Shape, Self::Options), Error> {
        Ok((Self::MODEL.size(request)?, options))
    }

    fn planned_size(shape: Shape, _: Self::Options) -> u64 {
        shape.size_in_bytes()
    }

    fn planned_fpp(shape: Shape, _: Self::Options, keys: u64) -> f64 {
        Self::MODEL.fpp(shape, keys)
    }

    fn create(shape: Shape, options: Self::Options) -> Result<Self, Error>;

    /// The arguments of `create` that make an empty filter like this one.
    fn design(&self) -> (Shape, Self::Options);

    fn capacity(&self) -> u64 {
        self.design().0.capacity
    }

    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool;

    /// `contains` without entering `kernel`, if there is a way.
    #[inline(always)]
    fn contains_lone(&self, _kernel: Kernel, _hash: u64) -> Option<bool> {
        None
    }

    fn health(&self) -> Health;
}

/// A kind of filter, as files and errors name it. A concurrent filter is a blocked one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FilterKind {
    /// [`BlockedFilter`](crate::BlockedFilter) or `ConcurrentFilter`.
    Blocked,
    /// [`ClassicFilter`](crate::ClassicFilter).
    Classic,
    /// [`CompactFilter`](crate::CompactFilter).
    Compact,
    /// [`CountingFilter`](crate::CountingFilter).
    Counting,
    /// [`ScalableFilter`](crate::ScalableFilter).
    Scalable,
    /// `RotatingFilter`.
    Rotating,
}

impl fmt::Display for FilterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Blocked => "blocked",
            Self::Classic => "classic",
            Self::Compact => "compact",
            Self::Counting => "counting",
            Self::Scalable => "scalable",
            Self::Rotating => "rotating",
        })
    }
}
