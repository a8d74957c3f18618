//! The parameters that only some kinds have.

use crate::FilterKind;
#[cfg(feature = "std")]
use crate::filters::rotating::Window;
use crate::filters::scalable::Growth;

/// A kind, and its own parameters. Those of other kinds keep their defaults.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) kind: FilterKind,
    pub(crate) growth: Growth,
    #[cfg(feature = "std")]
    pub(crate) window: Window,
}

impl Options {
    #[inline(always)]
    pub(crate) fn of(kind: FilterKind) -> Self {
        Self {
            kind,
            growth: Growth::default(),
            #[cfg(feature = "std")]
            window: Window::default(),
        }
    }
}
