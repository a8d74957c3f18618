//! Hashes the objects of a list, which can be loaded before their turn.

use bloomline::plumbing::{prefetch, prehash};
use bloomline::{KeyHasher, Prehashed};
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::batch::{Batch, ROWS};
use crate::key;

/// How many objects are on their way from memory.
const AHEAD: usize = 32;

/// Fills an empty `batch` with the rows from `start`, up to the first that is refused.
pub fn hash_rows(
    hasher: &KeyHasher,
    list: &Bound<'_, PyList>,
    start: usize,
    batch: &mut Batch,
) -> PyResult<()> {
    hash_leading_text(hasher, list, start, &mut batch.hashes);
    // Hashing an object may run Python code, and that may change the list.
    while batch.rows() < ROWS && start + batch.rows() < list.len() {
        let index = start + batch.rows();
        batch.push(key::hash_unless_null(hasher, &list.get_item(index)?)?);
    }
    Ok(())
}

/// Takes no reference to the strings, as that would be two calls and a write to each. So nothing
/// here may run Python code, which could free them.
fn hash_leading_text(
    hasher: &KeyHasher,
    list: &Bound<'_, PyList>,
    start: usize,
    hashes: &mut Vec<Prehashed>,
) {
    let rows = start..list.len().min(start + ROWS);
    // SAFETY: the GIL is held, and each index is within the list.
    let objects =
        Vec::from_iter(rows.map(|row| unsafe { ffi::PyList_GetItem(list.as_ptr(), row as isize) }));
    objects.iter().take(AHEAD).for_each(prefetch_object);
    let mut texts: Vec<&[u8]> = Vec::with_capacity(objects.len());
    for (index, &object) in objects.iter().enumerate() {
        if let Some(later) = objects.get(index + AHEAD) {
            prefetch_object(later);
        }
        // SAFETY: the list keeps the object alive, and a string keeps its UTF-8.
        unsafe {
            if ffi::PyUnicode_CheckExact(object) == 0 {
                break;
            }
            let mut length = 0;
            let text = ffi::PyUnicode_AsUTF8AndSize(object, &mut length);
            if text.is_null() {
                // Making the exception may have run finalizers. The caller will meet it again.
                return ffi::PyErr_Clear();
            }
            texts.push(std::slice::from_raw_parts(text.cast(), length as usize));
        }
    }
    hashes.resize(texts.len(), Prehashed(0));
    prehash(hasher, &texts, hashes);
}

/// The header of a string, which its length and type are in, may straddle two cache lines.
#[inline(always)]
fn prefetch_object(object: &*mut PyObject) {
    for offset in [0, 47] {
        // SAFETY: any address but null is a valid reference to `()`.
        prefetch(unsafe { &*object.wrapping_byte_add(offset).cast::<()>() });
    }
}
