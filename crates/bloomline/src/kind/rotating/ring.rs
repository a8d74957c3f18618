//! The buckets, and how they turn while others query, insert and save.

use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError, Weak};
use std::vec::Vec;

use super::clock::Time;
use super::tally::Tally;
use super::window::Window;
use super::wipes::Wipes;
use crate::kind::blocked::shared::Concurrent;
use crate::simd::Simd;

/// The buckets of a [`RotatingFilter`](crate::RotatingFilter).
pub struct Rotating {
    pub(super) buckets: Vec<Bucket>,
    /// Published after that bucket is emptied, so that no insert is wiped or skips a stale bit.
    newest: AtomicUsize,
    pub(super) wipes: Wipes,
    pub(crate) window: Window,
    /// When by the system's clock its newest period ends, in nanoseconds since the Unix epoch.
    pub(super) due: AtomicU64,
    /// Its tick, if it follows events and was given a time since it was made or loaded. Otherwise 0.
    pub(super) told_until: AtomicU64,
    /// Held to rotate, and to stop rotation while buckets are read.
    rotation: Mutex<Turning>,
}

pub(super) struct Turning {
    pub(super) time: Time,
    /// The saves under way.
    saves: Vec<Weak<Copies>>,
}

#[derive(Clone)]
pub(crate) struct Bucket {
    pub(crate) keys: Concurrent,
    pub(crate) tally: Tally,
}

impl Bucket {
    #[inline(always)]
    pub(super) fn set<S: Simd>(&self, simd: S, hash: u64) {
        self.keys.set(simd, hash);
        self.tally.record(hash);
    }
}

/// For each place in the ring, the bucket that was there, once a rotation has emptied it.
type Copies = Vec<OnceLock<Bucket>>;

pub(super) type Rotation<'a> = MutexGuard<'a, Turning>;

impl Rotating {
    /// Takes the buckets newest first.
    pub(super) fn new(buckets: Vec<Bucket>, window: Window, time: Time) -> Self {
        let saves = Vec::new();
        let ring = Self {
            buckets,
            newest: AtomicUsize::new(0),
            wipes: Wipes::default(),
            window,
            due: AtomicU64::new(0),
            told_until: AtomicU64::new(0),
            rotation: Mutex::new(Turning { time, saves }),
        };
        ring.publish(time);
        ring
    }

    #[inline(always)]
    pub(super) fn newest(&self) -> &Bucket {
        &self.buckets[self.newest.load(Acquire)]
    }

    /// Calls `read` with the buckets as they are now, newest first. Nothing rotates meanwhile.
    pub(super) fn paused<R>(&self, read: impl FnOnce(&[&Bucket]) -> R) -> R {
        self.keep_time_to_read();
        let _rotation = self.lock();
        read(&Vec::from_iter(self.newest_first()))
    }

    fn newest_first(&self) -> impl Iterator<Item = &Bucket> {
        let (older, newer) = self.buckets.split_at(self.newest.load(Acquire));
        newer.iter().chain(older)
    }

    pub(crate) fn moment(&self) -> Moment<'_> {
        let copies = Arc::new(self.buckets.iter().map(|_| OnceLock::new()).collect());
        let mut rotation = self.lock();
        rotation.saves.retain(|save| save.strong_count() > 0);
        rotation.saves.push(Arc::downgrade(&copies));
        Moment {
            ring: self,
            newest: self.newest.load(Acquire),
            time: rotation.time,
            copies,
        }
    }

    pub(crate) fn rotate_once(&self) {
        self.keep_time_to_read();
        self.rotate(1, &self.lock());
    }

    pub(super) fn lock(&self) -> Rotation<'_> {
        self.rotation.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn try_lock(&self) -> Option<Rotation<'_>> {
        match self.rotation.try_lock() {
            Ok(rotation) => Some(rotation),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    pub(super) fn rotate(&self, times: u64, rotation: &Rotation<'_>) {
        let count = self.buckets.len();
        for _ in 0..times.min(count as u64) {
            let oldest = (self.newest.load(Acquire) + count - 1) % count;
            let bucket = &self.buckets[oldest];
            for copies in rotation.saves.iter().filter_map(Weak::upgrade) {
                copies[oldest].get_or_init(|| bucket.clone());
            }
            self.wipes.announce();
            bucket.keys.blocks.clear();
            bucket.tally.blocks.clear();
            self.newest.store(oldest, Release);
        }
    }
}

impl Clone for Rotating {
    fn clone(&self) -> Self {
        let rotation = self.lock();
        let buckets = self.newest_first().cloned().collect();
        Self::new(buckets, self.window, rotation.time)
    }
}

/// The ring as it stood at one time, for a save that may take any time to write it.
///
/// Rotation goes on meanwhile, and sets aside a copy of each bucket that it empties.
pub(crate) struct Moment<'a> {
    ring: &'a Rotating,
    newest: usize,
    pub(super) time: Time,
    copies: Arc<Copies>,
}

impl Moment<'_> {
    /// Lends the bucket that had this age. Rotation waits for `read`, so it should be brief.
    pub(crate) fn read<R>(&self, age: usize, read: impl FnOnce(&Bucket) -> R) -> R {
        let place = (self.newest + age) % self.copies.len();
        let _rotation = self.ring.lock();
        read(
            self.copies[place]
                .get()
                .unwrap_or(&self.ring.buckets[place]),
        )
    }
}
