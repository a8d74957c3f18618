//! The atomic bit array, and what one key does to it.
//!
//! Relaxed ordering is enough throughout. Shared bits only ever go from 0 to 1, so whatever tells
//! a thread that an insert has returned also makes that insert's bits visible to it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bloomline::plumbing::{AtomicBlocks, prefetch};

use crate::probe::{Prober, Sequence};
use crate::{Error, Plan};

const WORDS_PER_BLOCK: u64 = 8;

/// All of a filter but its funnel.
#[derive(Clone)]
pub(crate) struct Bits {
    pub(crate) plan: Plan,
    pub(crate) prober: Prober,
    blocks: AtomicBlocks,
}

impl Bits {
    pub(crate) fn zeroed(plan: Plan) -> Result<Self, Error> {
        let bytes = plan.size_in_bytes();
        let blocks = AtomicBlocks::zeroed(u64::from(plan.words).div_ceil(WORDS_PER_BLOCK))
            .map_err(|_| Error::OutOfMemory { bytes })?;
        Ok(Self {
            plan,
            prober: Prober::new(plan),
            blocks,
        })
    }

    #[inline]
    pub(crate) fn words(&self) -> &[AtomicU64] {
        &self.blocks.words()[..self.plan.words as usize]
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = u64> {
        self.words().iter().map(|word| word.load(Relaxed))
    }

    /// Sets every bit that is set in `other`, which has the same plan.
    pub(crate) fn merge(&self, other: &Self) {
        for (word, mask) in self.words().iter().zip(other.values()) {
            set(word, mask);
        }
    }

    /// Sets a key's bits and tells whether any was clear.
    #[inline]
    pub(crate) fn insert(&self, key: Sequence) -> bool {
        let words = self.words();
        self.positions(key).fold(false, |changed, position| {
            changed | set(word_at(words, position), 1 << (position % 64))
        })
    }

    #[inline]
    pub(crate) fn contains(&self, key: Sequence) -> bool {
        let words = self.words();
        self.positions(key).all(|position| is_set(words, position))
    }

    #[inline]
    pub(crate) fn prefetch(&self, key: Sequence) {
        let words = self.words();
        for position in self.positions(key) {
            prefetch(word_at(words, position));
        }
    }

    #[inline]
    fn positions(&self, mut key: Sequence) -> impl Iterator<Item = u64> {
        let prober = self.prober;
        (0..self.plan.k()).map(move |_| prober.advance(&mut key))
    }
}

#[inline]
pub(crate) fn word_at(words: &[AtomicU64], position: u64) -> &AtomicU64 {
    &words[(position / 64) as usize]
}

#[inline]
pub(crate) fn is_set(words: &[AtomicU64], position: u64) -> bool {
    word_at(words, position).load(Relaxed) >> (position % 64) & 1 == 1
}

/// Sets `mask` and tells whether that changed the word. Looking first often saves the locked write.
#[inline]
fn set(word: &AtomicU64, mask: u64) -> bool {
    word.load(Relaxed) & mask != mask && word.fetch_or(mask, Relaxed) & mask != mask
}
