//! Everything that can go wrong.

use std::{fmt, io};

use crate::Plan;

/// The first byte of whatever Java's `ObjectOutputStream` writes.
const JAVA_SERIALIZATION: u8 = 0xac;

/// Why a filter could not be made, read, written or merged.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The false-positive probability is not between 0 and 1.
    InvalidFpp {
        /// The probability asked for.
        fpp: f64,
    },
    /// The false-positive probability needs a k over 255.
    FppTooSmall {
        /// The probability asked for.
        fpp: f64,
    },
    /// Guava's formula gives less than one bit.
    NoBits {
        /// The capacity asked for.
        capacity: u64,
        /// The probability asked for.
        fpp: f64,
    },
    /// Guava's formula gives more bits than its format holds.
    TooLarge {
        /// The capacity asked for.
        capacity: u64,
        /// The probability asked for.
        fpp: f64,
    },
    /// The bit array could not be allocated.
    OutOfMemory {
        /// The size of the bit array.
        bytes: u64,
    },
    /// A k, given or read, is not from 1 to 255.
    InvalidK {
        /// The k in question.
        k: u32,
    },
    /// The first byte of the data names no strategy.
    UnknownStrategy {
        /// That byte.
        ordinal: u8,
    },
    /// The header's word count is zero or negative.
    InvalidWordCount {
        /// That count.
        words: i32,
    },
    /// The data ends before the header does, or before the words that the header counts.
    Truncated {
        /// The bytes needed.
        expected: u64,
        /// The bytes there are.
        found: u64,
    },
    /// The data goes on after the filter.
    TrailingBytes {
        /// The filter's length in bytes, header included.
        expected: u64,
    },
    /// The filters to merge differ in strategy, k or size.
    PlanMismatch {
        /// The plan of the filter merged into.
        ours: Plan,
        /// The plan of the other filter.
        theirs: Plan,
    },
    /// The filters to merge have unequal funnels.
    FunnelMismatch,
    /// Reading or writing failed.
    Io(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidFpp { fpp } => write!(f, "fpp must be above 0 and below 1, not {fpp:?}"),
            Self::FppTooSmall { fpp } => {
                write!(f, "fpp {fpp:?} is too small: Guava's k stops at 255")
            }
            Self::NoBits { capacity, fpp } => write!(
                f,
                "capacity {capacity} at fpp {fpp:?} comes to no bits by Guava's formula: \
                 raise the capacity or lower the fpp"
            ),
            Self::TooLarge { capacity, fpp } => write!(
                f,
                "capacity {capacity} at fpp {fpp:?} needs more than the 16 GiB \
                 that a Guava filter can hold"
            ),
            Self::OutOfMemory { bytes } => write!(f, "cannot allocate {bytes} bytes for the filter"),
            Self::InvalidK { k } => write!(f, "a Guava filter's k must be from 1 to 255, not {k}"),
            Self::UnknownStrategy { ordinal: JAVA_SERIALIZATION } => f.write_str(
                "this looks like a serialized Java object: save the filter with BloomFilter.writeTo",
            ),
            Self::UnknownStrategy { ordinal } => write!(
                f,
                "not a Guava filter, or one with an unknown strategy: \
                 its first byte is {ordinal}, not 0 or 1"
            ),
            Self::InvalidWordCount { words } => {
                write!(f, "a Guava filter's word count must be at least 1, not {words}")
            }
            Self::Truncated { expected, found } => write!(
                f,
                "the Guava filter is cut short: it needs {expected} bytes and has {found}"
            ),
            Self::TrailingBytes { expected } => write!(
                f,
                "more data follows the {expected} bytes that the Guava filter's header accounts for"
            ),
            Self::PlanMismatch { ours, theirs } => {
                write!(f, "cannot merge filters that differ: ({ours}) and ({theirs})")
            }
            Self::FunnelMismatch => f.write_str("cannot merge filters with different funnels"),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
