//! Filters that are one array of a fixed size, with one writer at a time.

use core::convert::Infallible;
use core::marker::PhantomData;

use crate::block::Block;
use crate::chunk::{CHUNK, Chunk};
use crate::filter::{Answer, unwanted};
use crate::health::{Census, is_over_capacity};
use crate::kernel::{ChunkSimd, Lanes, Simd};
use crate::kind::KindOps;
use crate::mask::{BIT, Rows};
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

/// The private half of [`Layout`]. Its defaults describe the blocked layout.
pub(crate) trait LayoutOps: Clone + Send + Sync + 'static {
    const KIND: FilterKind;
    /// Whether a key's cells are all in the block that its hash picks, so that vectors can work on
    /// a chunk of keys at once. Any other layout has its own `prefetch`, `contains` and `insert`.
    const IN_ONE_BLOCK: bool;
    const VECTORIZED: bool = true;
    /// The bits in a cell.
    const CELL: u32 = BIT;
    const CELLS_PER_BLOCK: u64 = Block::BITS / Self::CELL as u64;

    /// Puts a key's mask in its block, and returns whether any of its cells was empty.
    #[inline(always)]
    fn add<S: Simd>(simd: S, block: &mut Block, mask: S::Lanes) -> bool {
        let before = simd.load(block);
        *block = before.or(mask).to_block();
        !before.covers(mask)
    }

    #[inline(always)]
    fn prefetch(array: &Fixed<Self>, hash: u64) {
        array.blocks.prefetch(hash);
    }

    #[inline(always)]
    fn contains<S: Simd>(array: &Fixed<Self>, simd: S, hash: u64) -> bool {
        let block = simd.load(array.blocks.pick(hash));
        array.rows.has_key(simd, Self::CELL, block, hash)
    }

    /// Returns whether the key tested absent before.
    #[inline(always)]
    fn insert<S: Simd>(array: &mut Fixed<Self>, simd: S, hash: u64) -> bool {
        let mask = array.rows.mask(simd, Self::CELL, hash);
        Self::add(simd, array.blocks.pick_mut(hash), mask)
    }

    fn health(array: &Fixed<Self>) -> Health {
        let cells = |index: usize| Self::cells_in_use(&array.blocks[index]);
        Health::of_lanes(array.shape, Self::CELLS_PER_BLOCK, cells)
    }

    /// Whether an array with these blocks passes more keys than its shape was sized for.
    fn breaks_rate(shape: Shape, block: impl Fn(usize) -> Block) -> bool {
        let cells = |index| Self::cells_in_use(&block(index));
        let keys = Census::take(shape.blocks, Self::CELLS_PER_BLOCK, cells).keys(shape.k);
        let cells = shape.blocks * Self::CELLS_PER_BLOCK;
        is_over_capacity(keys, shape.capacity, shape.k, cells)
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
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        if !L::IN_ONE_BLOCK {
            return self.prefetch_each(chunk);
        }
        self.blocks.prepare(simd, chunk);
        simd.pick_rows(self.rows, chunk);
    }

    #[inline(always)]
    fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, out: &mut [bool; CHUNK]) {
        if !L::IN_ONE_BLOCK {
            return self.contains_each(simd, chunk, out);
        }
        simd.find_keys(
            L::CELL,
            chunk,
            #[inline(always)]
            |chunk, index| simd.load(self.blocks.pick_at(chunk, index)),
        );
    }

    #[inline(always)]
    fn insert_chunk<S: ChunkSimd, A: Answer>(
        &mut self,
        simd: S,
        chunk: &Chunk,
        out: &mut [A; CHUNK],
    ) -> Result<(), Infallible> {
        if !L::IN_ONE_BLOCK {
            return self.insert_each(simd, chunk, out);
        }
        self.blocks.change_chunk(
            chunk,
            out,
            #[inline(always)]
            |index, block| A::keep(L::add(simd, block, simd.mask(L::CELL, chunk, index))),
        );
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
