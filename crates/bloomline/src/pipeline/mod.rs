//! Runs one operation on one key or on a batch. Every filter's calls come through here.

mod chunks;

use core::marker::PhantomData;

use crate::kernel::{GROUP, Job, Portable, Simd};
use crate::{Kernel, Key, KeyHasher, Prehashed};
use chunks::InChunks;

/// A filter up to this size stays in L2, where a prefetch costs more than it saves.
pub(crate) const CACHED_BYTES: usize = 256 << 10;

/// The memory that a probe works on.
pub(crate) trait Memory {
    /// False if probing it has no use for a kernel, so a single key need not pay to enter one.
    const VECTORIZED: bool = true;

    fn size_in_bytes(&self) -> usize;

    fn prefetch(&self, hash: u64);

    #[inline(always)]
    fn is_cached(&self) -> bool {
        self.size_in_bytes() <= CACHED_BYTES
    }
}

/// One operation on one filter.
pub(crate) trait Probe {
    type Memory: Memory;

    fn memory(&self) -> &Self::Memory;

    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> bool;

    /// `apply` without entering `kernel`, if there is a way.
    #[inline(always)]
    fn shortcut<A: Answer>(&mut self, _kernel: Kernel, _hash: u64) -> Option<A> {
        None
    }
}

impl<P: Probe> Probe for &mut P {
    type Memory = P::Memory;

    #[inline(always)]
    fn memory(&self) -> &P::Memory {
        P::memory(self)
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> bool {
        P::apply(self, simd, hash)
    }

    #[inline(always)]
    fn shortcut<A: Answer>(&mut self, kernel: Kernel, hash: u64) -> Option<A> {
        P::shortcut(self, kernel, hash)
    }
}

/// What a caller keeps of a probe's answer. A `()` drops it, and the compiler the work behind it.
pub(crate) trait Answer {
    const WANTED: bool;

    fn keep(answer: bool) -> Self;
}

impl Answer for bool {
    const WANTED: bool = true;

    #[inline(always)]
    fn keep(answer: bool) -> bool {
        answer
    }
}

impl Answer for () {
    const WANTED: bool = false;

    #[inline(always)]
    fn keep(_: bool) {}
}

/// Room for `count` answers that nobody wants. It takes no memory.
pub(crate) fn unwanted(count: usize) -> &'static mut [()] {
    alloc::vec![(); count].leak()
}

#[inline(always)]
pub(crate) fn one<P: Probe, A: Answer>(kernel: Kernel, mut probe: P, hash: u64) -> A {
    if let Some(answer) = probe.shortcut(kernel, hash) {
        return answer;
    }
    let job = One {
        hash,
        answer: PhantomData,
    };
    if P::Memory::VECTORIZED {
        kernel.run(job, probe)
    } else {
        job.run(Portable, probe)
    }
}

/// Applies `probe` to the keys in order.
#[inline(always)]
#[track_caller]
pub(crate) fn many<P: Probe, K: Key, A: Answer>(
    kernel: Kernel,
    mut probe: P,
    hasher: &KeyHasher,
    keys: &[K],
    out: &mut [A],
) {
    assert_one_answer_each(keys, out);
    // Each way costs more to start than the one before, and less for each key.
    if keys.len() < GROUP {
        for (answer, key) in out.iter_mut().zip(keys) {
            *answer = one(kernel, &mut probe, key.hash_key(hasher));
        }
    } else if keys.len() < 2 * GROUP || keys.len() < 4 * GROUP && probe.memory().is_cached() {
        kernel.run(InTurn(Batch { hasher, keys, out }), probe);
    } else {
        kernel.run(InChunks(Batch { hasher, keys, out }), probe);
    }
}

/// Hashes the keys of an iterator and hands them on in batches, without allocating.
pub(crate) fn in_batches<K: Key>(
    hasher: KeyHasher,
    keys: impl IntoIterator<Item = K>,
    mut consume: impl FnMut(&[Prehashed]),
) {
    let mut batch = [Prehashed(0); 512];
    let mut len = 0;
    for key in keys {
        batch[len] = Prehashed(key.hash_key(&hasher));
        len += 1;
        if len == batch.len() {
            consume(&batch);
            len = 0;
        }
    }
    consume(&batch[..len]);
}

#[inline]
#[track_caller]
pub(crate) fn assert_one_answer_each<K, A>(keys: &[K], out: &[A]) {
    assert!(
        keys.len() == out.len(),
        "`out` has {} slots for {} keys",
        out.len(),
        keys.len()
    );
}

struct One<A> {
    hash: u64,
    answer: PhantomData<A>,
}

impl<P: Probe, A: Answer> Job<P> for One<A> {
    type Output = A;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, mut probe: P) -> A {
        A::keep(probe.apply(simd, self.hash))
    }
}

struct Batch<'a, K, A> {
    hasher: &'a KeyHasher,
    keys: &'a [K],
    out: &'a mut [A],
}

/// Enters the kernel once, and then hashes and probes key by key.
struct InTurn<'a, K, A>(Batch<'a, K, A>);

impl<P: Probe, K: Key, A: Answer> Job<P> for InTurn<'_, K, A> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, mut probe: P) {
        let Batch { hasher, keys, out } = self.0;
        for (answer, key) in out.iter_mut().zip(keys) {
            *answer = A::keep(probe.apply(simd, key.hash_key(hasher)));
        }
    }
}

/// Known at compile time, as it depends on the type alone.
#[inline(always)]
pub(crate) fn is_integer(key: &impl Key) -> bool {
    matches!(key.form(), crate::key::Form::Integer(_))
}
