//! Filters that threads insert into through `&self`.

use core::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::chunk::Chunk;
use crate::filter::{Answer, unwanted};
use crate::kernel::{ChunkSimd, Simd};
use crate::kind::Kind;
use crate::pipeline::{self, Batch, Operation};
use crate::{Filter, Key};

/// Bits that many threads may set at once.
#[derive(Clone)]
pub struct Shared<S>(pub(crate) S);

/// What a kind does through `&self`.
pub(crate) trait SharedOps: Kind {
    /// Whether a key that tests present must still be inserted, to keep it longer.
    const FORGETS: bool;

    fn set<S: Simd>(&self, simd: S, hash: u64);

    fn clear_shared(&self);

    #[inline(always)]
    fn before_insert(&self) {}

    /// [`KindOps::insert`](crate::kind::KindOps::insert), which takes a lock only to give an answer.
    #[inline(always)]
    fn insert_shared<S: Simd, A: Answer>(&self, simd: S, hash: u64) -> A {
        self.before_insert();
        let is_new = A::WANTED
            && claim(
                #[inline(always)]
                || self.contains(simd, hash),
                #[inline(always)]
                || self.set(simd, hash),
                || lock_for(hash),
            );
        if !A::WANTED || Self::FORGETS && !is_new {
            self.set(simd, hash);
        }
        A::keep(is_new)
    }
}

impl<S> Filter<Shared<S>>
where
    Shared<S>: SharedOps,
{
    /// Adds `key`, without a lock. Every query that happens after this call finds it, until it is
    /// cleared or rotated out.
    #[inline]
    pub fn insert<Q: Key + ?Sized>(&self, key: &Q) {
        self.write_shared(key.hash_key(&self.hasher))
    }

    /// Adds `key`, and returns whether it tested absent before. However many threads race with one
    /// key, at most one gets `true`.
    ///
    /// A key that looks absent takes a brief lock, which queries and plain inserts never wait for.
    #[inline]
    pub fn insert_if_new<Q: Key + ?Sized>(&self, key: &Q) -> bool {
        self.write_shared(key.hash_key(&self.hasher))
    }

    /// Adds all of `keys`, overlapping their cache misses. It does not allocate.
    #[inline]
    pub fn insert_many<Q: Key>(&self, keys: &[Q]) {
        self.write_many_shared(keys, unwanted(keys.len()));
    }

    /// Sets `out[i]` to `insert_if_new(&keys[i])`, in order. It does not allocate.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[inline]
    #[track_caller]
    pub fn insert_many_if_new<Q: Key>(&self, keys: &[Q], out: &mut [bool]) {
        self.write_many_shared(keys, out);
    }

    /// Forgets every key. One that is inserted during the call may be forgotten too.
    pub fn clear(&self) {
        self.bits.clear_shared();
    }

    #[inline(always)]
    fn write_shared<A: Answer>(&self, hash: u64) -> A {
        pipeline::one(self.kernel, SharedInsert(&self.bits, PhantomData), hash)
    }

    #[inline(always)]
    #[track_caller]
    fn write_many_shared<A: Answer>(&self, keys: &[impl Key], out: &mut [A]) {
        let batch = Batch::new(&self.hasher, keys, out);
        if batch.is_short() {
            batch.one_by_one(|hash| self.write_shared(hash));
        } else {
            pipeline::many(self.kernel, SharedInsert(&self.bits, PhantomData), batch);
        }
    }
}

impl<S, Q: Key> Extend<Q> for Filter<Shared<S>>
where
    Shared<S>: SharedOps,
{
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        pipeline::in_batches!(self.hasher, keys, |batch| self.insert_many(batch));
    }
}

struct SharedInsert<'a, K, A>(&'a K, PhantomData<A>);

impl<K: SharedOps, A: Answer> Operation for SharedInsert<'_, K, A> {
    type Answer = A;
    const VECTORIZED: bool = K::VECTORIZED;

    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.0.prefetch(hash);
    }

    #[inline(always)]
    fn prepare<S: ChunkSimd>(&self, simd: S, chunk: &mut Chunk) {
        self.0.prepare(simd, chunk);
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> A {
        self.0.insert_shared(simd, hash)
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
