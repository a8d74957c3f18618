//! One of C's keys as the library's key of the same value.

use std::ffi::c_void;
use std::net::IpAddr;

use bloomline::plumbing::{Form, PARTS, Text, check_texts, hash_tuple};
use bloomline::{Key, KeyHasher, KeySorts};
use uuid::Uuid;

use crate::pointers::array;
use crate::result::{Failed, invalid};

/// What a key is: one of the constants from BLOOMLINE_SIGNED to BLOOMLINE_TUPLE.
pub type bloomline_type = u32;

/// A signed integer of 1, 2, 4, 8 or 16 bytes. Integers of equal value are one key, whatever their types.
pub const BLOOMLINE_SIGNED: bloomline_type = 1;
/// An unsigned integer of 1, 2, 4, 8 or 16 bytes.
pub const BLOOMLINE_UNSIGNED: bloomline_type = 2;
/// UTF-8. It needs no NUL at its end, and any NUL within its size is part of the key.
pub const BLOOMLINE_TEXT: bloomline_type = 3;
/// Bytes. They are the same key as text of those bytes, unless the key type is "hex".
pub const BLOOMLINE_BYTES: bloomline_type = 4;
/// The 16 bytes of a UUID, in the order that it is written.
pub const BLOOMLINE_UUID: bloomline_type = 5;
/// The 4 or 16 bytes of an IP address in network order, as in `in_addr` and `in6_addr`.
pub const BLOOMLINE_IP: bloomline_type = 6;
/// An array of 2 to 12 keys that are not tuples. Its size is their number.
pub const BLOOMLINE_TUPLE: bloomline_type = 7;

/// A key of any type, such as `{BLOOMLINE_IP, &address, sizeof address}`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bloomline_key {
    pub r#type: bloomline_type,
    pub data: *const c_void,
    pub size: usize,
}

#[derive(Clone, Copy)]
pub enum AnyKey<'a> {
    /// It stays text, as a filter may look at it before it refuses it.
    Text(Text<'a>),
    Hashed(u64, KeySorts),
}

impl Key for AnyKey<'_> {
    #[inline(always)]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        match self {
            Self::Text(text) => text.hash_key(hasher),
            Self::Hashed(hash, _) => *hash,
        }
    }

    #[inline(always)]
    fn sorts(&self) -> KeySorts {
        match self {
            Self::Text(text) => text.sorts(),
            Self::Hashed(_, sorts) => *sorts,
        }
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        match self {
            Self::Text(text) => text.form(),
            Self::Hashed(..) => Form::Other,
        }
    }
}

#[inline(always)]
fn hashed(key: impl Key, hasher: &KeyHasher) -> AnyKey<'static> {
    AnyKey::Hashed(key.hash_key(hasher), key.sorts())
}

/// It needs a pointer that is null or valid for `'a`.
#[inline(always)]
pub unsafe fn text<'a>(
    data: *const c_void,
    size: usize,
    hasher: &KeyHasher,
) -> Result<Text<'a>, Failed> {
    // SAFETY: the contract is the same.
    let text = Text(unsafe { array(data.cast(), size, "a key's data") }?);
    check_texts(hasher.key_settings(), &[text])?;
    Ok(text)
}

/// Its methods need pointers that are null or valid for `'a`.
impl bloomline_key {
    #[inline(always)]
    pub(crate) unsafe fn read<'a>(self, hasher: &KeyHasher) -> Result<AnyKey<'a>, Failed> {
        // SAFETY: the contract is the same.
        unsafe {
            match self.r#type {
                BLOOMLINE_TUPLE => self.read_tuple(hasher),
                _ => self.read_part(hasher),
            }
        }
    }

    #[inline(always)]
    unsafe fn read_part<'a>(self, hasher: &KeyHasher) -> Result<AnyKey<'a>, Failed> {
        // SAFETY: the contract is the same.
        let bytes = unsafe { array::<u8>(self.data.cast(), self.size, "a key's data") }?;
        macro_rules! first_that_fits {
            ($($make:expr),*) => {{$(
                if let Ok(bytes) = bytes.try_into() {
                    return Ok(hashed($make(bytes), hasher));
                }
            )*}};
        }
        match self.r#type {
            BLOOMLINE_TEXT => {
                check_texts(hasher.key_settings(), &[Text(bytes)])?;
                return Ok(AnyKey::Text(Text(bytes)));
            }
            BLOOMLINE_BYTES => {
                check_texts(hasher.key_settings(), &[bytes])?;
                return Ok(hashed(bytes, hasher));
            }
            BLOOMLINE_SIGNED => first_that_fits!(
                i64::from_ne_bytes,
                i32::from_ne_bytes,
                i16::from_ne_bytes,
                i8::from_ne_bytes,
                i128::from_ne_bytes
            ),
            BLOOMLINE_UNSIGNED => first_that_fits!(
                u64::from_ne_bytes,
                u32::from_ne_bytes,
                u16::from_ne_bytes,
                u8::from_ne_bytes,
                u128::from_ne_bytes
            ),
            BLOOMLINE_UUID => first_that_fits!(Uuid::from_bytes),
            BLOOMLINE_IP => first_that_fits!(
                <IpAddr as From<[u8; 4]>>::from,
                <IpAddr as From<[u8; 16]>>::from
            ),
            _ => {}
        }
        Err(refusal(self.r#type, self.size))
    }

    unsafe fn read_tuple(self, hasher: &KeyHasher) -> Result<AnyKey<'static>, Failed> {
        let count = self.size;
        if !(2..=PARTS).contains(&count) {
            let message = format_args!("a tuple must have 2 to {PARTS} parts, but has {count}");
            return Err(invalid(message));
        }
        let (mut hashes, mut sorts) = ([[0; 8]; PARTS], [KeySorts::default(); PARTS]);
        // SAFETY: the contract is the same.
        let parts = unsafe { array::<Self>(self.data.cast(), count, "a tuple's data") }?;
        for (index, part) in parts.iter().enumerate() {
            // SAFETY: the contract is the same.
            let part = unsafe { part.read_part(hasher) }?;
            (hashes[index], sorts[index]) = (part.hash_key(hasher).to_le_bytes(), part.sorts());
        }
        let hash = hash_tuple(hasher, &hashes[..count]);
        Ok(AnyKey::Hashed(hash, KeySorts::row(&sorts[..count])))
    }
}

#[cold]
fn refusal(r#type: bloomline_type, size: usize) -> Failed {
    let rule = match r#type {
        BLOOMLINE_SIGNED | BLOOMLINE_UNSIGNED => "an integer must have 1, 2, 4, 8 or 16",
        BLOOMLINE_UUID => "a UUID must have 16",
        BLOOMLINE_IP => "an IP address must have 4 or 16",
        BLOOMLINE_TUPLE => return invalid("a part of a tuple must not be a tuple"),
        other => return invalid(format_args!("a key cannot have the type {other}")),
    };
    invalid(format_args!("{rule} bytes, but has {size}"))
}
