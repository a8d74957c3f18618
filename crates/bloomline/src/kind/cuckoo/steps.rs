//! Batches of changes, for a table in either kind of memory.

use core::ops::Deref;

use crate::batch::{self, Answer, Batch, Prefetch, Step};
use crate::simd::Simd;
use crate::{Error, Kernel, Key};

/// A step that is all scalar code.
struct Scalar<F>(F);

impl<T, A, F: FnMut(&mut T, u64) -> A> Step<T> for Scalar<F> {
    type Answer = A;

    #[inline(always)]
    fn apply<S: Simd>(&mut self, _: S, bits: &mut T, hash: u64) -> A {
        self.0(bits, hash)
    }
}

#[inline(always)]
pub(super) fn for_each<T: Deref<Target: Prefetch>, A>(
    mut bits: T,
    kernel: Kernel,
    batch: Batch<'_, impl Key, A>,
    mut change: impl FnMut(&mut T, u64) -> A,
) {
    if batch.is_short() {
        batch.one_by_one(|hash| change(&mut bits, hash));
    } else {
        batch::many(kernel, Scalar(change), bits, batch);
    }
}

/// Inserts all the keys, or takes back those before the first that is refused. As every insert counts,
/// a caller could neither repeat nor undo a batch that went in part of the way.
#[inline(always)]
pub(super) fn all_or_none<T: Deref<Target: Prefetch>, A: Answer>(
    bits: T,
    kernel: Kernel,
    Batch { hasher, keys, out }: Batch<'_, impl Key, A>,
    insert: impl Fn(&mut T, u64) -> Result<A, Error>,
    remove: fn(&mut T, u64) -> bool,
) -> Result<(), Error> {
    let (mut added, mut outcome) = (0, Ok(()));
    for_each(bits, kernel, Batch::new(hasher, keys, out), |bits, hash| {
        if outcome.is_ok() {
            match insert(bits, hash) {
                Ok(answer) => {
                    added += 1;
                    return answer;
                }
                Err(error) => outcome = Err(error),
            }
            for key in &keys[..added] {
                remove(bits, key.hash_key(hasher));
            }
        }
        A::keep(false)
    });
    outcome.inspect_err(|_| out.fill_with(|| A::keep(false)))
}
