//! Keys made of things that are hashed some other way.

use core::fmt;
use core::hash::{Hash, Hasher};

use super::{Key, KeyHasher, KeySorts};

/// A hash of your own, used as it is: the filter's seed and key settings do not apply.
///
/// All 64 bits must look random, or the filter misses its rate. If you are unsure of that, use
/// the hash as an ordinary integer key.
///
/// ```
/// use bloomline::{BlockedFilter, Prehashed};
///
/// let mut chunks = BlockedFilter::new(1000, 0.01)?;
/// let start_of_sha256 = Prehashed(0xe3b0_c442_98fc_1c14);
/// chunks.insert(&start_of_sha256);
/// assert!(chunks.contains(&start_of_sha256));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prehashed(pub u64);

impl Key for Prehashed {
    #[inline(always)]
    fn hash_key(&self, _: &KeyHasher) -> u64 {
        self.0
    }
}

/// Makes a key of any [`Hash`] type, for filters that stay in memory.
///
/// What `Hash` feeds to a hasher differs between platforms and compiler versions, so another
/// build may not find these keys in a saved filter. Implement [`Key`] for that.
///
/// ```
/// use bloomline::{BlockedFilter, StdHash};
/// use std::path::Path;
///
/// let mut scanned = BlockedFilter::new(1000, 0.01)?;
/// scanned.insert(&StdHash(Path::new("src/lib.rs")));
/// assert!(scanned.contains(&StdHash(Path::new("src/lib.rs"))));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StdHash<T>(pub T);

impl<T: Hash> Key for StdHash<T> {
    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        let mut chain = Chain { hasher, hash: 0 };
        self.0.hash(&mut chain);
        chain.finish()
    }
}

/// Seeds each write with the hash of those before it.
struct Chain<'a> {
    hasher: &'a KeyHasher,
    hash: u64,
}

impl Hasher for Chain<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.hash = self.hasher.hash_bytes_after(self.hash, bytes);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.hash
    }
}

/// A key that is already hashed. It stands for that key in every call, but a `DynFilter` that would
/// never find text refuses the hash of any text, even one that spells no value.
///
/// # Panics
///
/// A filter with another seed or other key settings than the hasher that made it panics on it,
/// as any answer could be a false negative.
#[derive(Clone, Copy, Eq)]
pub struct KeyHash {
    value: u64,
    hasher_id: u64,
    sorts: KeySorts,
}

impl PartialEq for KeyHash {
    fn eq(&self, other: &Self) -> bool {
        (self.value, self.hasher_id) == (other.value, other.hasher_id)
    }
}

/// Leaves out the hasher, whose seed may be a secret.
impl fmt::Debug for KeyHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyHash")
            .field("value", &self.value)
            .finish_non_exhaustive()
    }
}

impl KeyHash {
    #[inline]
    pub(crate) fn is_from(&self, hasher: &KeyHasher) -> bool {
        self.hasher_id == hasher.id()
    }
}

impl Key for KeyHash {
    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        assert!(
            self.is_from(hasher),
            "this KeyHash was made with another seed or other key settings than the filter's"
        );
        self.value
    }

    #[inline(always)]
    fn sorts(&self) -> KeySorts {
        self.sorts
    }
}

impl KeyHasher {
    /// Hashes `key` once, for use with any filter that has this hasher.
    #[inline]
    pub fn hash<K: Key + ?Sized>(&self, key: &K) -> KeyHash {
        KeyHash {
            value: key.hash_key(self),
            hasher_id: self.id(),
            sorts: key.sorts(),
        }
    }
}
