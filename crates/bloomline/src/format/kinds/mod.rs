//! What each kind puts in a file, and what it accepts from one.

#[cfg(feature = "std")]
mod shared;

use alloc::vec::Vec;

use super::header::{Header, State};
use super::write::Encoder;
use crate::filters::scalable::Growth;
use crate::kind::{Fixed, KindOps, Layout, Scalable};
use crate::sizing::{Shape, checked_fpp};
use crate::storage::Blocks;
use crate::{Error, FilterKind};

/// Gives a file's next array, which has so many blocks.
type NextArray<'a> = &'a mut dyn FnMut(u64) -> Result<Blocks, Error>;

pub(crate) trait Stored: KindOps {
    fn store(&self, encoder: &mut Encoder<'_, '_>) -> Result<(), Error>;

    fn accepts(kind: FilterKind) -> bool {
        kind == Self::DEFAULT_KIND
    }

    /// Refuses what no constructor makes, given shapes that are each valid alone. By default, that
    /// is anything but one array and no state.
    fn check(header: &Header<'_>) -> Result<(), Error> {
        require(
            header.shapes().len() == 1,
            "it should have exactly one array",
        )?;
        require(header.state == State::default(), UNUSED)
    }

    /// Takes what `check` has passed.
    fn restore(header: &Header<'_>, next_array: NextArray<'_>) -> Result<Self, Error>;
}

const UNUSED: &str = "an unused field of its header is not zero";

fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds {
        Ok(())
    } else {
        Err(Error::damaged(otherwise))
    }
}

fn first_shape(header: &Header<'_>) -> Shape {
    header
        .shapes()
        .next()
        .expect("it was checked to have an array")
}

impl<L: Layout> Stored for Fixed<L> {
    fn store(&self, encoder: &mut Encoder<'_, '_>) -> Result<(), Error> {
        encoder.header(State::default(), &[self.shape])?;
        encoder.blocks(&self.blocks)
    }

    fn restore(header: &Header<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        let shape = first_shape(header);
        Ok(Self::new(shape, next_array(shape.blocks)?))
    }
}

impl Stored for Scalable {
    fn store(&self, encoder: &mut Encoder<'_, '_>) -> Result<(), Error> {
        let Growth { fpp, memory_limit } = self.growth;
        let state = [
            fpp.to_bits(),
            self.room,
            memory_limit.unwrap_or(u64::MAX),
            0,
            0,
        ];
        encoder.header(
            state,
            &Vec::from_iter(self.layers.iter().map(|layer| layer.shape)),
        )?;
        self.layers
            .iter()
            .try_for_each(|layer| encoder.blocks(&layer.blocks))
    }

    fn check(header: &Header<'_>) -> Result<(), Error> {
        let [fpp, room, _, unused @ ..] = header.state;
        checked_fpp(f64::from_bits(fpp)).map_err(Error::damaged)?;
        let mut pairs = header.shapes().zip(header.shapes().skip(1));
        let doubles =
            pairs.all(|(older, newer)| older.capacity.checked_mul(2) == Some(newer.capacity));
        require(doubles, "its layers do not double in capacity")?;
        let fits = header
            .shapes()
            .next_back()
            .is_some_and(|newest| room <= newest.capacity);
        require(fits, "it has no layer with the room that it claims")?;
        // Otherwise a tiny file could make the next insert allocate a vast layer.
        let plausible = header
            .shapes()
            .all(|layer| layer.capacity / layer.blocks <= 512);
        require(plausible, "a layer is too small for its capacity")?;
        require(unused == [0; 2], UNUSED)
    }

    fn restore(header: &Header<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        let [fpp, room, limit, ..] = header.state;
        let layers = header
            .shapes()
            .map(|shape| Ok(Fixed::new(shape, next_array(shape.blocks)?)));
        Ok(Self {
            layers: layers.collect::<Result<_, Error>>()?,
            room,
            growth: Growth {
                fpp: f64::from_bits(fpp),
                memory_limit: (limit != u64::MAX).then_some(limit),
            },
        })
    }
}

#[cfg(feature = "std")]
mod dynamic {
    use super::*;
    use crate::filters::dynamic::{OneOf, with_bits, with_type};
    use crate::kind::{Blocked, Classic, Compact, Counting, Dynamic, Rotating, Shared};

    impl Stored for Dynamic {
        fn store(&self, encoder: &mut Encoder<'_, '_>) -> Result<(), Error> {
            with_bits!(&self.0, bits => bits.store(encoder))
        }

        fn accepts(_: FilterKind) -> bool {
            true
        }

        fn check(header: &Header<'_>) -> Result<(), Error> {
            with_type!(header.kind, K => K::check(header))
        }

        fn restore(header: &Header<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
            Ok(Self(
                with_type!(header.kind, K => K::restore(header, next_array)?.into()),
            ))
        }
    }
}
