//! Batches, for a table in either kind of memory.

use core::ops::Deref;

use super::table::{Bits, Table};
use crate::batch::{self, Answer, Batch, Prefetch, Step, unwanted};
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

/// Stands in for the bits where a step asks for them itself.
struct Unfetched;

impl Prefetch for Unfetched {
    fn size_in_bytes(&self) -> usize {
        0
    }

    fn prefetch(&self, _: u64) {}
}

/// Keeps each key's place from asking for its buckets to reading them. The driver keeps only the
/// hash, and a place costs as much as a probe.
#[inline(always)]
pub(super) fn look_up(
    table: Table,
    bits: &impl Bits,
    kernel: Kernel,
    Batch { hasher, keys, out }: Batch<'_, impl Key, bool>,
) {
    const LAG: usize = 32;

    let (mut places, mut next) = ([table.place(0); LAG], 0usize);
    let (ring, answers) = (&mut places, &mut *out);
    let hashes = Batch::new(hasher, keys, unwanted(keys.len()));
    for_each(
        &Unfetched,
        kernel,
        hashes,
        #[inline(always)]
        move |_, hash| {
            let (place, due) = (table.place(hash), &mut ring[next % LAG]);
            table.prefetch(bits, place);
            if let Some(answer) = answers.get_mut(next.wrapping_sub(LAG)) {
                *answer = table.contains(bits, *due);
            }
            (due.fingerprint, due.buckets) = (place.fingerprint, place.buckets);
            next += 1;
        },
    );
    for at in out.len().saturating_sub(LAG)..out.len() {
        out[at] = table.contains(bits, places[at % LAG]);
    }
}
