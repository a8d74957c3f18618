//! A filter behind a lock.
//!
//! Two rules keep it free of deadlock: no thread waits for the lock while it holds the GIL, and no
//! Python code runs under the lock.

use std::sync::{PoisonError, RwLock};
use std::time::SystemTime;

use bloomline::{DynFilter, Error};
use pyo3::prelude::*;

use crate::error::{check_room, to_python};

/// `Some` if this thread holds the GIL.
pub type Gil<'py> = Option<Python<'py>>;

pub type Merge = fn(&mut DynFilter, &DynFilter) -> Result<(), Error>;

pub struct Locked {
    filter: RwLock<DynFilter>,
    has_window: bool,
}

impl Locked {
    pub fn new(filter: DynFilter) -> Self {
        Self {
            has_window: filter.period().is_some(),
            filter: RwLock::new(filter),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut DynFilter {
        let filter = (self.filter.get_mut()).unwrap_or_else(PoisonError::into_inner);
        keep_time(filter, self.has_window);
        filter
    }

    #[inline(never)]
    pub fn read<T: Send>(&self, gil: Gil<'_>, work: impl FnOnce(&DynFilter) -> T + Send) -> T {
        if let Ok(filter) = self.filter.try_read() {
            keep_time(&filter, self.has_window);
            return work(&filter);
        }
        without_gil(gil, || {
            let filter = self.filter.read().unwrap_or_else(PoisonError::into_inner);
            keep_time(&filter, self.has_window);
            work(&filter)
        })
    }

    #[inline(never)]
    pub fn write<T: Send>(&self, gil: Gil<'_>, work: impl FnOnce(&mut DynFilter) -> T + Send) -> T {
        if let Ok(mut filter) = self.filter.try_write() {
            keep_time(&filter, self.has_window);
            return work(&mut filter);
        }
        without_gil(gil, || {
            let mut filter = self.filter.write().unwrap_or_else(PoisonError::into_inner);
            keep_time(&filter, self.has_window);
            work(&mut filter)
        })
    }

    /// Call it without the GIL.
    pub fn copy(&self) -> PyResult<DynFilter> {
        self.read(None, |filter| {
            check_room(filter.size_in_bytes()).map(|()| filter.clone())
        })
    }

    /// Call it without the GIL.
    pub fn merge(&self, other: &Self, merge: Merge) -> PyResult<()> {
        if std::ptr::eq(self, other) {
            return self.merge(&Self::new(other.copy()?), merge);
        }
        // Locks are taken in order of address, or `a |= b` and `b |= a` could wait for each other.
        let merged = if std::ptr::from_ref(self) < other {
            self.write(None, |ours| other.read(None, |theirs| merge(ours, theirs)))
        } else {
            other.read(None, |theirs| self.write(None, |ours| merge(ours, theirs)))
        };
        merged.map_err(to_python)
    }
}

/// A key that went into a bucket of long ago would be lost at the next rotation.
#[inline(always)]
fn keep_time(filter: &DynFilter, has_window: bool) {
    if has_window {
        (filter.rotate_to(SystemTime::now())).expect("it has a window");
    }
}

fn without_gil<T: Send>(gil: Gil<'_>, work: impl FnOnce() -> T + Send) -> T {
    match gil {
        Some(py) => py.detach(work),
        None => work(),
    }
}
