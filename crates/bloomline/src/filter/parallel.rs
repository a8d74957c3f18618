//! Bulk calls on rayon's threads.

use core::convert::Infallible;

use rayon::prelude::*;

use crate::batch::assert_one_answer_each;
use crate::batch::parallel::{
    TASK, by_region, in_hashed_rounds, worth_hashing_apart, worth_threads,
};
use crate::kind::{AnyKind, Fixed, Layout, Run, Shared, SharedInsert};
use crate::simd::Block;
use crate::{Error, Filter, Key, Prehashed, ScalableFilter};

/// A smaller filter takes a key in less time than it takes to sort one for a thread.
const SHARED_OUT_BYTES: usize = 32 << 20;

impl<K: AnyKind> Filter<K> {
    /// [`contains_many`](Self::contains_many) on rayon's threads.
    #[track_caller]
    pub fn par_contains_many<Q: Key + Sync>(&self, keys: &[Q], out: &mut [bool]) {
        assert_one_answer_each(keys, out);
        if !worth_threads(keys.len()) {
            return self.contains_many(keys, out);
        }
        let tasks = keys.par_chunks(TASK).zip(out.par_chunks_mut(TASK));
        tasks.for_each(|(keys, out)| self.contains_many(keys, out));
    }
}

impl<S> Filter<Shared<S>>
where
    Shared<S>: SharedInsert + Sync,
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
    pub fn par_insert_many<Q: Key + Sync>(&mut self, keys: &[Q]) -> Result<(), Error> {
        if !worth_hashing_apart(keys) {
            return self.insert_many(keys);
        }
        in_hashed_rounds(self.hasher, keys, |hashes| self.insert_many(hashes))
    }
}

impl<L: Layout> Filter<Fixed<L>> {
    /// [`insert_many`](Self::insert_many) on rayon's threads, with the same bits as a result and
    /// about 16 MiB of extra memory at most.
    ///
    /// A blocked or word filter of 32 MiB or more shares out all of the work, and the others only the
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
        let is_large = worth_threads(keys.len()) && self.size_in_bytes() >= SHARED_OUT_BYTES;
        if let (true, Some(fill)) = (is_large, L::FILL_RUN) {
            let (layout, total) = (self.bits.layout, self.bits.shape.blocks);
            let fill_region = |blocks: &mut [Block], first, hashes: &[Prehashed]| {
                let run = Run {
                    blocks,
                    first,
                    total,
                };
                fill(layout, self.kernel, run, hashes);
            };
            // From inside the pool, no thread goes to sleep between rounds.
            rayon::scope(|_| by_region(&self.hasher, keys, &mut self.bits.blocks, fill_region));
        } else if worth_hashing_apart(keys) {
            let Ok(()) = in_hashed_rounds(self.hasher, keys, |hashes| {
                self.insert_many(hashes);
                Ok::<(), Infallible>(())
            });
        } else {
            self.insert_many(keys);
        }
    }
}
