//! Blocked filters in layers, each with twice the capacity of the last and a tighter rate.

use alloc::vec;
use alloc::vec::Vec;

use super::blocked::Blocked;
use super::fixed::{Fixed, LayoutOps};
use crate::chunk::{CHUNK, Chunk};
use crate::filter::Answer;
use crate::health::either;
use crate::kernel::{ChunkSimd, Simd};
use crate::kind::KindOps;
use crate::options::Options;
use crate::sizing::{Request, Shape, Target, checked_fpp, lanes};
use crate::storage::CACHED_BYTES;
use crate::{Builder, Error, Filter, FilterKind, Health, Key};

/// A filter that grows, for when the number of keys is unknown. Its rate holds at every size.
///
/// When its newest layer is full it adds one twice as large. A query tries every layer, so a good
/// guess at the initial capacity pays in speed and memory. Keys that test present take no room.
/// It does not merge, as the same layer of two filters would be overfull once combined.
///
/// ```
/// let mut seen = bloomline::ScalableFilter::new(100, 0.01)?;
/// for id in 0..10_000 {
///     seen.insert(&id)?;
/// }
/// assert!(seen.contains(&42) && seen.health().fpp < 0.01);
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type ScalableFilter = Filter<Scalable>;

/// The layers of a [`ScalableFilter`].
#[derive(Clone)]
pub struct Scalable {
    /// Oldest first, and never empty.
    pub(crate) layers: Vec<Fixed<Blocked>>,
    /// Keys that the newest layer can still take.
    pub(crate) room: u64,
    pub(crate) growth: Growth,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Growth {
    pub(crate) fpp: f64,
    pub(crate) memory_limit: Option<u64>,
}

impl Growth {
    /// Layer i gets 1/10 of the rate times (7/8)^i. The shares sum to 4/5; the rest is for the
    /// luck of the first, small layers.
    fn layer(&self, index: usize, capacity: u64) -> Result<Shape, Error> {
        let share = 0.1 * libm::pow(0.875, index as f64);
        let target = Target::Fpp((self.fpp * share).max(f64::MIN_POSITIVE));
        lanes::BLOCKED
            .size(Request {
                capacity,
                target,
                k: None,
            })
            .map_err(|error| error.for_whole_filter(FilterKind::Scalable, share))
    }

    pub(crate) fn allow(&self, needed: u64) -> Result<(), Error> {
        match self.memory_limit {
            Some(limit) if needed > limit => Err(Error::MemoryLimit { limit, needed }),
            _ => Ok(()),
        }
    }
}

impl Scalable {
    /// Those that do not stay in cache. The smaller ones add up to less than twice the bound.
    #[inline(always)]
    fn large_layers(&self) -> impl Iterator<Item = &Fixed<Blocked>> {
        let large = |layer: &&Fixed<Blocked>| layer.size_in_bytes() > CACHED_BYTES / 4;
        self.layers.iter().rev().take_while(large)
    }

    #[cold]
    fn grow(&mut self) -> Result<(), Error> {
        let newest = self.layers[self.layers.len() - 1].shape;
        let shape = self
            .growth
            .layer(self.layers.len(), newest.capacity.saturating_mul(2))?;
        self.growth
            .allow(self.size_in_bytes() as u64 + shape.size_in_bytes())?;
        self.layers.push(Fixed::zeroed(shape)?);
        self.room = shape.capacity;
        Ok(())
    }
}

impl KindOps for Scalable {
    type Refusal = Error;
    const DEFAULT_KIND: FilterKind = FilterKind::Scalable;

    fn plan(request: Request, options: Options) -> Result<(Shape, Options), Error> {
        let (Target::Fpp(fpp), None) = (request.target, request.k) else {
            let expected = "given by fpp alone, with memory_limit to bound it";
            let given = format_args!("given by bits_per_key, memory or k");
            return Err(Error::invalid(
                "the size of a scalable filter",
                expected,
                given,
            ));
        };
        let growth = Growth {
            fpp: checked_fpp(fpp)?,
            ..options.growth
        };
        let first = growth.layer(0, request.capacity)?;
        growth.allow(first.size_in_bytes())?;
        Ok((first, Options { growth, ..options }))
    }

    fn planned_fpp(mut shape: Shape, Options { growth, .. }: Options, mut keys: u64) -> f64 {
        let mut fpp = 0.0;
        for index in 1.. {
            let next = growth.layer(index, shape.capacity.saturating_mul(2));
            let (true, Ok(next)) = (keys > shape.capacity, next) else {
                break;
            };
            fpp = either(fpp, lanes::BLOCKED.fpp(shape, shape.capacity));
            (shape, keys) = (next, keys - shape.capacity);
        }
        either(fpp, lanes::BLOCKED.fpp(shape, keys))
    }

    fn create(first: Shape, Options { growth, .. }: Options) -> Result<Self, Error> {
        Ok(Self {
            layers: vec![Fixed::zeroed(first)?],
            room: first.capacity,
            growth,
        })
    }

    fn parameters(&self) -> (Shape, Options) {
        (
            self.layers[0].shape,
            Options {
                growth: self.growth,
                ..Options::of(Self::DEFAULT_KIND)
            },
        )
    }

    fn size_in_bytes(&self) -> usize {
        self.layers.iter().map(KindOps::size_in_bytes).sum()
    }

    fn clear(&mut self) {
        self.layers.truncate(1);
        self.layers[0].clear();
        self.room = self.layers[0].shape.capacity;
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        for layer in self.large_layers() {
            layer.prefetch(hash);
        }
    }

    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        for layer in self.large_layers() {
            layer.blocks.locate(simd, chunk);
            layer.blocks.prefetch_chunk(chunk);
        }
    }

    fn capacity(&self) -> u64 {
        self.layers
            .iter()
            .map(|layer| layer.shape.capacity)
            .fold(0, u64::saturating_add)
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        // Leaving early would be a mispredicted branch, and would stop the misses overlapping.
        let mut found = false;
        for layer in &self.layers {
            found |= layer.contains(simd, hash);
        }
        found
    }

    #[inline(always)]
    fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, out: &mut [bool; CHUNK]) {
        *out = [false; CHUNK];
        for layer in &self.layers {
            layer.blocks.locate(simd, chunk);
            simd.pick_rows(layer.rows, chunk);
            simd.mark_keys(
                chunk,
                #[inline(always)]
                |chunk, index| simd.load(layer.blocks.pick_at(chunk, index)),
                out,
            );
        }
    }

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Error> {
        if self.contains(simd, hash) {
            return Ok(A::keep(false));
        }
        if self.room == 0 {
            self.grow()?;
        }
        self.room -= 1;
        let newest = self.layers.last_mut().expect("there is always a layer");
        Ok(A::keep(Blocked::insert(newest, simd, hash)))
    }

    fn health(&self) -> Health {
        let (mut parts, mut keys, mut fpp) = (Vec::new(), 0.0, 0.0);
        for layer in &self.layers {
            let health = Health {
                over_capacity: false,
                ..layer.health()
            };
            // New keys that an older layer took for its own never reached this one.
            keys += health.estimated_keys as f64 / (1.0 - fpp);
            fpp = either(fpp, health.fpp);
            parts.push((health, layer.shape.blocks));
        }
        Health::of_parts(&parts, keys, fpp)
    }
}

impl Builder<ScalableFilter> {
    /// Refuses to grow past `bytes`. Layers double, so up to half of the limit may go unused.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.options.growth.memory_limit = Some(bytes);
        self
    }
}

impl ScalableFilter {
    /// An empty filter whose false-positive probability stays under `fpp` however much it grows.
    ///
    /// # Errors
    ///
    /// If `initial_capacity` is 0, `fpp` is not between 0 and 1 or is out of reach, or the memory
    /// cannot be had.
    pub fn new(initial_capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(initial_capacity).fpp(fpp).build()
    }

    /// Adds `key`, growing if need be.
    ///
    /// # Errors
    ///
    /// As [`try_insert`](Self::try_insert).
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<(), Error> {
        self.try_insert(key)
    }

    /// Adds `key`, and returns whether it tested absent before.
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert).
    #[inline]
    pub fn insert_if_new<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<bool, Error> {
        self.try_insert_if_new(key)
    }

    /// Adds all of `keys`, overlapping their cache misses.
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert). The keys before the first that found no room are added.
    #[inline]
    pub fn insert_many<Q: Key>(&mut self, keys: &[Q]) -> Result<(), Error> {
        self.try_insert_many(keys)
    }

    /// Sets `out[i]` to whether `keys[i]` was new and added, in order.
    ///
    /// # Errors
    ///
    /// As [`insert_many`](Self::insert_many). `out` is `false` for the keys that found no room.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[inline]
    #[track_caller]
    pub fn insert_many_if_new<Q: Key>(
        &mut self,
        keys: &[Q],
        out: &mut [bool],
    ) -> Result<(), Error> {
        self.try_insert_many_if_new(keys, out)
    }

    /// Forgets every key, and frees all layers but the first.
    pub fn clear(&mut self) {
        self.bits.clear();
    }

    /// How many layers it has grown to.
    pub fn layers(&self) -> usize {
        self.bits.layers.len()
    }

    /// Replaces the memory limit, so that a filter that reached it can go on. A limit below its
    /// size only stops it growing.
    pub fn set_memory_limit(&mut self, bytes: Option<u64>) {
        self.bits.growth.memory_limit = bytes;
    }
}
