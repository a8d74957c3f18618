//! Filters that are one array of a fixed size, with one writer at a time.

use core::convert::Infallible;
use core::marker::PhantomData;

use crate::block::Block;
use crate::chunk::{CHUNK, Chunk};
use crate::filter::{Answer, unwanted};
use crate::kernel::{Simd, prefetch};
use crate::kind::KindOps;
use crate::mask::Rows;
use crate::options::Options;
use crate::sizing::Shape;
use crate::storage::Blocks;
use crate::{Error, Filter, FilterKind, Health, Key, pipeline};

/// One array of a fixed size, in the layout `L`.
#[derive(Clone)]
pub struct Fixed<L> {
    pub(crate) blocks: Blocks,
    pub(crate) rows: &'static Rows,
    pub(crate) shape: Shape,
    layout: PhantomData<L>,
}

/// Where a key's bits go in a [`Fixed`] array. It cannot be implemented outside this crate.
pub trait Layout: LayoutOps {}

impl<L: LayoutOps> Layout for L {}

/// The private half of [`Layout`].
pub(crate) trait LayoutOps: Clone + Send + Sync + 'static {
    const KIND: FilterKind;
    const VECTORIZED: bool = true;
    const CELLS_PER_BLOCK: u64 = Block::BITS;

    #[inline(always)]
    fn prefetch(array: &Fixed<Self>, hash: u64) {
        prefetch(array.blocks.pick(hash));
    }

    fn contains<S: Simd>(array: &Fixed<Self>, simd: S, hash: u64) -> bool;

    /// Returns whether the key tested absent before.
    fn insert<S: Simd>(array: &mut Fixed<Self>, simd: S, hash: u64) -> bool;

    #[inline(always)]
    fn prepare<S: Simd>(array: &Fixed<Self>, _: S, chunk: &mut Chunk) {
        array.prefetch_each(chunk);
    }

    #[inline(always)]
    fn insert_chunk<S: Simd, A: Answer>(
        array: &mut Fixed<Self>,
        simd: S,
        chunk: &Chunk,
        out: &mut [A; CHUNK],
    ) {
        chunk.answer(
            out,
            #[inline(always)]
            |_, hash| A::keep(Self::insert(array, simd, hash)),
        );
    }

    #[inline(always)]
    fn contains_chunk<S: Simd>(
        array: &Fixed<Self>,
        simd: S,
        chunk: &mut Chunk,
        out: &mut [bool; CHUNK],
    ) {
        chunk.answer(
            out,
            #[inline(always)]
            |_, hash| Self::contains(array, simd, hash),
        );
    }

    fn health(array: &Fixed<Self>) -> Health;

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

impl<L> Fixed<L> {
    pub(crate) fn new(shape: Shape, blocks: Blocks) -> Self {
        Self {
            blocks,
            rows: Rows::for_k(shape.k),
            shape,
            layout: PhantomData,
        }
    }

    pub(crate) fn zeroed(shape: Shape) -> Result<Self, Error> {
        Ok(Self::new(shape, Blocks::zeroed(shape.blocks)?))
    }

    /// `prepare` for the layouts that keep a key in the one block that its hash picks.
    #[inline(always)]
    pub(super) fn locate_keys(&self, simd: impl Simd, chunk: &mut Chunk) {
        self.blocks.prepare(simd, chunk);
        simd.pick_rows(self.rows, chunk);
    }

    /// `contains_chunk` for those layouts.
    #[inline(always)]
    pub(super) fn find_keys<const CELL: u32, S: Simd>(
        &self,
        simd: S,
        chunk: &mut Chunk,
        out: &mut [bool; CHUNK],
    ) {
        simd.find_keys::<CELL>(
            self.rows,
            chunk,
            #[inline(always)]
            |chunk, index| simd.load(self.blocks.pick_at(simd, chunk, index)),
            out,
        );
    }

    /// `insert_chunk` for those layouts, given how a mask goes into a block.
    #[inline(always)]
    pub(super) fn add_keys<const CELL: u32, S: Simd, A: Answer>(
        &mut self,
        simd: S,
        chunk: &Chunk,
        out: &mut [A; CHUNK],
        add: impl Fn(S, &mut Block, S::Lanes) -> bool,
    ) {
        let rows = self.rows;
        self.blocks.change_chunk(
            simd,
            chunk,
            out,
            #[inline(always)]
            |index, block| A::keep(add(simd, block, simd.mask::<CELL>(rows, chunk, index))),
        );
    }
}

impl<L: Layout> KindOps for Fixed<L> {
    type Refusal = Infallible;
    const DEFAULT_KIND: FilterKind = L::KIND;
    const VECTORIZED: bool = L::VECTORIZED;

    fn create(shape: Shape, _: Options) -> Result<Self, Error> {
        Self::zeroed(shape)
    }

    #[inline(always)]
    fn parameters(&self) -> (Shape, Options) {
        (self.shape, Options::of(L::KIND))
    }

    fn health(&self) -> Health {
        L::health(self)
    }

    fn clear(&mut self) {
        self.blocks.bytes_mut().fill(0);
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        L::prefetch(self, hash);
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        L::contains(self, simd, hash)
    }

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Infallible> {
        Ok(A::keep(L::insert(self, simd, hash)))
    }

    #[inline(always)]
    fn contains_chunk<S: Simd>(&self, simd: S, chunk: &mut Chunk, out: &mut [bool; CHUNK]) {
        L::contains_chunk(self, simd, chunk, out);
    }

    #[inline(always)]
    fn prepare<S: Simd>(&self, simd: S, chunk: &mut Chunk) {
        L::prepare(self, simd, chunk);
    }

    #[inline(always)]
    fn insert_chunk<S: Simd, A: Answer>(
        &mut self,
        simd: S,
        chunk: &Chunk,
        out: &mut [A; CHUNK],
    ) -> Result<(), Infallible> {
        L::insert_chunk(self, simd, chunk, out);
        Ok(())
    }
}

impl<L: Layout> Filter<Fixed<L>> {
    /// An empty filter that holds `capacity` distinct keys with a false-positive probability of at
    /// most `fpp`. [`builder`](Self::builder) has the other options.
    ///
    /// # Errors
    ///
    /// If `capacity` is 0, `fpp` is not between 0 and 1 or is out of this kind's reach, or the
    /// memory cannot be had.
    pub fn new(capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(capacity).fpp(fpp).build()
    }

    /// Adds `key`.
    #[inline(always)]
    pub fn insert<Q: Key + ?Sized>(&mut self, key: &Q) {
        let Ok(()) = self.write(key);
    }

    /// Adds `key`, and returns whether it tested absent before. `true` is certain; a new key gets
    /// `false` at the false-positive rate.
    ///
    /// ```
    /// let mut seen = bloomline::BlockedFilter::new(1000, 0.001)?;
    /// assert!(seen.insert_if_new("/index.html"));
    /// assert!(!seen.insert_if_new("/index.html"));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    #[inline]
    pub fn insert_if_new<Q: Key + ?Sized>(&mut self, key: &Q) -> bool {
        let Ok(is_new) = self.write(key);
        is_new
    }

    /// Adds all of `keys`, overlapping their cache misses. It does not allocate.
    #[inline(always)]
    pub fn insert_many<Q: Key>(&mut self, keys: &[Q]) {
        let Ok(()) = self.write_many(keys, unwanted(keys.len()));
    }

    /// Sets `out[i]` to `insert_if_new(&keys[i])`, in order. It does not allocate.
    ///
    /// ```
    /// # let mut seen = bloomline::BlockedFilter::new(1000, 0.001)?;
    /// let mut is_new = [false; 3];
    /// seen.insert_many_if_new(&["a", "b", "a"], &mut is_new);
    /// assert_eq!(is_new, [true, true, false]);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[inline]
    #[track_caller]
    pub fn insert_many_if_new<Q: Key>(&mut self, keys: &[Q], out: &mut [bool]) {
        let Ok(()) = self.write_many(keys, out);
    }

    /// Forgets every key, and keeps the memory.
    pub fn clear(&mut self) {
        self.bits.clear();
    }

    /// Its bits, which are the same on every platform. They are aligned to 64 bytes, unless a view
    /// borrows them.
    pub fn as_bytes(&self) -> &[u8] {
        self.bits.blocks.bytes()
    }
}

impl<L: Layout, Q: Key> Extend<Q> for Filter<Fixed<L>> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        pipeline::in_batches!(self.hasher, keys, |batch| self.insert_many(batch));
    }
}

/// Filters are equal if they have the same parameters and the same bits.
impl<L: Layout> PartialEq for Filter<Fixed<L>> {
    fn eq(&self, other: &Self) -> bool {
        self.hasher == other.hasher
            && self.bits.shape == other.bits.shape
            && self.as_bytes() == other.as_bytes()
    }
}

impl<L: Layout> Eq for Filter<Fixed<L>> {}
