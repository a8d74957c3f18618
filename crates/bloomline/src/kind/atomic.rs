//! A fixed layout's array, on atomics. How threads test and set a key is in that layout's file.

use core::ops::Range;
use std::vec::Vec;

use super::{
    Build, Collected, Fixed, Layout, NextArray, Request, Saved, Shape, Shared, Sink, State, Stored,
};
use crate::simd::Block;
use crate::storage::{AtomicBlocks, STEP, SharedWords};
use crate::{Error, FilterKind, Health};

/// An array in the layout `L` that threads share.
#[derive(Clone)]
pub struct Atomic<L> {
    pub(crate) blocks: AtomicBlocks,
    pub(crate) layout: L,
    pub(crate) shape: Shape,
}

impl<L: Layout> Atomic<L> {
    pub(crate) fn new(
        Fixed {
            blocks,
            layout,
            shape,
        }: Fixed<L>,
    ) -> Self {
        let blocks = AtomicBlocks::new(blocks);
        Self {
            blocks,
            layout,
            shape,
        }
    }

    pub(crate) fn block(&self, index: usize) -> Block {
        self.blocks.blocks()[index].read()
    }

    pub(super) fn health(&self) -> Health {
        L::health(self.shape, |index| self.block(index))
    }
}

impl<L: Layout> Build for Shared<Atomic<L>> {
    type Options = ();

    fn kind((): ()) -> FilterKind {
        L::MODEL.kind
    }

    fn plan(request: Request, (): ()) -> Result<(Shape, ()), Error> {
        Fixed::<L>::plan(request, ())
    }

    fn planned_fpp(shape: Shape, (): (), keys: u64) -> f64 {
        L::fpp(shape, keys)
    }

    fn create(shape: Shape, (): ()) -> Result<Self, Error> {
        Fixed::create(shape, ()).map(Atomic::new).map(Self)
    }

    fn collect(keys: Collected, (): ()) -> Result<Self, Error> {
        let array = Fixed::collect(keys, ())?;
        Ok(Self(Atomic::new(array)))
    }

    fn parameters(&self) -> (Shape, ()) {
        (self.0.shape, ())
    }

    fn health(&self) -> Health {
        self.0.health()
    }
}

impl<L: Layout> Stored for Shared<Atomic<L>> {
    fn store(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        sink.header(State::default(), &[self.0.shape])?;
        store_shared(sink, self.0.shape, |range| self.0.blocks.copy(range))
    }

    fn restore(saved: &Saved<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        Ok(Self(Atomic::new(Fixed::restore(saved, next_array)?)))
    }
}

/// Saves an array that threads may be writing, where `copy` gives each range of its blocks.
pub(crate) fn store_shared(
    sink: &mut dyn Sink,
    shape: Shape,
    copy: impl Fn(Range<usize>) -> Vec<Block>,
) -> Result<(), Error> {
    let (count, step) = (shape.blocks as usize, STEP / size_of::<Block>());
    let mut starts = (0..count).step_by(step);
    starts.try_for_each(|start| sink.blocks(&copy(start..count.min(start + step))))
}
