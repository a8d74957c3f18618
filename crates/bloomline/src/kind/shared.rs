//! Kinds that threads insert into through `&self`.

use core::convert::Infallible;
use core::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Insert, Probe};
use crate::batch::{self, Answer, Batch, Step};
use crate::simd::Simd;
use crate::{Kernel, Key};

/// Bits that many threads may set at once.
#[derive(Clone)]
pub struct Shared<S>(pub(crate) S);

/// [`Insert`] through `&self`.
pub(crate) trait SharedInsert: Probe {
    fn insert_shared<S: Simd, A: Answer>(&self, simd: S, hash: u64) -> A;

    fn clear(&self);

    /// Runs once for each single call or batch.
    #[inline(always)]
    fn before_writing(&self) {}

    #[inline(always)]
    fn insert_one_shared<A: Answer>(&self, kernel: Kernel, hash: u64) -> A {
        self.before_writing();
        batch::one(kernel, Together(PhantomData), self, hash)
    }

    #[inline(always)]
    fn insert_batch_shared<A: Answer>(&self, kernel: Kernel, batch: Batch<'_, impl Key, A>) {
        self.before_writing();
        if batch.is_short() {
            batch.one_by_one(|hash| batch::one(kernel, Together(PhantomData), self, hash));
        } else {
            batch::many(kernel, Together(PhantomData), self, batch);
        }
    }
}

struct Together<A>(PhantomData<A>);

impl<K: SharedInsert, A: Answer> Step<&K> for Together<A> {
    type Answer = A;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, bits: &mut &K, hash: u64) -> A {
        bits.insert_shared(simd, hash)
    }
}

impl<B> Insert for Shared<B>
where
    Self: SharedInsert,
{
    type Refusal = Infallible;

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Infallible> {
        Ok(self.insert_shared(simd, hash))
    }

    #[inline(always)]
    fn insert_one<A: Answer>(&mut self, kernel: Kernel, hash: u64) -> Result<A, Infallible> {
        Ok(self.insert_one_shared(kernel, hash))
    }

    #[inline(always)]
    fn insert_batch<A: Answer>(
        &mut self,
        kernel: Kernel,
        batch: Batch<'_, impl Key, A>,
    ) -> Result<(), Infallible> {
        self.insert_batch_shared(kernel, batch);
        Ok(())
    }
}

/// [`claim`] for a key of `bits`.
#[inline(always)]
pub(crate) fn claim_key(bits: &impl Probe, simd: impl Simd, hash: u64, set: impl FnOnce()) -> bool {
    claim(
        #[inline(always)]
        || bits.contains(simd, hash),
        set,
        || lock_for(hash),
    )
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
    use crate::simd::{Block, Lanes, Portable, Simd};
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
