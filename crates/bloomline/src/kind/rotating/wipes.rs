//! Lets a query notice that a bucket was emptied under it.
//!
//! A key can move from an old bucket to the newest just before the old one is emptied. A query that
//! read the newest before the move and the old one after the wipe would see the key in neither.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

// From the parent, so that the model check can supply loom's.
use super::{AtomicUsize, fence};

/// How many wipes have begun.
#[derive(Default)]
pub(crate) struct Wipes(AtomicUsize);

impl Wipes {
    /// Call it before a bucket's first bit is cleared.
    pub(crate) fn announce(&self) {
        self.0.fetch_add(1, Release);
        fence(Release);
    }

    /// Repeats `scan` until no wipe begins during it. It never waits for one to end: the keys that
    /// outlive a wipe were in other buckets before it began.
    #[inline(always)]
    pub(crate) fn undisturbed<T>(&self, mut scan: impl FnMut() -> T) -> T {
        loop {
            let begun = self.0.load(Acquire);
            let found = scan();
            fence(Acquire);
            if self.0.load(Relaxed) == begun {
                return found;
            }
        }
    }
}
