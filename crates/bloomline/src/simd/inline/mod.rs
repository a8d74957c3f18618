//! One key of a blocked filter, in a form that inlines into any caller.
//!
//! A function with AVX2 or AVX-512 on cannot be inlined into a caller without it, and for one key the
//! call costs as much as the probe. Assembly can be inlined anywhere.

#[macro_use]
mod frames;
mod picks;
mod rows;

use core::convert::identity;
use core::hint::select_unpredictable;

use super::block::{BIT, Block, index_in};
use super::kernel::{InstructionSet, Kernel};
use super::mask::Rows;
use super::picks::{ALL_FOUND, picks_of};
use super::portable::Portable;
use super::vectors::{Lanes, Simd};
use crate::key::{KeyHasher, folded_product};

/// Proof of an instruction set that has such a form, and the layout to use it on.
#[derive(Clone, Copy)]
pub(crate) struct Inline {
    form: Form,
    rows: &'static Rows,
    /// Whether it is layout 2.
    in_halves: bool,
}

#[derive(Clone, Copy)]
enum Form {
    Avx512,
    Avx2,
    /// The build enables it, so the portable kernel is AVX2 code, which keeps its constants in registers.
    Avx2Throughout,
}

impl Kernel {
    /// It folds `is_wanted` into its own test, since the compiler lifts only so many out of a loop.
    #[inline(always)]
    pub(crate) fn inline_if(
        self,
        is_wanted: bool,
        rows: &'static Rows,
        in_halves: bool,
    ) -> Option<Inline> {
        let portable = InstructionSet::Portable(Portable);
        let form = match select_unpredictable(is_wanted, self.0, portable) {
            // The assembly takes addresses to fill their registers, which on x32 they do not.
            _ if !cfg!(target_pointer_width = "64") => return None,
            InstructionSet::Avx512(_) => Form::Avx512,
            _ if cfg!(target_feature = "avx2") && is_wanted => Form::Avx2Throughout,
            InstructionSet::Avx2(_) => Form::Avx2,
            InstructionSet::Portable(_) => return None,
        };
        Some(Inline {
            form,
            rows,
            in_halves,
        })
    }
}

impl Inline {
    /// `work(self, the hash of value)`, with a copy of both for each form, layout and hash.
    ///
    /// The compiler lifts those choices out of the caller's loop only if their branches have little
    /// code in common. Left inside, they cost a single call about a third.
    #[inline(always)]
    pub(crate) fn with_integer<R>(
        self,
        hasher: &KeyHasher,
        value: i128,
        mut work: impl FnMut(Self, u64) -> R,
    ) -> R {
        let mut known = identity(
            #[inline(always)]
            |form, in_halves| {
                let (rows, fold) = (
                    self.rows,
                    identity(
                        #[inline(always)]
                        |a, b| self.folded_product(a, b),
                    ),
                );
                let known = Self {
                    form,
                    rows,
                    in_halves,
                };
                match hasher.is_quick_for(value) {
                    true => work(known, hasher.hash_quickly_by(fold, value)),
                    false => work(known, hasher.hash_fully_by(fold, value)),
                }
            },
        );
        match (self.form, self.in_halves) {
            (Form::Avx512, true) => known(Form::Avx512, true),
            (Form::Avx512, false) => known(Form::Avx512, false),
            (form, true) => known(form, true),
            (form, false) => known(form, false),
        }
    }

    /// A default build lacks `mulx`. This also counts as less code than a 128-bit product does.
    #[inline(always)]
    fn folded_product(self, mut a: u64, b: u64) -> u64 {
        if cfg!(target_feature = "avx2") {
            return folded_product(a, b);
        }
        // SAFETY: in any other build `self` proves BMI2, and it changes only its outputs.
        unsafe {
            core::arch::asm!(
                "mulx {high}, rdx, {b}",
                "xor rdx, {high}",
                b = in(reg) b,
                high = lateout(reg) _,
                inout("rdx") a,
                options(pure, nomem, nostack),
            );
        }
        a
    }

    /// Whether the key's block has every bit of its mask.
    #[inline(always)]
    pub(crate) fn covers(self, blocks: &[Block], hash: u64) -> bool {
        let Self {
            rows, in_halves, ..
        } = self;
        assert!(!blocks.is_empty());
        // SAFETY: `self` proves the instruction set, and there is a block.
        unsafe {
            match self.form {
                Form::Avx512 if in_halves => picks::covers_avx512(blocks, rows, hash),
                Form::Avx512 => rows::covers_avx512(blocks, rows, hash),
                Form::Avx2 if in_halves => picks::covers_avx2(blocks, rows, hash),
                Form::Avx2 => rows::covers_avx2(blocks, rows, hash),
                Form::Avx2Throughout => {
                    let block = Portable.load(&blocks[index_in(blocks, hash)]);
                    if in_halves {
                        Portable.find_picks(block, picks_of(hash)) == ALL_FOUND
                    } else {
                        block.covers(rows.mask(Portable, BIT, hash))
                    }
                }
            }
        }
    }

    /// Sets the key's mask in its block. If it `answers`, it returns whether the block lacked any.
    #[inline(always)]
    pub(crate) fn set(self, blocks: &mut [Block], hash: u64, answers: bool) -> bool {
        let Self {
            rows, in_halves, ..
        } = self;
        assert!(!blocks.is_empty());
        // SAFETY: as above.
        unsafe {
            match self.form {
                Form::Avx512 if in_halves => picks::set_avx512(blocks, rows, hash, answers),
                Form::Avx512 => rows::set_avx512(blocks, rows, hash, answers),
                Form::Avx2 if in_halves => picks::set_avx2(blocks, rows, hash, answers),
                Form::Avx2 => rows::set_avx2(blocks, rows, hash, answers),
                Form::Avx2Throughout => {
                    let mask = if in_halves {
                        Portable.mask_of_picks(picks_of(hash))
                    } else {
                        rows.mask(Portable, BIT, hash)
                    };
                    Portable.set(&mut blocks[index_in(blocks, hash)], mask)
                }
            }
        }
    }
}
