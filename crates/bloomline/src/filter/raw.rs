//! Bits that a program keeps in a store of its own.
//!
//! Such bits have no header, and a release may change which layout the same arguments give. So a
//! blocked filter's calls take the layout of the store, and refuse any other.

use super::fixed::{BlockedFilter, WordFilter};
use crate::kind::{Fixed, InOneBlock, Layout, Shape};
use crate::simd::{Block, Portable, scale};
use crate::{Error, Filter, Key, Plan};

/// Where a key's bits are in a [`BlockedFilter`] or a [`WordFilter`], for keeping those bits somewhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Which 64 bytes of [`as_bytes`](Filter::as_bytes) they are in.
    pub block: u64,
    /// Those bytes with only this key's bits set.
    pub mask: [u8; 64],
}

impl BlockedFilter {
    /// Its bits, to fill from a store of your own whose bits are in `layout`. Clearing one can lose keys.
    ///
    /// # Errors
    ///
    /// As [`Plan::locate`].
    pub fn as_bytes_mut(&mut self, layout: u32) -> Result<&mut [u8], Error> {
        check_layout(self.bits.shape, layout)?;
        Ok(self.bits.blocks.bytes_mut())
    }
}

impl WordFilter {
    /// Its bits, to fill from a store of your own. Clearing one can lose keys.
    pub fn as_bytes_mut(&mut self) -> &mut [u8] {
        self.bits.blocks.bytes_mut()
    }
}

impl Plan<BlockedFilter> {
    /// Where a filter built from this plan puts `key`, for a store whose bits are in `layout`.
    ///
    /// Fix the [layout](crate::Builder::layout) in the builder, or save it with the bits. A store that
    /// was filled before filters had a choice of layout is in layout 1.
    ///
    /// ```
    /// const LAYOUT: u32 = 2;
    /// let plan = bloomline::BlockedFilter::builder(1000).layout(LAYOUT).plan()?;
    /// let mut filter = plan.build()?;
    /// filter.insert("key");
    /// let location = plan.locate("key", LAYOUT)?;
    /// assert_eq!(filter.as_bytes()[location.block as usize * 64..][..64], location.mask);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if the plan has another layout, by which the store's keys would test absent.
    #[inline]
    pub fn locate<Q: Key + ?Sized>(&self, key: &Q, layout: u32) -> Result<Location, Error> {
        check_layout(self.shape, layout)?;
        Ok(locate(self, key))
    }
}

impl Plan<WordFilter> {
    /// Where a filter built from this plan puts `key`.
    #[inline]
    pub fn locate<Q: Key + ?Sized>(&self, key: &Q) -> Location {
        locate(self, key)
    }
}

#[inline]
fn check_layout(shape: Shape, layout: u32) -> Result<(), Error> {
    super::merge::alike("layout", shape.layout, layout)
}

#[inline]
fn locate<L: Layout + InOneBlock>(
    plan: &Plan<Filter<Fixed<L>>>,
    key: &(impl Key + ?Sized),
) -> Location {
    let hash = key.hash_key(&plan.hasher);
    let (mut mask, blocks) = (Block([0; _]), plan.shape.blocks);
    L::of(plan.shape).set_in(Portable, &mut mask, hash, blocks);
    Location {
        block: scale(hash, blocks),
        mask: mask.0,
    }
}
