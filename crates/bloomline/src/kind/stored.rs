//! What a kind puts in a file, and what it accepts from one.

use super::{Model, Shape};
use crate::simd::Block;
use crate::storage::Blocks;
use crate::{Error, FilterKind};

pub(crate) trait Stored: Sized {
    fn store(&self, sink: &mut dyn Sink) -> Result<(), Error>;

    /// Refuses what no constructor makes, before it asks for any array.
    fn restore(saved: &Saved<'_>, next_array: NextArray<'_>) -> Result<Self, Error>;
}

/// A kind that can be read in place.
pub(crate) trait Viewable: Stored {}

/// Words whose meaning depends on the kind.
pub(crate) type State = [u64; 5];

/// Gives a file's next array, which has so many blocks.
pub(crate) type NextArray<'a> = &'a mut dyn FnMut(u64) -> Result<Blocks, Error>;

/// Takes a kind's header fields, and then its blocks in order.
pub(crate) trait Sink {
    fn header(&mut self, state: State, shapes: &[Shape]) -> Result<(), Error>;

    fn blocks(&mut self, blocks: &[Block]) -> Result<(), Error>;
}

/// A kind's part of a header.
pub(crate) struct Saved<'a> {
    pub(crate) kind: FilterKind,
    pub(crate) layout: u32,
    pub(crate) state: State,
    pub(crate) arrays: &'a [[[u8; 8]; 3]],
}

pub(crate) const UNUSED: &str = "an unused field of its header is not zero";

impl Saved<'_> {
    pub(crate) fn shapes(&self) -> impl ExactSizeIterator<Item = Shape> + DoubleEndedIterator {
        self.arrays.iter().map(|words| {
            let [capacity, blocks, k] = words.map(u64::from_le_bytes);
            Shape {
                layout: self.layout,
                ..Shape::new(capacity, k as u32, blocks)
            }
        })
    }

    /// Passes if it is of the `expected` kind, and each array is one that `model` could have sized.
    pub(super) fn check(&self, expected: FilterKind, model: &Model) -> Result<(), Error> {
        let found = self.kind;
        if found != expected {
            return Err(Error::WrongKind { expected, found });
        }
        (self.shapes()).try_for_each(|shape| model.check(shape).map_err(Error::damaged))
    }

    /// The shape of a kind that has one array and no state.
    pub(super) fn only_array(&self, model: &Model) -> Result<Shape, Error> {
        self.check(model.kind, model)?;
        let only = self.shapes().next().filter(|_| self.arrays.len() == 1);
        let only = only.ok_or_else(|| Error::damaged("it should have exactly one array"))?;
        require(self.state == State::default(), UNUSED).map(|()| only)
    }
}

pub(crate) fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    holds.then_some(()).ok_or_else(|| Error::damaged(otherwise))
}
