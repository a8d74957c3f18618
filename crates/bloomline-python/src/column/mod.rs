//! Hashes a column where it lies, in Arrow's layout. Every offset and index in it is checked.

mod numbers;
mod places;
mod rows;
mod strings;

use std::ops::Range;

use bloomline::{Key, KeyHasher, KeySorts, Prehashed};
use pyo3::prelude::*;
use uuid::Uuid;

pub use numbers::{Integers, Number};
pub use places::Places;
pub use rows::Rows;
pub use strings::Strings;

use crate::batch::Batch;
use crate::error::malformed;

pub struct Column<'a> {
    /// The places in the buffers that are its rows.
    pub places: Range<usize>,
    /// A clear bit marks a null.
    pub validity: Option<&'a [u8]>,
    pub values: Values<'a>,
    /// Those of its type. A struct has those of the values that are read from it.
    pub sorts: KeySorts,
}

pub enum Values<'a> {
    Nulls,
    Bits(&'a [u8]),
    Numbers(Number, &'a [u8]),
    Strings {
        strings: Strings<'a>,
        are_text: bool,
    },
    Uuids(&'a [[u8; 16]]),
    /// Each value is the number of a row in another column.
    Dictionary(Integers, &'a [u8], Box<Column<'a>>),
    /// Each value is a row of other columns, which are at least as long.
    Struct(Vec<Column<'a>>),
}

impl Column<'_> {
    /// Fills `batch` from some of its [`places`](Self::places).
    pub fn hash(&self, hasher: &KeyHasher, places: &Places, batch: &mut Batch) -> PyResult<()> {
        batch.sorts = self.sorts;
        match self.validity {
            None => self.values.hash(hasher, places, batch),
            Some(bits) => {
                let (valid, nulls) = places.partition(|place| is_set(bits, place));
                self.values.hash(hasher, &valid, batch)?;
                batch.insert_nulls(nulls);
                Ok(())
            }
        }
    }
}

impl Values<'_> {
    fn hash(&self, hasher: &KeyHasher, places: &Places, batch: &mut Batch) -> PyResult<()> {
        batch.clear();
        let hashes = &mut batch.hashes;
        match self {
            Self::Nulls => batch.nulls.extend(0..places.len()),
            Self::Bits(bits) => {
                let both = [false, true].map(|key| Prehashed(key.hash_key(hasher)));
                *hashes = places.map(|place| both[usize::from(is_set(bits, place))]);
            }
            Self::Numbers(number, bytes) => number.hash(hasher, bytes, places, batch)?,
            Self::Strings { strings, are_text } => {
                strings.hash(hasher, *are_text, places, hashes)?
            }
            Self::Uuids(uuids) => {
                let key = |place: usize| Uuid::from_bytes(uuids[place]);
                *hashes = places.map(|place| Prehashed(key(place).hash_key(hasher)));
            }
            Self::Dictionary(indices, bytes, keys) => {
                let key_places = places
                    .try_map(|place| keys.places.clone().nth(indices.index(bytes, place)?))
                    .ok_or_else(|| malformed("an index is outside its dictionary"))?;
                keys.hash(hasher, &Places::Chosen(key_places), batch)?;
            }
            Self::Struct(columns) if columns.len() == 1 => {
                columns[0].hash(hasher, &places.after(columns[0].places.start), batch)?;
            }
            Self::Struct(columns) => {
                let mut rows = Rows::new(columns.len())?;
                for (part, column) in columns.iter().enumerate() {
                    column.hash(hasher, &places.after(column.places.start), batch)?;
                    rows.extend(hasher, part, batch)?;
                }
                rows.hash(hasher, 0..places.len(), batch);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn is_set(bits: &[u8], place: usize) -> bool {
    bits[place / 8] & (1 << (place % 8)) != 0
}
