//! All of a key's bits in one block.

use super::fixed::{Fixed, LayoutOps};
use super::merge::Intersecting;
use crate::block::scale;
use crate::kernel::{Lanes, Portable};
use crate::mask::{BIT, Rows};
use crate::{Filter, FilterKind, Key, Plan};

/// The fastest filter: a key's k bits share one cache line, and one SIMD mask tests them all.
///
/// Blocks fill unevenly, so it needs more memory than a [`ClassicFilter`](crate::ClassicFilter),
/// and the gap widens as the rate falls. Below 1e-4, weigh it against a
/// [`CompactFilter`](crate::CompactFilter). It reaches about 2.4e-10.
///
/// ```
/// let mut banned = bloomline::BlockedFilter::new(1_000_000, 0.01)?;
/// banned.insert_many(&[17, 42, 99]);
/// assert!(banned.contains(&42));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type BlockedFilter = Filter<Fixed<Blocked>>;

/// The layout of a [`BlockedFilter`].
#[derive(Clone, Debug)]
pub enum Blocked {}

impl LayoutOps for Blocked {
    const KIND: FilterKind = FilterKind::Blocked;
    const IN_ONE_BLOCK: bool = true;
}

impl Intersecting for Blocked {}

impl BlockedFilter {
    /// Its bits, to fill from a store of your own. Clearing one can lose keys.
    pub fn as_bytes_mut(&mut self) -> &mut [u8] {
        self.bits.blocks.bytes_mut()
    }
}

/// Where a key's bits are in a [`BlockedFilter`], for keeping those bits somewhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Which 64 bytes of [`as_bytes`](Filter::as_bytes) they are in.
    pub block: u64,
    /// Those bytes with only this key's bits set.
    pub mask: [u8; 64],
}

impl Plan<BlockedFilter> {
    /// Where a filter built from this plan puts `key`.
    ///
    /// ```
    /// let plan = bloomline::BlockedFilter::builder(1000).plan()?;
    /// let mut filter = plan.build()?;
    /// filter.insert("key");
    /// let location = plan.locate("key");
    /// assert_eq!(filter.as_bytes()[location.block as usize * 64..][..64], location.mask);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    #[inline]
    pub fn locate<Q: Key + ?Sized>(&self, key: &Q) -> Location {
        let hash = key.hash_key(&self.hasher);
        let mask = Rows::for_k(self.shape.k)
            .mask(Portable, BIT, hash)
            .to_block()
            .0;
        Location {
            block: scale(hash, self.shape.blocks),
            mask,
        }
    }
}
