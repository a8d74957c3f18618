//! Everything that can go wrong.

use alloc::string::{String, ToString};
use core::fmt;
use core::str::FromStr;

use crate::filter_kind::{Ability, FilterKind};

/// Why a filter could not be planned, created, filled, asked, merged, saved or loaded.
///
/// Its message names nothing that is particular to Rust, and its [`code`](Self::code) is stable.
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
    /// A builder has no option of this name.
    #[non_exhaustive]
    UnknownOption {
        /// The name.
        name: String,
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
    /// A cuckoo filter has no slot for a key.
    #[non_exhaustive]
    Full {
        /// The keys that it is sized for.
        capacity: u64,
    },
    /// A cuckoo filter has no slot for a key, because it or others were inserted too many times.
    Repeated,
    /// Two filters place keys differently, so their bits cannot be combined.
    #[non_exhaustive]
    Mismatch {
        /// What differs: `"kind"`, `"layout"`, `"size"`, `"k"`, `"seed"`, `"hash"` or `"key settings"`.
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
    /// De-duplication would drop too many new keys. The call has added nothing.
    #[non_exhaustive]
    OverCapacity {
        /// The filter's kind.
        kind: FilterKind,
        /// The distinct keys that it is sized for.
        capacity: u64,
    },
    /// The keys could never match those that the filter holds.
    #[non_exhaustive]
    WrongKey {
        /// How they differ, and what to do.
        reason: String,
    },
    /// So many keys of a list to remove are absent that the others may be false positives.
    #[non_exhaustive]
    WrongList {
        /// The keys that tested present.
        present: u64,
        /// The keys that did not.
        absent: u64,
    },
    /// A save would replace a file that is not a filter.
    ForeignFile,
    /// A save would replace a filter that has keys by a blank one.
    WouldLoseKeys,
    /// The filter follows the times of events, and was given none since it was made or loaded.
    NoEventTime,
    /// The filter is mapped from a file, so it cannot be changed.
    ReadOnly,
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
        /// A kind that can.
        alternative: FilterKind,
    },
}

/// The class of an [`Error`]. Its numbers never change, so other languages can rely on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorCode {
    /// An argument is outside its range, or a rate is out of reach.
    InvalidArgument = 1,
    /// There is no memory for it, or its own limit allows no more.
    OutOfMemory = 2,
    /// This filter cannot do that, or has no such option.
    Unsupported = 3,
    /// Two filters cannot be merged.
    Mismatch = 4,
    /// The filter has no room for the keys.
    Full = 5,
    /// The keys could never match those that the filter holds.
    WrongKey = 6,
    /// A list of keys to remove looks like the wrong one.
    WrongList = 7,
    /// A save would destroy data.
    Occupied = 8,
    /// The data is foreign, cut short, damaged or of another kind.
    BadData = 9,
    /// The data needs a later release.
    NewerFormat = 10,
    /// Reading or writing failed.
    Io = 11,
}

impl Error {
    /// Its class.
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::InvalidArgument { .. } | Self::FppOutOfReach { .. } => ErrorCode::InvalidArgument,
            Self::OutOfMemory { .. } | Self::MemoryLimit { .. } => ErrorCode::OutOfMemory,
            Self::Unsupported { .. } | Self::UnknownOption { .. } => ErrorCode::Unsupported,
            Self::ReadOnly | Self::NoEventTime => ErrorCode::Unsupported,
            Self::Mismatch { .. } | Self::MergeBreaksRate { .. } => ErrorCode::Mismatch,
            Self::OverCapacity { .. } | Self::Full { .. } | Self::Repeated => ErrorCode::Full,
            Self::WrongKey { .. } => ErrorCode::WrongKey,
            Self::WrongList { .. } => ErrorCode::WrongList,
            Self::ForeignFile | Self::WouldLoseKeys => ErrorCode::Occupied,
            Self::NotAFilter | Self::Truncated | Self::Damaged { .. } => ErrorCode::BadData,
            Self::WrongKind { .. } | Self::HashMismatch => ErrorCode::BadData,
            Self::NewerFormat { .. } => ErrorCode::NewerFormat,
            #[cfg(feature = "std")]
            Self::Io(_) => ErrorCode::Io,
        }
    }

    pub(crate) fn wrong_key(reason: impl ToString) -> Self {
        let reason = reason.to_string();
        Self::WrongKey { reason }
    }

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
        let reason = reason.to_string();
        Self::Damaged { reason }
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
    /// Passes if it [`can`](Self::can) do that. The error names a kind that can.
    pub fn require(self, ability: Ability) -> Result<(), Error> {
        match self.can(ability) {
            true => Ok(()),
            false => Err(self.cannot(ability)),
        }
    }

    #[cold]
    pub(crate) fn cannot(self, ability: Ability) -> Error {
        let able = Self::ALL.iter().find(|kind| kind.can(ability));
        Error::Unsupported {
            kind: self,
            operation: ability.operation(),
            alternative: *able.expect("some kind has each ability"),
        }
    }
}

/// Reads a kind's name in any letter case, with any white space around it.
impl FromStr for FilterKind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_named = |kind: &Self| kind.name().eq_ignore_ascii_case(text.trim());
        let kind = Self::ALL.iter().copied().find(is_named);
        kind.ok_or_else(|| Error::invalid("kind", Self::NAMES.trim_end_matches(", "), text))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidArgument {
                name,
                expected,
                value,
            } => write!(f, "{name} must be {expected}, but is {value}"),
            Self::UnknownOption { name } => write!(f, "a filter has no option {name:?}"),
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
                    Some(other) if kind.can(Ability::Grow) => {
                        write!(f, "the kind '{other}' reaches it, with a fixed capacity")
                    }
                    Some(other) => write!(f, "the kind '{other}' reaches it"),
                    None => f.write_str(
                        "no filter on a 64-bit hash gets below capacity / 2^64, \
                         so raise fpp or split the keys over several filters",
                    ),
                }
            }
            Self::OutOfMemory { bytes } => write!(
                f,
                "cannot allocate {bytes} bytes for the filter: allow it more memory, or make a smaller one"
            ),
            Self::MemoryLimit { limit, needed } => write!(
                f,
                "the filter needs {needed} bytes to take more keys, but its memory limit is {limit}"
            ),
            Self::Full { capacity } => write!(
                f,
                "the cuckoo filter is full: its capacity is {capacity}, and every insert counts, even \
                 of a key that it has; remove keys, or build a larger filter"
            ),
            Self::Repeated => f.write_str(
                "a key was repeated too often: a cuckoo filter has room for 8 inserts of one key, or \
                 fewer if many repeat; insert each key once, or use the kind 'counting' (CountingFilter)",
            ),
            Self::Unsupported {
                kind,
                operation,
                alternative,
            } => write!(
                f,
                "a {kind} filter cannot {operation}; rebuild it with a kind that can, such as '{alternative}'"
            ),
            Self::Mismatch {
                property: "layout",
                ours,
                theirs,
            } => write!(
                f,
                "the filters differ in layout: {ours} against {theirs}; to match what an earlier \
                 release stored, build the new one with layout 1"
            ),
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
            Self::OverCapacity { kind, capacity } => write!(
                f,
                "this far over its capacity of {capacity} keys, the filter would take too many new \
                 keys for repeats: use a larger capacity, or {}",
                match kind.can(Ability::Expire) {
                    true => "rotate sooner, as a shorter window does",
                    false => "the kind 'scalable' if the number of keys is unknown",
                }
            ),
            Self::WrongKey { reason } => f.write_str(reason),
            Self::WrongList { present: 0, absent } => write!(
                f,
                "none of the {absent} keys is in the filter: remove only keys that were added"
            ),
            Self::WrongList { present, absent } => write!(
                f,
                "{absent} of the keys are not in the filter, so the other {present} may include \
                 false positives, whose removal would lose real keys: remove only keys that were added"
            ),
            Self::WouldLoseKeys => f.write_str(
                "the new filter has no keys, and would replace one that has: save it elsewhere, \
                 or delete the old one first",
            ),
            Self::ForeignFile => f.write_str(
                "the file is not a bloomline filter, so it stays as it is: name another file, or \
                 delete it first",
            ),
            Self::NoEventTime => f.write_str(
                "the filter follows the times of events, so a key without one could be forgotten \
                 too soon: have a program give it the time with rotate_to before it adds keys, or \
                 set its clock to 'system'",
            ),
            Self::ReadOnly => f.write_str("a mapped filter is read-only: change a copy of it"),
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
