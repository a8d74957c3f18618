//! Columns from Arrow's C interface, which pyarrow, polars and others offer.
//!
//! The interface is three small structures. Arrow's own crates would nearly double the crates that
//! an install compiles, and their import trusts the offsets that it is given.

mod abi;
mod layout;

use pyo3::prelude::*;

pub use abi::{Array, Schema, Stream};
pub use layout::Layout;

use crate::column::{Column, Integers, Strings, Values};
use crate::error::malformed;

const SHORT_COLUMN: &str =
    "a column is shorter than its struct; if it is from polars, upgrade to polars 1.43.2 or later";

impl Array {
    /// `layout` is that of the schema that came with it.
    pub fn column(&self, layout: &Layout) -> PyResult<Column<'_>> {
        let start = count(self.offset)?;
        let end = count(
            self.offset
                .checked_add(count(self.length)? as i64)
                .unwrap_or(-1),
        )?;
        if self.dictionary.is_null() == matches!(layout, Layout::Dictionary(..)) {
            return Err(malformed("the array and its type disagree on a dictionary"));
        }
        let values = match start == end {
            // Producers differ in which buffers they give an empty array.
            true => Values::Nulls,
            false => self.values(layout, end)?,
        };
        let has_validity = !matches!(values, Values::Nulls)
            && self.null_count != 0
            && (self.null_count > 0 || !self.address(0)?.is_null());
        let validity = has_validity.then(|| self.buffer(0, end.div_ceil(8), 1));
        Ok(Column {
            places: start..end,
            validity: validity.transpose()?,
            values,
            sorts: layout.sorts(),
        })
    }

    /// Its values, from the start of its buffers up to the place `end`.
    fn values(&self, layout: &Layout, end: usize) -> PyResult<Values<'_>> {
        let buffers = count(self.n_buffers)?;
        let size = |sizes, width, at| {
            let size = Integers {
                width,
                signed: true,
            }
            .index(sizes, at);
            size.ok_or_else(|| malformed("a size is negative"))
        };
        Ok(match (layout, buffers) {
            (Layout::Nulls, _) => Values::Nulls,
            (Layout::Bits, 2) => Values::Bits(self.buffer(1, end.div_ceil(8), 1)?),
            (&Layout::Numbers(number), 2) => {
                Values::Numbers(number, self.buffer(1, end, number.width())?)
            }
            (Layout::Uuids, 2) => Values::Uuids(self.buffer(1, end, 16)?.as_chunks().0),
            (&Layout::Fixed { width }, 2) => Values::Strings {
                strings: Strings::Fixed(width, self.buffer(1, end, width)?),
                are_text: false,
            },
            (&Layout::Offsets { width, are_text }, 3) => {
                let offsets = self.buffer(1, end + 1, width)?;
                let bytes = self.buffer(2, size(offsets, width, end)?, 1)?;
                let strings = match width {
                    4 => Strings::Offsets(offsets.as_chunks().0, bytes),
                    _ => Strings::LargeOffsets(offsets.as_chunks().0, bytes),
                };
                Values::Strings { strings, are_text }
            }
            (&Layout::Views { are_text }, 3..) => {
                // The last buffer has the sizes of those between it and the views.
                let sizes = self.buffer(buffers - 1, buffers - 3, 8)?;
                let data = (0..buffers - 3).map(|at| self.buffer(2 + at, size(sizes, 8, at)?, 1));
                let views = self.buffer(1, end, 16)?.as_chunks().0;
                let strings = Strings::Views(views, data.collect::<PyResult<_>>()?);
                Values::Strings { strings, are_text }
            }
            (Layout::Dictionary(indices, keys), 2) => {
                // SAFETY: it is not null, as `column` has checked, and lives as long as this array.
                let keys = unsafe { &*self.dictionary }.column(keys)?;
                Values::Dictionary(*indices, self.buffer(1, end, indices.width)?, keys.into())
            }
            (Layout::Struct(layouts), 1) => Values::Struct(self.columns(layouts, end)?),
            _ => return Err(malformed("the number of buffers does not suit the type")),
        })
    }

    fn columns(&self, layouts: &[Layout], end: usize) -> PyResult<Vec<Column<'_>>> {
        if count(self.n_children)? != layouts.len() {
            return Err(malformed("the number of columns does not suit the type"));
        }
        // SAFETY: they are its own, and live as long as it does.
        let arrays = unsafe { abi::children(self.children, self.n_children) }?;
        let columns = arrays.into_iter().zip(layouts).map(|(array, layout)| {
            Some(array.column(layout)?)
                .filter(|column| column.places.len() >= end)
                .ok_or_else(|| malformed(SHORT_COLUMN))
        });
        columns.collect()
    }

    fn buffer(&self, index: usize, items: usize, width: usize) -> PyResult<&[u8]> {
        let size = items
            .checked_mul(width)
            .filter(|&size| isize::try_from(size).is_ok());
        match (self.address(index)?, size) {
            (_, None) => Err(malformed("a buffer is larger than memory")),
            (_, Some(0)) => Ok(&[]),
            (address, _) if address.is_null() => Err(malformed("a buffer is missing")),
            // SAFETY: callers ask for the size that the interface requires of this buffer, which
            // lives unchanged as long as the array.
            (address, Some(size)) => Ok(unsafe { std::slice::from_raw_parts(address, size) }),
        }
    }

    fn address(&self, index: usize) -> PyResult<*const u8> {
        if self.buffers.is_null() || index >= count(self.n_buffers)? {
            return Err(malformed("a buffer is missing"));
        }
        // SAFETY: `buffers` has `n_buffers` entries.
        Ok(unsafe { self.buffers.add(index).read() })
    }
}

fn count(number: i64) -> PyResult<usize> {
    let number = isize::try_from(number)
        .ok()
        .and_then(|number| usize::try_from(number).ok());
    number.ok_or_else(|| malformed("a length or offset is out of range"))
}
