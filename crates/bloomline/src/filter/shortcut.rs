//! One key of a blocked filter, without entering a kernel. The compiler settles the downcasts, so
//! for other kinds nothing is left of this.
#![cfg_attr(
    not(all(target_arch = "x86_64", target_feature = "sse2")),
    allow(unused)
)]

use core::any::Any;

use crate::Filter;
use crate::kind::{Blocked, Fixed, Kind};

/// The answer, if there is a shortcut to it.
#[inline(always)]
pub(super) fn contains<K: Kind>(filter: &Filter<K>, hash: u64) -> Option<bool> {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if let Some(array) = <dyn Any>::downcast_ref::<Fixed<Blocked>>(&filter.bits) {
        let kernel = filter.kernel.inline()?;
        return Some(kernel.covers(array.blocks.pick(hash), array.rows, hash));
    }
    None
}

/// Returns whether there was a shortcut, and so the key is in.
#[inline(always)]
pub(super) fn insert<K: Kind>(filter: &mut Filter<K>, hash: u64) -> bool {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if let Some(array) = <dyn Any>::downcast_mut::<Fixed<Blocked>>(&mut filter.bits)
        && let Some(kernel) = filter.kernel.inline()
    {
        kernel.set(array.blocks.pick_mut(hash), array.rows, hash);
        return true;
    }
    false
}
