//! The library's errors as Python's.

use std::io;
use std::path::Path;

use bloomline::{DynFilter, Error, FilterKind};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    bloomline,
    FilterFullError,
    PyValueError,
    "De-duplication would drop too many new keys. The call has added nothing."
);

pub fn full(filter: &DynFilter) -> PyErr {
    let way_on = match filter.kind() {
        FilterKind::Rotating => "rotate sooner, or use a larger capacity",
        _ => "use a larger capacity, or kind='scalable' if the number of keys is unknown",
    };
    FilterFullError::new_err(format!(
        "nothing was added: this far past its capacity of {} keys, the filter would take too many \
         new keys for repeats; {way_on}",
        filter.capacity()
    ))
}

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::OutOfMemory { .. } | Error::MemoryLimit { .. } => {
            PyMemoryError::new_err(error.to_string())
        }
        Error::Unsupported { .. } => PyTypeError::new_err(error.to_string()),
        Error::Io(error) => error.into(),
        // The library's own message names a Rust type.
        Error::FppOutOfReach {
            kind,
            lowest,
            alternative: Some(other),
            ..
        } => PyValueError::new_err(format!(
            "fpp is out of reach: this {kind} filter stops at {lowest:.1e}; \
             kind='{other}' reaches it"
        )),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// Gives a system error its `errno` and `filename`, as `open` does.
pub fn at_path(error: Error, path: &Path) -> PyErr {
    let Error::Io(named) = &error else {
        return to_python(error);
    };
    let cause = std::error::Error::source(named).and_then(|cause| cause.downcast_ref());
    let cause: &io::Error = cause.unwrap_or(named);
    match cause.raw_os_error() {
        Some(code) => {
            // Python reads the fourth argument only on Windows, where it replaces the first.
            PyOSError::new_err((code, cause.to_string(), path.as_os_str().to_owned(), code))
        }
        None => to_python(error),
    }
}

/// Raises `MemoryError` ahead of an allocation whose failure would end the process.
pub fn check_room(bytes: usize) -> PyResult<()> {
    let mut room = Vec::<u8>::new();
    reserve(&mut room, bytes)?;
    std::hint::black_box(room);
    Ok(())
}

pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> PyResult<()> {
    (items.try_reserve(more)).map_err(|error| PyMemoryError::new_err(error.to_string()))
}

pub fn malformed(fault: &str) -> PyErr {
    PyValueError::new_err(format!("malformed Arrow data: {fault}"))
}
