//! A filter's strategy, k and size.

use std::fmt;
use std::num::NonZeroU8;

/// The bits live in one Java array of `long`, whose length is an `int`.
pub(crate) const MAX_WORDS: u64 = i32::MAX as u64;

/// How a key's hash becomes k bit positions. It displays as Guava's name for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// `MURMUR128_MITZ_32`, found in old filters. It reaches only the first 2^31 bits.
    Mitz32,
    /// `MURMUR128_MITZ_64`, which `BloomFilter.create` uses.
    #[default]
    Mitz64,
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Mitz32 => "MURMUR128_MITZ_32",
            Self::Mitz64 => "MURMUR128_MITZ_64",
        })
    }
}

/// A filter's strategy, k and size. Making a plan allocates nothing.
///
/// ```
/// use bloomline_guava::{LongFunnel, Plan, Strategy};
///
/// let plan = Plan::new(10_000, 0.01)?.with_strategy(Strategy::Mitz32);
/// assert_eq!((plan.bits(), plan.k()), (95_872, 7));
/// let ids = plan.build(LongFunnel)?;
/// # Ok::<(), bloomline_guava::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub(crate) strategy: Strategy,
    pub(crate) k: NonZeroU8,
    /// From 1 to [`MAX_WORDS`].
    pub(crate) words: u32,
}

impl Plan {
    /// Replaces the strategy.
    #[must_use]
    pub fn with_strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// How a key's hash becomes bit positions.
    pub fn strategy(self) -> Strategy {
        self.strategy
    }

    /// How many bits a key sets.
    #[inline]
    pub fn k(self) -> u32 {
        self.k.get().into()
    }

    /// The length of the bit array, a multiple of 64.
    pub fn bits(self) -> u64 {
        u64::from(self.words) * 64
    }

    /// The size of the bit array. A saved filter is 6 bytes longer.
    pub fn size_in_bytes(self) -> u64 {
        self.bits() / 8
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bits, k = {}, {}", self.bits(), self.k, self.strategy)
    }
}
