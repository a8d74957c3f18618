//! Where a key's fingerprint may be, and how to look for it. Stored filters depend on every place.
//!
//! A slot is k bits, and 0 if it is empty. A bucket is four slots. Both of a key's buckets lie in one
//! region, so that a writer needs one lock and a save can copy a region at a time.

use core::hint::select_unpredictable;
use core::ops::Range;

use crate::kind::Shape;
use crate::simd::{Block, next_hash, scale};

pub(super) const SLOTS: u64 = 4;

/// The buckets of a region, but for the last, which also takes those that are left over. Smaller
/// regions would fill less evenly, and larger ones would leave threads fewer locks.
pub(super) const REGION: u64 = 1 << 15;

/// The memory that a table is in. Places in it are counted in bits.
pub(super) trait Bits {
    /// The bits from `bit` on: all that lie within eight bytes, and then any.
    fn window(&self, bit: u64) -> u64;

    fn prefetch(&self, bit: u64);
}

/// A table's dimensions, and the constants that follow from them.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub(super) shape: Shape,
    /// An even number, as is that of each region.
    pub(super) buckets: u64,
    /// The first bucket of the last region.
    last_start: u64,
    /// A slot of ones.
    largest: u64,
    /// The lowest and the highest bit of each slot that is read at once.
    lows: u64,
    highs: u64,
}

/// A run of buckets that no fingerprint ever leaves.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub(super) start: u64,
    pub(super) len: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) fingerprint: u64,
    pub(super) buckets: [u64; 2],
    pub(super) region: Region,
}

impl Region {
    /// The regions before it.
    #[inline(always)]
    pub(super) fn index(self) -> usize {
        (self.start / REGION) as usize
    }

    /// The other bucket of a fingerprint that is in `bucket`. Within the region the two add up to an
    /// odd number, so they always differ.
    #[inline(always)]
    pub(super) fn other(self, bucket: u64, fingerprint: u64) -> u64 {
        // Without the square the sums would be evenly spaced, and many moves would lead to few buckets.
        let sum = scale(next_hash(fingerprint * fingerprint), self.len) | 1;
        let (other, wraps) = sum.overflowing_sub(bucket - self.start);
        self.start + select_unpredictable(wraps, other.wrapping_add(self.len), other)
    }
}

/// The buckets in so many blocks. The last word stays free, so that no window runs off the end.
pub(super) fn buckets_in(blocks: u64, k: u32) -> u64 {
    (blocks * Block::BITS - 64) / (2 * SLOTS * u64::from(k)) * 2
}

impl Table {
    pub(super) fn new(shape: Shape) -> Self {
        let buckets = buckets_in(shape.blocks, shape.k);
        let at_once = if shape.k > 16 { 2 } else { 4 };
        let lows = (0..at_once).map(|slot| 1 << (slot * shape.k)).sum();
        Self {
            shape,
            buckets,
            last_start: (buckets / REGION).saturating_sub(1) * REGION,
            largest: (1 << shape.k) - 1,
            lows,
            highs: lows << (shape.k - 1),
        }
    }

    #[inline(always)]
    pub(super) fn place(&self, hash: u64) -> Place {
        let first = scale(hash, self.buckets);
        // What the bucket leaves of the hash says nothing of that bucket, however many there are.
        let fingerprint = 1 + scale(hash.wrapping_mul(self.buckets), self.largest);
        let region = self.region_of(first);
        Place {
            fingerprint,
            buckets: [first, region.other(first, fingerprint)],
            region,
        }
    }

    #[inline(always)]
    fn region_of(&self, bucket: u64) -> Region {
        let start = (bucket / REGION * REGION).min(self.last_start);
        let len = select_unpredictable(start == self.last_start, self.buckets - start, REGION);
        Region { start, len }
    }

    pub(super) fn regions(&self) -> impl Iterator<Item = Region> {
        (0..=self.last_start / REGION).map(|index| self.region_of(index * REGION))
    }

    /// The blocks that `region` has to itself.
    pub(super) fn blocks_of(&self, region: Region) -> Range<usize> {
        let block = |bucket| (self.slot(bucket, 0) / Block::BITS) as usize;
        if region.start == self.last_start {
            block(region.start)..self.shape.blocks as usize
        } else {
            block(region.start)..block(region.start + region.len)
        }
    }

    /// The first bit of a slot, by which it is known.
    #[inline(always)]
    pub(super) fn slot(&self, bucket: u64, index: u64) -> u64 {
        (SLOTS * bucket + index) * u64::from(self.shape.k)
    }

    #[inline(always)]
    pub(super) fn read(&self, bits: &impl Bits, slot: u64) -> u64 {
        bits.window(slot) & self.largest
    }

    /// Whether a bucket takes two windows, of two slots each.
    #[inline(always)]
    fn is_wide(&self) -> bool {
        self.shape.k > 16
    }

    /// Not zero if a slot of the window at `slot` holds `value`. Its lowest bit is then the highest of
    /// the first such slot.
    #[inline(always)]
    fn matches(&self, bits: &impl Bits, slot: u64, value: u64) -> u64 {
        let differences = bits.window(slot) ^ (value * self.lows);
        differences.wrapping_sub(self.lows) & !differences & self.highs
    }

    /// It has no branch on what it reads, so that the misses of many keys overlap.
    #[inline(always)]
    pub(super) fn contains(&self, bits: &impl Bits, place: Place) -> bool {
        let [first, second] = place.buckets;
        let matches = |index| {
            self.matches(bits, self.slot(first, index), place.fingerprint)
                | self.matches(bits, self.slot(second, index), place.fingerprint)
        };
        matches(0) | if self.is_wide() { matches(2) } else { 0 } != 0
    }

    /// The first slot of `bucket` that holds `value`.
    #[inline(always)]
    pub(super) fn find(&self, bits: &impl Bits, bucket: u64, value: u64) -> Option<u64> {
        let from = |index| {
            let first = self.slot(bucket, index);
            let highest = self.matches(bits, first, value);
            (highest != 0).then(|| first + u64::from(highest.trailing_zeros() + 1 - self.shape.k))
        };
        from(0).or_else(|| self.is_wide().then(|| from(2))?)
    }

    /// Asks for both ends of each bucket, as about one in eight is read from two cache lines.
    #[inline(always)]
    pub(super) fn prefetch(&self, bits: &impl Bits, place: Place) {
        for bucket in place.buckets {
            let first = self.slot(bucket, 0);
            bits.prefetch(first);
            bits.prefetch(first + if self.is_wide() { 128 } else { 64 });
        }
    }

    /// The slots in use.
    pub(super) fn count(&self, bits: &impl Bits, region: Region) -> u64 {
        let slots = (0..SLOTS * region.len).map(|index| self.slot(region.start, index));
        slots.filter(|&slot| self.read(bits, slot) != 0).count() as u64
    }
}
