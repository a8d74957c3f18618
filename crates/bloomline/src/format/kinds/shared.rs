//! The kinds whose bits may change while they are saved.

use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use std::vec::Vec;

use super::{Encoder, Header, NextArray, State, Stored, UNUSED, first_shape, require};
use crate::Error;
use crate::filters::rotating::{Bucket, Tally, Window};
use crate::kind::{Concurrent, KindOps, Rotating, Shared};
use crate::storage::AtomicBlocks;

impl Stored for Shared<Concurrent> {
    fn store(&self, encoder: &mut Encoder<'_, '_>) -> Result<(), Error> {
        encoder.header(State::default(), &[self.0.shape])?;
        encoder.shared_blocks(self.0.shape, |range| self.0.blocks.copy(range))
    }

    fn restore(header: &Header<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        let shape = first_shape(header);
        Ok(Self(Concurrent::new(shape, next_array(shape.blocks)?)))
    }
}

impl Stored for Shared<Rotating> {
    fn store(&self, encoder: &mut Encoder<'_, '_>) -> Result<(), Error> {
        let (keys, options) = self.parameters();
        let Window { buckets, length } = options.window;
        let tally = Tally::shape_beside(keys, buckets);
        let nanos = length.map_or(0, |length| length.as_nanos() as u64);
        let moment = self.0.moment();
        encoder.header(
            [
                nanos,
                moment.tick,
                self.0.follows_system.load(Relaxed).into(),
                0,
                0,
            ],
            &[keys, tally].repeat(buckets as usize),
        )?;
        for age in 0..buckets as usize {
            encoder.shared_blocks(keys, |range| {
                moment.read(age, |bucket| bucket.keys.blocks.copy(range))
            })?;
            encoder.shared_blocks(tally, |range| {
                moment.read(age, |bucket| bucket.tally.blocks.copy(range))
            })?;
        }
        Ok(())
    }

    fn check(header: &Header<'_>) -> Result<(), Error> {
        let [nanos, tick, clock, unused @ ..] = header.state;
        let window = stored_window(header);
        window.check().map_err(Error::damaged)?;
        let keys = first_shape(header);
        let expected =
            [keys, Tally::shape_beside(keys, window.buckets)].repeat(window.buckets as usize);
        require(header.shapes().eq(expected), "its buckets differ in shape")?;
        require(
            unused == [0; 2] && clock <= u64::from(nanos != 0) && (nanos != 0 || tick == 0),
            UNUSED,
        )
    }

    fn restore(header: &Header<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        let (keys, window) = (first_shape(header), stored_window(header));
        let tally = Tally::shape_beside(keys, window.buckets);
        let buckets = (0..window.buckets).map(|_| {
            Ok(Bucket {
                keys: Concurrent::new(keys, next_array(keys.blocks)?),
                tally: Tally {
                    blocks: AtomicBlocks::new(next_array(tally.blocks)?),
                    shape: tally,
                },
            })
        });
        let buckets = buckets.collect::<Result<Vec<_>, Error>>()?;
        let [_, tick, clock, ..] = header.state;
        // A file that does not name its clock shows it, if it was saved in its newest period.
        let saved_in = header.modified.and_then(|time| window.tick(time).ok());
        let follows_system = clock == 1 || saved_in == Some(tick);
        Ok(Self(Rotating::new(buckets, window, tick, follows_system)))
    }
}

fn stored_window(header: &Header<'_>) -> Window {
    let nanos = header.state[0];
    Window {
        buckets: header.shapes().len() as u32 / 2,
        length: (nanos != 0).then(|| Duration::from_nanos(nanos)),
    }
}
