//! A Python object as the library's key of the same value.

use std::net::IpAddr;

use bloomline::{Key, KeyHasher, Prehashed};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyInt, PyString, PyTuple, PyType};
use uuid::Uuid;

/// Tuples are hashed by recursion, which must not overrun the stack.
const DEEPEST_TUPLE: u32 = 16;

#[inline(always)]
pub fn hash(hasher: &KeyHasher, key: &Bound<'_, PyAny>) -> PyResult<Prehashed> {
    match hash_common(hasher, key) {
        Some(hash) => Ok(hash),
        None => hash_any(hasher, key, 0),
    }
}

/// As [`hash`], but a null gives `None`.
#[inline(always)]
pub fn hash_unless_null(hasher: &KeyHasher, key: &Bound<'_, PyAny>) -> PyResult<Option<Prehashed>> {
    static IS_NULL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

    match hash_common(hasher, key) {
        Some(hash) => Ok(Some(hash)),
        None if key.is_none() => Ok(None),
        None => match hash_known(hasher, key, 0)? {
            None if !helper(key, &IS_NULL, "is_null")?.is_truthy()? => Err(refusal(key)?),
            hash => Ok(hash),
        },
    }
}

/// The short way for a plain `str` or a word-sized `int`. It runs no Python code.
#[inline(always)]
fn hash_common(hasher: &KeyHasher, key: &Bound<'_, PyAny>) -> Option<Prehashed> {
    if key.is_exact_instance_of::<PyString>() {
        let text = key.cast_exact::<PyString>().ok()?.to_str().ok()?;
        Some(Prehashed(text.hash_key(hasher)))
    } else if key.is_exact_instance_of::<PyInt>() {
        Some(Prehashed(word(key)?.hash_key(hasher)))
    } else {
        None
    }
}

/// `extract` would make an exception for every value that does not fit.
#[inline(always)]
#[allow(unsafe_code)]
fn word(int: &Bound<'_, PyAny>) -> Option<i64> {
    let mut overflow = 0;
    // SAFETY: the object is alive, and the GIL is held.
    let value = unsafe { pyo3::ffi::PyLong_AsLongLongAndOverflow(int.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(value)
}

fn hash_any(hasher: &KeyHasher, key: &Bound<'_, PyAny>, depth: u32) -> PyResult<Prehashed> {
    match hash_known(hasher, key, depth)? {
        Some(hash) => Ok(hash),
        None => Err(refusal(key)?),
    }
}

/// `None` if its type is not that of a key.
fn hash_known(
    hasher: &KeyHasher,
    key: &Bound<'_, PyAny>,
    depth: u32,
) -> PyResult<Option<Prehashed>> {
    static UUID: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    static IS_NUMPY_INTEGER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static IS_ADDRESS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

    let py = key.py();
    let hash = if let Ok(bytes) = key.cast::<PyBytes>() {
        bytes.as_bytes().hash_key(hasher)
    } else if let Ok(text) = key.cast::<PyString>() {
        text.to_str()?.hash_key(hasher)
    } else if key.is_instance_of::<PyInt>() && !key.is_instance_of::<PyBool>() {
        hash_integer(hasher, key)?
    } else if let Ok(tuple) = key.cast::<PyTuple>() {
        hash_tuple(hasher, tuple, depth)?
    } else if key.is_instance(UUID.import(py, "uuid", "UUID")?)? {
        Uuid::from_u128(key.getattr(intern!(py, "int"))?.extract()?).hash_key(hasher)
    } else if helper(key, &IS_NUMPY_INTEGER, "is_numpy_integer")?.is_truthy()? {
        hash_integer(hasher, key)?
    } else if helper(key, &IS_ADDRESS, "is_address")?.is_truthy()? {
        key.extract::<IpAddr>()?.hash_key(hasher)
    } else {
        return Ok(None);
    };
    Ok(Some(Prehashed(hash)))
}

fn hash_integer(hasher: &KeyHasher, key: &Bound<'_, PyAny>) -> PyResult<u64> {
    (key.extract::<i128>().map(|value| value.hash_key(hasher)))
        .or_else(|_| key.extract::<u128>().map(|value| value.hash_key(hasher)))
        .map_err(|_| {
            PyOverflowError::new_err(
                "an int key must be from -2**127 to 2**128 - 1: pass a larger one as str or bytes",
            )
        })
}

fn hash_tuple(hasher: &KeyHasher, tuple: &Bound<'_, PyTuple>, depth: u32) -> PyResult<u64> {
    if depth == DEEPEST_TUPLE {
        let message = format!("tuples in a key nest at most {DEEPEST_TUPLE} deep");
        return Err(PyValueError::new_err(message));
    }
    let part = |index| hash_any(hasher, &tuple.get_item(index)?, depth + 1);
    macro_rules! hash_parts {
        ($($index:literal)*) => { ($(part($index)?),*).hash_key(hasher) };
    }
    Ok(match tuple.len() {
        2 => hash_parts!(0 1),
        3 => hash_parts!(0 1 2),
        4 => hash_parts!(0 1 2 3),
        5 => hash_parts!(0 1 2 3 4),
        6 => hash_parts!(0 1 2 3 4 5),
        7 => hash_parts!(0 1 2 3 4 5 6),
        8 => hash_parts!(0 1 2 3 4 5 6 7),
        9 => hash_parts!(0 1 2 3 4 5 6 7 8),
        10 => hash_parts!(0 1 2 3 4 5 6 7 8 9),
        11 => hash_parts!(0 1 2 3 4 5 6 7 8 9 10),
        12 => hash_parts!(0 1 2 3 4 5 6 7 8 9 10 11),
        parts => {
            return Err(PyTypeError::new_err(format!(
                "a tuple key has 2 to 12 parts, not {parts}: \
                 pass a single part by itself, and nest more in inner tuples"
            )));
        }
    })
}

fn refusal(key: &Bound<'_, PyAny>) -> PyResult<PyErr> {
    static REFUSAL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    helper(key, &REFUSAL, "refusal").map(PyErr::from_value)
}

/// Calls a function of `bloomline._keys`.
fn helper<'py>(
    key: &Bound<'py, PyAny>,
    function: &PyOnceLock<Py<PyAny>>,
    name: &str,
) -> PyResult<Bound<'py, PyAny>> {
    (function.import(key.py(), "bloomline._keys", name)?).call1((key,))
}
