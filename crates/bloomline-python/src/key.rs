//! A Python object as the library's key of the same value.

use std::net::IpAddr;

use bloomline::plumbing::{Text, hash_tuple};
use bloomline::{Decimal, Error, Key, KeyHasher, KeySorts, KeyType, Prehashed, Timestamp};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyString, PyTuple, PyType};
use uuid::Uuid;

use crate::error::to_python;

/// Tuples are hashed by recursion, which must not overrun the stack.
pub const DEEPEST_TUPLE: u32 = 16;
pub const MOST_PARTS: usize = 12;

/// A key that was hashed without the filter's lock.
#[derive(Clone, Copy)]
pub struct Hashed {
    pub hash: Prehashed,
    pub sorts: KeySorts,
}

impl Hashed {
    #[inline(always)]
    pub fn of<K: Key + ?Sized>(key: &K, hasher: &KeyHasher) -> Self {
        let (hash, sorts) = (Prehashed(key.hash_key(hasher)), key.sorts());
        Self { hash, sorts }
    }
}

impl Key for Hashed {
    #[inline(always)]
    fn hash_key(&self, _: &KeyHasher) -> u64 {
        self.hash.0
    }

    #[inline(always)]
    fn sorts(&self) -> KeySorts {
        self.sorts
    }
}

pub fn hash(hasher: &KeyHasher, key: &Bound<'_, PyAny>) -> PyResult<Hashed> {
    hash_any(hasher, key, 0)?.ok_or_else(|| {
        PyTypeError::new_err("a null is not a key: skip it, or put a key such as '' in its place")
    })
}

/// The short way for a plain `str` or a word-sized `int`. It runs no Python code.
#[inline(always)]
pub fn hash_common(hasher: &KeyHasher, key: &Bound<'_, PyAny>) -> Option<Hashed> {
    if key.is_exact_instance_of::<PyString>() && hasher.key_settings().key_type != KeyType::Hex {
        let text = key.cast_exact::<PyString>().ok()?.to_str().ok()?;
        Some(Hashed::of(text, hasher))
    } else if key.is_exact_instance_of::<PyInt>() {
        Some(Hashed::of(&word(key)?, hasher))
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

/// A null gives `None`. `depth` counts the tuples around the key.
pub fn hash_any(
    hasher: &KeyHasher,
    key: &Bound<'_, PyAny>,
    depth: u32,
) -> PyResult<Option<Hashed>> {
    let hashed = if key.is_none() {
        return Ok(None);
    } else if let Ok(bytes) = key.cast_exact::<PyBytes>() {
        Hashed::of(bytes.as_bytes(), hasher)
    } else if let Ok(text) = key.cast::<PyString>() {
        hash_text(hasher, Text(text.to_str()?.as_bytes()))?
    } else if let Ok(boolean) = key.cast::<PyBool>() {
        Hashed::of(&boolean.is_true(), hasher)
    } else if key.is_instance_of::<PyInt>() {
        hash_integer(hasher, key)?
    } else if let Ok(tuple) = key.cast::<PyTuple>() {
        hash_parts(hasher, tuple, depth)?
    } else if let Ok(float) = key.cast::<PyFloat>() {
        return hash_float(hasher, float.value());
    } else if key.is_instance(uuid_type(key.py())?)? {
        let number = key.getattr(uuid_field(key.py()))?.extract()?;
        Hashed::of(&Uuid::from_u128(number), hasher)
    } else {
        return hash_described(hasher, key, depth);
    };
    Ok(Some(hashed))
}

/// For the types that Python code knows better.
fn hash_described(
    hasher: &KeyHasher,
    key: &Bound<'_, PyAny>,
    depth: u32,
) -> PyResult<Option<Hashed>> {
    let described = describe(key.py())?.call1((key,))?;
    let (form, value): (&str, Bound<'_, PyAny>) = described.extract()?;
    Ok(Some(match form {
        "float32" => return hash_float(hasher, value.extract::<f32>()?),
        "decimal" => Hashed::of(&parse_decimal(value.extract()?)?, hasher),
        "address" => Hashed::of(&value.extract::<IpAddr>()?, hasher),
        "local" | "zoned" => hash_time(hasher, value.extract()?, form == "zoned")?,
        _ => return hash_any(hasher, &value, depth),
    }))
}

pub fn hash_text(hasher: &KeyHasher, text: Text<'_>) -> PyResult<Hashed> {
    (hasher.key_settings().check_text(text.0)).map_err(to_python)?;
    Ok(Hashed::of(&text, hasher))
}

#[inline(always)]
pub fn hash_time(hasher: &KeyHasher, nanoseconds: i128, is_zoned: bool) -> PyResult<Hashed> {
    let time = match is_zoned {
        true => Timestamp::zoned(nanoseconds),
        false => Timestamp::local(nanoseconds),
    };
    (hasher.key_settings().check_timestamp(time)).map_err(to_python)?;
    Ok(Hashed::of(&time, hasher))
}

fn hash_integer(hasher: &KeyHasher, key: &Bound<'_, PyAny>) -> PyResult<Hashed> {
    (key.extract::<i128>().map(|int| Hashed::of(&int, hasher)))
        .or_else(|_| key.extract::<u128>().map(|int| Hashed::of(&int, hasher)))
        .map_err(|_| {
            PyOverflowError::new_err(
                "an int key must be from -2**127 to 2**128 - 1: pass a larger one as str or bytes",
            )
        })
}

/// NaN is a null, and gives `None`.
#[inline(always)]
pub fn hash_float<F>(hasher: &KeyHasher, float: F) -> PyResult<Option<Hashed>>
where
    F: Copy + Into<f64> + TryInto<Decimal, Error = Error>,
{
    if float.into().is_nan() {
        return Ok(None);
    }
    match float.try_into() {
        Ok(decimal) => Ok(Some(Hashed::of::<Decimal>(&decimal, hasher))),
        Err(error) => Err(PyValueError::new_err(format!(
            "{error}. If these were ids, they have lost digits, as when pandas makes floats of an \
             integer column with nulls: read them again with dtype='Int64'"
        ))),
    }
}

pub fn parse_decimal(text: &str) -> PyResult<Decimal> {
    text.parse().map_err(to_python)
}

/// A null that is part of a tuple or a row.
pub fn none(hasher: &KeyHasher) -> Hashed {
    Hashed::of(&None::<bool>, hasher)
}

fn hash_parts(hasher: &KeyHasher, tuple: &Bound<'_, PyTuple>, depth: u32) -> PyResult<Hashed> {
    if depth == DEEPEST_TUPLE {
        let message = format!("tuples in a key nest at most {DEEPEST_TUPLE} deep");
        return Err(PyValueError::new_err(message));
    }
    let count = tuple.len();
    if !(2..=MOST_PARTS).contains(&count) {
        return Err(PyTypeError::new_err(format!(
            "a tuple key has 2 to {MOST_PARTS} parts, not {count}: \
             pass a single part by itself, and nest more in inner tuples"
        )));
    }
    let (mut parts, mut sorts) = ([[0; 8]; MOST_PARTS], [KeySorts::default(); MOST_PARTS]);
    for (index, part) in tuple.iter().enumerate() {
        let part = match hash_common(hasher, &part) {
            Some(hashed) => hashed,
            None => hash_any(hasher, &part, depth + 1)?.unwrap_or_else(|| none(hasher)),
        };
        (parts[index], sorts[index]) = (part.hash.0.to_le_bytes(), part.sorts);
    }
    let hash = Prehashed(hash_tuple(hasher, &parts[..count]));
    let sorts = KeySorts::row(&sorts[..count]);
    Ok(Hashed { hash, sorts })
}

/// Does the imports ahead of time: a child that was forked in the middle of one would hang.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    uuid_type(py)?;
    uuid_field(py);
    describe(py).map(drop)
}

fn uuid_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static UUID: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    UUID.import(py, "uuid", "UUID")
}

fn uuid_field(py: Python<'_>) -> &Bound<'_, PyString> {
    pyo3::intern!(py, "int")
}

fn describe(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static DESCRIBE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    DESCRIBE.import(py, "bloomline._keys", "describe")
}
