//! The keywords that describe a new filter.

use std::time::Duration;

use bloomline::{Builder, DynFilter, KeySettings, KeyType};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::to_python;

pub fn builder(
    capacity: u64,
    fpp: f64,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<Builder<DynFilter>> {
    let mut builder = DynFilter::builder(capacity).fpp(fpp);
    let mut settings = KeySettings::default();
    for (name, value) in options.into_iter().flatten() {
        let name: &str = name.extract()?;
        match name {
            "kind" => {
                builder = builder.kind(read::<&str>(name, &value)?.parse().map_err(to_python)?)
            }
            "seed" => builder = builder.seed(unsigned(name, &value)?),
            "buckets" => builder = builder.buckets(read(name, &value)?),
            "window" => {
                if let Some(window) = read::<Option<Duration>>(name, &value)? {
                    builder = builder.window(window);
                }
            }
            "key_type" => {
                if let Some(key_type) = read::<Option<&str>>(name, &value)? {
                    settings.key_type = key_type.parse().map_err(to_python)?;
                }
            }
            "ignore_case" => settings.ignore_case = read(name, &value)?,
            "trim" => settings.trim = read(name, &value)?,
            "normalize" => settings.normalize = read(name, &value)?,
            "quick_integers" => settings.quick_integers = read(name, &value)?,
            _ => {
                let message = format!("Filter() got an unexpected keyword argument '{name}'");
                return Err(PyTypeError::new_err(message));
            }
        }
    }
    Ok(builder.key_settings(settings))
}

/// The keywords that give these settings, each after a comma.
pub fn describe(settings: KeySettings) -> String {
    let mut text = match settings.key_type {
        KeyType::Unspecified => String::new(),
        key_type => format!(", key_type='{key_type}'"),
    };
    for name in flags(settings) {
        text += &format!(", {name}=True");
    }
    text
}

pub fn flags(settings: KeySettings) -> Vec<&'static str> {
    let flags = [
        ("ignore_case", settings.ignore_case),
        ("trim", settings.trim),
        ("normalize", settings.normalize),
        ("quick_integers", settings.quick_integers),
    ];
    Vec::from_iter(
        flags
            .into_iter()
            .filter_map(|(name, is_on)| is_on.then_some(name)),
    )
}

pub fn unsigned(name: &str, value: &Bound<'_, PyAny>) -> PyResult<u64> {
    u64::try_from(read::<i128>(name, value)?)
        .map_err(|_| PyValueError::new_err(format!("{name} must be from 0 to 2**64 - 1")))
}

/// Has an error name the argument.
fn read<'a, 'py, T: FromPyObject<'a, 'py>>(
    name: &str,
    value: &'a Bound<'py, PyAny>,
) -> PyResult<T> {
    value.extract::<T>().map_err(|error| {
        let (py, error): (_, PyErr) = (value.py(), error.into());
        let message = format!("{name}: {}", error.value(py));
        if error.is_instance_of::<PyTypeError>(py) {
            PyTypeError::new_err(message)
        } else {
            PyValueError::new_err(message)
        }
    })
}
