//! A filter behind a lock.
//!
//! Two rules keep it free of deadlock: no thread waits for the lock while it holds the GIL, and no
//! Python code runs under the lock.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bloomline::plumbing::keep_time;
use pyo3::prelude::*;

use crate::contents::{Contents, Merge};
use crate::fork;

/// `Some` if this thread holds the GIL.
pub type Gil<'py> = Option<Python<'py>>;

pub struct Locked {
    contents: RwLock<Contents>,
    has_window: bool,
}

impl Locked {
    pub fn new(contents: Contents) -> Self {
        Self {
            has_window: contents.filter().period().is_some(),
            contents: RwLock::new(contents),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut Contents {
        let contents = (self.contents.get_mut()).unwrap_or_else(PoisonError::into_inner);
        if self.has_window {
            keep_time(contents.filter());
        }
        contents
    }

    #[inline(never)]
    pub fn read<T: Send>(&self, gil: Gil<'_>, work: impl FnOnce(&Contents) -> T + Send) -> T {
        if let Some(Ok(contents)) = gil.map(|_| self.contents.try_read()) {
            let contents = self.on_time(contents);
            return work(&contents);
        }
        without_gil(gil, || work(&self.wait_to_read()))
    }

    #[inline(never)]
    pub fn write<T: Send>(&self, gil: Gil<'_>, work: impl FnOnce(&mut Contents) -> T + Send) -> T {
        if let Some(Ok(contents)) = gil.map(|_| self.contents.try_write()) {
            let mut contents = self.on_time(contents);
            return work(&mut contents);
        }
        without_gil(gil, || work(&mut self.wait_to_write()))
    }

    /// Call it without the GIL.
    pub fn merge(&self, other: &Self, merge: Merge) -> PyResult<()> {
        if std::ptr::eq(self, other) {
            return self.write(None, |ours| ours.merge(&ours.copy()?, merge));
        }
        // Locks are taken in order of address, or `a |= b` and `b |= a` could wait for each other.
        if std::ptr::from_ref(self) < other {
            self.write(None, |ours| ours.merge(&other.wait_to_read(), merge))
        } else {
            other.read(None, |theirs| self.wait_to_write().merge(theirs, merge))
        }
    }

    fn wait_to_read(&self) -> RwLockReadGuard<'_, Contents> {
        self.on_time(self.contents.read().unwrap_or_else(PoisonError::into_inner))
    }

    fn wait_to_write(&self) -> RwLockWriteGuard<'_, Contents> {
        self.on_time((self.contents.write()).unwrap_or_else(PoisonError::into_inner))
    }

    /// A key that went into a bucket of long ago would be lost at the next rotation.
    fn on_time<Guard: std::ops::Deref<Target = Contents>>(&self, contents: Guard) -> Guard {
        if self.has_window {
            keep_time(contents.filter());
        }
        contents
    }
}

/// Without the GIL, another thread is free to fork.
fn without_gil<T: Send>(gil: Gil<'_>, work: impl FnOnce() -> T + Send) -> T {
    match gil {
        Some(py) => py.detach(|| fork::held_off(work)),
        None => fork::held_off(work),
    }
}
