//! Columns from Arrow's C interface, which pyarrow, polars and others offer.
//!
//! The interface is three small structures. Arrow's own crates would nearly double the crates that
//! an install compiles, and their import trusts the offsets that it is given.

mod abi;
mod layout;

use pyo3::prelude::*;

pub use abi::{Array, Schema, Stream};

use crate::column::{Column, Integers, Layout, Strings};
use crate::error::malformed;

const WRONG_BUFFERS: &str = "the number of buffers does not suit the type";
const SHORT_COLUMN: &str =
    "a column is shorter than its struct; if it is from polars, upgrade to polars 1.43.2 or later";

impl Array {
    /// `layout` is that of the schema that came with it.
    pub fn column<'a>(&'a self, layout: &'a Layout) -> PyResult<Column<'a>> {
        let start = count(self.offset)?;
        let end = count(i128::from(self.offset) + count(self.length)? as i128)?;
        if self.dictionary.is_null() == matches!(layout, Layout::Dictionary(..)) {
            return Err(malformed("the array and its type disagree on a dictionary"));
        }
        // Producers differ in which buffers they give an empty array.
        if start == end || matches!(layout, Layout::Nulls) {
            return Ok(Column::new(&Layout::Nulls, start..end));
        }
        let (mut column, buffers) = (Column::new(layout, start..end), count(self.n_buffers)?);
        match (layout, buffers) {
            (Layout::Bits, 2) => column.items = self.buffer(1, end.div_ceil(8), 1)?,
            (Layout::Numbers(number), 2) => column.items = self.buffer(1, end, number.width())?,
            (&Layout::Strings { strings, .. }, _) => {
                (column.items, column.data) = self.strings(strings, end)?;
            }
            (Layout::Dictionary(indices, keys), 2) => {
                // SAFETY: it is not null, as was checked, and lives as long as this array.
                column.children = vec![unsafe { &*self.dictionary }.column(keys)?];
                column.items = self.buffer(1, end, indices.width)?;
            }
            (Layout::Struct(layouts), 1) => column.children = self.columns(layouts, end)?,
            _ => return Err(malformed(WRONG_BUFFERS)),
        }
        if self.null_count > 0 || self.null_count < 0 && !self.address(0)?.is_null() {
            column.validity = Some(self.buffer(0, end.div_ceil(8), 1)?);
        }
        Ok(column)
    }

    /// Its items up to the place `end`, and the data that they point into.
    fn strings(&self, strings: Strings, end: usize) -> PyResult<(&[u8], Vec<&[u8]>)> {
        let data = |index, sizes, width, at| {
            let size = Integers::new(width, true).index(sizes, at);
            self.buffer(
                index,
                size.ok_or_else(|| malformed("a size is negative"))?,
                1,
            )
        };
        match (strings, count(self.n_buffers)?) {
            (Strings::Fixed(width), 2) => Ok((self.buffer(1, end, width)?, Vec::new())),
            (Strings::Offsets(width), 3) => {
                let offsets = self.buffer(1, end + 1, width)?;
                Ok((offsets, vec![data(2, offsets, width, end)?]))
            }
            (Strings::Views, buffers @ 3..) => {
                // The last buffer has the sizes of those between it and the views.
                let sizes = self.buffer(buffers - 1, buffers - 3, 8)?;
                let data = (0..buffers - 3).map(|at| data(2 + at, sizes, 8, at));
                Ok((self.buffer(1, end, 16)?, data.collect::<PyResult<_>>()?))
            }
            _ => Err(malformed(WRONG_BUFFERS)),
        }
    }

    fn columns<'a>(&'a self, layouts: &'a [Layout], end: usize) -> PyResult<Vec<Column<'a>>> {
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

fn count(number: impl TryInto<isize>) -> PyResult<usize> {
    let number = number.try_into().ok().and_then(|it| it.try_into().ok());
    number.ok_or_else(|| malformed("a length or offset is out of range"))
}
