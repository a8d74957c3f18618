//! A filter's strategy, k and size, and Guava's way to choose them.

use std::f64::consts::LN_2;
use std::fmt;
use std::num::NonZeroU8;

use crate::bits::Bits;
use crate::{Error, GuavaFilter};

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
    /// Sizes a filter as `BloomFilter.create` does in Guava 33.6.0. A capacity of 0 counts as 1.
    ///
    /// # Errors
    ///
    /// Refuses what Guava refuses: an `fpp` outside (0, 1), or one that needs a k over 255,
    /// and a size of no bits or of more than 2^31 - 1 words.
    pub fn new(capacity: u64, fpp: f64) -> Result<Self, Error> {
        if !(fpp > 0.0 && fpp < 1.0) {
            return Err(Error::InvalidFpp { fpp });
        }
        // Guava's order of operations: any other could round differently.
        let bits = (-(capacity.max(1) as f64) * fpp.ln() / (LN_2 * LN_2)) as u64;
        let k = (-fpp.ln() / LN_2).round().max(1.0) as u32;

        let k = checked_k(k).map_err(|_| Error::FppTooSmall { fpp })?;
        match bits.div_ceil(64) {
            0 => Err(Error::NoBits { capacity, fpp }),
            words @ 1..=MAX_WORDS => Ok(Self {
                strategy: Strategy::default(),
                k,
                words: words as u32,
            }),
            _ => Err(Error::TooLarge { capacity, fpp }),
        }
    }

    /// Replaces the strategy.
    #[must_use]
    pub fn with_strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Replaces k. Guava 33.3.1 and older choose a k one lower for a few inputs, most of them tiny,
    /// and filters merge only if their k is the same.
    ///
    /// # Errors
    ///
    /// Refuses a `k` outside 1 to 255.
    pub fn with_k(self, k: u32) -> Result<Self, Error> {
        checked_k(k).map(|k| Self { k, ..self })
    }

    /// Allocates an empty filter.
    ///
    /// # Errors
    ///
    /// Fails if the memory cannot be had.
    pub fn build<F>(self, funnel: F) -> Result<GuavaFilter<F>, Error> {
        Bits::zeroed(self).map(|bits| GuavaFilter { funnel, bits })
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

pub(crate) fn checked_k(k: u32) -> Result<NonZeroU8, Error> {
    let byte = u8::try_from(k).ok();
    byte.and_then(NonZeroU8::new).ok_or(Error::InvalidK { k })
}
