//! Hashes a column where it lies, in Arrow's layout. Every offset and index in it is checked.

use std::ops::Range;

use bloomline::plumbing::prehash;
use bloomline::{Key, KeyHasher, Prehashed};
use pyo3::prelude::*;
use uuid::Uuid;

use crate::batch::Batch;
use crate::error::malformed;

pub struct Column<'a> {
    /// The places in the buffers that are its rows.
    pub places: Range<usize>,
    /// A clear bit marks a null.
    pub validity: Option<&'a [u8]>,
    pub values: Values<'a>,
    /// If there is one, the values are numbers of its rows.
    pub dictionary: Option<Box<Column<'a>>>,
}

pub enum Values<'a> {
    Nulls,
    Integers(Integers<'a>),
    /// Each value runs from its offset in the bytes to the next.
    Offsets(Integers<'a>, &'a [u8]),
    /// Each value is in its view, or in the buffer that the view points to.
    Views(&'a [[u8; 16]], Vec<&'a [u8]>),
    /// Values of one width.
    Fixed(usize, &'a [u8]),
    Uuids(&'a [[u8; 16]]),
}

/// In the machine's byte order, at any alignment.
#[derive(Clone, Copy)]
pub struct Integers<'a> {
    pub bytes: &'a [u8],
    pub width: usize,
    pub signed: bool,
}

/// Evaluates an expression with a function from a place to the integer there, in its own type.
macro_rules! with_reader {
    ($integers:expr, $read:ident => $body:expr) => {
        with_reader!($integers, $read => $body;
            (1, true) i8, (2, true) i16, (4, true) i32, (_, true) i64,
            (1, false) u8, (2, false) u16, (4, false) u32, (_, false) u64)
    };
    ($integers:expr, $read:ident => $body:expr; $($form:tt $type:ty),*) => {
        match ($integers.width, $integers.signed) {
            $($form => {
                let (items, _) = $integers.bytes.as_chunks();
                let $read = |place: usize| <$type>::from_ne_bytes(items[place]);
                $body
            })*
        }
    };
}

impl Integers<'_> {
    /// Aligned 64-bit integers, the usual column, need no copy on their way to the vectors.
    fn hash_in_place(
        &self,
        hasher: &KeyHasher,
        places: Range<usize>,
        hashes: &mut Vec<Prehashed>,
    ) -> Option<()> {
        let items = (self.width == 8).then(|| &self.bytes.as_chunks::<8>().0[places])?;
        let keys: &[u64] = bytemuck::try_cast_slice(items).ok()?;
        hashes.resize(keys.len(), Prehashed(0));
        if self.signed {
            prehash(hasher, bytemuck::cast_slice::<_, i64>(keys), hashes);
        } else {
            prehash(hasher, keys, hashes);
        }
        Some(())
    }

    /// The integer at `place`, unless it is negative or too large to be an index.
    #[inline(always)]
    pub fn index(&self, place: usize) -> Option<usize> {
        with_reader!(self, read => usize::try_from(i128::from(read(place))).ok())
    }
}

impl Column<'_> {
    /// Fills `batch` from some of its [`places`](Self::places).
    pub fn hash(
        &self,
        hasher: &KeyHasher,
        places: Range<usize>,
        batch: &mut Batch,
    ) -> PyResult<()> {
        batch.clear();
        let keys = &self.dictionary.as_deref().unwrap_or(self).values;
        if self.validity.is_none() && self.dictionary.is_none() && !matches!(keys, Values::Nulls) {
            if let Values::Integers(integers) = keys
                && integers
                    .hash_in_place(hasher, places.clone(), &mut batch.hashes)
                    .is_some()
            {
                return Ok(());
            }
            return keys.hash(hasher, places, &mut batch.hashes);
        }
        let mut key_places = Vec::with_capacity(places.len());
        for (row, place) in places.enumerate() {
            match self.key_place(place)? {
                Some(place) => key_places.push(place),
                None => batch.nulls.push(row),
            }
        }
        keys.hash(hasher, key_places.into_iter(), &mut batch.hashes)
    }

    /// Where the key for `place` is: here, or in the dictionary. A null has none.
    #[inline(always)]
    fn key_place(&self, place: usize) -> PyResult<Option<usize>> {
        if self.is_null(place) {
            return Ok(None);
        }
        let (Some(dictionary), Values::Integers(indices)) = (&self.dictionary, &self.values) else {
            return Ok(Some(place));
        };
        let place = (indices.index(place))
            .and_then(|row| dictionary.places.clone().nth(row))
            .ok_or_else(|| malformed("an index is outside its dictionary"))?;
        Ok((!dictionary.is_null(place)).then_some(place))
    }

    #[inline(always)]
    fn is_null(&self, place: usize) -> bool {
        matches!(self.values, Values::Nulls)
            || (self.validity).is_some_and(|bits| bits[place / 8] & (1 << (place % 8)) == 0)
    }
}

impl Values<'_> {
    fn hash(
        &self,
        hasher: &KeyHasher,
        places: impl ExactSizeIterator<Item = usize>,
        hashes: &mut Vec<Prehashed>,
    ) -> PyResult<()> {
        hashes.resize(places.len(), Prehashed(0));
        match self {
            Self::Nulls => {}
            // Only a u64 does not fit an i64. Each type of key costs a copy of the kernels.
            Self::Integers(integers) if integers.width == 8 && !integers.signed => {
                let (items, _) = integers.bytes.as_chunks();
                let keys = places.map(|place| u64::from_ne_bytes(items[place]));
                prehash(hasher, &Vec::from_iter(keys), hashes);
            }
            Self::Integers(integers) => {
                let keys: Vec<i64> = with_reader!(integers, read => {
                    places.map(|place| i128::from(read(place)) as i64).collect()
                });
                prehash(hasher, &keys, hashes);
            }
            Self::Offsets(offsets, bytes) => hash_bytes(hasher, places, hashes, |place| {
                bytes.get(offsets.index(place)?..offsets.index(place + 1)?)
            })?,
            Self::Views(views, buffers) => hash_bytes(hasher, places, hashes, |place| {
                viewed(&views[place], buffers)
            })?,
            Self::Fixed(width, bytes) => hash_bytes(hasher, places, hashes, |place| {
                bytes.get(place * width..(place + 1) * width)
            })?,
            Self::Uuids(uuids) => {
                for (hash, place) in hashes.iter_mut().zip(places) {
                    *hash = Prehashed(Uuid::from_bytes(uuids[place]).hash_key(hasher));
                }
            }
        }
        Ok(())
    }
}

fn hash_bytes<'a>(
    hasher: &KeyHasher,
    places: impl Iterator<Item = usize>,
    hashes: &mut [Prehashed],
    key_at: impl Fn(usize) -> Option<&'a [u8]>,
) -> PyResult<()> {
    let mut keys: Vec<&[u8]> = vec![&[]; hashes.len()];
    for (key, place) in keys.iter_mut().zip(places) {
        *key = key_at(place).ok_or_else(|| malformed("a value is outside its buffer"))?;
    }
    prehash(hasher, &keys, hashes);
    Ok(())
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
