//! Hashes the strings of a list, which can be loaded before their turn.

use bloomline::plumbing::{prefetch, prehash};
use bloomline::{KeyHasher, KeyType, Prehashed};
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::batch::ROWS;

/// This many strings are hashed together, while the next ones are on their way from memory.
const GROUP: usize = 64;
const _: () = assert!(ROWS.is_multiple_of(GROUP));

/// Fills the empty `hashes` with those of the rows from `start`, up to the first that is no `str`.
///
/// It takes no reference to the strings, as that would be two calls and a write to each. So nothing
/// here may run Python code, which could free them.
pub fn hash_leading_text(
    hasher: &KeyHasher,
    list: &Bound<'_, PyList>,
    start: usize,
    hashes: &mut Vec<Prehashed>,
) {
    let length = list.len();
    // SAFETY: the GIL is held, and each use below is of a row within the list.
    let object_at = |row: usize| unsafe { ffi::PyList_GetItem(list.as_ptr(), row as isize) };
    let mut texts: [&[u8]; GROUP] = [&[]; GROUP];
    // Hexadecimal text is checked and decoded, which the bytes here would not be.
    let mut is_text = hasher.key_settings().key_type != KeyType::Hex;
    while is_text && hashes.len() < ROWS {
        let (done, mut taken) = (hashes.len(), 0);
        for (slot, row) in texts.iter_mut().zip(start + done..length) {
            if row + GROUP < length {
                prefetch_object(object_at(row + GROUP));
            }
            let object = object_at(row);
            // SAFETY: the list keeps the object alive, and a string keeps its UTF-8.
            unsafe {
                if ffi::PyUnicode_CheckExact(object) == 0 {
                    break;
                }
                let mut size = 0;
                let text = ffi::PyUnicode_AsUTF8AndSize(object, &mut size);
                if text.is_null() {
                    // Making the exception may have run finalizers. The caller will meet it again.
                    return ffi::PyErr_Clear();
                }
                *slot = std::slice::from_raw_parts(text.cast(), size as usize);
            }
            taken += 1;
        }
        hashes.resize(done + taken, Prehashed(0));
        prehash(hasher, &texts[..taken], &mut hashes[done..]);
        is_text = taken == GROUP;
    }
}

/// The header of a string, which its length and type are in, may straddle two cache lines.
#[inline(always)]
fn prefetch_object(object: *mut PyObject) {
    for offset in [0, 47] {
        // SAFETY: any address but null is a valid reference to `()`.
        prefetch(unsafe { &*object.wrapping_byte_add(offset).cast::<()>() });
    }
}
