//! The kinds, as values.

use core::fmt;

/// A kind of filter, as files, errors and settings name it. A concurrent filter has that of its layout.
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
    /// [`WordFilter`](crate::WordFilter) or `ConcurrentWordFilter`.
    Word,
    /// [`StaticFilter`](crate::StaticFilter).
    Static,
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
        Self::Word,
        Self::Static,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Classic => "classic",
            Self::Compact => "compact",
            Self::Counting => "counting",
            Self::Scalable => "scalable",
            Self::Rotating => "rotating",
            Self::Word => "word",
            Self::Static => "static",
        }
    }
}

impl fmt::Display for FilterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
