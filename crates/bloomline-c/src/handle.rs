//! What a `bloomline_filter *` points to, and how a call borrows it.

use std::alloc::{Layout, alloc};
use std::ops::{Deref, DerefMut};

use bloomline::plumbing::{SharedFilter, Text, is_usual};
use bloomline::{Ability, DynFilter, Error, FilterKind, KeyHasher, MaybeMapped};

use crate::pointers::null;
use crate::result::{Failed, no_memory};

/// A filter of any kind. Free it with bloomline_free.
pub struct bloomline_filter {
    pub(crate) held: Held,
    pub(crate) usual: Usual,
    /// These two never change, so a shared filter's need no lock.
    pub(crate) hasher: KeyHasher,
    pub(crate) kind: FilterKind,
}

#[allow(clippy::large_enum_variant, reason = "the handle is on the heap")]
pub enum Held {
    Alone(MaybeMapped),
    Shared(SharedFilter),
}

/// The keys for which the library calls a filter usual. There are none if it is mapped or shared.
#[derive(Clone, Copy, Default)]
pub struct Usual {
    pub integers: bool,
    pub text: bool,
}

impl Usual {
    #[inline(always)]
    fn of(filter: &DynFilter) -> Self {
        Self {
            integers: is_usual(filter, &0_u64),
            text: is_usual(filter, &Text(b"")),
        }
    }
}

/// A filter that a call may change.
pub enum Writer<'a> {
    Alone(Lent<'a>),
    Shared(&'a SharedFilter),
}

/// A filter and its handle's `usual`, which is brought up to date when the loan ends.
pub struct Lent<'a>(&'a mut DynFilter, &'a mut Usual);

impl Deref for Lent<'_> {
    type Target = DynFilter;

    fn deref(&self) -> &DynFilter {
        self.0
    }
}

impl DerefMut for Lent<'_> {
    fn deref_mut(&mut self) -> &mut DynFilter {
        self.0
    }
}

impl Drop for Lent<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.1 = Usual::of(self.0);
    }
}

impl bloomline_filter {
    /// A pointer for `Box::from_raw`. `Box::new` would end the process if there were no memory.
    pub(crate) fn allocate(filter: MaybeMapped) -> Result<*mut Self, Failed> {
        // SAFETY: the type has a size.
        let place = unsafe { alloc(Layout::new::<Self>()) }.cast::<Self>();
        if place.is_null() {
            return Err(no_memory("the filter"));
        }
        let handle = Self {
            usual: match filter.is_mapped() {
                true => Usual::default(),
                false => Usual::of(&filter),
            },
            hasher: filter.hasher(),
            kind: filter.kind(),
            held: Held::Alone(filter),
        };
        // SAFETY: it was just allocated for this type.
        unsafe { place.write(handle) };
        Ok(place)
    }

    /// Lends `work` the filter, or a copy if it is shared, so that its writers need not wait.
    pub(crate) fn inspect<T>(
        &self,
        work: impl FnOnce(&DynFilter) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match &self.held {
            Held::Alone(filter) => work(filter),
            Held::Shared(filter) => work(&filter.snapshot()?),
        }
    }
}

/// `filter` must be null, or a handle that nothing changes unless it is shared.
#[inline(always)]
pub unsafe fn reader<'a>(filter: *const bloomline_filter) -> Result<&'a bloomline_filter, Failed> {
    // SAFETY: the contract is the same.
    unsafe { filter.as_ref() }.ok_or_else(|| null("filter"))
}

/// `filter` must be null, or a handle that is shared or that nothing else uses.
#[inline(always)]
pub unsafe fn writer<'a>(
    filter: *mut bloomline_filter,
) -> Result<(Writer<'a>, &'a KeyHasher), Failed> {
    // SAFETY: the contract is the same. Only a filter that is not shared is borrowed alone.
    unsafe {
        let writer = match &reader(filter)?.held {
            Held::Shared(shared) => Writer::Shared(shared),
            Held::Alone(_) => match &mut (*filter).held {
                Held::Alone(held) => Writer::Alone(Lent(held.get_mut()?, &mut (*filter).usual)),
                Held::Shared(_) => unreachable!("it was just seen to be alone"),
            },
        };
        Ok((writer, &(*filter).hasher))
    }
}

impl Writer<'_> {
    /// For the calls that a shared filter makes under its lock.
    pub fn alone<T>(
        &mut self,
        ability: Ability,
        work: impl FnOnce(&mut DynFilter) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match self {
            Self::Alone(filter) => work(filter),
            Self::Shared(filter) => work(&mut *filter.lock_to(ability)?),
        }
    }
}

/// Evaluates an expression with a filter, whether it is `Alone` or `Shared`.
macro_rules! either {
    ($enum:ident, $value:expr, $name:ident => $body:expr) => {
        match $value {
            $enum::Alone($name) => $body,
            $enum::Shared($name) => $body,
        }
    };
}
pub(crate) use either;
