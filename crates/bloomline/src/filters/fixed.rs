//! Filters that are one array of a fixed size, with one writer at a time.

use core::marker::PhantomData;

use crate::block::Block;
use crate::kernel::{Simd, prefetch};
use crate::kind::Engine;
use crate::mask::Rows;
use crate::pipeline::{self, Answer, Memory, Probe};
use crate::sizing::{Model, Shape};
use crate::storage::Blocks;
use crate::{Error, Filter, FilterKind, Health, Kernel, Key};

/// One array of a fixed size, in the layout `L`.
#[derive(Clone)]
pub struct Fixed<L> {
    pub(crate) blocks: Blocks,
    pub(crate) rows: &'static Rows,
    pub(crate) shape: Shape,
    layout: PhantomData<L>,
}

/// Where a key's bits go in a [`Fixed`] array. It cannot be implemented outside this crate.
pub trait Layout: Placement {}

impl<L: Placement> Layout for L {}

pub(crate) trait Placement: Clone + Send + Sync + 'static {
    const MODEL: Model;
    const VECTORIZED: bool = true;
    const CELLS_PER_BLOCK: u64 = Block::BITS;

    #[inline(always)]
    fn prefetch(array: &Fixed<Self>, hash: u64) {
        prefetch(array.blocks.pick(hash));
    }

    fn contains<S: Simd>(array: &Fixed<Self>, simd: S, hash: u64) -> bool;

    /// Returns whether the key tested absent before.
    fn insert<S: Simd>(array: &mut Fixed<Self>, simd: S, hash: u64) -> bool;

    /// `contains` without entering `kernel`, if there is a way.
    #[inline(always)]
    fn contains_lone(_array: &Fixed<Self>, _kernel: Kernel, _hash: u64) -> Option<bool> {
        None
    }

    /// `insert`, with no answer and without entering `kernel`, if there is a way.
    #[inline(always)]
    fn insert_lone(_array: &mut Fixed<Self>, _kernel: Kernel, _hash: u64) -> Option<()> {
        None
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
}

impl<L: Layout> Memory for Fixed<L> {
    const VECTORIZED: bool = L::VECTORIZED;

    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        size_of_val::<[Block]>(&self.blocks)
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        L::prefetch(self, hash);
    }
}

impl<L: Layout> Engine for Fixed<L> {
    const KIND: FilterKind = L::MODEL.kind;
    const MODEL: Model = L::MODEL;
    type Options = ();

    fn create(shape: Shape, (): ()) -> Result<Self, Error> {
        Ok(Self::new(shape, Blocks::zeroed(shape.blocks)?))
    }

    fn design(&self) -> (Shape, ()) {
        (self.shape, ())
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        L::contains(self, simd, hash)
    }

    #[inline(always)]
    fn contains_lone(&self, kernel: Kernel, hash: u64) -> Option<bool> {
        L::contains_lone(self, kernel, hash)
    }

    fn health(&self) -> Health {
        L::health(self)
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
        pipeline::one(
            self.kernel,
            Insert(&mut self.engine),
            key.hash_key(&self.hasher),
        )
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
        pipeline::one(
            self.kernel,
            Insert(&mut self.engine),
            key.hash_key(&self.hasher),
        )
    }

    /// Adds all of `keys`, overlapping their cache misses. It does not allocate.
    #[inline(always)]
    pub fn insert_many<Q: Key>(&mut self, keys: &[Q]) {
        let out = pipeline::unwanted(keys.len());
        pipeline::many(
            self.kernel,
            Insert(&mut self.engine),
            &self.hasher,
            keys,
            out,
        );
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
        pipeline::many(
            self.kernel,
            Insert(&mut self.engine),
            &self.hasher,
            keys,
            out,
        );
    }

    /// Forgets every key, and keeps the memory.
    pub fn clear(&mut self) {
        self.engine.blocks.bytes_mut().fill(0);
    }

    /// Its bits, aligned to 64 bytes, and the same on every platform.
    pub fn as_bytes(&self) -> &[u8] {
        self.engine.blocks.bytes()
    }
}

impl<L: Layout, Q: Key> Extend<Q> for Filter<Fixed<L>> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        pipeline::in_batches(self.hasher, keys, |hashes| self.insert_many(hashes));
    }
}

/// Filters are equal if they have the same parameters and the same bits.
impl<L: Layout> PartialEq for Filter<Fixed<L>> {
    fn eq(&self, other: &Self) -> bool {
        self.hasher == other.hasher
            && self.engine.shape == other.engine.shape
            && self.as_bytes() == other.as_bytes()
    }
}

impl<L: Layout> Eq for Filter<Fixed<L>> {}

struct Insert<'a, L>(&'a mut Fixed<L>);

impl<L: Layout> Probe for Insert<'_, L> {
    type Memory = Fixed<L>;

    #[inline(always)]
    fn memory(&self) -> &Fixed<L> {
        self.0
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> bool {
        L::insert(self.0, simd, hash)
    }

    #[inline(always)]
    fn shortcut<A: Answer>(&mut self, kernel: Kernel, hash: u64) -> Option<A> {
        // Assembly cannot drop the work for an answer, so it gives none.
        if A::WANTED {
            return None;
        }
        L::insert_lone(self.0, kernel, hash).map(|()| A::keep(false))
    }
}
