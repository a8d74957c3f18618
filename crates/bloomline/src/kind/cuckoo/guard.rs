//! What lets threads share a region: a lock for its writers, and a count for its readers.
//!
//! A slot that is not being written reads whole, even across two words, as a write leaves the bits
//! around its own slot as they were. So a reader can miss a key only if its fingerprint left one slot
//! after it came to another that was already read. Each such loss is announced, and the reader looks again.

use core::sync::atomic::Ordering::Relaxed;
use std::sync::PoisonError;

use super::change::BitsMut;
use super::table::{Bits, Place, Table};
// From the parent, so that the model check can supply loom's.
use super::{AtomicU64, Mutex, MutexGuard, Wipes};
use crate::simd::{Cache, prefetch_address};

#[derive(Default)]
#[repr(align(64))]
pub(super) struct Guard {
    lock: Mutex<()>,
    losses: Wipes,
}

/// The words of a table, while one region's lock is held.
pub(super) struct Locked<'a> {
    words: &'a [AtomicU64],
    losses: &'a Wipes,
    _lock: MutexGuard<'a, ()>,
}

impl Guard {
    /// It never waits for a writer, not even for one that has stopped halfway.
    #[inline(always)]
    pub(super) fn contains(&self, table: &Table, words: &[AtomicU64], place: Place) -> bool {
        self.losses.undisturbed(
            #[inline(always)]
            || table.contains(&words, place),
        )
    }

    #[inline(always)]
    pub(super) fn lock<'a>(&'a self, words: &'a [AtomicU64]) -> Locked<'a> {
        Locked {
            words,
            losses: &self.losses,
            _lock: self.lock.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }
}

impl Bits for &[AtomicU64] {
    #[inline(always)]
    fn window(&self, bit: u64) -> u64 {
        let first = (bit / 64) as usize;
        let word = |index: usize| u128::from(u64::from_le(self[index].load(Relaxed)));
        ((word(first + 1) << 64 | word(first)) >> (bit % 64)) as u64
    }

    #[inline(always)]
    fn prefetch(&self, bit: u64) {
        let address = self.as_ptr().wrapping_add((bit / 64) as usize);
        prefetch_address(address.cast(), Cache::L2);
    }
}

impl Bits for Locked<'_> {
    #[inline(always)]
    fn window(&self, bit: u64) -> u64 {
        self.words.window(bit)
    }

    #[inline(always)]
    fn prefetch(&self, bit: u64) {
        self.words.prefetch(bit);
    }
}

impl BitsMut for Locked<'_> {
    #[inline(always)]
    fn flip(&mut self, bit: u64, flips: u64) {
        let flip = |word: &AtomicU64, flips: u64| {
            word.store(word.load(Relaxed) ^ flips.to_le(), Relaxed);
        };
        let (first, flips) = ((bit / 64) as usize, u128::from(flips) << (bit % 64));
        flip(&self.words[first], flips as u64);
        // Unless the slot reaches into it, the next word may be another region's.
        if flips >> 64 != 0 {
            flip(&self.words[first + 1], (flips >> 64) as u64);
        }
    }

    #[inline(always)]
    fn announce_loss(&mut self) {
        self.losses.announce();
    }
}
