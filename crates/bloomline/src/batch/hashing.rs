//! From keys to their hashes, by the fastest way that their type allows.

use wide::u8x16;

use crate::key::{Form, fits_a_word};
use crate::simd::{CHUNK, Cache, ChunkSimd, GROUP, Job, Simd, prefetch_address};
use crate::{Key, KeyHasher, KeySettings, KeyType};

/// Keys in a run. Text is hashed so many at a time: enough for each class of length to repeat, and for
/// the next run's bytes to arrive from memory meanwhile.
pub(super) const RUN: usize = 64;

/// The hashes of a batch's keys, a key or a chunk at a time.
///
/// The first key's form picks the way. For all but trait objects the compiler settles that, and keeps
/// only the code that the type needs.
pub(super) struct Hashes<'a, Q> {
    hasher: &'a KeyHasher,
    /// A copy that nothing else can reach, so that the compiler keeps it in registers.
    local_hasher: KeyHasher,
    keys: &'a [Q],
    /// The chunks that vectors may hash.
    integers: &'a [[Q; CHUNK]],
    /// Integers that are hashed as such, and not as their digits.
    are_integers: bool,
    are_text: bool,
    /// Neither integers nor text, and with no key settings to apply.
    are_plain: bool,
}

impl<'a, Q: Key> Hashes<'a, Q> {
    #[inline(always)]
    pub(super) fn new(hasher: &'a KeyHasher, keys: &'a [Q]) -> Self {
        let are_integers = keys.first().is_some_and(is_integer);
        let are_text = keys.first().is_some_and(is_bytes);
        let suit_vectors = are_integers && hasher.settings.key_type != KeyType::Text;
        Self {
            hasher,
            local_hasher: *hasher,
            keys,
            integers: &keys.as_chunks().0[..usize::from(suit_vectors) * (keys.len() / CHUNK)],
            are_integers: suit_vectors,
            are_text,
            are_plain: !are_integers && !are_text && hasher.settings == KeySettings::default(),
        }
    }

    /// Writes the hashes of the `index`th chunk. Ask for each in turn, with the same `run`.
    #[inline(always)]
    pub(super) fn write(
        &self,
        simd: impl ChunkSimd,
        index: usize,
        run: &mut [u64; RUN],
        hashes: &mut [u64; CHUNK],
    ) {
        if let Some(keys) = self.integers.get(index)
            && hash_integers(simd, &self.local_hasher, keys, hashes)
        {
            return;
        }
        let rest = &self.keys[index * CHUNK..];
        let keys = &rest[..rest.len().min(CHUNK)];
        if self.are_text {
            let within_run = index % (RUN / CHUNK);
            if within_run == 0 {
                self.write_run(simd, index * CHUNK, run);
            }
            *hashes = run.as_chunks().0[within_run];
        } else if self.are_plain {
            hash_each(&self.plain_hasher(), keys, hashes);
        } else {
            simd.run(Run(keys, hashes), self.hasher);
        }
    }

    /// The run of keys from `start` on, and their hashes unless `finish` makes those one by one. Ask for
    /// each run in turn. `room` starts empty, as clearing it would slow a short batch by a tenth.
    #[inline(always)]
    pub(super) fn start_run<'r>(
        &self,
        simd: impl Simd,
        start: usize,
        room: &'r mut Option<[u64; RUN]>,
    ) -> (&'a [Q], &'r [u64; RUN]) {
        let rest = self.keys.get(start..).unwrap_or_default();
        let keys = &rest[..rest.len().min(RUN)];
        if self.are_integers || self.are_plain || keys.is_empty() {
            return (keys, &[0; RUN]);
        }
        let run = room.get_or_insert([0; RUN]);
        self.write_run(simd, start, run);
        (keys, run)
    }

    /// The hash of `key`, given what `start_run` has for it.
    #[inline(always)]
    pub(super) fn finish(&self, key: &Q, started: u64) -> u64 {
        match key.form() {
            _ if self.are_plain => key.hash_key(&self.plain_hasher()),
            _ if !self.are_integers => started,
            Form::Integer(integer) => self.local_hasher.hash_integer(integer),
            // Trait objects may mix other keys with integers.
            _ => key.hash_key(self.hasher),
        }
    }

    /// Compiles `work` once for each way that `finish` can go, so that its loops do not branch.
    /// A debug build gains more from compiling it once.
    #[inline(always)]
    pub(super) fn with_fixed_way(&self, mut work: impl FnMut(&Self)) {
        if cfg!(debug_assertions) {
            work(self);
        } else if self.are_plain {
            work(&Self {
                are_plain: true,
                ..*self
            });
        } else if !self.are_integers {
            work(&Self {
                are_plain: false,
                are_integers: false,
                ..*self
            });
        } else if self.local_hasher.settings.quick_integers {
            work(&self.of_integers(true));
        } else {
            work(&self.of_integers(false));
        }
    }

    #[inline(always)]
    fn of_integers(&self, quick: bool) -> Self {
        let mut fixed = Self {
            are_plain: false,
            are_integers: true,
            ..*self
        };
        fixed.local_hasher.settings.quick_integers = quick;
        fixed
    }

    /// Hashes the run of keys from `start` on, and starts loading the text of the next.
    #[inline(always)]
    fn write_run(&self, simd: impl Simd, start: usize, run: &mut [u64; RUN]) {
        let rest = &self.keys[start..];
        let (keys, later) = rest.split_at(rest.len().min(RUN));
        if start == 0 {
            prefetch_bytes(keys);
        }
        prefetch_bytes(&later[..later.len().min(RUN)]);
        simd.run(Run(keys, run), self.hasher);
    }

    /// As constants, the settings cost no test for each key.
    #[inline(always)]
    fn plain_hasher(&self) -> KeyHasher {
        let mut plain = self.local_hasher;
        plain.settings = KeySettings::default();
        plain
    }
}

/// Returns whether they were keys that vectors can hash.
#[inline(always)]
fn hash_integers(
    simd: impl ChunkSimd,
    hasher: &KeyHasher,
    keys: &[impl Key; CHUNK],
    hashes: &mut [u64; CHUNK],
) -> bool {
    if !keys.iter().all(is_integer) {
        return false;
    }
    let groups = hashes.as_chunks_mut().0.iter_mut().zip(keys.as_chunks().0);
    if !hasher.settings.quick_integers {
        for (hashes, keys) in groups {
            *hashes = simd.hash_integers(hasher, integers(keys));
        }
    } else if keys.iter().all(|key| fits_a_word(integer(key))) {
        for (hashes, keys) in groups {
            *hashes = simd.hash_quickly(hasher, integers(keys));
        }
    } else {
        return false;
    }
    true
}

/// Up to [`RUN`] keys, and room for their hashes. As a job of its own, this is compiled once for each
/// type of key, and not again for each filter and operation.
struct Run<'a, Q>(&'a [Q], &'a mut [u64]);

impl<Q: Key> Job<&KeyHasher> for Run<'_, Q> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S, hasher: &KeyHasher) {
        let (keys, hashes) = (self.0, &mut self.1[..self.0.len()]);
        if keys.iter().all(is_bytes) && !hasher.settings.alters_text() {
            hash_bytes(hasher, keys, hashes);
        } else {
            hash_each(hasher, keys, hashes);
        }
    }
}

#[inline(always)]
fn hash_each(hasher: &KeyHasher, keys: &[impl Key], hashes: &mut [u64]) {
    for (hash, key) in hashes.iter_mut().zip(keys) {
        *hash = key.hash_key(hasher);
    }
}

/// The hash branches on every 16 bytes of length, which in mixed text is a coin toss. Taking the
/// keys by class of length makes those branches repeat.
#[inline(always)]
fn hash_bytes(hasher: &KeyHasher, keys: &[impl Key], hashes: &mut [u64]) {
    let mut classes = [0; RUN];
    for (slot, key) in classes.iter_mut().zip(keys) {
        *slot = (bytes(key).len().wrapping_sub(1) / 16) as u8;
    }
    let mut left = u64::MAX.unbounded_shr((RUN - keys.len()) as u32);
    // Up to 128 bytes, a copy of the hash for each class has no such branches at all.
    macro_rules! hash_classes {
        ($($class:literal)*) => {$(
            let alike = left & positions_of($class, &classes);
            left ^= alike;
            for index in set_bits(alike) {
                match bytes(&keys[index]) {
                    bytes if (16 * $class + 1..=16 * $class + 16).contains(&bytes.len()) => {
                        hashes[index] = hasher.hash_bytes(bytes);
                    }
                    // Its class did not fit a byte.
                    _ => left |= 1 << index,
                }
            }
            if left == 0 {
                return;
            }
        )*};
    }
    hash_classes!(0 1 2 3 4 5 6 7);
    while left != 0 {
        let alike = left & positions_of(classes[left.trailing_zeros() as usize], &classes);
        for index in set_bits(alike) {
            hashes[index] = hasher.hash_bytes(bytes(&keys[index]));
        }
        left &= !alike;
    }
}

/// Starts loading text, which in a `Vec<String>` may be scattered all over the heap.
#[inline(always)]
fn prefetch_bytes(keys: &[impl Key]) {
    let ends = (keys.first().map(Key::form), keys.last().map(Key::form));
    let (Some(Form::Bytes(first)), Some(Form::Bytes(last))) = ends else {
        return;
    };
    // Keys that lie side by side share lines, so it takes fewer requests to ask for the whole stretch.
    let stretch = last.as_ptr().addr().wrapping_sub(first.as_ptr().addr());
    if stretch < 128 * keys.len() {
        for offset in (0..stretch).step_by(64) {
            prefetch_address(first.as_ptr().wrapping_add(offset), Cache::L1);
        }
        return;
    }
    for key in keys {
        if let Form::Bytes(bytes) = key.form() {
            // With its middle, these are all the cache lines of a key of up to 128 bytes.
            prefetch_address(bytes.as_ptr(), Cache::L1);
            prefetch_address(bytes.as_ptr().wrapping_add(bytes.len() / 2), Cache::L1);
            prefetch_address(bytes.as_ptr_range().end.wrapping_sub(1), Cache::L1);
        }
    }
}

#[inline(always)]
fn positions_of(class: u8, classes: &[u8; RUN]) -> u64 {
    let mut positions = 0;
    for (index, &part) in classes.as_chunks::<16>().0.iter().enumerate() {
        let equal = u8x16::from(part).simd_eq(u8x16::splat(class));
        positions |= u64::from(equal.to_bitmask()) << (16 * index);
    }
    positions
}

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

#[inline(always)]
pub(super) fn is_integer(key: &impl Key) -> bool {
    matches!(key.form(), Form::Integer(_))
}

#[inline(always)]
fn is_bytes(key: &impl Key) -> bool {
    matches!(key.form(), Form::Bytes(_))
}

#[inline(always)]
fn integer(key: &impl Key) -> i128 {
    match key.form() {
        Form::Integer(value) => value,
        _ => unreachable!("the chunk holds only integers"),
    }
}

#[inline(always)]
fn integers(keys: &[impl Key; GROUP]) -> [i128; GROUP] {
    let mut integers = [0; GROUP];
    for (value, key) in integers.iter_mut().zip(keys) {
        *value = integer(key);
    }
    integers
}

#[inline(always)]
fn bytes(key: &impl Key) -> &[u8] {
    match key.form() {
        Form::Bytes(bytes) => bytes,
        _ => unreachable!("the chunk holds only bytes"),
    }
}
