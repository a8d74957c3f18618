//! What a filter can hold.

mod adapters;
mod settings;

use alloc::borrow::{Cow, ToOwned};
use alloc::{boxed::Box, rc::Rc, string::String, vec::Vec};
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub use adapters::{Prehashed, StdHash};
pub use settings::{KeySettings, KeyType};

use crate::KeyHasher;

/// A value that hashes the same in every process, on every platform and in every release.
///
/// | Keys | Are the same key when |
/// |---|---|
/// | Strings and bytes | their bytes are equal: `"abc"` is `b"abc"` |
/// | Integers | their values are equal: `5u8` is `5i64` |
/// | IP addresses | they are one address: `::ffff:10.0.0.1` is `10.0.0.1` |
/// | Tuples of 2 to 6 keys | their parts are: `("ab", "c")` is not `("a", "bc")` |
///
/// Floats are not keys, since equal ones can differ in their bits. See also [`StdHash`] for any
/// [`Hash`](core::hash::Hash) type, [`Prehashed`] for hashes of your own, and [`KeySettings`].
///
/// Make your own type a key by passing on the fields that identify it:
///
/// ```
/// use bloomline::{BlockedFilter, Key, KeyHasher};
///
/// struct Visit {
///     user: u64,
///     page: String,
/// }
///
/// impl Key for Visit {
///     fn hash_key(&self, hasher: &KeyHasher) -> u64 {
///         (self.user, &self.page).hash_key(hasher)
///     }
/// }
///
/// let mut visits = BlockedFilter::new(1000, 0.01)?;
/// visits.insert(&Visit { user: 7, page: "/home".into() });
/// assert!(visits.contains(&(7, "/home")));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub trait Key {
    /// This key's hash under `hasher`.
    fn hash_key(&self, hasher: &KeyHasher) -> u64;

    /// Lets batch calls hash built-in keys together. No other crate can name what it returns, so
    /// none can give a form that disagrees with its hash.
    #[doc(hidden)]
    #[inline(always)]
    fn form(&self) -> Form<'_> {
        Form::Other
    }

    /// Never called. It stays so that programs which implement it still compile.
    #[doc(hidden)]
    fn as_integer(&self) -> Option<i128> {
        None
    }
}

/// A built-in key that hashes just as this one does, under any settings.
pub enum Form<'a> {
    Integer(i128),
    Bytes(&'a [u8]),
    Other,
}

impl Key for [u8] {
    #[inline(always)]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        if hasher.settings.alters_text() {
            return settings::hash_altered_text(*hasher, self);
        }
        hasher.hash_bytes(self)
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        Form::Bytes(self)
    }
}

impl<const N: usize> Key for [u8; N] {
    #[inline(always)]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        self.as_slice().hash_key(hasher)
    }
}

impl Key for str {
    #[inline(always)]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        self.as_bytes().hash_key(hasher)
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        Form::Bytes(self.as_bytes())
    }
}

macro_rules! integer_keys {
    ($($integer:ty),*) => {$(
        impl Key for $integer {
            #[inline(always)]
            fn hash_key(&self, hasher: &KeyHasher) -> u64 {
                if hasher.settings.key_type == KeyType::Text {
                    return settings::hash_as_text(*hasher, *self);
                }
                hasher.hash_integer(*self as i128)
            }

            #[inline(always)]
            fn form(&self) -> Form<'_> {
                Form::Integer(*self as i128)
            }
        }
    )*};
}
integer_keys!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

impl Key for IpAddr {
    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        // A dual-stack socket reports IPv4 peers as mapped IPv6 addresses.
        match self.to_canonical() {
            address if hasher.settings.key_type == KeyType::Text => {
                settings::hash_as_text(*hasher, address)
            }
            Self::V4(address) => hasher.hash_bytes(&address.octets()),
            Self::V6(address) => hasher.hash_bytes(&address.octets()),
        }
    }
}

impl Key for Ipv4Addr {
    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        IpAddr::V4(*self).hash_key(hasher)
    }
}

impl Key for Ipv6Addr {
    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        IpAddr::V6(*self).hash_key(hasher)
    }
}

macro_rules! pointer_keys {
    ($([$($generics:tt)*] $pointer:ty),* $(,)?) => {$(
        impl<$($generics)*> Key for $pointer {
            #[inline(always)]
            fn hash_key(&self, hasher: &KeyHasher) -> u64 {
                (**self).hash_key(hasher)
            }

            #[inline(always)]
            fn form(&self) -> Form<'_> {
                (**self).form()
            }
        }
    )*};
}
pointer_keys!(
    [] String,
    [] Vec<u8>,
    [T: Key + ?Sized] &T,
    [T: Key + ?Sized] Box<T>,
    [T: Key + ?Sized] Rc<T>,
    [T: Key + ToOwned + ?Sized] Cow<'_, T>,
);
#[cfg(target_has_atomic = "ptr")]
pointer_keys!([T: Key + ?Sized] alloc::sync::Arc<T>);

macro_rules! tuple_keys {
    ($(($($part:ident $index:tt),*)),* $(,)?) => {$(
        impl<$($part: Key),*> Key for ($($part,)*) {
            #[inline]
            fn hash_key(&self, hasher: &KeyHasher) -> u64 {
                let parts = [$(self.$index.hash_key(hasher).to_le_bytes()),*];
                hasher.hash_bytes(parts.as_flattened())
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
);
