//! A key's equation, and where a layer keeps the bits that it is checked against.

use core::ops::Range;

use crate::key::folded_product;
use crate::simd::{Block, COLUMNS, scale};

/// The most in a filter. With three, a billion keys leave about 4,000 for the list.
pub(super) const LAYERS: usize = 3;
/// Slots whose bits in one column make a 32-bit word.
pub(super) const GROUP: usize = 32;
/// The groups that a key's 64 slots reach beyond the one that they start in.
pub(super) const OVERHANG: usize = 2;
/// Starts that share a threshold.
pub(super) const BUCKET: usize = 128;
/// By a bucket's two bits, the offset below which its keys are bumped. Zeros bump every key.
pub(super) const THRESHOLDS: [u8; 4] = [128, 32, 16, 0];
/// Starts whose thresholds make a byte.
pub(super) const STARTS_PER_BYTE: usize = 4 * BUCKET;
/// The bytes that a kernel reads from a group at once.
pub(super) const VECTOR: usize = 4 * COLUMNS;

/// The XOR of the slots that `coefficients` picks, from the key's start on, is to be `fingerprint`.
#[derive(Clone, Copy, Default)]
pub(super) struct Equation {
    pub(super) coefficients: u64,
    pub(super) fingerprint: u64,
}

impl Equation {
    #[inline(always)]
    pub(super) fn of(hash: u64) -> Self {
        Self {
            coefficients: folded_product(hash, 0xa076_1d64_78bd_642f) | 1,
            fingerprint: folded_product(hash, 0xe703_7ed1_a0b4_28db),
        }
    }
}

/// Some columns of a section. Each group in turn has a word for each.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    /// Where group 0 would be, which may be before the layer's first byte.
    origin: usize,
    /// The bytes of a group.
    pub(super) stride: usize,
    /// A bit for each column.
    pub(super) mask: u64,
}

impl Plane {
    /// In bytes, from the start of the layer.
    #[inline(always)]
    pub(super) fn offset_of(&self, group: usize) -> usize {
        self.origin.wrapping_add(group * self.stride)
    }
}

/// A section's columns. The first plane has at most a vector of them: nearly every absent key fails
/// there, and reads no more.
pub(super) type Planes = [Plane; 2];

/// The dimensions of a layer: two sections, and then the thresholds.
///
/// The first section lacks the last column, which allows rates between powers of two. Each has the
/// whole overhang of its keys, so a lookup stays within one.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The slots that a key can start at, which are whole groups.
    pub(super) starts: usize,
    /// The groups whose keys are in the first section.
    pub(super) narrow: usize,
    pub(super) k: u32,
    sections: [Planes; 2],
    /// Where the thresholds begin.
    pub(super) thresholds: usize,
}

impl Layout {
    /// None if there is no such layer, or it would not fit in memory.
    pub(super) fn new(groups: u64, k: u32, narrow: u64) -> Option<Self> {
        if narrow >= groups || !(1..=u64::BITS).contains(&k) {
            return None;
        }
        let starts = usize::try_from(groups.checked_mul(GROUP as u64)?).ok()?;
        isize::try_from((groups + 64).checked_mul(4 * u64::from(k) + 1)?).ok()?;
        let mut end = 0;
        let mut section = |groups: Range<usize>, columns: usize| {
            [columns.min(COLUMNS), columns.saturating_sub(COLUMNS)].map(|columns| {
                let stride = 4 * columns;
                let origin = usize::wrapping_sub(end, groups.start * stride);
                end += groups.len() * stride;
                let mask = (1 << columns) - 1;
                Plane {
                    origin,
                    stride,
                    mask,
                }
            })
        };
        let [first, second] = groups_of_sections(groups as usize, narrow as usize);
        let sections = [section(first, k as usize - 1), section(second, k as usize)];
        Some(Self {
            starts,
            narrow: narrow as usize,
            k,
            sections,
            thresholds: end,
        })
    }

    /// The groups that a key can start in.
    pub(super) fn groups(&self) -> usize {
        self.starts / GROUP
    }

    /// The planes of each section, and the groups that it has.
    pub(super) fn sections(&self) -> impl Iterator<Item = (Planes, Range<usize>)> {
        (self.sections.into_iter()).zip(groups_of_sections(self.groups(), self.narrow))
    }

    /// A whole vector can be read from any group, as at least that many bytes follow the sections.
    pub(super) fn blocks(&self) -> u64 {
        let thresholds = self.starts.div_ceil(STARTS_PER_BYTE);
        ((self.thresholds + thresholds.max(VECTOR)) as u64).div_ceil(Block::BYTES)
    }

    /// Whether at most one key in 16 has more columns than the first plane does.
    pub(super) fn seldom_has_second_plane(&self) -> bool {
        let wide = self.groups() - self.narrow;
        self.k as usize - usize::from(wide <= self.groups() / 16) <= COLUMNS
    }

    /// The first slot of a key. It rises with the hash.
    #[inline(always)]
    pub(super) fn start_of(&self, hash: u64) -> usize {
        scale(hash, self.starts as u64) as usize
    }

    /// The planes of the keys that start in `group`.
    #[inline(always)]
    pub(super) fn planes_of(&self, group: usize) -> &Planes {
        &self.sections[usize::from(group >= self.narrow)]
    }
}

fn groups_of_sections(groups: usize, narrow: usize) -> [Range<usize>; 2] {
    let first = if narrow == 0 { 0 } else { narrow + OVERHANG };
    [0..first, narrow..groups + OVERHANG]
}
