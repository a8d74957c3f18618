//! What each kind puts in a file, and what it accepts from one.

use core::time::Duration;
use std::vec::Vec;

use super::header::State;
use crate::Error;
use crate::filters::rotating::{Bucket, Window};
use crate::filters::scalable::Growth;
use crate::filters::tally::Tally;
use crate::kind::{Concurrent, Engine, Fixed, Layout, Rotating, Scalable, Shared};
use crate::sizing::{Shape, checked_fpp};
use crate::storage::{AtomicBlocks, Blocks};

/// An array on its way to a file.
pub(crate) enum Source<'a> {
    Plain(&'a Blocks),
    Atomic(&'a AtomicBlocks),
}

pub(crate) trait Stored: Engine {
    fn store<R>(&self, write: impl FnOnce(State, &[(Shape, Source<'_>)]) -> R) -> R;

    /// Refuses what no constructor makes, given shapes that are each valid alone. By default, that
    /// is anything but one array and no state.
    fn check(state: State, shapes: &[Shape]) -> Result<(), Error> {
        require(shapes.len() == 1, "it should have exactly one array")?;
        require(state == State::default(), UNUSED)
    }

    /// Takes what `check` has passed.
    fn restore(state: State, arrays: Vec<(Shape, Blocks)>) -> Self;
}

const UNUSED: &str = "an unused field of its header is not zero";

fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds {
        Ok(())
    } else {
        Err(Error::damaged(otherwise))
    }
}

impl<L: Layout> Stored for Fixed<L> {
    fn store<R>(&self, write: impl FnOnce(State, &[(Shape, Source<'_>)]) -> R) -> R {
        write(
            State::default(),
            &[(self.shape, Source::Plain(&self.blocks))],
        )
    }

    fn restore(_: State, mut arrays: Vec<(Shape, Blocks)>) -> Self {
        let (shape, blocks) = arrays.remove(0);
        Self::new(shape, blocks)
    }
}

impl Stored for Shared<Concurrent> {
    fn store<R>(&self, write: impl FnOnce(State, &[(Shape, Source<'_>)]) -> R) -> R {
        write(
            State::default(),
            &[(self.0.shape, Source::Atomic(&self.0.blocks))],
        )
    }

    fn restore(_: State, mut arrays: Vec<(Shape, Blocks)>) -> Self {
        let (shape, blocks) = arrays.remove(0);
        Self(Concurrent::new(shape, blocks))
    }
}

impl Stored for Scalable {
    fn store<R>(&self, write: impl FnOnce(State, &[(Shape, Source<'_>)]) -> R) -> R {
        let Growth { fpp, memory_limit } = self.growth;
        let layers = self
            .layers
            .iter()
            .map(|layer| (layer.shape, Source::Plain(&layer.blocks)));
        let state = [
            fpp.to_bits(),
            self.room,
            memory_limit.unwrap_or(u64::MAX),
            0,
            0,
        ];
        write(state, &layers.collect::<Vec<_>>())
    }

    fn check([fpp, room, _, unused @ ..]: State, layers: &[Shape]) -> Result<(), Error> {
        checked_fpp(f64::from_bits(fpp)).map_err(Error::damaged)?;
        let doubles = |pair: &[Shape]| pair[0].capacity.checked_mul(2) == Some(pair[1].capacity);
        require(
            layers.windows(2).all(doubles),
            "its layers do not double in capacity",
        )?;
        let fits = layers.last().is_some_and(|newest| room <= newest.capacity);
        require(fits, "it has no layer with the room that it claims")?;
        // Otherwise a tiny file could make the next insert allocate a vast layer.
        let plausible = |layer: &Shape| layer.capacity / layer.blocks <= 512;
        require(
            layers.iter().all(plausible),
            "a layer is too small for its capacity",
        )?;
        require(unused == [0; 2], UNUSED)
    }

    fn restore([fpp, room, limit, ..]: State, arrays: Vec<(Shape, Blocks)>) -> Self {
        let layers = arrays
            .into_iter()
            .map(|(shape, blocks)| Fixed::new(shape, blocks))
            .collect();
        let memory_limit = (limit != u64::MAX).then_some(limit);
        Self {
            layers,
            room,
            growth: Growth {
                fpp: f64::from_bits(fpp),
                memory_limit,
            },
        }
    }
}

impl Stored for Shared<Rotating> {
    fn store<R>(&self, write: impl FnOnce(State, &[(Shape, Source<'_>)]) -> R) -> R {
        let nanos = self
            .design()
            .1
            .length
            .map_or(0, |length| length.as_nanos() as u64);
        self.0.paused(|buckets, tick| {
            let arrays = buckets.iter().flat_map(|Bucket { keys, tally }| {
                [
                    (keys.shape, Source::Atomic(&keys.blocks)),
                    (tally.shape, Source::Atomic(&tally.blocks)),
                ]
            });
            write([nanos, tick, 0, 0, 0], &arrays.collect::<Vec<_>>())
        })
    }

    fn check([nanos, tick, unused @ ..]: State, arrays: &[Shape]) -> Result<(), Error> {
        let window = stored_window(nanos, arrays.len());
        window.check().map_err(Error::damaged)?;
        let bucket = [arrays[0], Tally::shape_beside(arrays[0], window.buckets)];
        require(
            arrays.chunks(2).all(|pair| pair == bucket),
            "its buckets differ in shape",
        )?;
        require(unused == [0; 3] && (nanos != 0 || tick == 0), UNUSED)
    }

    fn restore([nanos, tick, ..]: State, arrays: Vec<(Shape, Blocks)>) -> Self {
        let window = stored_window(nanos, arrays.len());
        let mut arrays = arrays.into_iter();
        let ring = core::iter::from_fn(|| {
            let keys = arrays
                .next()
                .map(|(shape, blocks)| Concurrent::new(shape, blocks))?;
            let (shape, blocks) = arrays.next()?;
            Some(Bucket {
                keys,
                tally: Tally {
                    blocks: AtomicBlocks::new(blocks),
                    shape,
                },
            })
        });
        Self(Rotating::new(ring.collect(), window, tick))
    }
}

fn stored_window(nanos: u64, arrays: usize) -> Window {
    Window {
        buckets: arrays as u32 / 2,
        length: (nanos != 0).then(|| Duration::from_nanos(nanos)),
    }
}
