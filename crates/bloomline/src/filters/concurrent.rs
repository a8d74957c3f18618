//! The blocked layout, on atomics.

use core::convert::Infallible;

use super::blocked::BlockedFilter;
use super::fixed::Fixed;
use super::shared::{Shared, SharedOps};
use crate::block::Block;
use crate::chunk::{CHUNK, Chunk};
use crate::filter::Answer;
use crate::kernel::{ChunkSimd, Lanes, Simd, prefetch};
use crate::kind::KindOps;
use crate::mask::{BIT, Rows};
use crate::options::Options;
use crate::sizing::Shape;
use crate::storage::{AtomicBlocks, Blocks, SharedWords};
use crate::{Error, Filter, FilterKind, Health};

/// A [`BlockedFilter`] that many threads insert into and query at once.
///
/// Queries never wait, and `insert` takes no lock. It has the bits and the files of a blocked
/// filter, and `From` converts either way without a copy.
///
/// ```
/// let seen = bloomline::ConcurrentFilter::new(1000, 0.001)?;
/// let firsts = std::thread::scope(|scope| {
///     let threads = [(); 4].map(|()| scope.spawn(|| seen.insert_if_new("/index.html")));
///     threads.map(|thread| u32::from(thread.join().unwrap()))
/// });
/// assert_eq!(firsts.iter().sum::<u32>(), 1);
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type ConcurrentFilter = Filter<Shared<Concurrent>>;

/// The array of a [`ConcurrentFilter`].
#[derive(Clone)]
pub struct Concurrent {
    pub(crate) blocks: AtomicBlocks,
    pub(crate) rows: &'static Rows,
    pub(crate) shape: Shape,
}

impl Concurrent {
    pub(crate) fn new(shape: Shape, blocks: Blocks) -> Self {
        Self {
            blocks: AtomicBlocks::new(blocks),
            rows: Rows::for_k(shape.k),
            shape,
        }
    }

    pub(crate) fn zeroed(shape: Shape) -> Result<Self, Error> {
        Ok(Self::new(shape, Blocks::zeroed(shape.blocks)?))
    }

    #[inline(always)]
    pub(crate) fn insert<S: Simd>(&self, simd: S, hash: u64) {
        self.blocks
            .pick(hash)
            .set(&self.rows.mask(simd, BIT, hash).to_block());
    }

    pub(crate) fn health(&self) -> Health {
        Health::of_lanes(self.shape, Block::BITS, |index| {
            self.blocks.blocks()[index].read()
        })
    }
}

impl KindOps for Shared<Concurrent> {
    type Refusal = Infallible;
    const DEFAULT_KIND: FilterKind = FilterKind::Blocked;

    fn create(shape: Shape, _: Options) -> Result<Self, Error> {
        Concurrent::zeroed(shape).map(Self)
    }

    #[inline(always)]
    fn parameters(&self) -> (Shape, Options) {
        (self.0.shape, Options::of(Self::DEFAULT_KIND))
    }

    fn health(&self) -> Health {
        self.0.health()
    }

    fn clear(&mut self) {
        self.clear_shared();
    }

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Infallible> {
        Ok(self.insert_shared(simd, hash))
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        prefetch(self.0.blocks.pick(hash));
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        self.0
            .rows
            .has_key(simd, BIT, simd.load_shared(self.0.blocks.pick(hash)), hash)
    }

    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        self.0.blocks.prepare(simd, chunk);
        simd.pick_rows(self.0.rows, chunk);
    }

    #[inline(always)]
    fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, _: &mut [bool; CHUNK]) {
        simd.find_keys(
            BIT,
            chunk,
            #[inline(always)]
            |chunk, index| simd.load_shared(self.0.blocks.pick_at(chunk, index)),
        );
    }
}

impl SharedOps for Shared<Concurrent> {
    const FORGETS: bool = false;

    #[inline(always)]
    fn set<S: Simd>(&self, simd: S, hash: u64) {
        self.0.insert(simd, hash);
    }

    fn clear_shared(&self) {
        self.0.blocks.clear();
    }
}

impl ConcurrentFilter {
    /// An empty filter that holds `capacity` distinct keys with a false-positive probability of at
    /// most `fpp`.
    ///
    /// # Errors
    ///
    /// As [`BlockedFilter::new`](Filter::new).
    pub fn new(capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(capacity).fpp(fpp).build()
    }

    /// A copy with every key inserted before the call. Writers carry on meanwhile.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    pub fn snapshot(&self) -> Result<BlockedFilter, Error> {
        let bits = Fixed::new(self.bits.0.shape, self.bits.0.blocks.snapshot()?);
        Ok(Filter {
            bits,
            hasher: self.hasher,
            kernel: self.kernel,
        })
    }

    /// Adds every key of `other` while readers and writers carry on. For any other merge, convert
    /// to a [`BlockedFilter`].
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if they differ in size, k, seed or key settings; `self` is unchanged.
    pub fn union(&self, other: &BlockedFilter) -> Result<(), Error> {
        self.check_mergeable(other)?;
        let blocks = self.bits.0.blocks.blocks();
        (other.bits).check_union(self.bits.0.shape, |index| blocks[index].read())?;
        for (ours, theirs) in self.bits.0.blocks.blocks().iter().zip(&*other.bits.blocks) {
            ours.set(theirs);
        }
        Ok(())
    }
}

impl From<BlockedFilter> for ConcurrentFilter {
    fn from(filter: BlockedFilter) -> Self {
        filter.convert(|array| Shared(Concurrent::new(array.shape, array.blocks)))
    }
}

impl From<ConcurrentFilter> for BlockedFilter {
    fn from(filter: ConcurrentFilter) -> Self {
        filter.convert(|Shared(array)| Fixed::new(array.shape, array.blocks.into_inner()))
    }
}
