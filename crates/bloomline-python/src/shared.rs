//! Spares a call the filter's lock when the GIL is lock enough.
//!
//! An atomic operation waits for the loads before it, so with the lock a loop of `key in filter`
//! would take its cache misses one at a time.

use std::cell::{Cell, UnsafeCell};
use std::ops::Deref;

use bloomline::{DynFilter, KeyHasher, MaybeMapped};
use pyo3::prelude::*;

use crate::locked::{Change, Locked};

pub struct Shared {
    /// It never changes, so keys are hashed without the lock.
    pub hasher: KeyHasher,
    locked: UnsafeCell<Locked>,
    leases: Cell<usize>,
}

// SAFETY: `leases` is used only with the GIL, which the module makes sure of when it is imported.
// `locked` is itself `Sync`, and is lent mutably only with the GIL and while there is no lease.
unsafe impl Sync for Shared {}

/// Lets a call reach the filter while it runs Python code or releases the GIL. The token keeps the
/// lease itself where the GIL is held.
pub struct Lease<'a>(&'a Shared, #[allow(dead_code)] Python<'a>);

impl Shared {
    pub fn new(filter: MaybeMapped) -> Self {
        Self {
            hasher: filter.hasher(),
            locked: UnsafeCell::new(Locked::new(filter)),
            leases: Cell::new(0),
        }
    }

    pub fn lease<'a>(&'a self, py: Python<'a>) -> Lease<'a> {
        self.leases.set(self.leases.get() + 1);
        Lease(self, py)
    }

    /// For long work, which lets other threads run.
    pub fn detach<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&Locked) -> T + Send) -> T {
        let locked = &*self.lease(py);
        py.detach(|| work(locked))
    }

    /// For brief work, which must run no Python code.
    #[inline(always)]
    pub fn read<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&DynFilter) -> T + Send) -> T {
        if self.leases.get() == 0 {
            // SAFETY: there is no lease, and none can be taken while `work` keeps the GIL.
            work(unsafe { &mut *self.locked.get() }.get_mut())
        } else {
            self.lease(py).read(Some(py), work)
        }
    }

    /// As [`read`](Self::read), but `None` where it would take the lock. What `work` captures can then
    /// stay in registers.
    #[inline(always)]
    pub fn try_read<T>(
        &self,
        _: Python<'_>,
        work: impl FnOnce(&DynFilter) -> Option<T>,
    ) -> Option<T> {
        // SAFETY: as in `read`.
        let locked = (self.leases.get() == 0).then(|| unsafe { &mut *self.locked.get() })?;
        work(locked.get_mut())
    }

    /// As [`read`](Self::read).
    #[inline(always)]
    pub fn write<T: Send>(&self, py: Python<'_>, work: impl Change<T>) -> PyResult<T> {
        if self.leases.get() == 0 {
            // SAFETY: as in `read`.
            work.apply(unsafe { &mut *self.locked.get() }.get_mut())
        } else {
            self.lease(py).write(Some(py), work)
        }
    }
}

impl Deref for Lease<'_> {
    type Target = Locked;

    fn deref(&self) -> &Locked {
        // SAFETY: nobody borrows it mutably while this lease lasts.
        unsafe { &*self.0.locked.get() }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.0.leases.set(self.0.leases.get() - 1);
    }
}
