//! Kinds that are one array of a fixed size, with one writer at a time.

use core::convert::Infallible;

use super::collect::by_inserting;
use super::{
    Build, Census, Collected, Insert, Model, NextArray, Probe, Request, Saved, Shape, Sink, State,
    Stored, Viewable, is_over_capacity,
};
use crate::batch::{self, Batch, Prefetch, Step, unwanted};
use crate::simd::{Block, Simd, prefetch, scale};
use crate::storage::Blocks;
use crate::{Error, FilterKind, Health, Kernel, KeyHasher, Prehashed};

/// One array of a fixed size, in the layout `L`.
#[derive(Clone)]
pub struct Fixed<L> {
    pub(crate) blocks: Blocks,
    pub(crate) layout: L,
    pub(crate) shape: Shape,
}

/// Where a key's bits go in a [`Fixed`] array. It cannot be implemented outside this crate.
pub trait Layout:
    Cells + Implies<Fixed<Self>, Itself: Probe + Insert<Refusal = Infallible>>
{
}

impl<L: Cells> Layout for L where Fixed<L>: Probe + Insert<Refusal = Infallible> {}

/// Lets `L: Layout` say what `Fixed<L>` can do. A `where` clause would have to be repeated by every user.
pub(crate) trait Implies<T>: Names<T, Itself = T> {}
pub(crate) trait Names<T> {
    type Itself;
}
impl<L, T> Implies<T> for L {}
impl<L, T> Names<T> for L {
    type Itself = T;
}

/// How a layout is sized, and what its cells mean. A cell is a bit unless it says otherwise.
pub(crate) trait Cells: Copy + Send + Sync + 'static {
    const MODEL: Model;
    const CELLS_PER_BLOCK: u64 = Block::BITS;
    /// Inserts hashes into part of an array, if a key is all in the block that its hash picks.
    const FILL_RUN: Option<FillRun<Self>> = None;

    fn of(shape: Shape) -> Self;

    fn size(request: Request) -> Result<Shape, Error> {
        Self::MODEL.size(request)
    }

    /// Refuses what the model's own check lets through, of a stored shape.
    fn check(_: Shape) -> Result<(), Error> {
        Ok(())
    }

    /// The expected rate with so many keys.
    fn fpp(shape: Shape, keys: u64) -> f64 {
        Self::MODEL.fpp(shape, keys)
    }

    fn health(shape: Shape, block: impl Fn(usize) -> Block) -> Health;

    /// Whether an array with these blocks passes more keys than its shape was sized for.
    fn breaks_rate(shape: Shape, block: impl Fn(usize) -> Block) -> bool {
        let keys = Self::keys_in(shape, block);
        let cells = shape.blocks * Self::CELLS_PER_BLOCK;
        is_over_capacity(keys, shape.capacity, shape.k, cells)
    }

    /// About how many distinct keys such an array holds.
    fn keys_in(shape: Shape, block: impl Fn(usize) -> Block) -> f64 {
        let cells = |index| Self::cells_in_use(&block(index));
        Census::take(shape.blocks, Self::CELLS_PER_BLOCK, cells).keys(shape.k)
    }

    /// A word of the union of two arrays.
    #[inline(always)]
    fn unite(ours: u64, theirs: u64) -> u64 {
        ours | theirs
    }

    /// A bit for each cell of `block` that is in use.
    #[inline(always)]
    fn cells_in_use(block: &Block) -> Block {
        *block
    }
}

/// A layout that gives a key the same cells whatever else the filter holds.
pub(crate) trait Intersecting: Layout {
    /// A word of the intersection of two arrays.
    #[inline(always)]
    fn intersect(ours: u64, theirs: u64) -> u64 {
        ours & theirs
    }
}

impl<L: Layout> Fixed<L> {
    pub(crate) fn new(shape: Shape, blocks: Blocks) -> Self {
        let layout = L::of(shape);
        Self {
            blocks,
            layout,
            shape,
        }
    }

    pub(crate) fn clear(&mut self) {
        self.blocks.bytes_mut().fill(0);
    }

    pub(crate) fn unite(&mut self, other: &Self) -> Result<(), Error> {
        other.check_union(self.shape, |index| self.blocks[index])?;
        self.merge(other, L::unite);
        Ok(())
    }

    /// Passes if its union with an array of these blocks would keep their rate.
    pub(crate) fn check_union(
        &self,
        mut shape: Shape,
        block: impl Fn(usize) -> Block,
    ) -> Result<(), Error> {
        shape.capacity = shape.capacity.max(self.shape.capacity);
        let united = |index: usize| block(index).zip_with(&self.blocks[index], |a, b| a | b);
        if L::breaks_rate(shape, united) {
            let (kind, capacity) = (L::MODEL.kind, shape.capacity);
            return Err(Error::MergeBreaksRate { kind, capacity });
        }
        Ok(())
    }

    pub(crate) fn intersect(&mut self, other: &Self) -> Result<(), Error>
    where
        L: Intersecting,
    {
        self.merge(other, L::intersect);
        Ok(())
    }

    fn merge(&mut self, other: &Self, combine: impl Fn(u64, u64) -> u64) {
        for (ours, theirs) in self.blocks.iter_mut().zip(&*other.blocks) {
            *ours = ours.zip_with(theirs, &combine);
        }
    }
}

impl<L: Layout> Build for Fixed<L> {
    type Options = ();

    fn kind((): ()) -> FilterKind {
        L::MODEL.kind
    }

    fn plan(request: Request, (): ()) -> Result<(Shape, ()), Error> {
        Ok((L::size(request)?, ()))
    }

    fn planned_fpp(shape: Shape, (): (), keys: u64) -> f64 {
        L::fpp(shape, keys)
    }

    fn create(shape: Shape, (): ()) -> Result<Self, Error> {
        Ok(Self::new(shape, Blocks::zeroed(shape.blocks)?))
    }

    fn collect(keys: Collected, (): ()) -> Result<Self, Error> {
        by_inserting(keys, ())
    }

    fn parameters(&self) -> (Shape, ()) {
        (self.shape, ())
    }

    fn health(&self) -> Health {
        L::health(self.shape, |index| self.blocks[index])
    }

    fn is_empty(&self) -> bool {
        self.blocks.iter().all(|block| block.0 == [0; _])
    }
}

impl<L: Layout> Stored for Fixed<L> {
    fn store(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        sink.header(State::default(), &[self.shape])?;
        sink.blocks(&self.blocks)
    }

    fn restore(saved: &Saved<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        let shape = saved.only_array(&L::MODEL)?;
        L::check(shape).map_err(Error::damaged)?;
        Ok(Self::new(shape, next_array(shape.blocks)?))
    }
}

impl<L: Layout> Viewable for Fixed<L> {}

/// A layout that has all of a key in the block that its hash picks, so that an array can be filled
/// in parts.
pub(crate) trait InOneBlock: Cells {
    /// Sets the key's bits in its `block`, which is one of so many `blocks`.
    fn set_in<S: Simd>(self, simd: S, block: &mut Block, hash: u64, blocks: u64);
}

pub(crate) type FillRun<L> = fn(L, Kernel, Run<'_>, &[Prehashed]);

pub(crate) fn fill_run(
    layout: impl InOneBlock,
    kernel: Kernel,
    mut run: Run<'_>,
    hashes: &[Prehashed],
) {
    let unused = KeyHasher::default();
    let batch = Batch::new(&unused, hashes, unwanted(hashes.len()));
    batch::many(kernel, layout, &mut run, batch);
}

impl<L: InOneBlock> Step<&mut Run<'_>> for L {
    type Answer = ();

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, run: &mut &mut Run<'_>, hash: u64) {
        let index = run.index(hash);
        self.set_in(simd, &mut run.blocks[index], hash, run.total);
    }
}

/// The blocks from `first` on, of an array that has `total`.
pub(crate) struct Run<'a> {
    pub(crate) blocks: &'a mut [Block],
    pub(crate) first: u64,
    pub(crate) total: u64,
}

impl Run<'_> {
    /// Of the block that `hash` picks.
    #[inline(always)]
    fn index(&self, hash: u64) -> usize {
        scale(hash, self.total).wrapping_sub(self.first) as usize
    }
}

impl Prefetch for Run<'_> {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        (self.total * Block::BYTES) as usize
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        // A chunk's leftovers may lie in another run.
        self.blocks.get(self.index(hash)).map(prefetch);
    }
}
