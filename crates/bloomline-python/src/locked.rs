//! A filter behind a lock.
//!
//! Two rules keep it free of deadlock: no thread waits for the lock while it holds the GIL, and no
//! Python code runs under the lock.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bloomline::{DynFilter, Error, MaybeMapped};
use pyo3::prelude::*;

use crate::error::to_python;
use crate::fork;

/// `Some` if this thread holds the GIL.
pub type Gil<'py> = Option<Python<'py>>;

pub type Merge = fn(&mut DynFilter, &DynFilter) -> Result<(), Error>;

/// Work that changes a filter, and so is refused by a mapped one.
pub trait Change<T>: FnOnce(&mut DynFilter) -> Result<T, Error> + Send + Sized {
    #[inline(always)]
    fn apply(self, filter: &mut MaybeMapped) -> PyResult<T> {
        self(filter.get_mut().map_err(to_python)?).map_err(to_python)
    }
}

impl<T, F: FnOnce(&mut DynFilter) -> Result<T, Error> + Send> Change<T> for F {}

pub struct Locked(RwLock<MaybeMapped>);

impl Locked {
    pub fn new(filter: MaybeMapped) -> Self {
        Self(RwLock::new(filter))
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut MaybeMapped {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(never)]
    pub fn read<T: Send>(&self, gil: Gil<'_>, work: impl FnOnce(&DynFilter) -> T + Send) -> T {
        if let Some(Ok(filter)) = gil.map(|_| self.0.try_read()) {
            return work(&filter);
        }
        without_gil(gil, || work(&self.wait_to_read()))
    }

    #[inline(never)]
    pub fn write<T: Send>(&self, gil: Gil<'_>, work: impl Change<T>) -> PyResult<T> {
        if let Some(Ok(mut filter)) = gil.map(|_| self.0.try_write()) {
            return work.apply(&mut filter);
        }
        without_gil(gil, || work.apply(&mut self.wait_to_write()))
    }

    /// Call it without the GIL.
    pub fn merge(&self, other: &Self, merge: Merge) -> PyResult<()> {
        if std::ptr::eq(self, other) {
            return self.write(None, |ours| merge(ours, &ours.try_clone()?));
        }
        // Locks are taken in order of address, or `a |= b` and `b |= a` could wait for each other.
        if std::ptr::from_ref(self) < other {
            self.write(None, |ours| merge(ours, &other.wait_to_read()))
        } else {
            other.read(None, |theirs| {
                Change::apply(
                    |ours: &mut _| merge(ours, theirs),
                    &mut self.wait_to_write(),
                )
            })
        }
    }

    fn wait_to_read(&self) -> RwLockReadGuard<'_, MaybeMapped> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_to_write(&self) -> RwLockWriteGuard<'_, MaybeMapped> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Without the GIL, another thread is free to fork.
fn without_gil<T: Send>(gil: Gil<'_>, work: impl FnOnce() -> T + Send) -> T {
    match gil {
        Some(py) => py.detach(|| fork::held_off(work)),
        None => fork::held_off(work),
    }
}
