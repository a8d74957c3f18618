//! Hashes a column where it lies, in Arrow's layout. Every offset and index in it is checked.

mod numbers;
mod places;
mod rows;
mod strings;

use std::ops::Range;

use bloomline::{Key, KeyHasher, KeySorts, Prehashed};
use pyo3::prelude::*;

pub use numbers::{Integers, Number};
pub use places::Places;
pub use rows::Rows;
pub use strings::Strings;

use crate::batch::Batch;
use crate::error::malformed;

/// How a column holds its keys.
pub enum Layout {
    Nulls,
    Bits,
    Numbers(Number),
    Strings { strings: Strings, are_text: bool },
    // Each value is the number of a row in its one child.
    Dictionary(Integers, Box<Layout>),
    // Each value is a row of its children, which are at least as long.
    Struct(Vec<Layout>),
}

impl Layout {
    pub fn sorts(&self) -> KeySorts {
        match self {
            Self::Nulls => KeySorts::default(),
            Self::Bits => KeySorts::OTHER,
            Self::Numbers(number) => number.sorts(),
            Self::Strings { are_text: true, .. } => KeySorts::TEXT,
            Self::Strings { .. } => KeySorts::BYTES,
            Self::Dictionary(_, keys) => keys.sorts(),
            Self::Struct(columns) if columns.len() == 1 => columns[0].sorts(),
            Self::Struct(columns) => {
                KeySorts::row(&Vec::from_iter(columns.iter().map(Self::sorts)))
            }
        }
    }
}

pub struct Column<'a> {
    pub layout: &'a Layout,
    /// The places in the buffers that are its rows.
    pub places: Range<usize>,
    /// A clear bit marks a null.
    pub validity: Option<&'a [u8]>,
    /// An item for each place: a value, an offset, a view or an index.
    pub items: &'a [u8],
    /// What offsets and views point into.
    pub data: Vec<&'a [u8]>,
    pub children: Vec<Self>,
}

impl<'a> Column<'a> {
    /// One that has no buffers yet.
    pub fn new(layout: &'a Layout, places: Range<usize>) -> Self {
        Self {
            layout,
            places,
            validity: None,
            items: &[],
            data: Vec::new(),
            children: Vec::new(),
        }
    }

    /// Fills `batch` from some of its [`places`](Self::places).
    pub fn hash(&self, hasher: &KeyHasher, places: &Places, batch: &mut Batch) -> PyResult<()> {
        let Some(bits) = self.validity else {
            return self.hash_valid(hasher, places, batch);
        };
        let (valid, nulls) = places.partition(|place| is_set(bits, place));
        self.hash_valid(hasher, &valid, batch)?;
        batch.insert_nulls(nulls);
        Ok(())
    }

    fn hash_valid(&self, hasher: &KeyHasher, places: &Places, batch: &mut Batch) -> PyResult<()> {
        batch.clear();
        // A struct replaces these by the sorts of the values that are read from it.
        batch.sorts = self.layout.sorts();
        let (items, hashes) = (self.items, &mut batch.hashes);
        match (self.layout, &self.children[..]) {
            (Layout::Nulls, _) => batch.nulls.extend(0..places.len()),
            (Layout::Bits, _) => {
                let both = [false, true].map(|key| Prehashed(key.hash_key(hasher)));
                *hashes = places.map(|place| both[usize::from(is_set(items, place))]);
            }
            (Layout::Numbers(number), _) => number.hash(hasher, items, places, batch)?,
            (Layout::Strings { strings, are_text }, _) => {
                strings.hash(items, &self.data, hasher, *are_text, places, hashes)?;
            }
            (Layout::Dictionary(indices, _), children) => {
                let keys = &children[0];
                let key_places = places
                    .try_map(|place| keys.places.clone().nth(indices.index(items, place)?))
                    .ok_or_else(|| malformed("an index is outside its dictionary"))?;
                keys.hash(hasher, &Places::Chosen(key_places), batch)?;
            }
            (Layout::Struct(_), [only]) => {
                only.hash(hasher, &places.after(only.places.start), batch)?
            }
            (Layout::Struct(_), columns) => {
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
