//! All of a key's bits in one block.

use super::fixed::{Fixed, LayoutOps};
use super::merge::Intersecting;
use crate::block::{Block, scale};
use crate::chunk::{CHUNK, Chunk};
use crate::filter::Answer;
use crate::kernel::{Lanes, Portable, Simd};
use crate::mask::{BIT, Rows};
use crate::{Filter, FilterKind, Health, Key, Plan};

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

impl Blocked {
    /// Returns whether any bit of `mask` was missing.
    #[inline(always)]
    pub(crate) fn set<S: Simd>(simd: S, block: &mut Block, mask: S::Lanes) -> bool {
        let before = simd.load(block);
        *block = before.or(mask).to_block();
        !before.covers(mask)
    }
}

impl LayoutOps for Blocked {
    const KIND: FilterKind = FilterKind::Blocked;

    #[inline(always)]
    fn contains<S: Simd>(array: &Fixed<Self>, simd: S, hash: u64) -> bool {
        array
            .rows
            .has_key::<BIT, S>(simd, simd.load(array.blocks.pick(hash)), hash)
    }

    #[inline(always)]
    fn insert<S: Simd>(array: &mut Fixed<Self>, simd: S, hash: u64) -> bool {
        Self::set(
            simd,
            array.blocks.pick_mut(hash),
            array.rows.mask::<BIT, _>(simd, hash),
        )
    }

    #[inline(always)]
    fn contains_chunk<S: Simd>(
        array: &Fixed<Self>,
        simd: S,
        chunk: &mut Chunk,
        out: &mut [bool; CHUNK],
    ) {
        array.find_keys::<BIT, S>(simd, chunk, out);
    }

    #[inline(always)]
    fn prepare<S: Simd>(array: &Fixed<Self>, simd: S, chunk: &mut Chunk) {
        array.locate_keys(simd, chunk);
    }

    #[inline(always)]
    fn insert_chunk<S: Simd, A: Answer>(
        array: &mut Fixed<Self>,
        simd: S,
        chunk: &Chunk,
        out: &mut [A; CHUNK],
    ) {
        array.add_keys::<BIT, S, A>(
            simd,
            chunk,
            out,
            #[inline(always)]
            |simd, block, mask| Self::set(simd, block, mask),
        );
    }

    fn health(array: &Fixed<Self>) -> Health {
        Health::of_lanes(array.shape, Self::CELLS_PER_BLOCK, |index| {
            array.blocks[index]
        })
    }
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
            .mask::<BIT, _>(Portable, hash)
            .to_block()
            .0;
        Location {
            block: scale(hash, self.shape.blocks),
            mask,
        }
    }
}
