//! What a [`DynFilter`] and its builder offer for some kinds only.

use core::ops::{Deref, DerefMut};
use core::time::Duration;
use std::time::SystemTime;

use bytemuck::TransparentWrapper;

use super::dynamic::OneOf;
use crate::kind::{KindOps, Rotating, Shared};
use crate::options::Options;
use crate::pipeline::Batch;
use crate::{Builder, DynFilter, Error, Key};

/// Methods of a [`DynFilter`] and of its builder that only some kinds support. Both dereference to
/// this type, so call them as any others: `filter.remove("ada")`.
// Programs infer a kind from these names, as in `Filter::builder(9).buckets(7)`. A second definition
// on `Filter` or `Builder` itself would stop them compiling.
#[repr(transparent)]
pub struct KindSpecific<T>(T);

#[allow(unsafe_code)]
// SAFETY: it is `repr(transparent)` over a `T`, and asks nothing more of it.
unsafe impl<T> TransparentWrapper<T> for KindSpecific<T> {}

impl Deref for DynFilter {
    type Target = KindSpecific<Self>;

    fn deref(&self) -> &Self::Target {
        KindSpecific::wrap_ref(self)
    }
}

impl DerefMut for DynFilter {
    fn deref_mut(&mut self) -> &mut Self::Target {
        KindSpecific::wrap_mut(self)
    }
}

impl Deref for Builder<DynFilter> {
    type Target = KindSpecific<Self>;

    fn deref(&self) -> &Self::Target {
        KindSpecific::wrap_ref(self)
    }
}

impl KindSpecific<Builder<DynFilter>> {
    /// As a [`RotatingFilter`](crate::RotatingFilter)'s builder has it. Other kinds refuse any
    /// number but the default.
    pub fn buckets(&self, buckets: u32) -> Builder<DynFilter> {
        self.with(|options| options.window.buckets = buckets)
    }

    /// As a [`RotatingFilter`](crate::RotatingFilter)'s builder has it. Other kinds refuse it.
    pub fn window(&self, window: Duration) -> Builder<DynFilter> {
        self.with(|options| options.window.length = Some(window))
    }

    /// As a [`ScalableFilter`](crate::ScalableFilter)'s builder has it. Other kinds refuse it.
    pub fn memory_limit(&self, bytes: u64) -> Builder<DynFilter> {
        self.with(|options| options.growth.memory_limit = Some(bytes))
    }

    fn with(&self, change: impl FnOnce(&mut Options)) -> Builder<DynFilter> {
        let mut builder = self.0.clone();
        change(&mut builder.options);
        builder
    }
}

impl KindSpecific<DynFilter> {
    /// Undoes one insert of `key`, as a [`CountingFilter`](crate::CountingFilter) does. Remove only
    /// keys that you inserted.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] unless it is a counting filter.
    pub fn remove<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<bool, Error> {
        let mut removed = [false];
        self.remove_many(&[key], &mut removed).map(|()| removed[0])
    }

    /// Sets `out[i]` to whether `keys[i]` was removed, in order.
    ///
    /// # Errors
    ///
    /// As [`remove`](Self::remove), even with no keys.
    ///
    /// # Panics
    ///
    /// If `keys` and `out` differ in length.
    #[track_caller]
    pub fn remove_many<Q: Key>(&mut self, keys: &[Q], out: &mut [bool]) -> Result<(), Error> {
        let OneOf::Counting(array) = &mut self.0.bits.0 else {
            return Err(self.0.kind().cannot("remove keys"));
        };
        array.remove_batch(self.0.kernel, Batch::new(&self.0.hasher, keys, out));
        Ok(())
    }

    /// Keeps the keys that are also in `other`.
    ///
    /// # Errors
    ///
    /// As [`union`](crate::Filter::union), and [`Error::Unsupported`] if they are compact.
    pub fn intersect(&mut self, other: &DynFilter) -> Result<(), Error> {
        let (kind, fits) = (self.0.kind(), self.0.check_mergeable(other));
        match (&mut self.0.bits.0, &other.bits.0) {
            (OneOf::Blocked(ours), OneOf::Blocked(theirs)) => fits.map(|()| ours.intersect(theirs)),
            (OneOf::Classic(ours), OneOf::Classic(theirs)) => fits.map(|()| ours.intersect(theirs)),
            (OneOf::Counting(ours), OneOf::Counting(theirs)) => {
                fits.map(|()| ours.intersect(theirs))
            }
            _ if kind != other.kind() => fits,
            _ => Err(kind.cannot("be intersected")),
        }
    }

    /// The time that each bucket covers, if it is a rotating filter with a window.
    pub fn period(&self) -> Option<Duration> {
        self.0.bits.parameters().1.window.period()
    }

    /// Drops the oldest bucket, as a [`RotatingFilter`](crate::RotatingFilter) does.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] unless it is a rotating filter.
    pub fn rotate(&self) -> Result<(), Error> {
        self.ring().map(Rotating::rotate_once)
    }

    /// Rotates up to `now`, as a [`RotatingFilter`](crate::RotatingFilter) does. If there is a
    /// [`period`](Self::period), call it before you insert: a key's age counts from that time.
    ///
    /// # Errors
    ///
    /// If it is not a rotating filter with a window.
    pub fn rotate_to(&self, now: SystemTime) -> Result<(), Error> {
        self.ring()?.rotate_to(now)
    }

    fn ring(&self) -> Result<&Rotating, Error> {
        match &self.0.bits.0 {
            OneOf::Rotating(Shared(ring)) => Ok(ring),
            _ => Err(self.0.kind().cannot("rotate")),
        }
    }
}
