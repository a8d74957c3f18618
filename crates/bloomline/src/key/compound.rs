//! Keys made of other keys.

use super::{Key, KeyHasher, KeySorts, Tag};

/// The hash of a tuple, from the little-endian hashes of its parts.
#[inline(always)]
pub fn hash_tuple(hasher: &KeyHasher, parts: &[[u8; 8]]) -> u64 {
    hasher.hash_bytes(parts.as_flattened())
}

macro_rules! tuple_keys {
    ($(($($part:ident $index:tt),*)),* $(,)?) => {$(
        impl<$($part: Key),*> Key for ($($part,)*) {
            #[inline]
            fn hash_key(&self, hasher: &KeyHasher) -> u64 {
                hash_tuple(hasher, &[$(self.$index.hash_key(hasher).to_le_bytes()),*])
            }

            #[inline(always)]
            fn sorts(&self) -> KeySorts {
                KeySorts::row(&[$(self.$index.sorts()),*])
            }
        }
    )*};
}
tuple_keys!(
    (A 0, B 1),
    (A 0, B 1, C 2),
    (A 0, B 1, C 2, D 3),
    (A 0, B 1, C 2, D 3, E 4),
    (A 0, B 1, C 2, D 3, E 4, F 5),
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6),
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7),
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8),
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9),
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10),
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11),
);

/// `Some(key)` is `key`, so that a column reads the same whether or not it may be null.
impl<T: Key> Key for Option<T> {
    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        /// `None`, `Some(None)`, `Some(Some(None))` and so on have consecutive hashes.
        const DEEPEST_NONE: u64 = 255;

        let none = Tag::None.hash(hasher, &[]);
        self.as_ref().map_or(none, |key| {
            let hash = key.hash_key(hasher);
            hash.wrapping_add(u64::from(hash.wrapping_sub(none) < DEEPEST_NONE))
        })
    }

    #[inline(always)]
    fn sorts(&self) -> KeySorts {
        self.as_ref().map(T::sorts).unwrap_or_default()
    }
}

/// Makes one key of any number of keys, in their order.
///
/// It takes what a `for` loop does, and clones that to hash it, so lend it a collection instead of
/// giving it one. The order of a `HashSet` or `HashMap` differs from run to run: sort those first.
///
/// ```
/// use bloomline::{BlockedFilter, Sequence};
///
/// let mut routes = BlockedFilter::new(1000, 0.01)?;
/// let stops = vec!["Oslo", "Bergen"];
/// routes.insert(&Sequence(&stops));
/// assert!(routes.contains(&Sequence("Oslo-Bergen".split('-'))));
/// # Ok::<(), bloomline::Error>(())
/// ```
// Slices are not keys themselves: `&[1, 2]` would turn from bytes into `i32`s, and `insert(&keys)`
// would compile where `insert_many` was meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sequence<I>(pub I);

impl<I: IntoIterator<Item: Key> + Clone> Key for Sequence<I> {
    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        let empty = Tag::Sequence.hash(hasher, &[]);
        self.0.clone().into_iter().fold(empty, |before, key| {
            let pair = [before, key.hash_key(hasher)].map(u64::to_le_bytes);
            Tag::Sequence.hash(hasher, pair.as_flattened())
        })
    }
}
