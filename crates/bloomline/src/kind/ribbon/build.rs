//! Builds each layer from the keys that the one before it bumped.

use alloc::vec::Vec;

use super::layer::Layer;
use super::layout::{LAYERS, Layout};
use super::lookup::{List, Static};
use super::shard::{CROWDED, Shard};
use super::sort::{map_in_parallel, sort_distinct};
use super::width::{FEW, Width};
use crate::kind::Request;
use crate::simd::next_hash;
use crate::storage::Blocks;
use crate::{Error, Kernel};

/// Takes the hashes that have come so far, in order, and says how many of the first it is done with.
/// It is given the others again. The flag says that no more will come.
pub(super) type Reader<'a> = &'a mut dyn FnMut(&[u64], bool) -> Result<usize, Error>;

/// The hashes that reach a layer, in memory or in a file.
pub(super) trait Pile: Sized {
    /// An empty pile in the same place.
    fn another(&self) -> Self;

    /// Adds the next hash of each. Remixed like that, those that crowded one layer spread over the next.
    fn add(&mut self, hashes: impl ExactSizeIterator<Item = u64>) -> Result<(), Error>;

    /// Ends the adding, and counts the distinct hashes.
    fn close(&mut self) -> Result<u64, Error>;

    fn read(&self, reader: Reader<'_>) -> Result<(), Error>;
}

pub(super) fn reserve(hashes: &mut Vec<u64>, more: usize) -> Result<(), Error> {
    let bytes = 8 * (hashes.len() + more) as u64;
    (hashes.try_reserve(more)).map_err(|_| Error::OutOfMemory { bytes })
}

impl Pile for Vec<u64> {
    fn another(&self) -> Self {
        Self::new()
    }

    fn add(&mut self, hashes: impl ExactSizeIterator<Item = u64>) -> Result<(), Error> {
        reserve(self, hashes.len())?;
        self.extend(hashes.map(next_hash));
        Ok(())
    }

    fn close(&mut self) -> Result<u64, Error> {
        sort_distinct(self)?;
        Ok(self.len() as u64)
    }

    fn read(&self, reader: Reader<'_>) -> Result<(), Error> {
        reader(self, true).map(drop)
    }
}

/// What a build needs to know besides the hashes.
#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    pub(super) keys: u64,
    pub(super) width: Width,
    pub(crate) kernel: Kernel,
}

impl Recipe {
    /// For so many distinct hashes, whatever capacity the request has.
    pub(super) fn new(mut request: Request, keys: u64, kernel: Kernel) -> Result<Self, Error> {
        request.capacity = keys.max(1);
        Ok(Self {
            keys,
            width: Width::new(request)?,
            kernel,
        })
    }

    /// Builds from a closed pile. `progress` is told how many of its keys are done.
    pub(super) fn build(
        self,
        pile: impl Pile,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Static, Error> {
        let (first, bumped) = self.layer(pile, progress)?;
        self.finish(first, bumped)
    }

    /// Adds the layers after the first, and lists any hashes that the last of them bumps.
    pub(super) fn finish(self, first: Layer, mut pile: impl Pile) -> Result<Static, Error> {
        let (mut next, mut later) = (self, Vec::new());
        next.width = Width::whole(self.width.k);
        let list = loop {
            match pile.close()? {
                0 => break None,
                keys if later.len() + 1 == LAYERS => break Some(list(keys, &pile)?),
                keys => {
                    let (layer, bumped) = Self { keys, ..next }.layer(pile, &mut |_| {})?;
                    later.push(layer);
                    pile = bumped;
                }
            }
        };
        Ok(Static::new(self.keys, first, later, list))
    }

    /// A layer, and the keys that it bumps. A layer of few keys grows until they all fit.
    fn layer<P: Pile>(self, pile: P, progress: &mut dyn FnMut(u64)) -> Result<(Layer, P), Error> {
        /// Few keys all fit with a tenth more slots, unless they were made not to.
        const MOST_SPARE: u64 = 24;

        let mut spare = 0;
        loop {
            let layout = self.width.layout(self.keys, spare)?;
            let mut layer = Layer::empty(layout)?;
            let (mut bumped, mut all_fit, mut done) = (pile.another(), true, 0);
            pile.read(&mut |hashes, is_end| {
                let waiting = if is_end { 0 } else { waiting(&layout, hashes) };
                let ready = &hashes[..hashes.len() - waiting];
                let solve = |(shard, hashes)| (shard, self.kernel.run(shard, hashes));
                for (shard, solution) in map_in_parallel(true, by_shard(&layout, ready), solve) {
                    shard.place(&solution.bytes, layer.bytes_mut());
                    all_fit &= solution.bumped.is_empty();
                    bumped.add(solution.bumped.into_iter())?;
                }
                done += ready.len() as u64;
                progress(done);
                Ok(ready.len())
            })?;
            if all_fit || self.keys > FEW || spare == MOST_SPARE {
                return Ok((layer, bumped));
            }
            spare += 1;
        }
    }
}

/// How many of the last hashes must wait for more of their shard. A crowded shard is bumped whole, so
/// it can go in pieces as long as each of them is crowded.
fn waiting(layout: &Layout, hashes: &[u64]) -> usize {
    let last_shard = by_shard(layout, hashes).pop();
    match last_shard.map_or(0, |(_, hashes)| hashes.len()) {
        count if count > 2 * CROWDED + 1 => CROWDED + 1,
        count => count,
    }
}

fn by_shard<'a, 'b>(layout: &'a Layout, mut hashes: &'b [u64]) -> Vec<(Shard<'a>, &'b [u64])> {
    Vec::from_iter(core::iter::from_fn(|| {
        let shard = layout.shard_of(*hashes.first()?);
        let count = hashes.partition_point(|&hash| layout.shard_of(hash).index == shard.index);
        Some((shard, hashes.split_off(..count)?))
    }))
}

fn list(count: u64, pile: &impl Pile) -> Result<List, Error> {
    let mut blocks = Blocks::zeroed(List::blocks_for(count))?;
    let mut words = blocks.bytes_mut().as_chunks_mut().0.iter_mut();
    pile.read(&mut |hashes, _| {
        for (hash, word) in hashes.iter().zip(&mut words) {
            *word = hash.to_le_bytes();
        }
        Ok(hashes.len())
    })?;
    Ok(List { count, blocks })
}
