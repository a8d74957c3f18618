//! The table in plain bytes, which may be borrowed.

use alloc::vec::Vec;

use super::change::BitsMut;
use super::table::{Bits, Place, Table};
use super::{sizing, steps};
use crate::batch::{Answer, Batch, Prefetch, unwanted};
use crate::kind::{
    Build, Collected, Insert, NextArray, Probe, Request, Saved, Shape, Sink, State, Stored,
    Viewable,
};
use crate::simd::{Cache, Portable, Simd, prefetch_address};
use crate::storage::Blocks;
use crate::{Error, FilterKind, Health, Kernel, Key, KeyHasher};

/// The table of a [`CuckooFilter`](crate::CuckooFilter).
#[derive(Clone)]
pub struct Cuckoo {
    pub(crate) blocks: Blocks,
    pub(super) table: Table,
}

impl Bits for Blocks {
    #[inline(always)]
    fn window(&self, bit: u64) -> u64 {
        let first = (bit / 8) as usize;
        let bytes = self.bytes()[first..first + 8].try_into();
        u64::from_le_bytes(bytes.expect("they are eight")) >> (bit % 8)
    }

    #[inline(always)]
    fn prefetch(&self, bit: u64) {
        let address = self.bytes().as_ptr().wrapping_add((bit / 8) as usize);
        prefetch_address(address, Cache::L2);
    }
}

impl BitsMut for Blocks {
    #[inline(always)]
    fn flip(&mut self, bit: u64, flips: u64) {
        let first = (bit / 8) as usize;
        let flipped = self.window(bit / 8 * 8) ^ flips << (bit % 8);
        self.bytes_mut()[first..first + 8].copy_from_slice(&flipped.to_le_bytes());
    }
}

impl Cuckoo {
    #[inline(always)]
    pub(crate) fn remove(&mut self, hash: u64) -> bool {
        let place = self.table.place(hash);
        self.table.remove(&mut self.blocks, place).is_some()
    }

    #[inline(always)]
    pub(crate) fn remove_batch(&mut self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        steps::for_each(self, kernel, batch, |bits, hash| bits.remove(hash));
    }

    /// How many of these removals would find nothing. Each fingerprint goes back to its own slot, as an
    /// insert might be refused.
    pub(crate) fn rehearse_removal(
        &mut self,
        hashes: impl ExactSizeIterator<Item = u64>,
    ) -> Result<u64, Error> {
        let (Self { blocks, table }, given) = (self, hashes.len());
        let remove = |place: Place| Some((table.remove(blocks, place)?, place.fingerprint));
        let (mut taken, bytes) = (Vec::new(), 16 * given as u64);
        (taken.try_reserve_exact(given)).or(Err(Error::OutOfMemory { bytes }))?;
        taken.extend(hashes.map(|hash| table.place(hash)).filter_map(remove));
        for &(slot, fingerprint) in &taken {
            blocks.flip(slot, fingerprint);
        }
        Ok((given - taken.len()) as u64)
    }

    pub(crate) fn clear(&mut self) {
        self.blocks.bytes_mut().fill(0);
    }
}

impl Prefetch for Cuckoo {
    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.blocks.bytes().len()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        (self.table).prefetch(&self.blocks, self.table.place(hash));
    }
}

impl Probe for Cuckoo {
    #[inline(always)]
    fn contains<S: Simd>(&self, _: S, hash: u64) -> bool {
        self.table.contains(&self.blocks, self.table.place(hash))
    }

    #[inline(always)]
    fn contains_one(&self, _: Kernel, hash: u64) -> bool {
        self.contains(Portable, hash)
    }

    #[inline(always)]
    fn contains_batch(&self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        steps::look_up(self.table, &self.blocks, kernel, batch);
    }
}

impl Insert for Cuckoo {
    type Refusal = Error;

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, _: S, hash: u64) -> Result<A, Error> {
        self.table.insert(&mut self.blocks, self.table.place(hash))
    }

    #[inline(always)]
    fn insert_one<A: Answer>(&mut self, _: Kernel, hash: u64) -> Result<A, Error> {
        self.insert(Portable, hash)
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
        steps::all_or_none(
            self,
            kernel,
            batch,
            |bits, hash| bits.insert(Portable, hash),
            |bits, hash| bits.remove(hash),
        )
    }
}

impl Build for Cuckoo {
    type Options = ();

    fn kind((): ()) -> FilterKind {
        FilterKind::Cuckoo
    }

    fn plan(request: Request, (): ()) -> Result<(Shape, ()), Error> {
        Ok((sizing::size(request)?, ()))
    }

    fn planned_fpp(shape: Shape, (): (), keys: u64) -> f64 {
        sizing::MODEL.fpp(shape, keys)
    }

    fn create(shape: Shape, (): ()) -> Result<Self, Error> {
        let (blocks, table) = (Blocks::zeroed(shape.blocks)?, Table::new(shape));
        Ok(Self { blocks, table })
    }

    /// A repeat takes a slot too. Many of them pack less well, and then get twice the room.
    fn collect(keys: Collected, (): ()) -> Result<Self, Error> {
        let (given, unused) = (keys.hashes.len(), KeyHasher::default());
        let fill = |capacity: u64| {
            let mut request = keys.request;
            request.capacity = capacity.max(request.capacity).max(1);
            let mut bits = Self::create(sizing::size(request)?, ())?;
            let batch = Batch::new(&unused, &keys.hashes, unwanted(given));
            bits.insert_batch(keys.kernel, batch).map(|()| bits)
        };
        fill(given as u64).or_else(|error| match error {
            Error::Full { .. } | Error::Repeated => fill(2 * given as u64).or(Err(error)),
            _ => Err(error),
        })
    }

    fn parameters(&self) -> (Shape, ()) {
        (self.table.shape, ())
    }

    fn health(&self) -> Health {
        sizing::health(&self.table, &self.blocks)
    }
}

impl Stored for Cuckoo {
    fn store(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        sink.header(State::default(), &[self.table.shape])?;
        sink.blocks(&self.blocks)
    }

    /// Any bits make a table, as a fingerprint in any bucket has another to go to.
    fn restore(saved: &Saved<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        let shape = saved.only_array(&sizing::MODEL)?;
        sizing::check_k(shape.k).map_err(Error::damaged)?;
        let (blocks, table) = (next_array(shape.blocks)?, Table::new(shape));
        Ok(Self { blocks, table })
    }
}

impl Viewable for Cuckoo {}
