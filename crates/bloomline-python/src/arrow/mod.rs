//! Columns from Arrow's C interface, which pyarrow, polars and others offer.
//!
//! The interface is three small structures. Arrow's own crates would take longer to compile than
//! all the rest of the package.

mod abi;
mod layout;

use pyo3::prelude::*;

pub use abi::{Array, Schema, Stream};
use layout::Layout;

use crate::column::{Column, Integers, Values};
use crate::error::malformed;

impl Array {
    /// `layouts` are those of the schema that came with it.
    pub fn column(
        &self,
        (layout, of_dictionary): (Layout, Option<Layout>),
    ) -> PyResult<Column<'_>> {
        let start = count(self.offset)?;
        let end = count(
            self.offset
                .checked_add(count(self.length)? as i64)
                .unwrap_or(-1),
        )?;
        // SAFETY: it is null, or an array that lives as long as this one.
        let dictionary = match (unsafe { self.dictionary.as_ref() }, of_dictionary) {
            (Some(array), Some(layout)) => Some(Box::new(array.column((layout, None))?)),
            (None, None) => None,
            _ => return Err(malformed("the array and its type disagree on a dictionary")),
        };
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
            dictionary,
        })
    }

    /// Its values, from the start of its buffers up to the place `end`.
    fn values(&self, layout: Layout, end: usize) -> PyResult<Values<'_>> {
        let buffers = count(self.n_buffers)?;
        let integers = |buffer, items, width, signed| {
            let bytes = self.buffer(buffer, items, width)?;
            PyResult::Ok(Integers {
                bytes,
                width,
                signed,
            })
        };
        let size = |size: Option<usize>| size.ok_or_else(|| malformed("a size is negative"));
        Ok(match (layout, buffers) {
            (Layout::Nulls, _) => Values::Nulls,
            (Layout::Integers { width, signed }, 2) => {
                Values::Integers(integers(1, end, width, signed)?)
            }
            (Layout::Fixed { width }, 2) => Values::Fixed(width, self.buffer(1, end, width)?),
            (Layout::Uuids, 2) => Values::Uuids(self.buffer(1, end, 16)?.as_chunks().0),
            (Layout::Offsets { width }, 3) => {
                let offsets = integers(1, end + 1, width, true)?;
                Values::Offsets(offsets, self.buffer(2, size(offsets.index(end))?, 1)?)
            }
            (Layout::Views, 3..) => {
                // The last buffer has the sizes of those between it and the views.
                let sizes = integers(buffers - 1, buffers - 3, 8, true)?;
                let data =
                    (0..buffers - 3).map(|at| self.buffer(2 + at, size(sizes.index(at))?, 1));
                let views = self.buffer(1, end, 16)?.as_chunks().0;
                Values::Views(views, data.collect::<PyResult<_>>()?)
            }
            _ => return Err(malformed("the number of buffers does not suit the type")),
        })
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
