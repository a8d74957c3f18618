//! Batch calls. A key's bits lie in k different cache lines, so the work is to overlap the misses.

use std::borrow::Borrow;
use std::hint::select_unpredictable;

use bloomline::plumbing::{assert_one_answer_each, prefetch};

use crate::bits::{is_set, word_at};
use crate::probe::Sequence;
use crate::{Funnel, GuavaFilter};

/// Keys looked up side by side. Each has one line in flight.
const LOOKUP_GROUP: usize = 256;

/// Keys between the one being prefetched, all k lines of it, and the one being inserted.
const INSERT_LAG: usize = 16;

/// A key whose bits have all been set so far.
#[derive(Clone, Copy, Default)]
struct Candidate {
    /// Its place in the group.
    index: usize,
    /// The bit to test next, already prefetched.
    position: u64,
    rest: Sequence,
}

impl<F: Funnel> GuavaFilter<F> {
    /// Inserts every key, prefetching ahead.
    ///
    /// ```
    /// # use bloomline_guava::{GuavaFilter, LongFunnel};
    /// let ids = GuavaFilter::new(LongFunnel, 1_000, 0.01)?;
    /// ids.insert_many(&[1, 2, 3]);
    ///
    /// let mut found = [false; 2];
    /// ids.contains_many(&[3, 4], &mut found);
    /// assert_eq!(found, [true, false]);
    /// # Ok::<(), bloomline_guava::Error>(())
    /// ```
    pub fn insert_many<K: Borrow<F::Key>>(&self, keys: &[K]) {
        self.insert_each(keys, |_, _| {});
    }

    /// Does [`insert_if_new`](Self::insert_if_new) on each key in order, with the answers in `out`.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[track_caller]
    pub fn insert_many_if_new<K: Borrow<F::Key>>(&self, keys: &[K], out: &mut [bool]) {
        assert_one_answer_each(keys, out);
        self.insert_each(keys, |index, new| out[index] = new);
    }

    /// Does [`contains`](Self::contains) on each key, prefetching ahead, with the answers in `out`.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[track_caller]
    pub fn contains_many<K: Borrow<F::Key>>(&self, keys: &[K], out: &mut [bool]) {
        assert_one_answer_each(keys, out);
        let mut candidates = [Candidate::default(); LOOKUP_GROUP];
        for (keys, out) in keys.chunks(LOOKUP_GROUP).zip(out.chunks_mut(LOOKUP_GROUP)) {
            self.contains_group(keys, out, &mut candidates[..keys.len()]);
        }
    }

    fn insert_each<K: Borrow<F::Key>>(&self, keys: &[K], mut report: impl FnMut(usize, bool)) {
        let mut waiting = [Sequence::default(); INSERT_LAG];
        for ahead in 0..keys.len() + INSERT_LAG {
            let slot = &mut waiting[ahead % INSERT_LAG];
            if let Some(index) = ahead.checked_sub(INSERT_LAG) {
                report(index, self.bits.insert(*slot));
            }
            if let Some(key) = keys.get(ahead) {
                *slot = self.sequence(key.borrow());
                self.bits.prefetch(*slot);
            }
        }
    }

    /// Tests every key's first bit, then the second bit of those that passed, and so on.
    ///
    /// An absent key drops out after two lines on average, where prefetching all its bits would
    /// fetch k. No branch depends on a bit, since half of them would be mispredicted.
    fn contains_group<K: Borrow<F::Key>>(
        &self,
        keys: &[K],
        out: &mut [bool],
        mut candidates: &mut [Candidate],
    ) {
        let (words, prober) = (self.bits.words(), self.bits.prober);

        for (index, (key, candidate)) in keys.iter().zip(&mut *candidates).enumerate() {
            let mut rest = self.sequence(key.borrow());
            let position = prober.advance(&mut rest);
            prefetch(word_at(words, position));
            *candidate = Candidate {
                index,
                position,
                rest,
            };
        }

        for _ in 1..self.k() {
            let mut kept = 0;
            for next in 0..candidates.len() {
                let mut candidate = candidates[next];
                let tested = candidate.position;
                let passed = is_set(words, tested);
                candidate.position = prober.advance(&mut candidate.rest);
                // A key that failed asks for the line it has just read, which costs nothing.
                prefetch(word_at(
                    words,
                    select_unpredictable(passed, candidate.position, tested),
                ));
                candidates[kept] = candidate;
                kept += usize::from(passed);
            }
            candidates = &mut candidates[..kept];
        }

        out.fill(false);
        for candidate in candidates {
            out[candidate.index] = is_set(words, candidate.position);
        }
    }
}
