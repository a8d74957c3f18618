//! Filters at paths.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bloomline::plumbing::Lock;
use bloomline::{DynFilter, Error, FileInfo};
use pyo3::exceptions::{PyFileExistsError, PyRuntimeError};
use pyo3::prelude::*;

use crate::contents::Contents;
use crate::error::at_path;
use crate::filter::Filter;

/// PyO3's own conversion refuses a path of bytes.
pub fn to_path(path: &Bound<'_, PyAny>) -> PyResult<PathBuf> {
    path.py()
        .import("os")?
        .call_method1("fsdecode", (path,))?
        .extract()
}

pub fn load(path: &Path) -> PyResult<Contents> {
    let loaded = DynFilter::load(path).map_err(|error| at_path(error, path))?;
    Ok(loaded.into())
}

#[allow(unsafe_code)]
pub fn map(path: &Path, verify: bool) -> PyResult<Contents> {
    let failed = |error| at_path(error, path);
    // SAFETY: as with Python's `mmap`, the caller must not write into the file. A save never does.
    let mapped = unsafe { DynFilter::map(path) }.map_err(failed)?;
    if verify {
        mapped.verify().map_err(failed)?;
    }
    Ok(mapped.into())
}

pub fn save(contents: &Contents, path: &Path) -> PyResult<()> {
    // Reading a pipe could wait for good. The save itself refuses one.
    if path.is_file() {
        check_replaceable(contents, path)?;
    }
    (contents.filter().save(path)).map_err(|error| at_path(error, path))
}

fn check_replaceable(contents: &Contents, path: &Path) -> PyResult<()> {
    let has_keys = |old: DynFilter| old.health().fill_ratio > 0.0;
    let cause = if matches!(FileInfo::read(path), Err(Error::NotAFilter)) {
        "is not a bloomline filter"
    } else if contents.is_blank() && DynFilter::load(path).is_ok_and(has_keys) {
        "holds keys, and this filter was given none"
    } else {
        return Ok(());
    };
    Err(PyFileExistsError::new_err(format!(
        "{} {cause}: save to another path, or delete the file first",
        path.display()
    )))
}

/// What `Filter.edit` returns, for use in a `with` statement.
#[pyclass(module = "bloomline._native", name = "_Edit")]
pub struct Edit {
    path: PathBuf,
    open: Option<(Py<Filter>, Lock)>,
}

impl Edit {
    pub fn new(path: &Path) -> PyResult<Self> {
        // The block may change the working directory.
        let path = std::path::absolute(path)?;
        Ok(Self { path, open: None })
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
    fn __enter__(&mut self, py: Python<'_>) -> PyResult<Py<Filter>> {
        let lock = self.lock(py)?;
        let filter = Py::new(py, Filter::from(py.detach(|| load(&self.path))?))?;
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
            filter.get().save_to(raised.py(), &self.path)?;
        }
        Ok(())
    }
}
