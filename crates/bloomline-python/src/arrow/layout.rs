//! How an Arrow type holds its keys.

use std::ffi::CStr;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::abi::{Schema, children};
use crate::column::{Integers, Layout, Number, Rows, Strings};
use crate::error::malformed;
use crate::key::DEEPEST_TUPLE;

impl Schema {
    /// polars exports its objects as their addresses, under the type of any 8 bytes. So that type is
    /// refused from an exporter that `may_wrap_polars`.
    pub fn layout(&self, may_wrap_polars: bool) -> PyResult<Layout> {
        self.layout_at(0, may_wrap_polars)
    }

    fn layout_at(&self, depth: u32, may_wrap_polars: bool) -> PyResult<Layout> {
        if self.format.is_null() {
            return Err(malformed("it has no type"));
        }
        if depth > DEEPEST_TUPLE {
            return Err(refusal("values nested so deeply", "flatten them"));
        }
        // SAFETY: a format is a C string that lives as long as its schema.
        let format = unsafe { CStr::from_ptr(self.format) }.to_string_lossy();
        let inner = |schema: &Self| schema.layout_at(depth + 1, may_wrap_polars);
        let layout = match (&*format, self.extension()?) {
            ("w:16", Some(b"arrow.uuid")) => Layout::Numbers(Number::Uuid),
            ("c", Some(b"arrow.bool8")) => Layout::Numbers(Number::Boolean),
            // What it stores need not be what its users see: a period is stored as an integer.
            (_, Some(name)) => {
                let values = format!("{} values", String::from_utf8_lossy(name));
                return Err(refusal(&values, CONVERT));
            }
            ("w:8", None) if may_wrap_polars => {
                return Err(PyTypeError::new_err(
                    "these keys of 8 bytes may be the addresses of polars objects: \
                     pass the polars or pyarrow data itself, without its wrapper",
                ));
            }
            ("+s", None) => {
                // SAFETY: they are its own, and live as long as it does.
                let columns = unsafe { children(self.children, self.n_children) }?;
                if columns.iter().any(|column| column.is_pandas_index()) {
                    return Err(PyTypeError::new_err(
                        "the table has a column for a pandas index, which would become part of \
                         each key: select the key's columns",
                    ));
                }
                Rows::check_width(columns.len())?;
                Layout::Struct(columns.into_iter().map(inner).collect::<PyResult<_>>()?)
            }
            (format, None) => plain_layout(format)
                .ok_or_else(|| refusal(&format!("values of format '{format}'"), CONVERT))?,
        };
        // SAFETY: it is null, or a schema that lives as long as this one.
        match (layout, unsafe { self.dictionary.as_ref() }) {
            (layout, None) => Ok(layout),
            (Layout::Numbers(Number::Integer(indices)), Some(keys)) => {
                Ok(Layout::Dictionary(indices, inner(keys)?.into()))
            }
            _ => Err(malformed("a dictionary's indices are not integers")),
        }
    }

    /// pandas adds such a column when it writes a frame whose rows were filtered or reordered.
    fn is_pandas_index(&self) -> bool {
        // SAFETY: a name is null, or a C string that lives as long as its schema.
        let name = (!self.name.is_null()).then(|| unsafe { CStr::from_ptr(self.name) });
        name.is_some_and(|name| name.to_bytes().starts_with(b"__index_level_"))
    }

    /// The name of its extension type. Metadata is a count of pairs, and then each name and value
    /// after its length.
    fn extension(&self) -> PyResult<Option<&[u8]>> {
        let mut cursor = self.metadata;
        if cursor.is_null() {
            return Ok(None);
        }
        let number = |cursor: &mut *const u8| {
            // SAFETY: the format puts a number here.
            let number = unsafe { cursor.cast::<i32>().read_unaligned() };
            *cursor = cursor.wrapping_add(4);
            usize::try_from(number).map_err(|_| malformed("its metadata has a negative length"))
        };
        let text = |cursor: &mut *const u8| {
            let length = number(cursor)?;
            // SAFETY: that many bytes follow, and they live as long as the schema.
            let text = unsafe { std::slice::from_raw_parts(*cursor, length) };
            *cursor = cursor.wrapping_add(length);
            PyResult::Ok(text)
        };
        for _ in 0..number(&mut cursor)? {
            if let (b"ARROW:extension:name", name) = (text(&mut cursor)?, text(&mut cursor)?) {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }
}

fn plain_layout(format: &str) -> Option<Layout> {
    const DAY: u64 = 86_400_000_000_000;

    let (name, parameters) = format.split_once(':').unwrap_or((format, ""));
    let signed = name.starts_with(char::is_lowercase);
    let integer = |width| Layout::Numbers(Number::Integer(Integers { width, signed }));
    let time = |width, tick| match parameters {
        "" => Layout::Numbers(Number::LocalTime(Integers::new(width, true), tick)),
        _zone => Layout::Numbers(Number::ZonedTime(Integers::new(width, true), tick)),
    };
    let are_text = name.ends_with(['u', 'U']);
    let strings = |strings| Layout::Strings { strings, are_text };
    Some(match name {
        "n" => Layout::Nulls,
        "b" => Layout::Bits,
        "c" | "C" => integer(1),
        "s" | "S" => integer(2),
        "i" | "I" => integer(4),
        "l" | "L" => integer(8),
        "f" => Layout::Numbers(Number::Float32),
        "g" => Layout::Numbers(Number::Float64),
        "d" => Layout::Numbers(decimal(parameters)?),
        "tdD" => time(4, DAY),
        "tss" => time(8, 1_000_000_000),
        "tsm" | "tdm" => time(8, 1_000_000),
        "tsu" => time(8, 1000),
        "tsn" => time(8, 1),
        "u" | "z" => strings(Strings::Offsets(4)),
        "U" | "Z" => strings(Strings::Offsets(8)),
        "vu" | "vz" => strings(Strings::Views),
        "w" => strings(Strings::Fixed(parameters.parse().ok()?)),
        _ => return None,
    })
}

/// Reads a precision, a scale, and a number of bits unless that is 128.
fn decimal(parameters: &str) -> Option<Number> {
    let mut numbers = parameters.split(',').skip(1);
    let scale = numbers.next()?.parse().ok()?;
    let bits: usize = numbers.next().unwrap_or("128").parse().ok()?;
    let width = bits / 8;
    matches!(bits, 32 | 64 | 128 | 256).then_some(Number::Decimal { width, scale })
}

const CONVERT: &str = "convert the column to text or numbers, in the same way and the same unit \
                       wherever the filter is used";

fn refusal(values: &str, advice: &str) -> PyErr {
    PyTypeError::new_err(format!("Arrow {values} are not keys: {advice}"))
}
