//! Filters that threads insert into through `&self`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::kernel::Simd;
use crate::kind::Kind;
use crate::pipeline::{self, Probe};
use crate::{Filter, Key};

/// Bits that many threads may set at once.
#[derive(Clone)]
pub struct Shared<S>(pub(crate) S);

pub(crate) trait SharedEngine: Kind {
    /// Whether a key that tests present must still be inserted, to keep it longer.
    const FORGETS: bool;

    fn insert<S: Simd>(&self, simd: S, hash: u64);

    fn clear(&self);
}

impl<S> Filter<Shared<S>>
where
    Shared<S>: SharedEngine,
{
    /// Adds `key`, without a lock. Every query that happens after this call finds it.
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&self, key: &Q) {
        pipeline::one(
            self.kernel,
            Insert(&self.engine),
            key.hash_key(&self.hasher),
        )
    }

    /// Adds `key`, and returns whether it tested absent before. However many threads race with one
    /// key, at most one gets `true`.
    ///
    /// A key that looks absent takes a brief lock, which queries and plain inserts never wait for.
    #[inline]
    pub fn insert_if_new<Q: Key + ?Sized>(&self, key: &Q) -> bool {
        pipeline::one(self.kernel, Claim(&self.engine), key.hash_key(&self.hasher))
    }

    /// Adds all of `keys`, overlapping their cache misses. It does not allocate.
    #[inline]
    pub fn insert_many<Q: Key>(&self, keys: &[Q]) {
        self.run_many(Insert(&self.engine), keys, pipeline::unwanted(keys.len()));
    }

    /// Sets `out[i]` to `insert_if_new(&keys[i])`, in order. It does not allocate.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[inline]
    #[track_caller]
    pub fn insert_many_if_new<Q: Key>(&self, keys: &[Q], out: &mut [bool]) {
        self.run_many(Claim(&self.engine), keys, out);
    }

    /// Forgets every key. One that is inserted during the call may be forgotten too.
    pub fn clear(&self) {
        self.engine.clear();
    }
}

impl<S, Q: Key> Extend<Q> for Filter<Shared<S>>
where
    Shared<S>: SharedEngine,
{
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        pipeline::in_batches(self.hasher, keys, |hashes| self.insert_many(hashes));
    }
}

struct Insert<'a, K>(&'a K);

impl<K: SharedEngine> Probe for Insert<'_, K> {
    type Memory = K;

    #[inline(always)]
    fn memory(&self) -> &K {
        self.0
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> bool {
        self.0.insert(simd, hash);
        // Without the lock there is no telling, and no caller asks.
        false
    }
}

struct Claim<'a, K>(&'a K);

impl<K: SharedEngine> Probe for Claim<'_, K> {
    type Memory = K;

    #[inline(always)]
    fn memory(&self) -> &K {
        self.0
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> bool {
        let is_new = claim(
            #[inline(always)]
            || self.0.contains(simd, hash),
            #[inline(always)]
            || self.0.insert(simd, hash),
            || lock_for(hash),
        );
        if K::FORGETS && !is_new {
            self.0.insert(simd, hash);
        }
        is_new
    }
}

/// Inserts a key unless it is present, and tells at most one of any racing callers that it did.
///
/// A key's bits span several words, so without the lock two callers could each set some of them
/// and both see it as new.
#[inline(always)]
fn claim<Guard>(
    is_present: impl Fn() -> bool,
    insert: impl FnOnce(),
    lock: impl FnOnce() -> Guard,
) -> bool {
    if is_present() {
        return false;
    }
    let _guard = lock();
    let is_new = !is_present();
    insert();
    is_new
}

/// All filters share one set of locks, so that a small filter stays small.
fn lock_for(hash: u64) -> MutexGuard<'static, ()> {
    #[repr(align(64))]
    struct Stripe(Mutex<()>);
    static STRIPES: [Stripe; 256] = [const { Stripe(Mutex::new(())) }; _];

    STRIPES[hash as usize % STRIPES.len()]
        .0
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use loom::sync::atomic::{AtomicU64, Ordering::Relaxed};
    use loom::sync::{Arc, Mutex};
    use loom::thread;

    use super::claim;
    use crate::block::Block;
    use crate::kernel::{Lanes, Portable, Simd};
    use crate::storage::SharedWords;

    /// A block whose first two words are loom's; the masks below use no others.
    #[derive(Default)]
    struct Model {
        words: [AtomicU64; 2],
        lock: Mutex<()>,
    }

    impl SharedWords for Model {
        fn load(&self, index: usize) -> u64 {
            self.words.get(index).map_or(0, |word| word.load(Relaxed))
        }

        fn fetch_or(&self, index: usize, bits: u64) {
            self.words[index].fetch_or(bits, Relaxed);
        }
    }

    impl Model {
        fn covers(&self, mask: &Block) -> bool {
            Portable.load(&self.read()).covers(Portable.load(mask))
        }
    }

    fn mask(first: u64, second: u64) -> Block {
        Block::from_words([first, second, 0, 0, 0, 0, 0, 0])
    }

    fn race<T: 'static>(left: fn(&Model) -> T, right: fn(&Model) -> T) -> (T, T, Arc<Model>) {
        let block = Arc::new(Model::default());
        let other = block.clone();
        let thread = thread::spawn(move || left(&other));
        let right = right(&block);
        (thread.join().unwrap(), right, block)
    }

    fn claim_key(block: &Model) -> bool {
        let key = mask(1, 1);
        claim(
            || block.covers(&key),
            || block.set(&key),
            || block.lock.lock().unwrap(),
        )
    }

    #[test]
    fn exactly_one_of_two_racing_claims_wins() {
        loom::model(|| {
            let (left, right, block) = race(claim_key, claim_key);
            assert_ne!(left, right);
            assert!(block.covers(&mask(1, 1)));
        });
    }

    #[test]
    fn each_of_two_overlapping_inserts_is_found_at_once_and_afterwards() {
        fn insert_and_find<const BIT: u64>(block: &Model) -> bool {
            block.set(&mask(1, BIT));
            block.covers(&mask(1, BIT))
        }
        loom::model(|| {
            let (left, right, block) = race(insert_and_find::<1>, insert_and_find::<2>);
            assert!(left && right && block.covers(&mask(1, 3)));
        });
    }
}
