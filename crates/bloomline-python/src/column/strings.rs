//! Columns of text and bytes.

use bloomline::plumbing::{Text, prehash};
use bloomline::{KeyHasher, KeyType, Prehashed};
use pyo3::prelude::*;

use super::Places;
use super::numbers::item;
use crate::error::malformed;
use crate::key;

#[derive(Clone, Copy)]
pub enum Strings {
    /// Each value runs from its offset in the data to the next. An offset has this width.
    Offsets(usize),
    /// Each value is in its view, or in the data that the view points to.
    Views,
    /// Values of one width.
    Fixed(usize),
}

impl Strings {
    pub fn hash(
        self,
        bytes: &[u8],
        data: &[&[u8]],
        hasher: &KeyHasher,
        are_text: bool,
        places: &Places,
        hashes: &mut Vec<Prehashed>,
    ) -> PyResult<()> {
        let first = data.first().copied().unwrap_or_default();
        let keys = match self {
            Self::Offsets(4) => places.try_map(|place| {
                let offset = |at| usize::try_from(i32::from_ne_bytes(item(bytes, at))).ok();
                first.get(offset(place)?..offset(place + 1)?)
            }),
            Self::Offsets(_) => places.try_map(|place| {
                let offset = |at| usize::try_from(i64::from_ne_bytes(item(bytes, at))).ok();
                first.get(offset(place)?..offset(place + 1)?)
            }),
            Self::Views => places.try_map(|place| viewed(&bytes.as_chunks().0[place], data)),
            Self::Fixed(width) => places.try_map(|at| bytes.get(at * width..(at + 1) * width)),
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
