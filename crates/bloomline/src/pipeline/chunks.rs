//! The loop behind every long batch: hash and prefetch one chunk, then probe the one before it.

use super::{Answer, Batch, Memory, Probe, is_integer};
use crate::kernel::{GROUP, Job, Simd};
use crate::{Key, KeyHasher, KeySettings, KeyType};

/// Keys that are prefetched back to back. In short runs between probes, fewer of their cache and
/// TLB misses overlap.
const CHUNK: usize = 64;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Hashes([u64; CHUNK]);

pub(super) struct InChunks<'a, K, A>(pub(super) Batch<'a, K, A>);

impl<P: Probe, K: Key, A: Answer> Job<P> for InChunks<'_, K, A> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, mut probe: P) {
        let Batch { hasher, keys, out } = self.0;
        let prefetching = !probe.memory().is_cached();
        let mut buffers = [Hashes([0; CHUNK]); 2];
        let [mut fresh, mut ready] = buffers.each_mut();

        let (mut key_chunks, mut answer_chunks) = (keys.chunks(CHUNK), out.chunks_mut(CHUNK));
        let mut due: &mut [A] = &mut [];
        loop {
            let keys = key_chunks.next().unwrap_or_default();
            fresh.fill(simd, hasher, keys);
            if prefetching {
                for &hash in &fresh.0[..keys.len()] {
                    probe.memory().prefetch(hash);
                }
            }
            ready.apply(simd, &mut probe, due);

            let Some(answers) = answer_chunks.next() else {
                return;
            };
            (due, fresh, ready) = (answers, ready, fresh);
        }
    }
}

impl Hashes {
    #[inline(always)]
    fn fill(&mut self, simd: impl Simd, hasher: &KeyHasher, keys: &[impl Key]) {
        let done = self.fill_integer_groups(simd, hasher, keys);
        let rest = self.0[done..].iter_mut().zip(&keys[done..]);
        if hasher.settings == KeySettings::default() {
            // A copy whose settings the compiler knows, so that no key has to ask about them.
            let mut plain = *hasher;
            plain.settings = KeySettings::default();
            for (hash, key) in rest {
                *hash = key.hash_key(&plain);
            }
        } else {
            rest.for_each(|(hash, key)| *hash = key.hash_key(hasher));
        }
    }

    /// Hashes as many of `keys` as can go a vector at a time, and returns how many that was.
    #[inline(always)]
    fn fill_integer_groups(
        &mut self,
        simd: impl Simd,
        hasher: &KeyHasher,
        keys: &[impl Key],
    ) -> usize {
        if !keys.iter().all(is_integer)
            || hasher.settings.quick_integers
            || hasher.settings.key_type == KeyType::Text
        {
            return 0;
        }
        let groups = keys.as_chunks::<GROUP>().0;
        for (hashes, keys) in self.0.as_chunks_mut().0.iter_mut().zip(groups) {
            let mut integers = [0; GROUP];
            for (integer, key) in integers.iter_mut().zip(keys) {
                if let crate::key::Form::Integer(value) = key.form() {
                    *integer = value;
                }
            }
            *hashes = simd.hash_integers(hasher, integers);
        }
        groups.len() * GROUP
    }

    /// Probes one hash for each answer. Whole groups come first, as their loop unrolls.
    #[inline(always)]
    fn apply(&self, simd: impl Simd, probe: &mut impl Probe, out: &mut [impl Answer]) {
        let (groups, rest) = out.as_chunks_mut::<GROUP>();
        for (answers, hashes) in groups.iter_mut().zip(self.0.as_chunks::<GROUP>().0) {
            apply_each(simd, probe, hashes, answers);
        }
        apply_each(simd, probe, &self.0[groups.len() * GROUP..], rest);
    }
}

#[inline(always)]
fn apply_each<A: Answer>(simd: impl Simd, probe: &mut impl Probe, hashes: &[u64], out: &mut [A]) {
    for (answer, &hash) in out.iter_mut().zip(hashes) {
        *answer = A::keep(probe.apply(simd, hash));
    }
}
