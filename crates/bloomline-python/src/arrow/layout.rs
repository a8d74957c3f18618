//! How an Arrow type holds its keys.

use std::ffi::CStr;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::abi::Schema;
use crate::error::malformed;

#[derive(Clone, Copy)]
pub enum Layout {
    Nulls,
    Integers { width: usize, signed: bool },
    Offsets { width: usize },
    Views,
    Fixed { width: usize },
    Uuids,
}

impl Schema {
    /// The layout of its own values, and that of its dictionary if it has one.
    pub fn layouts(&self) -> PyResult<(Layout, Option<Layout>)> {
        // SAFETY: it is null, or a schema that lives as long as this one.
        let Some(dictionary) = (unsafe { self.dictionary.as_ref() }) else {
            return Ok((self.layout()?, None));
        };
        match self.layout()? {
            Layout::Integers { .. } if !dictionary.dictionary.is_null() => {
                Err(refusal("nested dictionaries", "decode the inner one"))
            }
            indices @ Layout::Integers { .. } => Ok((indices, Some(dictionary.layout()?))),
            _ => Err(malformed("a dictionary's indices are not integers")),
        }
    }

    fn layout(&self) -> PyResult<Layout> {
        if self.format.is_null() {
            return Err(malformed("it has no type"));
        }
        // SAFETY: a format is a C string that lives as long as its schema.
        let format = unsafe { CStr::from_ptr(self.format) }.to_string_lossy();
        let format = &*format;
        match self.extension()? {
            None => {}
            Some(b"arrow.uuid") if format == "w:16" => return Ok(Layout::Uuids),
            // What it stores need not be what its users see: a period is stored as an integer.
            Some(name) => {
                let values = format!("{} values", String::from_utf8_lossy(name));
                return Err(refusal(&values, CAST));
            }
        }
        let signed = format.starts_with(char::is_lowercase);
        Ok(match format {
            "n" => Layout::Nulls,
            "c" | "C" => Layout::Integers { width: 1, signed },
            "s" | "S" => Layout::Integers { width: 2, signed },
            "i" | "I" => Layout::Integers { width: 4, signed },
            "l" | "L" => Layout::Integers { width: 8, signed },
            "u" | "z" => Layout::Offsets { width: 4 },
            "U" | "Z" => Layout::Offsets { width: 8 },
            "vu" | "vz" => Layout::Views,
            "e" | "f" | "g" => {
                let advice = "if these were integers with nulls, large values have lost digits, so \
                              read them again as integers; otherwise cast the column to strings";
                return Err(refusal("floats", advice));
            }
            "b" => return Err(refusal("booleans", CAST)),
            "+s" => {
                let advice = "pass one column, or zip several into tuples";
                return Err(refusal("tables and structs", advice));
            }
            _ => match format.strip_prefix("w:").map(str::parse) {
                Some(Ok(width)) => Layout::Fixed { width },
                _ => return Err(refusal(&format!("values of format '{format}'"), CAST)),
            },
        })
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

const CAST: &str = "cast the column to an integer, string or binary type";

fn refusal(values: &str, advice: &str) -> PyErr {
    PyTypeError::new_err(format!("Arrow {values} are not keys: {advice}"))
}
