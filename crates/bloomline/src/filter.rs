//! The methods that every filter has.

use core::fmt;

use crate::kernel::Simd;
use crate::kind::{Engine, Kind};
use crate::pipeline::{self, Answer, Probe};
use crate::{Builder, Health, Kernel, Key, KeyHash, KeyHasher, KeySettings, Plan};

/// A Bloom filter of any kind. Use it through an alias such as [`BlockedFilter`].
///
/// A key that was inserted is always found. Any other key is found with the false-positive
/// probability (FPP) that the filter was sized for, as long as it holds no more than its capacity.
///
/// Kinds differ in how they take keys:
///
/// | Kinds | Inserts take | and |
/// |---|---|---|
/// | blocked, classic, compact, counting | `&mut self` | cannot fail |
/// | concurrent, rotating | `&self` | cannot fail |
/// | scalable | `&mut self` | return an error if the filter cannot grow |
///
/// [`BlockedFilter`]: crate::BlockedFilter
#[derive(Clone)]
pub struct Filter<K> {
    pub(crate) engine: K,
    pub(crate) hasher: KeyHasher,
    pub(crate) kernel: Kernel,
}

impl<K: Kind> Filter<K> {
    /// Starts to describe a filter for `capacity` distinct keys.
    pub fn builder(capacity: u64) -> Builder<Self> {
        Builder::new(capacity)
    }

    /// Whether `key` may have been inserted. `false` is certain.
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
        pipeline::one(self.kernel, Query(&self.engine), key.hash_key(&self.hasher))
    }

    /// Sets `out[i]` to `contains(&keys[i])`. It overlaps the keys' cache misses, so on a large
    /// filter it is several times faster than a loop. It does not allocate.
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
        self.run_many(Query(&self.engine), keys, out);
    }

    /// Hashes `key` once, for use with any filter that has the same seed and key settings.
    #[inline]
    pub fn hash<Q: Key + ?Sized>(&self, key: &Q) -> KeyHash {
        self.hasher.hash(key)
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
        self.engine.prefetch(hash.hash_key(&self.hasher));
        hash
    }

    /// How full the filter is and what rate it gives now. This reads all of its bits.
    ///
    /// ```
    /// let mut filter = bloomline::BlockedFilter::new(10_000, 0.01)?;
    /// filter.extend(0..20_000);
    /// let health = filter.health();
    /// assert!(health.over_capacity && health.fpp > 0.1);
    /// assert!(health.estimated_keys.abs_diff(20_000) < 500);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn health(&self) -> Health {
        self.engine.health()
    }

    /// The memory that its bits take.
    pub fn size_in_bytes(&self) -> usize {
        self.engine.size_in_bytes()
    }

    /// The distinct keys that it holds at its rate: before it next grows if it is scalable, and in
    /// each bucket if it rotates.
    pub fn capacity(&self) -> u64 {
        self.engine.capacity()
    }

    /// The bits set for each key; in the first layer if it is scalable.
    pub fn k(&self) -> u32 {
        self.plan().k()
    }

    /// The seed of its hash.
    pub fn seed(&self) -> u64 {
        self.hasher.seed()
    }

    /// What it hashes keys with.
    pub fn hasher(&self) -> KeyHasher {
        self.hasher
    }

    /// How it reads keys.
    pub fn key_settings(&self) -> KeySettings {
        self.hasher.settings
    }

    /// Declares how keys are read from now on.
    ///
    /// Keys already inserted are not hashed again. They stay findable only if they were in the
    /// form that the new settings give: trimmed, in lower case, and of the declared type.
    pub fn set_key_settings(&mut self, settings: KeySettings) {
        self.hasher.settings = settings;
    }

    /// The instruction set that it runs on.
    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// Forces a kernel. No bit and no answer changes.
    pub fn set_kernel(&mut self, kernel: Kernel) {
        self.kernel = kernel;
    }

    /// Its parameters, which also build empty filters like it.
    pub fn plan(&self) -> Plan<Self> {
        let (shape, options) = self.engine.design();
        Plan {
            shape,
            options,
            hasher: self.hasher,
            kernel: self.kernel,
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn run_many(&self, probe: impl Probe, keys: &[impl Key], out: &mut [impl Answer]) {
        pipeline::many(self.kernel, probe, &self.hasher, keys, out);
    }
}

/// Leaves out the bits, and the seed, which may be a secret.
impl<K: Kind> fmt::Debug for Filter<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter")
            .field("kind", &K::KIND)
            .field("capacity", &self.capacity())
            .field("k", &self.k())
            .field("size_in_bytes", &self.size_in_bytes())
            .field("kernel", &self.kernel)
            .finish_non_exhaustive()
    }
}

struct Query<'a, K>(&'a K);

impl<K: Engine> Probe for Query<'_, K> {
    type Memory = K;

    #[inline(always)]
    fn memory(&self) -> &K {
        self.0
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, hash: u64) -> bool {
        self.0.contains(simd, hash)
    }

    #[inline(always)]
    fn shortcut<A: Answer>(&mut self, kernel: Kernel, hash: u64) -> Option<A> {
        self.0.contains_lone(kernel, hash).map(A::keep)
    }
}
