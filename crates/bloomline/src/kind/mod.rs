//! What tells one [`Filter`](crate::Filter) from another. Only generic code needs these names.
//!
//! ```
//! use bloomline::kind::{Fixed, Kind, Layout};
//! use bloomline::{CompactFilter, Filter};
//!
//! fn is_banned<K: Kind>(filter: &Filter<K>, user: u64) -> bool {
//!     filter.contains(&user)
//! }
//!
//! fn ban<L: Layout>(filter: &mut Filter<Fixed<L>>, user: u64) {
//!     filter.insert(&user);
//! }
//!
//! let mut banned = CompactFilter::new(1000, 0.001)?;
//! ban(&mut banned, 7);
//! assert!(is_banned(&banned, 7));
//! # Ok::<(), bloomline::Error>(())
//! ```

mod filter_kind;

pub use filter_kind::FilterKind;

pub use crate::filters::blocked::Blocked;
pub use crate::filters::classic::Classic;
pub use crate::filters::compact::Compact;
pub use crate::filters::counting::Counting;
pub use crate::filters::fixed::{Fixed, Layout};
pub use crate::filters::scalable::Scalable;
#[cfg(feature = "std")]
pub use crate::filters::{
    concurrent::Concurrent, dynamic::Dynamic, kind_specific::KindSpecific, rotating::Rotating,
    shared::Shared,
};

use crate::chunk::{CHUNK, Chunk};
use crate::filter::{Answer, Insert, Query};
use crate::format::Stored;
use crate::kernel::{ChunkSimd, Simd};
use crate::options::Options;
use crate::pipeline::{self, Batch};
use crate::sizing::{Request, Shape};
use crate::storage::CACHED_BYTES;
use crate::{Error, Health, Kernel, Key};

/// The part of a filter that holds its bits. It cannot be implemented outside this crate.
pub trait Kind: KindOps + Stored {}

impl<K: KindOps + Stored> Kind for K {}

/// The private half of [`Kind`]: how to plan one, and what it does with a hash.
pub(crate) trait KindOps: Clone + Send + Sync + 'static {
    /// Why it did not take a key.
    type Refusal: Into<Error>;

    /// The kind that its builder starts with. Only that of a `DynFilter` can change.
    const DEFAULT_KIND: FilterKind;
    /// False if it has no use for a kernel.
    const VECTORIZED: bool = true;

    fn plan(request: Request, options: Options) -> Result<(Shape, Options), Error> {
        Ok((options.kind.model().size(request)?, options))
    }

    fn planned_size(shape: Shape, _: Options) -> u64 {
        shape.size_in_bytes()
    }

    fn planned_fpp(shape: Shape, options: Options, keys: u64) -> f64 {
        options.kind.model().fpp(shape, keys)
    }

    fn create(shape: Shape, options: Options) -> Result<Self, Error>;

    /// The arguments of `create` that make an empty filter like this one.
    fn parameters(&self) -> (Shape, Options);

    fn capacity(&self) -> u64 {
        self.parameters().0.capacity
    }

    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        let (shape, options) = self.parameters();
        Self::planned_size(shape, options) as usize
    }

    fn health(&self) -> Health;

    fn clear(&mut self);

    fn prefetch(&self, hash: u64);

    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool;

    /// The answer is whether the key tested absent before.
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Self::Refusal>;

    /// This and the next two are `prefetch`, `contains` and `insert` for a chunk, a key at a time.
    /// It skips a filter that is likely in cache.
    #[inline(always)]
    fn prefetch_each(&self, chunk: &Chunk) {
        if self.size_in_bytes() > CACHED_BYTES {
            for &hash in &chunk.hashes {
                self.prefetch(hash);
            }
        }
    }

    #[inline(always)]
    fn contains_each<S: Simd>(&self, simd: S, chunk: &Chunk, out: &mut [bool; CHUNK]) {
        chunk.answer(
            out,
            #[inline(always)]
            |_, hash| self.contains(simd, hash),
        );
    }

    /// The keys from the first that is refused on get `false`.
    #[inline(always)]
    fn insert_each<S: Simd, A: Answer>(
        &mut self,
        simd: S,
        chunk: &Chunk,
        out: &mut [A; CHUNK],
    ) -> Result<(), Self::Refusal> {
        out.fill_with(|| A::keep(false));
        for (slot, &hash) in out.iter_mut().zip(&chunk.hashes) {
            *slot = self.insert(simd, hash)?;
        }
        Ok(())
    }

    /// A kind replaces this and the next two where AVX-512 can do several keys' work at once.
    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, _: S, chunk: &mut Chunk) {
        self.prefetch_each(chunk);
    }

    #[inline(always)]
    fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, out: &mut [bool; CHUNK]) {
        self.contains_each(simd, chunk, out);
    }

    #[inline(always)]
    fn insert_chunk<S: ChunkSimd, A: Answer>(
        &mut self,
        simd: S,
        chunk: &Chunk,
        out: &mut [A; CHUNK],
    ) -> Result<(), Self::Refusal> {
        self.insert_each(simd, chunk, out)
    }

    /// This and the next are here for `Dynamic`, which passes on a whole batch at once.
    #[inline(always)]
    fn contains_batch(&self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        pipeline::many(kernel, Query(self), batch);
    }

    #[inline(always)]
    fn insert_batch<A: Answer>(
        &mut self,
        kernel: Kernel,
        batch: Batch<'_, impl Key, A>,
    ) -> Result<(), Self::Refusal> {
        Insert::run(kernel, self, batch)
    }
}
