//! The buckets, and how they turn while others query, insert and save.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::SystemTime;
use std::vec::Vec;

use super::tally::Tally;
use super::window::{Window, is_system_time, system_time};
use super::wipes::Wipes;
use crate::Error;
use crate::kind::blocked::shared::Concurrent;
use crate::simd::Simd;

/// The buckets of a [`RotatingFilter`](crate::RotatingFilter).
pub struct Rotating {
    pub(super) buckets: Vec<Bucket>,
    /// Published after that bucket is emptied, so that no insert is wiped or skips a stale bit.
    newest: AtomicUsize,
    pub(super) wipes: Wipes,
    pub(crate) window: Window,
    /// The newest bucket's period, counting from 1 at the Unix epoch. 0 until it is told the time.
    tick: AtomicU64,
    /// Whether the time that it was last given was the system's.
    pub(crate) follows_system: AtomicBool,
    /// Whether it was loaded, and has not been given the time since.
    is_stale: AtomicBool,
    /// Held to rotate, and to stop rotation while buckets are read. It lists the saves under way.
    rotation: Mutex<Vec<Weak<Copies>>>,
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

type Rotation<'a> = MutexGuard<'a, Vec<Weak<Copies>>>;

impl Rotating {
    /// Takes the buckets newest first.
    pub(crate) fn new(
        buckets: Vec<Bucket>,
        window: Window,
        tick: u64,
        follows_system: bool,
    ) -> Self {
        Self {
            buckets,
            newest: AtomicUsize::new(0),
            wipes: Wipes::default(),
            window,
            tick: AtomicU64::new(tick),
            follows_system: AtomicBool::new(follows_system),
            is_stale: AtomicBool::new(tick != 0),
            rotation: Mutex::default(),
        }
    }

    #[inline(always)]
    pub(super) fn newest(&self) -> &Bucket {
        &self.buckets[self.newest.load(Acquire)]
    }

    /// Calls `read` with the buckets, newest first. Nothing rotates meanwhile.
    pub(super) fn paused<R>(&self, read: impl FnOnce(&[&Bucket]) -> R) -> R {
        let _rotation = self.lock();
        let (older, newer) = self.buckets.split_at(self.newest.load(Acquire));
        read(&newer.iter().chain(older).collect::<Vec<_>>())
    }

    pub(crate) fn moment(&self) -> Moment<'_> {
        let copies = Arc::new(self.buckets.iter().map(|_| OnceLock::new()).collect());
        let mut rotation = self.lock();
        rotation.retain(|save| save.strong_count() > 0);
        rotation.push(Arc::downgrade(&copies));
        Moment {
            ring: self,
            newest: self.newest.load(Acquire),
            tick: self.tick.load(Acquire),
            copies,
        }
    }

    pub(crate) fn rotate_once(&self) {
        self.rotate(1, &self.lock());
    }

    pub(crate) fn rotate_to(&self, now: SystemTime) -> Result<(), Error> {
        let tick = self.window.tick(now)?;
        if tick != self.tick.load(Acquire) || self.is_stale.load(Acquire) {
            self.follows_system.store(is_system_time(now), Relaxed);
        }
        if tick > self.tick.load(Acquire) {
            let rotation = self.lock();
            let last = self.tick.load(Acquire);
            if last != 0 {
                self.rotate(tick.saturating_sub(last), &rotation);
            }
            self.tick.store(tick.max(last), Release);
        }
        if self.is_stale.load(Relaxed) {
            self.is_stale.store(false, Release);
        }
        Ok(())
    }

    /// Rotates to `now`, the system's time, unless it follows another clock or has no window.
    pub(crate) fn keep_time(&self, now: SystemTime) {
        if self.follows_system.load(Relaxed) || self.tick.load(Acquire) == 0 {
            self.rotate_to(now).ok();
        }
    }

    /// Its clock stood still in its file, so a key that it took now would age early.
    #[inline(always)]
    pub(super) fn catch_up(&self) {
        if self.is_stale.load(Acquire) && self.follows_system.load(Relaxed) {
            system_time().inspect(|&now| self.keep_time(now));
        }
    }

    pub(super) fn reset(&self) {
        let rotation = self.lock();
        self.rotate(u64::MAX, &rotation);
        self.tick.store(0, Release);
        self.follows_system.store(false, Relaxed);
    }

    fn lock(&self) -> Rotation<'_> {
        self.rotation.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn rotate(&self, times: u64, saves: &Rotation<'_>) {
        let count = self.buckets.len();
        for _ in 0..times.min(count as u64) {
            let oldest = (self.newest.load(Acquire) + count - 1) % count;
            let bucket = &self.buckets[oldest];
            for copies in saves.iter().filter_map(Weak::upgrade) {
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
        self.paused(|buckets| {
            let buckets = buckets.iter().copied().cloned().collect();
            let follows_system = self.follows_system.load(Relaxed);
            Self::new(
                buckets,
                self.window,
                self.tick.load(Acquire),
                follows_system,
            )
        })
    }
}

/// The ring as it stood at one time, for a save that may take any time to write it.
///
/// Rotation goes on meanwhile, and sets aside a copy of each bucket that it empties.
pub(crate) struct Moment<'a> {
    ring: &'a Rotating,
    newest: usize,
    pub(crate) tick: u64,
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
