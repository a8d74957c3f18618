//! A static filter's arrays, and a key's way through them.

use alloc::vec::Vec;

use super::layer::Layer;
use crate::batch::{self, Batch, Prefetch, Step};
use crate::key::{Key, KeyHasher, Prehashed};
use crate::kind::probe::{Lookup, Probe};
use crate::simd::{Kernel, Portable, Simd, next_hash};
use crate::storage::Blocks;

/// The bits of a [`StaticFilter`](crate::StaticFilter).
#[derive(Clone)]
pub struct Static {
    /// The distinct hashes that it was built from.
    pub(super) keys: u64,
    pub(super) first: Layer,
    later: Vec<Layer>,
    pub(super) list: Option<List>,
    /// Of all its arrays, in bytes. A batch asks for it with every chunk.
    size: usize,
}

/// The hashes that the last layer bumped, in rising order.
#[derive(Clone)]
pub(super) struct List {
    pub(super) count: u64,
    pub(super) blocks: Blocks,
}

impl List {
    pub(super) fn blocks_for(count: u64) -> u64 {
        count.div_ceil(8)
    }

    fn contains(&self, hash: u64) -> bool {
        let hashes = &self.blocks.bytes().as_chunks().0[..self.count as usize];
        (hashes.binary_search_by_key(&hash, |&bytes| u64::from_le_bytes(bytes))).is_ok()
    }
}

impl Static {
    pub(super) fn new(keys: u64, first: Layer, later: Vec<Layer>, list: Option<List>) -> Self {
        let mut bits = Self {
            keys,
            first,
            later,
            list,
            size: 0,
        };
        bits.size = bits.arrays().map(|blocks| blocks.bytes().len()).sum();
        bits
    }

    pub(super) fn layers(&self) -> impl Iterator<Item = &Layer> {
        core::iter::once(&self.first).chain(&self.later)
    }

    pub(super) fn arrays(&self) -> impl Iterator<Item = &Blocks> {
        (self.layers().map(Layer::blocks)).chain(self.list.iter().map(|list| &list.blocks))
    }

    /// About one key in 60 comes here, with its hash in the first layer.
    #[cold]
    #[inline(never)]
    fn contains_bumped(&self, mut hash: u64) -> bool {
        for layer in &self.later {
            hash = next_hash(hash);
            if let Some(question) = layer.question(hash) {
                return question.holds(Portable);
            }
        }
        (self.list.as_ref()).is_some_and(|list| list.contains(next_hash(hash)))
    }

    /// Only the keys that pass the first plane ask for the second, and no branch depends on which do.
    fn contains_plane_by_plane(&self, kernel: Kernel, hashes: &mut [Prehashed], out: &mut [bool]) {
        let unused = KeyHasher::default();
        batch::many(kernel, FirstPlane, self, Batch::new(&unused, hashes, out));
        let (mut places, mut count) = ([0; RUN], 0);
        for (place, &passed) in out.iter().enumerate() {
            (places[count], hashes[count]) = (place as u16, hashes[place]);
            count += usize::from(passed);
        }
        let mut answers = [false; RUN];
        let passed = Batch::new(&unused, &hashes[..count], &mut answers[..count]);
        batch::many(kernel, Lookup, &SecondPlane(self), passed);
        for (&place, answer) in places[..count].iter().zip(answers) {
            out[usize::from(place)] = answer;
        }
    }
}

/// The keys that go plane by plane together. Their first planes stay in the L2 cache meanwhile.
const RUN: usize = 1024;

impl Prefetch for Static {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.size
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.first.prefetch_first_plane(next_hash(hash));
    }
}

impl Probe for Static {
    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        let hash = next_hash(hash);
        match self.first.question(hash) {
            Some(question) => question.holds(simd),
            None => self.contains_bumped(hash),
        }
    }

    #[inline]
    fn contains_batch(&self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        if self.first.layout().seldom_has_second_plane() {
            return batch::many(kernel, Lookup, self, batch);
        }
        let mut hashes = [Prehashed(0); RUN];
        for (keys, out) in batch.keys.chunks(RUN).zip(batch.out.chunks_mut(RUN)) {
            let hashes = &mut hashes[..keys.len()];
            batch::prehash(batch.hasher, keys, hashes);
            self.contains_plane_by_plane(kernel, hashes, out);
        }
    }
}

/// Whether the first layer's first plane leaves a key any chance.
struct FirstPlane;

impl Step<&Static> for FirstPlane {
    type Answer = bool;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, bits: &mut &Static, hash: u64) -> bool {
        match bits.first.question(next_hash(hash)) {
            Some(question) => question.first_plane_holds(simd),
            None => true,
        }
    }
}

/// A filter whose first plane is in cache already.
struct SecondPlane<'a>(&'a Static);

impl Prefetch for SecondPlane<'_> {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.0.first.prefetch_second_plane(next_hash(hash));
    }
}

impl Probe for SecondPlane<'_> {
    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        self.0.contains(simd, hash)
    }
}
