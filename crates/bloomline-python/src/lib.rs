//! The Python package `bloomline`: one class over the library's `DynFilter`.
//!
//! Every batch call has two stages. `source` turns whatever Python passed into batches of hashes,
//! holding no lock. `filter` then locks the filter for one batch at a time.

#![cfg(feature = "extension")]

#[allow(unsafe_code)]
mod arrow;
mod batch;
mod column;
mod error;
mod files;
mod filter;
mod fork;
mod key;
#[allow(unsafe_code)]
mod list;
mod locked;
mod options;
mod pieces;
#[allow(unsafe_code)]
mod shared;
#[allow(unsafe_code)]
mod source;

use bloomline::FilterKind;
use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// The compiled part of `bloomline`. Import from the package itself.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // Python turns the GIL on for this module, unless it was started with `-X gil=0`.
    let flags = module.py().import("sys")?.getattr("flags")?;
    if flags
        .getattr_opt("gil")?
        .is_some_and(|gil| gil.extract().ok() == Some(0))
    {
        return Err(PyImportError::new_err(
            "bloomline needs the GIL: do not set PYTHON_GIL=0",
        ));
    }
    #[cfg(unix)]
    fork::watch()?;
    source::prepare(module.py())?;
    module.add_class::<filter::Filter>()?;
    module.add_class::<pieces::Runs>()?;
    module.add_class::<pieces::Parts>()?;
    let kinds = FilterKind::ALL.iter().map(ToString::to_string);
    module.setattr("_KINDS", PyTuple::new(module.py(), kinds)?)?;
    let full = module.py().get_type::<error::FilterFullError>();
    module.add("FilterFullError", full)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
