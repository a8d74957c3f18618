//! Blocked filters in layers, each with twice the capacity of the last and a tighter rate.
//!
//! A key is present if it is in any layer, and a new one goes in the newest.

use alloc::vec;
use alloc::vec::Vec;

use super::collect::by_inserting;
use super::{
    Blocked, Build, Cells, Collected, Fixed, Insert, NextArray, Probe, Request, Saved, Shape, Sink,
    Stored, Target, UNUSED, Viewable, checked_fpp, either, require,
};
use crate::batch::{Answer, Prefetch};
use crate::simd::{BIT, CHUNK, Chunk, ChunkSimd, Lanes, Simd};
use crate::storage::CACHED_BYTES;
use crate::{Error, FilterKind, Health};

/// The layers of a [`ScalableFilter`](crate::ScalableFilter).
#[derive(Clone)]
pub struct Scalable {
    /// Oldest first, and never empty.
    pub(crate) layers: Vec<Fixed<Blocked>>,
    /// Keys that the newest layer can still take.
    room: u64,
    pub(crate) growth: Growth,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Growth {
    fpp: f64,
    pub(crate) memory_limit: Option<u64>,
}

impl Growth {
    /// Layer i gets 1/10 of the rate times (7/8)^i. The shares sum to 4/5; the rest is for the
    /// luck of the first, small layers.
    fn layer(&self, index: usize, capacity: u64) -> Result<Shape, Error> {
        let share = 0.1 * libm::pow(0.875, index as f64);
        let target = Target::Fpp((self.fpp * share).max(f64::MIN_POSITIVE));
        let shape = Blocked::MODEL.size(Request {
            capacity,
            target,
            k: None,
            layout: None,
            quick_integers: false,
        });
        shape.map_err(|error| error.for_whole_filter(FilterKind::Scalable, share))
    }

    /// `first` and the layers after it, for as long as there can be another.
    pub(crate) fn layers_from(self, first: Shape) -> impl Iterator<Item = Shape> {
        let mut index = 0;
        core::iter::successors(Some(first), move |last| {
            index += 1;
            self.layer(index, last.capacity.checked_mul(2)?).ok()
        })
    }

    fn allow(&self, needed: u64) -> Result<(), Error> {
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
        let capacity = newest.capacity.saturating_mul(2);
        let shape = self.growth.layer(self.layers.len(), capacity)?;
        let needed = self.size_in_bytes() as u64 + shape.size_in_bytes();
        self.growth.allow(needed)?;
        self.layers.push(Fixed::create(shape, ())?);
        self.room = shape.capacity;
        Ok(())
    }

    pub(crate) fn clear(&mut self) {
        self.layers.truncate(1);
        self.layers[0].clear();
        self.room = self.layers[0].shape.capacity;
    }
}

impl Prefetch for Scalable {
    fn size_in_bytes(&self) -> usize {
        self.layers.iter().map(Prefetch::size_in_bytes).sum()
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
            simd.locate(layer.blocks.count(), chunk);
            layer.blocks.prefetch_chunk(chunk);
        }
    }
}

impl Probe for Scalable {
    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        // Leaving early would be a mispredicted branch, and would stop the misses overlapping.
        let mut found = false;
        for layer in &self.layers {
            let mask = layer.layout.rows.mask(simd, BIT, hash);
            found |= simd.load(layer.blocks.pick(hash)).covers(mask);
        }
        found
    }

    #[inline(always)]
    fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, out: &mut [bool; CHUNK]) {
        *out = [false; CHUNK];
        for layer in &self.layers {
            simd.locate(layer.blocks.count(), chunk);
            simd.pick_rows(layer.layout.rows.patterns, chunk);
            simd.mark_keys(
                chunk,
                #[inline(always)]
                |chunk, index| simd.load(layer.blocks.pick_at(chunk, index)),
                out,
            );
        }
    }
}

impl Insert for Scalable {
    type Refusal = Error;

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
        Ok(newest.insert(simd, hash)?)
    }
}

impl Build for Scalable {
    type Options = Growth;

    fn kind(_: Growth) -> FilterKind {
        FilterKind::Scalable
    }

    fn plan(request: Request, mut growth: Growth) -> Result<(Shape, Growth), Error> {
        let (Target::Fpp(fpp), None) = (request.target, request.k) else {
            let name = "the size of a scalable filter";
            let expected = "given by fpp alone, with memory_limit to bound it";
            let given = format_args!("given by bits_per_key, memory or k");
            return Err(Error::invalid(name, expected, given));
        };
        growth.fpp = checked_fpp(fpp)?;
        let first = growth.layer(0, request.capacity)?;
        growth.allow(first.size_in_bytes())?;
        Ok((first, growth))
    }

    fn planned_fpp(first: Shape, growth: Growth, mut keys: u64) -> f64 {
        let (mut shape, mut fpp) = (first, 0.0);
        for next in growth.layers_from(first).skip(1) {
            if keys <= shape.capacity {
                break;
            }
            fpp = either(fpp, Blocked::MODEL.fpp(shape, shape.capacity));
            (shape, keys) = (next, keys - shape.capacity);
        }
        either(fpp, Blocked::MODEL.fpp(shape, keys))
    }

    fn target_fpp(_: Shape, growth: Growth) -> f64 {
        growth.fpp
    }

    fn create(first: Shape, growth: Growth) -> Result<Self, Error> {
        Ok(Self {
            layers: vec![Fixed::create(first, ())?],
            room: first.capacity,
            growth,
        })
    }

    fn collect(keys: Collected, growth: Growth) -> Result<Self, Error> {
        by_inserting(keys, growth)
    }

    fn parameters(&self) -> (Shape, Growth) {
        (self.layers[0].shape, self.growth)
    }

    fn capacity(&self) -> u64 {
        let capacities = self.layers.iter().map(Build::capacity);
        capacities.fold(0, u64::saturating_add)
    }

    fn health(&self) -> Health {
        let (mut parts, mut keys, mut fpp) = (Vec::new(), 0.0, 0.0);
        for layer in &self.layers {
            let mut health = layer.health();
            health.over_capacity = false;
            // New keys that an older layer took for its own never reached this one.
            keys += health.estimated_keys as f64 / (1.0 - fpp);
            fpp = either(fpp, health.fpp);
            parts.push((health, layer.shape.blocks));
        }
        Health::of_parts(&parts, keys, fpp)
    }
}

impl Stored for Scalable {
    fn store(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        let limit = self.growth.memory_limit.unwrap_or(u64::MAX);
        let shapes = Vec::from_iter(self.layers.iter().map(|layer| layer.shape));
        sink.header([self.growth.fpp.to_bits(), self.room, limit, 0, 0], &shapes)?;
        (self.layers.iter()).try_for_each(|layer| sink.blocks(&layer.blocks))
    }

    fn restore(saved: &Saved<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        saved.check(FilterKind::Scalable, &Blocked::MODEL)?;
        let [fpp, room, limit, unused @ ..] = saved.state;
        let fpp = checked_fpp(f64::from_bits(fpp)).map_err(Error::damaged)?;
        let mut pairs = saved.shapes().zip(saved.shapes().skip(1));
        let doubles = pairs.all(|(old, new)| old.capacity.checked_mul(2) == Some(new.capacity));
        require(doubles, "its layers do not double in capacity")?;
        let newest = saved.shapes().next_back();
        let fits = newest.is_some_and(|newest| room <= newest.capacity);
        require(fits, "it has no layer with the room that it claims")?;
        // Otherwise a tiny file could make the next insert allocate a vast layer.
        let plausible = (saved.shapes()).all(|layer| layer.capacity / layer.blocks <= 512);
        require(plausible, "a layer is too small for its capacity")?;
        require(unused == [0; 2], UNUSED)?;

        let layer = |shape: Shape| Ok(Fixed::new(shape, next_array(shape.blocks)?));
        let memory_limit = (limit != u64::MAX).then_some(limit);
        Ok(Self {
            layers: saved.shapes().map(layer).collect::<Result<_, Error>>()?,
            room,
            growth: Growth { fpp, memory_limit },
        })
    }
}

impl Viewable for Scalable {}
