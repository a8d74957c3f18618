//! Bulk calls on rayon's threads.

use core::convert::Infallible;
use std::vec;
use std::vec::Vec;

use rayon::prelude::*;

use crate::block::{Block, scale};
use crate::chunk::Chunk;
use crate::filter::unwanted;
use crate::filters::fixed::LayoutOps;
use crate::filters::shared::{Shared, SharedOps};
use crate::kernel::{ChunkSimd, Simd, prefetch};
use crate::kind::{Blocked, Fixed, Kind, Layout};
use crate::mask::{BIT, Rows};
use crate::pipeline::{self, Batch, Operation};
use crate::{Error, Filter, FilterKind, Key, KeyHasher, Prehashed, ScalableFilter};

/// Keys in one task: enough to hide the cost of handing it to a thread.
const TASK: usize = 1 << 15;

/// Keys whose hashes an insert holds at once, which bounds its extra memory.
const ROUND: usize = 1 << 20;

/// A smaller filter takes a key in less time than it takes to sort one for a thread.
const SHARED_OUT_BYTES: usize = 32 << 20;

fn worth_threads(keys: usize) -> bool {
    keys >= 4 * TASK && rayon::current_num_threads() > 1
}

impl<K: Kind> Filter<K> {
    /// [`contains_many`](Self::contains_many) on rayon's threads.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[track_caller]
    pub fn par_contains_many<Q: Key + Sync>(&self, keys: &[Q], out: &mut [bool]) {
        pipeline::assert_one_answer_each(keys, out);
        if !worth_threads(keys.len()) {
            return self.contains_many(keys, out);
        }
        let tasks = keys.par_chunks(TASK).zip(out.par_chunks_mut(TASK));
        tasks.for_each(|(keys, out)| self.contains_many(keys, out));
    }
}

impl<S> Filter<Shared<S>>
where
    Shared<S>: SharedOps,
{
    /// `insert_many` on rayon's threads. To build a filter that nobody reads yet, it is faster to
    /// fill a [`BlockedFilter`](crate::BlockedFilter) and convert it.
    pub fn par_insert_many<Q: Key + Sync>(&self, keys: &[Q]) {
        keys.par_chunks(TASK)
            .for_each(|keys| self.insert_many(keys));
    }
}

impl ScalableFilter {
    /// `insert_many` with the hashing on rayon's threads, and the same bits.
    ///
    /// # Errors
    ///
    /// As `insert_many`.
    pub fn par_insert_many<Q: Key + Sync>(&mut self, keys: &[Q]) -> Result<(), Error> {
        if !worth_threads(keys.len()) || pipeline::is_integer(&keys[0]) {
            return self.insert_many(keys);
        }
        in_hashed_rounds(self.hasher, keys, |hashes| self.insert_many(hashes))
    }
}

impl<L: Layout> Filter<Fixed<L>> {
    /// [`insert_many`](Self::insert_many) on rayon's threads, with the same bits as a result and
    /// about 16 MiB of extra memory at most.
    ///
    /// A blocked filter of 32 MiB or more shares out all of the work, and the others only the
    /// hashing. Where threads would not pay, as for their integer keys, it runs on the calling one.
    ///
    /// ```
    /// let ids: Vec<u64> = (0..1_000_000).collect();
    /// let mut filter = bloomline::BlockedFilter::new(1_000_000, 0.01)?;
    /// filter.par_insert_many(&ids);
    /// assert!(filter.contains(&999_999));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn par_insert_many<Q: Key + Sync>(&mut self, keys: &[Q]) {
        if !worth_threads(keys.len()) {
            self.insert_many(keys);
        } else if L::KIND == FilterKind::Blocked && self.size_in_bytes() >= SHARED_OUT_BYTES {
            // From inside the pool, no thread goes to sleep between rounds.
            rayon::scope(|_| self.insert_by_region(keys));
        } else if pipeline::is_integer(&keys[0]) {
            self.insert_many(keys);
        } else {
            let Ok(()) = in_hashed_rounds(self.hasher, keys, |hashes| {
                self.insert_many(hashes);
                Ok::<(), Infallible>(())
            });
        }
    }

    /// Threads first sort hashes by the region of the filter that they fall in, and then each fills
    /// regions of its own. That needs no atomics, which would cost more than the threads gain.
    fn insert_by_region<Q: Key + Sync>(&mut self, keys: &[Q]) {
        let (hasher, kernel, rows) = (&self.hasher, self.kernel, self.bits.rows);
        let total = self.bits.shape.blocks;
        // A power of two, so that a shift finds a block's region; small, so that threads end together.
        let wanted = 2 * rayon::current_num_threads().min(32) as u64;
        let shift = (total / wanted).max(1).ilog2();
        let regions = total.div_ceil(1 << shift) as usize;

        let mut sorted = vec![vec![Vec::new(); regions]; ROUND / TASK];
        for round in keys.chunks(ROUND) {
            let sorted = &mut sorted[..round.len().div_ceil(TASK)];
            sorted
                .par_iter_mut()
                .zip(round.par_chunks(TASK))
                .for_each(|(bins, keys)| {
                    bins.iter_mut().for_each(Vec::clear);
                    for key in keys {
                        let hash = key.hash_key(hasher);
                        bins[(scale(hash, total) >> shift) as usize].push(Prehashed(hash));
                    }
                });
            self.bits
                .blocks
                .par_chunks_mut(1 << shift)
                .enumerate()
                .for_each(|(index, blocks)| {
                    let bins = sorted.iter().map(|bins| &bins[index]);
                    for hashes in bins.filter(|hashes| !hashes.is_empty()) {
                        let region = Region {
                            blocks,
                            first: (index as u64) << shift,
                            total,
                            rows,
                        };
                        pipeline::many(
                            kernel,
                            region,
                            Batch::new(hasher, hashes, unwanted(hashes.len())),
                        );
                    }
                });
        }
    }
}

/// Hashes each round of `keys` on the threads that are not consuming the round before.
fn in_hashed_rounds<Q: Key + Sync, E: Send>(
    hasher: KeyHasher,
    keys: &[Q],
    mut consume: impl FnMut(&[Prehashed]) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (mut fresh, mut ready) = (Vec::new(), Vec::new());
    rayon::scope(|_| {
        for round in keys.chunks(ROUND).chain([&[][..]]) {
            let hashes = round
                .par_iter()
                .with_min_len(TASK)
                .map(|key| Prehashed(key.hash_key(&hasher)));
            rayon::join(|| consume(&ready), || hashes.collect_into_vec(&mut fresh)).0?;
            core::mem::swap(&mut fresh, &mut ready);
        }
        Ok(())
    })
}

/// Inserts into the blocks from `first` on, of a blocked filter that has `total`.
struct Region<'a> {
    blocks: &'a mut [Block],
    first: u64,
    total: u64,
    rows: &'static Rows,
}

impl Region<'_> {
    #[inline(always)]
    fn index(&self, hash: u64) -> usize {
        scale(hash, self.total).wrapping_sub(self.first) as usize
    }
}

impl Operation for Region<'_> {
    type Answer = ();
    const VECTORIZED: bool = true;

    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        (self.total * Block::BYTES) as usize
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        // A chunk's leftovers may lie in another region.
        self.blocks
            .get(self.index(hash))
            .inspect(|block| prefetch(*block));
    }

    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, _: S, chunk: &mut Chunk) {
        for &hash in &chunk.hashes {
            self.prefetch(hash);
        }
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, hash: u64) {
        Blocked::add(
            simd,
            &mut self.blocks[self.index(hash)],
            self.rows.mask(simd, BIT, hash),
        );
    }
}
