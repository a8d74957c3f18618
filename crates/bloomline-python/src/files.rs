//! Filters at paths.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bloomline::plumbing::Lock;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::error::at_path;

/// PyO3's own conversion refuses a path of bytes.
pub fn to_path(path: &Bound<'_, PyAny>) -> PyResult<PathBuf> {
    path.py()
        .import("os")?
        .call_method1("fsdecode", (path,))?
        .extract()
}

/// What `Filter.edit` returns, for use in a `with` statement.
#[pyclass(module = "bloomline._native", name = "_Edit")]
pub struct Edit {
    /// `Filter`, whose `load` and `save` it calls.
    class: Py<PyType>,
    path: PathBuf,
    open: Option<(Py<PyAny>, Lock)>,
}

impl Edit {
    pub fn new(class: Py<PyType>, path: &Path) -> PyResult<Self> {
        // The block may change the working directory.
        let path = std::path::absolute(path)?;
        Ok(Self {
            class,
            path,
            open: None,
        })
    }

    fn lock(&self, py: Python<'_>) -> PyResult<Lock> {
        loop {
            match py.detach(|| Lock::acquire(&self.path, || {})) {
                Err(error) if error.kind() == ErrorKind::Interrupted => py.check_signals()?,
                taken => return taken.map_err(|error| at_path(error.into(), &self.path)),
            }
        }
    }
}

#[pymethods]
impl Edit {
    fn __enter__(&mut self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let lock = self.lock(py)?;
        let filter = self.class.call_method1(py, "load", (&self.path,))?;
        self.open = Some((filter.clone_ref(py), lock));
        Ok(filter)
    }

    #[pyo3(signature = (raised, _error, _traceback, /))]
    fn __exit__(
        &mut self,
        raised: &Bound<'_, PyAny>,
        _error: &Bound<'_, PyAny>,
        _traceback: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let not_open = || PyRuntimeError::new_err("use Filter.edit in a with statement");
        let (filter, lock) = self.open.take().ok_or_else(not_open)?;
        if raised.is_none() {
            lock.ensure_held()?;
            filter.call_method1(raised.py(), "save", (&self.path,))?;
        }
        Ok(())
    }
}
