//! A ring of concurrent filters, of which the oldest is emptied to become the newest.
//!
//! A key is present if it is in any bucket, and every insert goes in the newest.

mod clock;
mod estimates;
#[cfg(test)]
mod model_check;
mod ring;
mod tally;
mod timekeeping;
mod window;
pub(super) mod wipes;

use core::ops::RangeBounds;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed, fence};
use core::time::Duration;
use std::vec::Vec;

pub use clock::Clock;
use clock::Time;
use ring::Bucket;
pub use ring::Rotating;
use tally::Tally;
pub(crate) use window::Window;

use super::collect::by_inserting;
use super::{
    Atomic, Blocked, Build, Cells, Collected, Fixed, NextArray, Probe, Request, Saved, Shape,
    Shared, SharedInsert, Sink, Stored, Target, UNUSED, checked_fpp, claim_key, either, require,
    store_shared,
};
use crate::batch::{Answer, Prefetch};
use crate::simd::{BIT, Block, CHUNK, Chunk, ChunkSimd, Lanes, Simd, prefetch};
use crate::storage::{AtomicBlocks, Blocks, CACHED_BYTES};
use crate::{Ability, Error, FilterKind, Health};

impl Prefetch for Shared<Rotating> {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        let (shape, window) = self.parameters();
        Self::planned_size(shape, window) as usize
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        for bucket in &self.0.buckets {
            prefetch(bucket.keys.blocks.pick(hash));
        }
    }

    /// The buckets have one shape, so a key has the same place and row in them all.
    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        let Atomic { layout, shape, .. } = self.0.buckets[0].keys;
        simd.locate(shape.blocks as usize, chunk);
        simd.pick_rows(layout.rows.patterns, chunk);
        if shape.size_in_bytes() * self.0.buckets.len() as u64 > CACHED_BYTES as u64 {
            for bucket in &self.0.buckets {
                bucket.keys.blocks.prefetch_chunk(chunk);
            }
        }
    }
}

impl Probe for Shared<Rotating> {
    #[inline(always)]
    fn before_reading(&self) {
        self.0.keep_time_to_read();
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        let mask = self.0.buckets[0].keys.layout.rows.mask(simd, BIT, hash);
        self.0.wipes.undisturbed(
            #[inline(always)]
            || {
                let mut found = false;
                for Bucket { keys, .. } in &self.0.buckets {
                    found |= simd.load_shared(keys.blocks.pick(hash)).covers(mask);
                }
                found
            },
        )
    }

    #[inline(always)]
    fn contains_chunk<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk, out: &mut [bool; CHUNK]) {
        self.0.wipes.undisturbed(
            #[inline(always)]
            || {
                *out = [false; CHUNK];
                for Bucket { keys, .. } in &self.0.buckets {
                    simd.mark_keys(
                        chunk,
                        #[inline(always)]
                        |chunk, index| simd.load_shared(keys.blocks.pick_at(chunk, index)),
                        out,
                    );
                }
            },
        );
    }
}

impl SharedInsert for Shared<Rotating> {
    #[inline(always)]
    fn before_writing(&self) {
        self.0.keep_time_to_write();
    }

    #[inline(always)]
    fn insert_shared<S: Simd, A: Answer>(&self, simd: S, hash: u64) -> A {
        let is_new = A::WANTED
            && claim_key(
                self,
                simd,
                hash,
                #[inline(always)]
                || self.0.newest().set(simd, hash),
            );
        // A key that tests present is inserted too, to keep it longer.
        if !is_new {
            self.0.newest().set(simd, hash);
        }
        A::keep(is_new)
    }

    fn clear(&self) {
        self.0.reset();
    }
}

impl Build for Shared<Rotating> {
    type Options = Window;

    fn kind(_: Window) -> FilterKind {
        FilterKind::Rotating
    }

    fn plan(request: Request, window: Window) -> Result<(Shape, Window), Error> {
        window.check()?;
        let share = 1.0 / f64::from(window.buckets);
        let target = match request.target {
            Target::Fpp(fpp) => Target::Fpp((checked_fpp(fpp)? * share).max(f64::MIN_POSITIVE)),
            Target::Memory(bytes) => match bytes / u64::from(window.buckets) / Block::BYTES {
                0 | 1 => Err(Error::invalid(
                    "memory",
                    "at least 128 bytes a bucket",
                    bytes,
                ))?,
                blocks => Target::Memory((blocks - Tally::blocks_beside(blocks)) * Block::BYTES),
            },
            per_key @ Target::BitsPerKey(_) => per_key,
        };
        let shape = Blocked::MODEL.size(Request { target, ..request });
        let shape = shape.map_err(|error| error.for_whole_filter(FilterKind::Rotating, share))?;
        Ok((shape, window))
    }

    #[inline(always)]
    fn planned_size(shape: Shape, window: Window) -> u64 {
        let tally = Tally::shape_beside(shape, window.buckets);
        (shape.size_in_bytes() + tally.size_in_bytes()) * u64::from(window.buckets)
    }

    fn planned_fpp(shape: Shape, window: Window, keys: u64) -> f64 {
        core::iter::repeat_n(Blocked::MODEL.fpp(shape, keys), window.buckets as usize)
            .fold(0.0, either)
    }

    fn create(shape: Shape, window: Window) -> Result<Self, Error> {
        // Each bucket alone might be granted where all of them cannot be had.
        Blocks::zeroed(Self::planned_size(shape, window) / Block::BYTES)?;
        let buckets = buckets_of(shape, window, &mut Blocks::zeroed)?;
        Ok(Self(Rotating::new(
            buckets,
            window,
            Time::new(window.clock),
        )))
    }

    fn collect(keys: Collected, window: Window) -> Result<Self, Error> {
        by_inserting(keys, window)
    }

    #[inline(always)]
    fn parameters(&self) -> (Shape, Window) {
        (self.0.buckets[0].keys.shape, self.0.window)
    }

    #[inline(always)]
    fn awaits_time(&self) -> bool {
        self.0.awaits_time()
    }

    fn health(&self) -> Health {
        self.0.paused(estimates::health)
    }

    fn health_of_fullest_array(&self) -> Health {
        self.0.keep_time_to_read();
        let each = self.0.buckets.iter().map(|bucket| bucket.keys.health());
        (each.max_by_key(|health| health.estimated_keys)).expect("it has a bucket")
    }

    fn is_empty(&self) -> bool {
        let mut words = (self.0.buckets.iter()).flat_map(|bucket| bucket.keys.blocks.words());
        words.all(|word| word.load(Relaxed) == 0)
    }
}

fn buckets_of(shape: Shape, window: Window, array: NextArray<'_>) -> Result<Vec<Bucket>, Error> {
    let bucket = |_| {
        let keys = array(shape.blocks)?;
        if !keys.is_owned() {
            return Err(FilterKind::Rotating.cannot(Ability::Map));
        }
        let keys = Atomic::new(Fixed::new(shape, keys));
        let shape = Tally::shape_beside(shape, window.buckets);
        let blocks = AtomicBlocks::new(array(shape.blocks)?);
        let tally = Tally { blocks, shape };
        Ok(Bucket { keys, tally })
    };
    (0..window.buckets).map(bucket).collect()
}

impl Rotating {
    pub(crate) fn estimated_keys(&self, ages: impl RangeBounds<u32>) -> u64 {
        self.paused(|buckets| {
            let chosen = (0..).zip(buckets).filter(|(age, _)| ages.contains(age));
            let chosen = Vec::from_iter(chosen.map(|(_, &bucket)| bucket));
            estimates::distinct_keys(&chosen).round() as u64
        })
    }
}

impl Stored for Shared<Rotating> {
    fn store(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        let (
            keys,
            Window {
                buckets, length, ..
            },
        ) = self.parameters();
        let tally = Tally::shape_beside(keys, buckets);
        let nanos = length.map_or(0, |length| length.as_nanos() as u64);
        let moment = self.0.moment();
        let [tick, clock] = moment.time.to_words();
        let shapes = [keys, tally].repeat(buckets as usize);
        sink.header([nanos, tick, clock, 0, 0], &shapes)?;
        for age in 0..buckets as usize {
            store_shared(sink, keys, |range| {
                moment.read(age, |bucket| bucket.keys.blocks.copy(range))
            })?;
            store_shared(sink, tally, |range| {
                moment.read(age, |bucket| bucket.tally.blocks.copy(range))
            })?;
        }
        Ok(())
    }

    fn restore(saved: &Saved<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        saved.check(FilterKind::Rotating, &Blocked::MODEL)?;
        let [nanos, tick, clock, unused @ ..] = saved.state;
        let window = Window {
            buckets: saved.shapes().len() as u32 / 2,
            length: (nanos != 0).then(|| Duration::from_nanos(nanos)),
            clock: None,
        };
        window.check().map_err(Error::damaged)?;
        let keys = saved.shapes().next().expect("it has a bucket");
        let pair = [keys, Tally::shape_beside(keys, window.buckets)];
        let alike = saved.shapes().eq(pair.repeat(window.buckets as usize));
        require(alike, "its buckets differ in shape")?;
        require(
            unused == [0; 2] && (nanos != 0 || tick | clock == 0),
            UNUSED,
        )?;
        let time = Time::from_words([tick, clock]).ok_or_else(|| Error::damaged(UNUSED))?;
        let buckets = buckets_of(keys, window, next_array)?;
        Ok(Self(Rotating::new(buckets, window, time)))
    }
}
