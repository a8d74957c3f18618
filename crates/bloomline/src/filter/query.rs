//! The read path: every way to ask about keys.

use core::cell::Cell;

use arrayvec::ArrayVec;

use crate::batch::{self, Batch, HELD};
use crate::kind::AnyKind;
use crate::simd::prefetch;
use crate::{Filter, Key, KeyHash};

impl<K: AnyKind> Filter<K> {
    /// Whether `key` may have been inserted. `false` is certain, short of the few
    /// [ways to lose a key](crate#false-negatives). So a `DynFilter` gives `true` for a key that
    /// its `try_contains` refuses.
    ///
    /// ```
    /// # let mut filter = bloomline::BlockedFilter::new(1000, 0.001)?;
    /// filter.insert(&5u8);
    /// assert!(filter.contains(&5i64));
    /// assert!(!filter.contains(&6));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    #[inline(always)]
    #[must_use]
    pub fn contains<Q: Key + ?Sized>(&self, key: &Q) -> bool {
        self.bits.contains_key(self.kernel, &self.hasher, key) | self.cannot_answer(key)
    }

    /// Sets `out[i]` to `contains(&keys[i])`. It hashes keys together and overlaps their cache
    /// misses, so it is faster than a loop, and most of all on a large filter. It does not allocate.
    ///
    /// ```
    /// # let mut filter = bloomline::BlockedFilter::new(1000, 0.001)?;
    /// filter.insert_many(&["ada", "grace"]);
    /// let mut found = [false; 3];
    /// filter.contains_many(&["ada", "alan", "grace"], &mut found);
    /// assert_eq!(found, [true, false, true]);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[inline(always)]
    #[track_caller]
    pub fn contains_many<Q: Key>(&self, keys: &[Q], out: &mut [bool]) {
        let batch = Batch::new(&self.hasher, keys, out);
        if batch.is_short() {
            for (found, key) in batch.out.iter_mut().zip(keys) {
                *found = self.bits.contains_key(self.kernel, &self.hasher, key);
            }
        } else {
            self.bits.contains_batch(self.kernel, batch);
        }
        if !self.expects(keys) && self.check_keys(keys).is_err() {
            for (found, key) in out.iter_mut().zip(keys) {
                *found |= self.cannot_answer(key);
            }
        }
    }

    /// Yields each key with its answer, in order and at the speed of a batch. It does not allocate.
    ///
    /// It is lazy, but takes up to 512 keys ahead and holds them itself. So pass large keys by
    /// reference, and do not use it on an iterator that waits for its next key.
    ///
    /// ```
    /// # let mut banned = bloomline::BlockedFilter::new(1000, 0.001)?;
    /// banned.insert("mallory");
    /// let names = "ada mallory grace".split(' ');
    /// let allowed = banned.contains_each(names).filter(|(_, found)| !found);
    /// assert!(allowed.map(|(name, _)| name).eq(["ada", "grace"]));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn contains_each<I>(&self, keys: I) -> impl Iterator<Item = (I::Item, bool)>
    where
        I: IntoIterator<Item: Key>,
    {
        let mut keys = keys.into_iter().fuse();
        let (mut held, mut found) = (ArrayVec::<_, HELD>::new(), [false; HELD]);
        core::iter::from_fn(move || {
            if held.is_empty() {
                self.hold_and_answer(&mut keys, &mut held, &mut found);
            }
            Some((held.pop()?, found[held.len() % HELD]))
        })
    }

    /// Holds the next keys last first, so that they pop in order.
    #[inline(never)]
    fn hold_and_answer<Q: Key>(
        &self,
        keys: &mut impl Iterator<Item = Q>,
        held: &mut ArrayVec<Q, HELD>,
        found: &mut [bool; HELD],
    ) {
        held.extend(keys.take(HELD));
        let found = &mut found[..held.len()];
        self.contains_many(held, found);
        held.reverse();
        found.reverse();
    }

    /// Writes one bit for each key, and returns how many were found. It does not allocate.
    ///
    /// The order is Arrow's: key `i` is bit `i % 8` of byte `i / 8`, counting from the least
    /// significant. The rest of the last byte is zero, and later bytes are left as they were.
    ///
    /// ```
    /// # let mut filter = bloomline::BlockedFilter::new(1000, 0.001)?;
    /// filter.insert_many(&[0, 2, 9]);
    /// let mut bitmap = [0; 2];
    /// assert_eq!(filter.contains_to_bitmap(0..10, &mut bitmap), 3);
    /// assert_eq!(bitmap, [0b101, 0b10]);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If there are more keys than `bitmap` has bits.
    #[track_caller]
    pub fn contains_to_bitmap(
        &self,
        keys: impl IntoIterator<Item: Key>,
        bitmap: &mut [u8],
    ) -> usize {
        let (mut keys, bits) = (keys.into_iter().fuse(), bitmap.len().saturating_mul(8));
        let (mut bytes, mut total) = (bitmap.iter_mut(), 0);
        let mut write = |eights: &[[bool; 8]]| {
            for (eight, byte) in eights.iter().zip(&mut bytes) {
                // The products move each byte's lowest bit to the top byte: to its place, or summed.
                let spread = u64::from_le_bytes(eight.map(u8::from));
                *byte = (spread.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
                total += (spread.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize;
            }
        };
        // It starts with the answers that did not yet fill a byte.
        let (mut found, mut left) = ([false; HELD + 8], 0);
        // A batch may be of hashes, which no longer show their keys' sorts.
        let is_refused = Cell::new(false);
        let taken = (keys.by_ref().take(bits))
            .inspect(|key| is_refused.set(is_refused.get() | self.cannot_answer(key)));
        batch::in_batches!(self.hasher, taken, |batch| {
            let end = left + batch.len();
            match is_refused.take() {
                true => found[left..end].fill(true),
                false => self.contains_many(batch, &mut found[left..end]),
            }
            write(found[..end].as_chunks().0);
            left = end % 8;
            found.copy_within(end - left..end, 0);
        });
        found[left..8].fill(false);
        write(&found.as_chunks().0[..left.div_ceil(8)]);
        assert!(
            keys.next().is_none(),
            "`bitmap` has {bits} bits, and there are more keys"
        );
        total
    }

    /// Sets `out[i]` to whether the `i`th filter may hold `key`, overlapping their cache misses.
    /// This is the read path of an LSM tree. It does not allocate.
    ///
    /// The filters may differ in size, seed and key settings. The key is hashed again only where a
    /// filter's hasher differs from that of the one before.
    ///
    /// ```
    /// use bloomline::BlockedFilter;
    ///
    /// let files = [
    ///     BlockedFilter::from_keys(["ada", "alan"], 0.001)?,
    ///     BlockedFilter::from_keys(["grace"], 0.001)?,
    /// ];
    /// let mut worth_reading = [false; 2];
    /// BlockedFilter::contains_across(&files, "grace", &mut worth_reading);
    /// assert_eq!(worth_reading, [false, true]);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `filters` and `out` differ in length, or `key` is a [`KeyHash`] from another hasher than
    /// one of the filters'.
    #[track_caller]
    pub fn contains_across<'a, Q: Key + ?Sized>(
        filters: impl IntoIterator<Item = &'a Self>,
        key: &Q,
        out: &mut [bool],
    ) {
        // More misses than any CPU has under way.
        const AT_ONCE: usize = 64;

        let (mut filters, slots) = (filters.into_iter(), out.len());
        let mut latest: Option<KeyHash> = None;
        for out in out.chunks_mut(AT_ONCE) {
            let mut started = ArrayVec::<_, AT_ONCE>::new();
            for filter in filters.by_ref().take(out.len()) {
                // A filter's own fields are as likely to be out of cache as its bits.
                prefetch(&filter.bits);
                prefetch(&filter.hasher.start);
                started.push((filter, 0));
            }
            assert!(
                started.len() == out.len(),
                "`out` has {slots} slots for fewer filters"
            );
            for (filter, hash) in &mut started {
                let known = latest.filter(|hash| hash.is_from(&filter.hasher));
                let known = latest.insert(known.unwrap_or_else(|| filter.hash(key)));
                *hash = known.hash_key(&filter.hasher);
                filter.bits.prefetch(*hash);
            }
            for (found, &(filter, hash)) in out.iter_mut().zip(&started) {
                *found = filter.bits.contains_one(filter.kernel, hash) | filter.cannot_answer(key);
            }
        }
        assert!(
            filters.next().is_none(),
            "`out` has {slots} slots for more filters"
        );
    }

    /// Hashes `key` and starts loading its bits. Callers who cannot batch can do other work before
    /// they use the hash, and so not wait for memory.
    ///
    /// ```
    /// # let filter = bloomline::BlockedFilter::new(1000, 0.001)?;
    /// let user = filter.prefetch("mallory");
    /// // Parse the rest of the request here.
    /// assert!(!filter.contains(&user));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    #[inline]
    pub fn prefetch<Q: Key + ?Sized>(&self, key: &Q) -> KeyHash {
        let hash = self.hash(key);
        self.bits.prefetch(hash.hash_key(&self.hasher));
        hash
    }
}
