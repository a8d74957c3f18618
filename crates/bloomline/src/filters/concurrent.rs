//! The blocked layout, on atomics.

use super::blocked::{Blocked, BlockedFilter};
use super::fixed::{Fixed, Placement};
use super::shared::{Shared, SharedEngine};
use crate::block::Block;
use crate::kernel::{Lanes, Simd, prefetch};
use crate::kind::Engine;
use crate::mask::Rows;
use crate::pipeline::Memory;
use crate::sizing::{Model, Shape};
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
            .set(&self.rows.mask(simd, hash).to_block());
    }

    pub(crate) fn health(&self) -> Health {
        Health::of_lanes(self.shape, Block::BITS, |index| {
            self.blocks.blocks()[index].read()
        })
    }
}

impl Memory for Shared<Concurrent> {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        size_of_val(self.0.blocks.words())
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        prefetch(self.0.blocks.pick(hash));
    }
}

impl Engine for Shared<Concurrent> {
    const KIND: FilterKind = FilterKind::Blocked;
    const MODEL: Model = Blocked::MODEL;
    type Options = ();

    fn create(shape: Shape, (): ()) -> Result<Self, Error> {
        Concurrent::zeroed(shape).map(Self)
    }

    fn design(&self) -> (Shape, ()) {
        (self.0.shape, ())
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        simd.load_shared(self.0.blocks.pick(hash))
            .covers(self.0.rows.mask(simd, hash))
    }

    fn health(&self) -> Health {
        self.0.health()
    }
}

impl SharedEngine for Shared<Concurrent> {
    const FORGETS: bool = false;

    #[inline(always)]
    fn insert<S: Simd>(&self, simd: S, hash: u64) {
        self.0.insert(simd, hash);
    }

    fn clear(&self) {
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
        let engine = Fixed::new(self.engine.0.shape, self.engine.0.blocks.snapshot()?);
        Ok(Filter {
            engine,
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
        self.check_same_placement(other)?;
        for (ours, theirs) in self
            .engine
            .0
            .blocks
            .blocks()
            .iter()
            .zip(&*other.engine.blocks)
        {
            ours.set(theirs);
        }
        Ok(())
    }
}

impl From<BlockedFilter> for ConcurrentFilter {
    fn from(
        Filter {
            engine,
            hasher,
            kernel,
        }: BlockedFilter,
    ) -> Self {
        Self {
            engine: Shared(Concurrent::new(engine.shape, engine.blocks)),
            hasher,
            kernel,
        }
    }
}

impl From<ConcurrentFilter> for BlockedFilter {
    fn from(
        Filter {
            engine: Shared(array),
            hasher,
            kernel,
        }: ConcurrentFilter,
    ) -> Self {
        Self {
            engine: Fixed::new(array.shape, array.blocks.into_inner()),
            hasher,
            kernel,
        }
    }
}
