//! The lookup in one layer.

use super::layout::{
    BUCKET, Equation, GROUP, Layout, Plane, Planes, STARTS_PER_BYTE, THRESHOLDS, VECTOR,
};
use crate::error::Error;
use crate::simd::{COLUMNS, Cache, Simd, prefetch, prefetch_address};
use crate::storage::Blocks;

/// Every threshold is a multiple of this.
const STEP: usize = STARTS_PER_BYTE / 32;

/// For each byte of thresholds, a bit for each step of its starts, set if they are bumped. It saves a
/// lookup seven instructions.
static BUMPED: [u32; 256] = {
    let mut table = [0; 256];
    let mut at = 0;
    while at < 256 * 4 {
        let (byte, bucket) = (at / 4, at % 4);
        let steps = THRESHOLDS[byte >> (2 * bucket) & 3] as usize / STEP;
        table[byte] |= ((1 << steps) - 1) << (bucket * BUCKET / STEP);
        at += 1;
    }
    table
};

/// A solved system of equations, one for each key that it did not bump.
#[derive(Clone)]
pub(super) struct Layer {
    layout: Layout,
    blocks: Blocks,
}

impl Layer {
    pub(super) fn new(layout: Layout, blocks: Blocks) -> Self {
        assert_eq!(blocks.len() as u64, layout.blocks());
        Self { layout, blocks }
    }

    /// One that bumps every key.
    pub(super) fn empty(layout: Layout) -> Result<Self, Error> {
        Ok(Self::new(layout, Blocks::zeroed(layout.blocks())?))
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(super) fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        self.blocks.bytes_mut()
    }

    /// Starts loading all that most absent keys read: a threshold, and two or three lines of columns.
    #[inline(always)]
    pub(super) fn prefetch_first_plane(&self, hash: u64) {
        let start = self.layout.start_of(hash);
        prefetch(self.thresholds_near(start));
        let [plane, _] = self.layout.planes_of(start / GROUP);
        for byte in [0, 48, 2 * plane.stride + VECTOR - 1] {
            self.prefetch_at(plane.offset_of(start / GROUP) + byte);
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_second_plane(&self, hash: u64) {
        let group = self.layout.start_of(hash) / GROUP;
        let [_, plane] = self.layout.planes_of(group);
        let length = 2 * plane.stride + plane.stride.next_multiple_of(VECTOR);
        for byte in (0..length).step_by(64).chain([length]) {
            self.prefetch_at(plane.offset_of(group) + byte);
        }
    }

    #[inline(always)]
    fn prefetch_at(&self, offset: usize) {
        prefetch_address(self.blocks.bytes().as_ptr().wrapping_add(offset), Cache::L2);
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn thresholds_near(&self, start: usize) -> &u8 {
        let offset = self.layout.thresholds + start / STARTS_PER_BYTE;
        // SAFETY: `new` checked that the blocks are the layout's, which has a threshold for every start.
        unsafe { self.blocks.bytes().get_unchecked(offset) }
    }

    /// None if the key is for the next layer to answer.
    #[inline(always)]
    pub(super) fn question(&self, hash: u64) -> Option<Question<'_>> {
        let start = self.layout.start_of(hash);
        if BUMPED[usize::from(*self.thresholds_near(start))] >> (start / STEP % 32) & 1 == 1 {
            return None;
        }
        let equation = Equation::of(hash);
        let coefficients = equation.coefficients;
        let (group, shift) = (start / GROUP, start % GROUP);
        let (low, high) = (coefficients << shift, coefficients >> 32 << shift);
        Some(Question {
            bytes: self.blocks.bytes(),
            planes: self.layout.planes_of(group),
            group,
            picks: [low as u32, (low >> 32) as u32, (high >> 32) as u32],
            fingerprint: equation.fingerprint,
        })
    }
}

/// A key's equation, at its place in a layer.
pub(super) struct Question<'a> {
    bytes: &'a [u8],
    planes: &'a Planes,
    group: usize,
    /// The key's slots in `group` and the next two.
    picks: [u32; 3],
    fingerprint: u64,
}

impl Question<'_> {
    #[inline(always)]
    pub(super) fn first_plane_holds(&self, simd: impl Simd) -> bool {
        let [first, _] = self.planes;
        (self.sums(simd, first, 0) ^ self.fingerprint) & first.mask == 0
    }

    #[inline(always)]
    pub(super) fn holds(&self, simd: impl Simd) -> bool {
        let (holds, [_, second]) = (self.first_plane_holds(simd), self.planes);
        // In this order, a filter with one plane has no branch on its answer, which no CPU can predict.
        if second.mask == 0 || !holds {
            return holds;
        }
        let mut wrong = self.fingerprint >> COLUMNS;
        for column in (0..second.stride / 4).step_by(COLUMNS) {
            wrong ^= self.sums(simd, second, column) << column;
        }
        wrong & second.mask == 0
    }

    /// The XOR of the key's slots, in a vector of columns from `column` on: 0, or one that `plane` has.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn sums(&self, simd: impl Simd, plane: &Plane, column: usize) -> u64 {
        let first = plane.offset_of(self.group) + 4 * column;
        let [a, b, c] = [first, first + plane.stride, first + 2 * plane.stride];
        debug_assert!(c + VECTOR <= self.bytes.len());
        // SAFETY: a section has the two groups after any that a key starts in, so each offset is in the
        // plane, or at its end if it is empty. `Layout::blocks` leaves a vector's bytes after the last
        // plane, and `Layer::new` checked that they are there.
        let words = [a, b, c].map(|at| unsafe { &*self.bytes.as_ptr().add(at).cast() });
        simd.parities(words, self.picks).into()
    }
}
