//! The kinds, as values, and what each can do.

use core::fmt;

/// Declares [`FilterKind`] with all that lists its variants.
macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal: $($ability:ident)|+,)*) => {
        /// A kind of filter, as files, errors and settings name it. A concurrent filter has that of its layout.
        ///
        /// ```
        /// use bloomline::{Ability, FilterKind};
        ///
        /// assert_eq!("Compact".parse::<FilterKind>()?, FilterKind::Compact);
        /// assert_eq!(FilterKind::Compact.to_string(), "compact");
        /// assert!(FilterKind::Counting.can(Ability::Remove));
        /// # Ok::<(), bloomline::Error>(())
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FilterKind {
            $($(#[$doc])* $kind,)*
        }

        impl FilterKind {
            /// Every kind, in the order above, by which files number them from 1.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub(crate) const NAMES: &str = concat!("one of ", $($name, ", "),*);

            /// Whether a `DynFilter` of this kind has that ability.
            pub fn can(self, ability: Ability) -> bool {
                match self {
                    $(Self::$kind => matches!(ability, $(Ability::$ability)|+),)*
                }
            }

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    /// [`BlockedFilter`](crate::BlockedFilter) or `ConcurrentFilter`.
    Blocked "blocked": Insert | Deduplicate | Map | Union | Intersect | Split,
    /// [`ClassicFilter`](crate::ClassicFilter).
    Classic "classic": Insert | Deduplicate | Map | Union | Intersect,
    /// [`CompactFilter`](crate::CompactFilter).
    Compact "compact": Insert | Deduplicate | Map | Union,
    /// [`CountingFilter`](crate::CountingFilter).
    Counting "counting": Insert | Deduplicate | Map | Union | Intersect | Remove,
    /// [`ScalableFilter`](crate::ScalableFilter).
    Scalable "scalable": Insert | Deduplicate | Map | Grow,
    /// `RotatingFilter`.
    Rotating "rotating": Insert | Deduplicate | Expire,
    /// [`WordFilter`](crate::WordFilter) or `ConcurrentWordFilter`.
    Word "word": Insert | Deduplicate | Map | Union | Intersect | Split,
    /// [`StaticFilter`](crate::StaticFilter).
    Static "static": Map,
    /// [`CuckooFilter`](crate::CuckooFilter) or `ConcurrentCuckooFilter`.
    Cuckoo "cuckoo": Insert | Map | Remove,
}

impl FilterKind {
    pub(crate) fn has_layout(self, layout: u32) -> bool {
        layout == 1 || (layout == 2 && self == Self::Blocked)
    }
}

/// Something that only some kinds [can](FilterKind::can) do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ability {
    /// Take keys after it is built.
    Insert,
    /// Take a key however often it comes, as it must to de-duplicate a stream.
    Deduplicate,
    /// Undo an insert.
    Remove,
    /// Take all the keys of another filter.
    Union,
    /// Keep the keys that another filter also has.
    Intersect,
    /// Keep its rate past its capacity.
    Grow,
    /// Forget old keys. A key that is inserted again starts anew.
    Expire,
    /// Be read in place, from a mapped file or a view.
    Map,
    /// Be built as separate runs of blocks.
    Split,
}

impl Ability {
    /// Follows "cannot".
    pub(crate) fn operation(self) -> &'static str {
        match self {
            Self::Insert => "take keys",
            Self::Deduplicate => "de-duplicate keys",
            Self::Remove => "remove keys",
            Self::Union => "be merged",
            Self::Intersect => "be intersected",
            Self::Grow => "have a memory limit",
            Self::Expire => "rotate, or have buckets or a window",
            Self::Map => "be read in place",
            Self::Split => "be built in parts",
        }
    }
}

impl fmt::Display for FilterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
