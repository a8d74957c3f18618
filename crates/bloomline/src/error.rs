//! Everything that can go wrong.

use alloc::string::{String, ToString};
use core::fmt;
use core::str::FromStr;

use crate::filter_kind::FilterKind;

/// Why a filter could not be planned, created, grown, merged, saved or loaded.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// An argument is outside its range.
    #[non_exhaustive]
    InvalidArgument {
        /// The argument's name.
        name: &'static str,
        /// What it must be.
        expected: &'static str,
        /// What it was.
        value: String,
    },
    /// This kind of filter cannot deliver the rate, even with a whole block for each key.
    #[non_exhaustive]
    FppOutOfReach {
        /// The kind that was asked.
        kind: FilterKind,
        /// The lowest rate that it offers with the other parameters unchanged.
        lowest: f64,
        /// A kind that reaches the rate, if any does.
        alternative: Option<FilterKind>,
    },
    /// The allocator refused the filter's memory.
    #[non_exhaustive]
    OutOfMemory {
        /// The size asked for.
        bytes: u64,
    },
    /// A scalable filter needs another layer, which its memory limit does not allow.
    #[non_exhaustive]
    MemoryLimit {
        /// The limit, in bytes.
        limit: u64,
        /// The filter's size with that layer, in bytes.
        needed: u64,
    },
    /// Two filters place keys differently, so their bits cannot be combined.
    #[non_exhaustive]
    Mismatch {
        /// What differs: `"kind"`, `"size"`, `"k"`, `"seed"`, `"hash"` or `"key settings"`.
        property: &'static str,
        /// Its value in the filter whose method was called. Empty for a seed, which may be a secret.
        ours: String,
        /// Its value in the other filter.
        theirs: String,
    },
    /// A union would pass more absent keys than the filter was made to.
    #[non_exhaustive]
    MergeBreaksRate {
        /// The kind of the filters.
        kind: FilterKind,
        /// The distinct keys that they are sized for.
        capacity: u64,
    },
    /// So many keys of a list to remove are absent that the others may be false positives.
    #[non_exhaustive]
    WrongList {
        /// The keys that tested present.
        present: u64,
        /// The keys that did not.
        absent: u64,
    },
    /// The data does not start as a bloomline file does.
    NotAFilter,
    /// The data ends before the filter does.
    Truncated,
    /// The data fails a checksum or describes an impossible filter.
    #[non_exhaustive]
    Damaged {
        /// What is wrong with it.
        reason: String,
    },
    /// The data was written by a later release, with something that this one does not know.
    #[non_exhaustive]
    NewerFormat {
        /// The header field that holds the unknown value.
        field: &'static str,
        /// That value.
        value: u64,
    },
    /// The data holds another kind of filter than the one asked for.
    #[non_exhaustive]
    WrongKind {
        /// The kind asked for.
        expected: FilterKind,
        /// The kind in the data.
        found: FilterKind,
    },
    /// The data was written by a build whose hash gives other values than this one's.
    HashMismatch,
    /// Reading or writing failed. If a path was given, the inner error names it and keeps the kind.
    /// The system's own error, with its `raw_os_error`, is then the inner one's
    /// [`source`](core::error::Error::source).
    #[cfg(feature = "std")]
    Io(std::io::Error),
    /// This kind of filter cannot do what was asked of it.
    #[non_exhaustive]
    Unsupported {
        /// The filter's kind.
        kind: FilterKind,
        /// What it cannot do, such as `"remove keys"`.
        operation: &'static str,
    },
}

impl Error {
    pub(crate) fn invalid(
        name: &'static str,
        expected: &'static str,
        value: impl fmt::Debug,
    ) -> Self {
        let value = alloc::format!("{value:?}");
        Self::InvalidArgument {
            name,
            expected,
            value,
        }
    }

    pub(crate) fn damaged(reason: impl ToString) -> Self {
        Self::Damaged {
            reason: reason.to_string(),
        }
    }

    /// Restates an error in sizing one array, which had `share` of the whole filter's rate.
    pub(crate) fn for_whole_filter(mut self, whole: FilterKind, share: f64) -> Self {
        if let Self::FppOutOfReach { kind, lowest, .. } = &mut self {
            (*kind, *lowest) = (whole, *lowest / share);
        }
        self
    }
}

impl FilterKind {
    pub(crate) fn cannot(self, operation: &'static str) -> Error {
        Error::Unsupported {
            kind: self,
            operation,
        }
    }
}

/// Reads a kind's name in any letter case, with any white space around it.
impl FromStr for FilterKind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_named = |kind: &Self| kind.name().eq_ignore_ascii_case(text.trim());
        let expected = "blocked, word, static, classic, compact, counting, scalable or rotating";
        let kind = Self::ALL.iter().copied().find(is_named);
        kind.ok_or_else(|| Error::invalid("kind", expected, text))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidArgument {
                name,
                expected,
                value,
            } => {
                write!(f, "{name} must be {expected}, but is {value}")
            }
            Self::FppOutOfReach {
                kind,
                lowest,
                alternative,
            } => {
                write!(
                    f,
                    "fpp is out of reach: this {kind} filter stops at {lowest:.1e}; "
                )?;
                match alternative {
                    Some(other) => write!(f, "a {other} filter ({other:?}Filter) reaches it"),
                    None => f.write_str(
                        "no filter on a 64-bit hash gets below capacity / 2^64, \
                         so raise fpp or split the keys over several filters",
                    ),
                }
            }
            Self::OutOfMemory { bytes } => write!(
                f,
                "cannot allocate {bytes} bytes for the filter: lower its capacity"
            ),
            Self::MemoryLimit { limit, needed } => write!(
                f,
                "the filter needs {needed} bytes to take more keys, but its memory limit is {limit}"
            ),
            Self::Unsupported { kind, operation } => {
                write!(f, "a {kind} filter cannot {operation}")
            }
            Self::Mismatch {
                property,
                ours,
                theirs,
            } => match ours.as_str() {
                "" => write!(f, "the filters differ in {property}"),
                _ => write!(
                    f,
                    "the filters differ in {property}: {ours} against {theirs}"
                ),
            },
            Self::MergeBreaksRate {
                kind: FilterKind::Compact,
                ..
            } => f.write_str(
                "the merged filter would not keep its rate, as compact filters place keys by what \
                 they already hold: merge blocked filters, or build one filter from all the keys",
            ),
            Self::MergeBreaksRate { capacity, .. } => write!(
                f,
                "the merged filter would not keep its rate, with more keys than its capacity of \
                 {capacity}: build each filter with the capacity of the whole union"
            ),
            Self::WrongList { present, absent } => write!(
                f,
                "{absent} of the keys are not in the filter, so the other {present} may include \
                 false positives, whose removal would lose real keys: remove only keys that were added"
            ),
            Self::NotAFilter => f.write_str("not a bloomline filter: the signature is missing"),
            Self::Truncated => f.write_str("the filter is truncated: the data ends too soon"),
            Self::Damaged { reason } => write!(f, "the filter is damaged: {reason}"),
            Self::NewerFormat { field, value } => {
                write!(
                    f,
                    "the filter needs a newer bloomline: its {field} is {value}"
                )
            }
            Self::WrongKind { expected, found } => {
                write!(
                    f,
                    "wrong kind of filter: expected {expected}, found {found}"
                )
            }
            Self::HashMismatch => {
                f.write_str("the filter was written with a different hash function")
            }
            #[cfg(feature = "std")]
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for Error {}

impl From<core::convert::Infallible> for Error {
    fn from(never: core::convert::Infallible) -> Self {
        match never {}
    }
}

#[cfg(feature = "std")]
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}
