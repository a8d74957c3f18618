//! The table on atomics, with a guard for each region.

use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use std::vec::Vec;

use super::guard::{Guard, Locked};
use super::plain::Cuckoo;
use super::table::{Place, Region, Table};
use super::{sizing, steps};
use crate::batch::{Answer, Batch, Prefetch};
use crate::kind::{
    Build, Collected, Insert, NextArray, Probe, Request, Saved, Shape, Sink, State, Stored,
};
use crate::simd::{Block, Portable, Simd, WORDS};
use crate::storage::AtomicBlocks;
use crate::{Error, FilterKind, Health, Kernel, Key};

/// The table of a [`ConcurrentCuckooFilter`](crate::ConcurrentCuckooFilter).
pub struct ConcurrentCuckoo {
    blocks: AtomicBlocks,
    table: Table,
    guards: Vec<Guard>,
}

impl ConcurrentCuckoo {
    pub(crate) fn new(Cuckoo { blocks, table }: Cuckoo) -> Self {
        Self {
            blocks: AtomicBlocks::new(blocks),
            table,
            guards: table.regions().map(|_| Guard::default()).collect(),
        }
    }

    pub(crate) fn into_plain(self) -> Cuckoo {
        let (blocks, table) = (self.blocks.into_inner(), self.table);
        Cuckoo { blocks, table }
    }

    #[inline(always)]
    fn lock(&self, region: Region) -> Locked<'_> {
        self.guards[region.index()].lock(self.blocks.words())
    }

    /// No load passes the taking of a lock, so the buckets are asked for first.
    #[inline(always)]
    fn lock_place(&self, hash: u64) -> (Locked<'_>, Place) {
        let place = self.table.place(hash);
        self.table.prefetch(&self.blocks.words(), place);
        (self.lock(place.region), place)
    }

    #[inline(always)]
    pub(crate) fn insert_shared<A: Answer>(&self, hash: u64) -> Result<A, Error> {
        let (mut bits, place) = self.lock_place(hash);
        self.table.insert(&mut bits, place)
    }

    #[inline(always)]
    pub(crate) fn insert_batch_shared<A: Answer>(
        &self,
        kernel: Kernel,
        batch: Batch<'_, impl Key, A>,
    ) -> Result<(), Error> {
        steps::all_or_none(
            self,
            kernel,
            batch,
            |bits, hash| bits.insert_shared(hash),
            |bits, hash| bits.remove(hash),
        )
    }

    #[inline(always)]
    pub(crate) fn remove(&self, hash: u64) -> bool {
        let (mut bits, place) = self.lock_place(hash);
        self.table.remove(&mut bits, place).is_some()
    }

    #[inline(always)]
    pub(crate) fn remove_batch(&self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        steps::for_each(self, kernel, batch, |bits, hash| bits.remove(hash));
    }

    pub(crate) fn clear(&self) {
        for region in self.table.regions() {
            let (_locked, blocks) = (self.lock(region), self.table.blocks_of(region));
            for word in &self.blocks.words()[WORDS * blocks.start..WORDS * blocks.end] {
                word.store(0, Relaxed);
            }
        }
    }

    /// A copy of each region's blocks, as they stood between two writes. The lock is held only to copy.
    fn copies(&self) -> impl Iterator<Item = (Range<usize>, Vec<Block>)> {
        self.table.regions().map(|region| {
            let (_locked, blocks) = (self.lock(region), self.table.blocks_of(region));
            (blocks.clone(), self.blocks.copy(blocks))
        })
    }

    pub(crate) fn snapshot(&self) -> Result<Cuckoo, Error> {
        let mut plain = Cuckoo::create(self.table.shape, ())?;
        for (blocks, copy) in self.copies() {
            plain.blocks[blocks].copy_from_slice(&copy);
        }
        Ok(plain)
    }
}

impl Clone for ConcurrentCuckoo {
    fn clone(&self) -> Self {
        Self::new(self.snapshot().unwrap_or_else(|_| {
            std::alloc::handle_alloc_error(core::alloc::Layout::for_value(self.blocks.words()))
        }))
    }
}

impl Prefetch for ConcurrentCuckoo {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.table.shape.size_in_bytes() as usize
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        (self.table).prefetch(&self.blocks.words(), self.table.place(hash));
    }
}

impl Probe for ConcurrentCuckoo {
    #[inline(always)]
    fn contains<S: Simd>(&self, _: S, hash: u64) -> bool {
        let place = self.table.place(hash);
        self.guards[place.region.index()].contains(&self.table, self.blocks.words(), place)
    }

    #[inline(always)]
    fn contains_one(&self, _: Kernel, hash: u64) -> bool {
        self.contains(Portable, hash)
    }
}

impl Insert for ConcurrentCuckoo {
    type Refusal = Error;

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, _: S, hash: u64) -> Result<A, Error> {
        self.insert_shared(hash)
    }

    #[inline(always)]
    fn undoes_failed_batches(&self) -> bool {
        true
    }

    #[inline(always)]
    fn insert_batch<A: Answer>(
        &mut self,
        kernel: Kernel,
        batch: Batch<'_, impl Key, A>,
    ) -> Result<(), Error> {
        self.insert_batch_shared(kernel, batch)
    }
}

impl Build for ConcurrentCuckoo {
    type Options = ();

    fn kind((): ()) -> FilterKind {
        FilterKind::Cuckoo
    }

    fn plan(request: Request, (): ()) -> Result<(Shape, ()), Error> {
        Cuckoo::plan(request, ())
    }

    fn planned_fpp(shape: Shape, (): (), keys: u64) -> f64 {
        Cuckoo::planned_fpp(shape, (), keys)
    }

    fn create(shape: Shape, (): ()) -> Result<Self, Error> {
        Cuckoo::create(shape, ()).map(Self::new)
    }

    fn collect(keys: Collected, (): ()) -> Result<Self, Error> {
        Cuckoo::collect(keys, ()).map(Self::new)
    }

    fn parameters(&self) -> (Shape, ()) {
        (self.table.shape, ())
    }

    /// It takes no lock, so it may miscount the keys that move meanwhile.
    fn health(&self) -> Health {
        sizing::health(&self.table, &self.blocks.words())
    }
}

impl Stored for ConcurrentCuckoo {
    fn store(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        sink.header(State::default(), &[self.table.shape])?;
        self.copies().try_for_each(|(_, copy)| sink.blocks(&copy))
    }

    fn restore(saved: &Saved<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        Cuckoo::restore(saved, next_array).map(Self::new)
    }
}
