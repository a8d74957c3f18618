//! One key of a blocked filter, by the shortest way. The compiler settles the downcasts, so
//! for other typed filters nothing is left of this.
#![cfg_attr(
    not(all(target_arch = "x86_64", target_feature = "sse2")),
    allow(unused)
)]

use core::any::Any;

use crate::Filter;
use crate::block::Block;
#[cfg(feature = "std")]
use crate::filters::dynamic::{Dynamic, OneOf};
use crate::filters::fixed::LayoutOps;
use crate::kernel::{Job, Simd};
use crate::kind::{Blocked, Fixed, Kind};
use crate::mask::{BIT, Rows};

/// The answer, if there is a shortcut to it.
#[inline(always)]
pub(super) fn contains<K: Kind>(filter: &Filter<K>, hash: u64) -> Option<bool> {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if let Some(array) = blocked(&filter.bits) {
        return Some(match filter.kernel.inline() {
            Some(kernel) => kernel.covers(&array.blocks, array.rows, hash),
            None => {
                spare_registers();
                filter
                    .kernel
                    .run(Mask(array.rows, hash), array.blocks.pick(hash))
            }
        });
    }
    None
}

/// Returns whether there was a shortcut, and so the key is in.
#[inline(always)]
pub(super) fn insert<K: Kind>(filter: &mut Filter<K>, hash: u64) -> bool {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if let Some(array) = blocked_mut(&mut filter.bits) {
        match filter.kernel.inline() {
            Some(kernel) => kernel.set(&mut array.blocks, array.rows, hash),
            None => filter
                .kernel
                .run(Mask(array.rows, hash), array.blocks.pick_mut(hash)),
        }
        return true;
    }
    false
}

/// Tells the compiler to give the registers to the other branch, which makes no call.
#[cold]
#[inline]
fn spare_registers() {}

/// Tests or sets a hash's mask in the other kernels. They get the block alone: handed the filter, they
/// would make a caller's loop read all of its fields anew for each key.
struct Mask(&'static Rows, u64);

impl Job<&Block> for Mask {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, block: &Block) -> bool {
        self.0.has_key(simd, BIT, simd.load(block), self.1)
    }
}

impl Job<&mut Block> for Mask {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, block: &mut Block) {
        Blocked::add(simd, block, self.0.mask(simd, BIT, self.1));
    }
}

#[inline(always)]
fn blocked(bits: &dyn Any) -> Option<&Fixed<Blocked>> {
    #[cfg(feature = "std")]
    if let Some(Dynamic(OneOf::Blocked(array))) = bits.downcast_ref() {
        return Some(array);
    }
    bits.downcast_ref()
}

#[inline(always)]
fn blocked_mut(bits: &mut dyn Any) -> Option<&mut Fixed<Blocked>> {
    #[cfg(feature = "std")]
    if bits.is::<Dynamic>() {
        return match bits.downcast_mut() {
            Some(Dynamic(OneOf::Blocked(array))) => Some(array),
            _ => None,
        };
    }
    bits.downcast_mut()
}
