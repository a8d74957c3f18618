//! A 4-bit counter in place of each bit, with all of a key's in one block.

use super::fixed::{Fixed, LayoutOps};
use super::merge::Intersecting;
use crate::block::Block;
use crate::chunk::Chunk;
use crate::kernel::{ChunkSimd, Lanes, Simd};
use crate::kind::KindOps;
use crate::mask::{COUNTER, in_use};
use crate::pipeline::{self, Batch, Operation};
use crate::{Filter, FilterKind, Kernel, Key};

/// A filter that can [`remove`](Filter::remove) keys, for a little over four times the memory.
///
/// It counts every insert, including those by `insert_if_new` that answer `false`: such a key may
/// be a false positive, and left uncounted it would vanish when others are removed. So a key
/// inserted twice must be removed twice. A union adds counts and an intersection keeps the lesser.
///
/// A counter that reaches 15 stays there. Overflow thus never loses a key, though a removed one
/// may linger.
///
/// ```
/// let mut sessions = bloomline::CountingFilter::new(1000, 0.001)?;
/// sessions.insert("ada");
/// assert!(sessions.remove("ada"));
/// assert!(!sessions.contains("ada"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type CountingFilter = Filter<Fixed<Counting>>;

/// The layout of a [`CountingFilter`].
#[derive(Clone, Debug)]
pub enum Counting {}

/// Sets the lowest bit of each counter if it is 15. The other bits mean nothing.
#[inline(always)]
fn stuck<V: Lanes>(counters: V) -> V {
    let pairs = counters.and(counters.shift_right(1));
    pairs.and(pairs.shift_right(2))
}

/// Combines two words counter by counter.
#[inline(always)]
fn zip_counters(ours: u64, theirs: u64, combine: impl Fn(u8, u8) -> u8) -> u64 {
    let (ours, theirs) = (ours.to_ne_bytes(), theirs.to_ne_bytes());
    u64::from_ne_bytes(core::array::from_fn(|i| {
        combine(ours[i] & 15, theirs[i] & 15) | combine(ours[i] >> 4, theirs[i] >> 4) << 4
    }))
}

impl LayoutOps for Counting {
    const KIND: FilterKind = FilterKind::Counting;
    const IN_ONE_BLOCK: bool = true;
    const CELL: u32 = COUNTER;

    #[inline(always)]
    fn add<S: Simd>(simd: S, block: &mut Block, ones: S::Lanes) -> bool {
        let counters = simd.load(block);
        *block = counters.add(ones.without(stuck(counters))).to_block();
        !in_use(COUNTER, counters).covers(ones)
    }

    #[inline(always)]
    fn unite(ours: u64, theirs: u64) -> u64 {
        zip_counters(ours, theirs, |a, b| (a + b).min(15))
    }

    #[inline(always)]
    fn cells_in_use(block: &Block) -> Block {
        let simd = crate::kernel::Portable;
        in_use(COUNTER, simd.load(block))
            .and(simd.splat(0x1111_1111))
            .to_block()
    }
}

impl Intersecting for Counting {
    #[inline(always)]
    fn intersect(ours: u64, theirs: u64) -> u64 {
        zip_counters(ours, theirs, u8::min)
    }
}

impl CountingFilter {
    /// Undoes one insert of `key`. If it tests absent, changes nothing and returns `false`.
    ///
    /// Remove only keys that you inserted. A false positive cannot be told from one of those, and
    /// removing it takes counts that belong to other keys, which may then test absent.
    #[inline]
    pub fn remove<Q: Key + ?Sized>(&mut self, key: &Q) -> bool {
        pipeline::one(
            self.kernel,
            Remove(&mut self.bits),
            key.hash_key(&self.hasher),
        )
    }

    /// Sets `out[i]` to `remove(&keys[i])`, in order. It does not allocate.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[inline]
    #[track_caller]
    pub fn remove_many<Q: Key>(&mut self, keys: &[Q], out: &mut [bool]) {
        self.bits
            .remove_batch(self.kernel, Batch::new(&self.hasher, keys, out));
    }
}

impl Fixed<Counting> {
    #[inline]
    pub(super) fn remove_batch(&mut self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        if batch.is_short() {
            batch.one_by_one(|hash| pipeline::one(kernel, Remove(self), hash));
        } else {
            pipeline::many(kernel, Remove(self), batch);
        }
    }
}

struct Remove<'a>(&'a mut Fixed<Counting>);

impl Operation for Remove<'_> {
    type Answer = bool;
    const VECTORIZED: bool = true;

    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.0.prefetch(hash);
    }

    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        self.0.prepare(simd, chunk);
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> bool {
        let ones = self.0.rows.mask(simd, COUNTER, hash);
        let block = self.0.blocks.pick_mut(hash);
        let counters = simd.load(block);
        let present = in_use(COUNTER, counters).covers(ones);
        if present {
            *block = counters.sub(ones.without(stuck(counters))).to_block();
        }
        present
    }
}
