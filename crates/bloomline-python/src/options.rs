//! The keywords that describe a new filter.

use bloomline::{Builder, DynFilter};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDelta, PyDict};

use crate::error::to_python;

pub fn builder(
    capacity: u64,
    fpp: f64,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<Builder<DynFilter>> {
    let mut builder = DynFilter::builder(capacity).fpp(fpp);
    for (name, mut value) in options.into_iter().flatten() {
        if value.is_instance_of::<PyDelta>() {
            value = value.call_method0("total_seconds")?;
        }
        if !value.is_none() {
            // The `str` of an enum that is also a string is its name.
            let text = value.extract().unwrap_or_else(|_| value.to_string());
            builder = builder.set(name.extract()?, &text).map_err(to_python)?;
        }
    }
    Ok(builder)
}

pub fn capacity(value: &Bound<'_, PyAny>) -> PyResult<u64> {
    value.extract().map_err(
        |error: PyErr| match error.is_instance_of::<PyTypeError>(value.py()) {
            true => PyTypeError::new_err(format!("capacity: {}", error.value(value.py()))),
            false => PyValueError::new_err("capacity must be from 1 to 2**64 - 1"),
        },
    )
}
