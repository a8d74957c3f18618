//! Text, bytes, integers and pointers to keys.

use alloc::borrow::{Cow, ToOwned};
use alloc::{boxed::Box, rc::Rc, string::String, vec::Vec};
use core::num::NonZero;

use super::{Form, Key, KeyHasher, KeySorts, KeyType, Tag, Text, of_sort, text};

impl Key for [u8] {
    of_sort!(BYTES);

    #[inline(always)]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        if hasher.settings.alters_text() {
            return text::hash_altered_bytes(*hasher, self);
        }
        hasher.hash_bytes(self)
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        Form::Bytes(self)
    }
}

impl<const N: usize> Key for [u8; N] {
    of_sort!(BYTES);

    #[inline(always)]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        self.as_slice().hash_key(hasher)
    }
}

impl Key for str {
    of_sort!(TEXT);

    #[inline(always)]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        Text(self.as_bytes()).hash_key(hasher)
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        Form::Bytes(self.as_bytes())
    }
}

impl Key for char {
    of_sort!(TEXT);

    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        self.encode_utf8(&mut [0; 4]).hash_key(hasher)
    }
}

impl Key for bool {
    of_sort!(OTHER);

    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        if hasher.settings.key_type == KeyType::Text {
            return text::hash_as_text(*hasher, *self);
        }
        if *self { Tag::True } else { Tag::False }.hash(hasher, &[])
    }
}

macro_rules! integer_keys {
    ($($integer:ty),*) => {$(
        impl Key for $integer {
            of_sort!(NUMBER);

            #[inline(always)]
            fn hash_key(&self, hasher: &KeyHasher) -> u64 {
                if hasher.settings.key_type == KeyType::Text {
                    return text::hash_as_text(*hasher, *self);
                }
                hasher.hash_integer(*self as i128)
            }

            #[inline(always)]
            fn form(&self) -> Form<'_> {
                Form::Integer(*self as i128)
            }
        }

        impl Key for NonZero<$integer> {
            of_sort!(NUMBER);

            #[inline(always)]
            fn hash_key(&self, hasher: &KeyHasher) -> u64 {
                self.get().hash_key(hasher)
            }

            #[inline(always)]
            fn form(&self) -> Form<'_> {
                Form::Integer(self.get() as i128)
            }
        }
    )*};
}
integer_keys!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

macro_rules! pointer_keys {
    ($([$($generics:tt)*] $pointer:ty),* $(,)?) => {$(
        impl<$($generics)*> Key for $pointer {
            #[inline(always)]
            fn hash_key(&self, hasher: &KeyHasher) -> u64 {
                (**self).hash_key(hasher)
            }

            #[inline(always)]
            fn sorts(&self) -> KeySorts {
                (**self).sorts()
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
#[cfg(feature = "bytes")]
pointer_keys!([] bytes::Bytes, [] bytes::BytesMut);
