//! The kinds, as values.

use core::fmt;
use core::str::FromStr;

use crate::Error;
use crate::sizing::{Model, classic, compact, lanes};

/// A kind of filter, as files, errors and settings name it. A concurrent filter is a blocked one.
///
/// ```
/// use bloomline::FilterKind;
///
/// assert_eq!("Compact".parse::<FilterKind>()?, FilterKind::Compact);
/// assert_eq!(FilterKind::Compact.to_string(), "compact");
/// # Ok::<(), bloomline::Error>(())
/// ```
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

impl FilterKind {
    /// Every kind, in the order above, by which files number them from 1.
    pub const ALL: &[Self] = &[
        Self::Blocked,
        Self::Classic,
        Self::Compact,
        Self::Counting,
        Self::Scalable,
        Self::Rotating,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Classic => "classic",
            Self::Compact => "compact",
            Self::Counting => "counting",
            Self::Scalable => "scalable",
            Self::Rotating => "rotating",
        }
    }

    /// The model of each of its arrays.
    pub(crate) fn model(self) -> &'static Model {
        match self {
            Self::Blocked | Self::Scalable | Self::Rotating => &lanes::BLOCKED,
            Self::Classic => &classic::MODEL,
            Self::Compact => &compact::MODEL,
            Self::Counting => &lanes::COUNTING,
        }
    }

    pub(crate) fn cannot(self, operation: &'static str) -> Error {
        Error::Unsupported {
            kind: self,
            operation,
        }
    }
}

impl fmt::Display for FilterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Reads a kind's name in any letter case, with any white space around it.
impl FromStr for FilterKind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_named = |kind: &Self| kind.name().eq_ignore_ascii_case(text.trim());
        let expected = "blocked, classic, compact, counting, scalable or rotating";
        Self::ALL
            .iter()
            .copied()
            .find(is_named)
            .ok_or_else(|| Error::invalid("kind", expected, text))
    }
}
