//! The library's errors as Python's.

use std::io;
use std::path::Path;

use bloomline::{Error, ErrorCode};
use pyo3::exceptions::{PyFileExistsError, PyMemoryError, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    bloomline,
    FilterFullError,
    PyValueError,
    "De-duplication would drop too many new keys. The call has added nothing."
);

#[cold]
pub fn to_python(error: Error) -> PyErr {
    let message = error.to_string();
    match (error.code(), error) {
        (_, Error::Io(error)) => error.into(),
        (ErrorCode::Full, _) => FilterFullError::new_err(message),
        (ErrorCode::OutOfMemory, _) => PyMemoryError::new_err(message),
        (ErrorCode::Unsupported | ErrorCode::WrongKey, _) => PyTypeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// Gives a system error its `errno` and `filename`, as `open` does.
pub fn at_path(error: Error, path: &Path) -> PyErr {
    if error.code() == ErrorCode::Occupied {
        return PyFileExistsError::new_err(format!("{}: {error}", path.display()));
    }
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
