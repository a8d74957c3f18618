//! Blocked filters in layers, each with twice the capacity of the last and a tighter rate.

use alloc::vec;
use alloc::vec::Vec;

use super::blocked::Blocked;
use super::fixed::{Fixed, Placement};
use crate::health::either;
use crate::kernel::Simd;
use crate::kind::Engine;
use crate::pipeline::{self, Answer, CACHED_BYTES, Memory, Probe};
use crate::sizing::{Model, Request, Shape, Target, checked_fpp};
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
        Blocked::MODEL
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
    #[cold]
    fn grow(&mut self) -> Result<(), Error> {
        let newest = self.layers[self.layers.len() - 1].shape;
        let shape = self
            .growth
            .layer(self.layers.len(), newest.capacity.saturating_mul(2))?;
        self.growth
            .allow(self.size_in_bytes() as u64 + shape.size_in_bytes())?;
        self.layers.push(Fixed::create(shape, ())?);
        self.room = shape.capacity;
        Ok(())
    }
}

impl Memory for Scalable {
    fn size_in_bytes(&self) -> usize {
        self.layers.iter().map(Memory::size_in_bytes).sum()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        let large = |layer: &&Fixed<Blocked>| layer.size_in_bytes() > CACHED_BYTES / 2;
        for layer in self.layers.iter().rev().take_while(large) {
            layer.prefetch(hash);
        }
    }
}

impl Engine for Scalable {
    const KIND: FilterKind = FilterKind::Scalable;
    const MODEL: Model = Blocked::MODEL;
    type Options = Growth;

    fn plan(request: Request, growth: Growth) -> Result<(Shape, Growth), Error> {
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
            ..growth
        };
        let first = growth.layer(0, request.capacity)?;
        growth.allow(first.size_in_bytes())?;
        Ok((first, growth))
    }

    fn planned_fpp(mut shape: Shape, growth: Growth, mut keys: u64) -> f64 {
        let mut fpp = 0.0;
        for index in 1.. {
            let next = growth.layer(index, shape.capacity.saturating_mul(2));
            let (true, Ok(next)) = (keys > shape.capacity, next) else {
                break;
            };
            fpp = either(fpp, Self::MODEL.fpp(shape, shape.capacity));
            (shape, keys) = (next, keys - shape.capacity);
        }
        either(fpp, Self::MODEL.fpp(shape, keys))
    }

    fn create(first: Shape, growth: Growth) -> Result<Self, Error> {
        Ok(Self {
            layers: vec![Fixed::create(first, ())?],
            room: first.capacity,
            growth,
        })
    }

    fn design(&self) -> (Shape, Growth) {
        (self.layers[0].shape, self.growth)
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
        self.options.memory_limit = Some(bytes);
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
    /// [`Error::MemoryLimit`] or [`Error::OutOfMemory`] if it cannot grow, or
    /// [`Error::FppOutOfReach`] if the next layer's rate would be below a blocked filter's reach.
    /// The key is not added, and the filter keeps all it had.
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<(), Error> {
        self.insert_if_new(key).map(drop)
    }

    /// Adds `key`, and returns whether it tested absent before.
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert).
    #[inline]
    pub fn insert_if_new<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<bool, Error> {
        let mut outcome = Ok(());
        let probe = Insert {
            engine: &mut self.engine,
            outcome: &mut outcome,
        };
        let is_new = pipeline::one(self.kernel, probe, key.hash_key(&self.hasher));
        outcome.map(|()| is_new)
    }

    /// Adds all of `keys`, overlapping their cache misses.
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert). The keys before the first that found no room are added.
    #[inline]
    pub fn insert_many<Q: Key>(&mut self, keys: &[Q]) -> Result<(), Error> {
        self.insert_and_answer(keys, pipeline::unwanted(keys.len()))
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
        self.insert_and_answer(keys, out)
    }

    /// Forgets every key, and frees all layers but the first.
    pub fn clear(&mut self) {
        let Scalable { layers, room, .. } = &mut self.engine;
        layers.truncate(1);
        layers[0].blocks.bytes_mut().fill(0);
        *room = layers[0].shape.capacity;
    }

    /// How many layers it has grown to.
    pub fn layers(&self) -> usize {
        self.engine.layers.len()
    }

    /// Replaces the memory limit, so that a filter that reached it can go on. A limit below its
    /// size only stops it growing.
    pub fn set_memory_limit(&mut self, bytes: Option<u64>) {
        self.engine.growth.memory_limit = bytes;
    }

    #[inline]
    #[track_caller]
    fn insert_and_answer(
        &mut self,
        keys: &[impl Key],
        out: &mut [impl Answer],
    ) -> Result<(), Error> {
        let mut outcome = Ok(());
        let probe = Insert {
            engine: &mut self.engine,
            outcome: &mut outcome,
        };
        pipeline::many(self.kernel, probe, &self.hasher, keys, out);
        outcome
    }
}

struct Insert<'a> {
    engine: &'a mut Scalable,
    outcome: &'a mut Result<(), Error>,
}

impl Probe for Insert<'_> {
    type Memory = Scalable;

    #[inline(always)]
    fn memory(&self) -> &Scalable {
        self.engine
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> bool {
        let engine = &mut *self.engine;
        if engine.contains(simd, hash) {
            return false;
        }
        if engine.room == 0 {
            if self.outcome.is_ok() {
                *self.outcome = engine.grow();
            }
            if self.outcome.is_err() {
                return false;
            }
        }
        engine.room -= 1;
        Blocked::insert(
            engine.layers.last_mut().expect("there is always a layer"),
            simd,
            hash,
        )
    }
}
