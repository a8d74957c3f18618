//! Columns of text and bytes.

use bloomline::plumbing::{Text, prehash};
use bloomline::{KeyHasher, KeyType, Prehashed};
use pyo3::prelude::*;

use super::Places;
use crate::error::malformed;
use crate::key;

pub enum Strings<'a> {
    /// Each value runs from its offset in the bytes to the next.
    Offsets(&'a [[u8; 4]], &'a [u8]),
    LargeOffsets(&'a [[u8; 8]], &'a [u8]),
    /// Each value is in its view, or in the buffer that the view points to.
    Views(&'a [[u8; 16]], Vec<&'a [u8]>),
    /// Values of one width.
    Fixed(usize, &'a [u8]),
}

impl Strings<'_> {
    pub fn hash(
        &self,
        hasher: &KeyHasher,
        are_text: bool,
        places: &Places,
        hashes: &mut Vec<Prehashed>,
    ) -> PyResult<()> {
        let keys = match self {
            Self::Offsets(offsets, bytes) => places.try_map(|place| {
                let offset = |place: usize| usize::try_from(i32::from_ne_bytes(offsets[place]));
                bytes.get(offset(place).ok()?..offset(place + 1).ok()?)
            }),
            Self::LargeOffsets(offsets, bytes) => places.try_map(|place| {
                let offset = |place: usize| usize::try_from(i64::from_ne_bytes(offsets[place]));
                bytes.get(offset(place).ok()?..offset(place + 1).ok()?)
            }),
            Self::Views(views, buffers) => places.try_map(|place| viewed(&views[place], buffers)),
            Self::Fixed(width, bytes) => {
                places.try_map(|place| bytes.get(place * width..(place + 1) * width))
            }
        };
        let keys = keys.ok_or_else(|| malformed("a value is outside its buffer"))?;
        hashes.resize(keys.len(), Prehashed(0));
        if are_text && hasher.key_settings().key_type == KeyType::Hex {
            for (hash, text) in hashes.iter_mut().zip(keys) {
                *hash = key::hash_text(hasher, Text(text))?.hash;
            }
        } else {
            prehash(hasher, &keys, hashes);
        }
        Ok(())
    }
}

/// A view is a length and then up to 12 bytes, or else a prefix, a buffer's number and an offset.
#[inline(always)]
fn viewed<'a>(view: &'a [u8; 16], buffers: &[&'a [u8]]) -> Option<&'a [u8]> {
    let field = |index: usize| usize::try_from(i32::from_ne_bytes(view.as_chunks().0[index])).ok();
    match field(0)? {
        length @ ..=12 => Some(&view[4..4 + length]),
        length => buffers.get(field(2)?)?.get(field(3)?..)?.get(..length),
    }
}
