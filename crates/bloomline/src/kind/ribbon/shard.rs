//! Solves a run of a layer's slots on its own.
//!
//! A shard bumps its last bucket whole, so that no key reaches into the next shard. Lookups need
//! not know of shards at all.

use alloc::vec::Vec;
use core::num::NonZero;
use core::ops::Range;

use arrayvec::ArrayVec;

use super::layout::{
    BUCKET, Equation, GROUP, Layout, OVERHANG, Plane, STARTS_PER_BYTE, THRESHOLDS,
};
use crate::simd::{COLUMNS, Job, Simd};

/// The starts in a shard. Each cut costs about 100 slots.
const STARTS: usize = 1 << 17;
/// A shard with more keys than this is bumped whole, so that no build has to hold them all at once.
pub(super) const CROWDED: usize = 4 * STARTS;

#[derive(Clone, Copy)]
pub(super) struct Shard<'a> {
    layout: &'a Layout,
    pub(super) index: usize,
}

pub(super) struct Solution {
    /// The shard's ranges of the layer, end to end.
    pub(super) bytes: Vec<u8>,
    pub(super) bumped: Vec<u64>,
}

impl Layout {
    pub(super) fn shards(&self) -> usize {
        self.starts.div_ceil(STARTS)
    }

    pub(super) fn shard(&self, index: usize) -> Shard<'_> {
        Shard {
            layout: self,
            index,
        }
    }

    pub(super) fn shard_of(&self, hash: u64) -> Shard<'_> {
        self.shard(self.start_of(hash) / STARTS)
    }
}

impl Shard<'_> {
    fn is_last(&self) -> bool {
        self.index + 1 == self.layout.shards()
    }

    fn starts(&self) -> Range<usize> {
        self.index * STARTS..((self.index + 1) * STARTS).min(self.layout.starts)
    }

    fn groups(&self) -> Range<usize> {
        let Range { start, end } = self.starts();
        start / GROUP..end / GROUP + if self.is_last() { OVERHANG } else { 0 }
    }

    /// Each plane, with the first of its columns and the shard's groups in it.
    fn planes(&self) -> impl Iterator<Item = (Plane, usize, Range<usize>)> {
        let ours = self.groups();
        (self.layout.sections()).flat_map(move |([first, second], groups)| {
            let within = |group: usize| group.clamp(groups.start, groups.end);
            let shared = within(ours.start)..within(ours.end);
            [(first, 0, shared.clone()), (second, COLUMNS, shared)]
        })
    }

    /// Its bytes in the layer: those of each plane, and its thresholds.
    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let (Range { start, end }, base) = (self.starts(), self.layout.thresholds);
        let thresholds = base + start / STARTS_PER_BYTE..base + end.div_ceil(STARTS_PER_BYTE);
        (self.planes())
            .map(|(plane, _, groups)| plane.offset_of(groups.start)..plane.offset_of(groups.end))
            .chain([thresholds])
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.ranges().map(|range| range.len()).sum()
    }

    /// Copies a solution's bytes to their places in the layer's.
    pub(super) fn place(&self, mut bytes: &[u8], layer: &mut [u8]) {
        for range in self.ranges() {
            let (next, rest) = bytes.split_at(range.len());
            layer[range].copy_from_slice(next);
            bytes = rest;
        }
    }

    /// Puts the keys in echelon form, with a row for each slot. It returns those that do not fit.
    #[inline(always)]
    fn eliminate(&self, mut hashes: &[u64], rows: &mut [Equation], codes: &mut [u8]) -> Vec<u64> {
        let mut bumped = Vec::new();
        for (number, first) in self.starts().step_by(BUCKET).enumerate() {
            let offset_of = |hash| self.layout.start_of(hash) - first;
            let count = hashes.iter().take_while(|&&hash| offset_of(hash) < BUCKET);
            let mut left = hashes.split_off(..count.count()).unwrap_or_default();
            let is_cut = number + 1 == STARTS / BUCKET && !self.is_last();
            let mut bucket = Bucket {
                rows: (rows[number * BUCKET..].first_chunk_mut()).expect("the rows are padded"),
                filled: ArrayVec::new(),
            };
            // The keys at high offsets go first: those at low ones compete with the last bucket's.
            let mut code = 0;
            while !is_cut && code + 1 < THRESHOLDS.len() {
                let threshold = usize::from(THRESHOLDS[code + 1]);
                let (below, above) =
                    left.split_at(left.partition_point(|&hash| offset_of(hash) < threshold));
                if !bucket.add_all_or_none(above, offset_of) {
                    break;
                }
                (left, code) = (below, code + 1);
            }
            codes[number / 4] |= (code as u8) << (number % 4 * 2);
            bumped.extend_from_slice(left);
        }
        bumped
    }
}

/// Works out each slot from its row and the slots after it, and gives `k` words for each group.
/// A slot without a row is zero.
#[inline(always)]
fn substitute(rows: &[[Equation; GROUP]], k: usize) -> Vec<u32> {
    /// Columns at a time: enough to hide the wait for each, and few enough to stay in registers.
    const ABREAST: usize = 4;

    let mut words = alloc::vec![0; rows.len() * k];
    // For each column, the 64 slots that were solved last.
    let mut windows = [0u64; u64::BITS as usize];
    for (rows, words) in rows.iter().zip(words.chunks_exact_mut(k)).rev() {
        let runs = windows.as_chunks_mut::<ABREAST>().0;
        for (column, run) in (0..k).step_by(ABREAST).zip(runs) {
            let mut abreast = *run;
            for row in rows.iter().rev() {
                let fingerprint = row.fingerprint >> column;
                for (lane, window) in abreast.iter_mut().enumerate() {
                    *window <<= 1;
                    let sum = (*window & row.coefficients).count_ones();
                    *window |= (u64::from(sum) ^ fingerprint >> lane) & 1;
                }
            }
            *run = abreast;
        }
        for (word, &window) in words.iter_mut().zip(&windows) {
            *word = window as u32;
        }
    }
    words
}

/// Solves for hashes that are sorted and distinct. It is a job for the sake of the kernel's
/// instructions that count bits.
impl Job<&[u64]> for Shard<'_> {
    type Output = Solution;

    #[inline(always)]
    fn run<S: Simd>(self, _: S, hashes: &[u64]) -> Solution {
        if hashes.is_empty() || hashes.len() > CROWDED {
            let (bytes, bumped) = (alloc::vec![0; self.size_in_bytes()], hashes.to_vec());
            return Solution { bytes, bumped };
        }
        let (starts, groups, k) = (self.starts(), self.groups(), self.layout.k as usize);
        let mut rows = alloc::vec![Equation::default(); starts.len() + REACH];
        let mut codes = alloc::vec![0; starts.len().div_ceil(STARTS_PER_BYTE)];
        let bumped = self.eliminate(hashes, &mut rows, &mut codes);
        let words = substitute(&rows.as_chunks().0[..groups.len()], k);

        let mut bytes = Vec::with_capacity(self.size_in_bytes());
        for (plane, column, shared) in self.planes().filter(|(plane, ..)| plane.mask != 0) {
            for group in shared {
                let words = &words[(group - groups.start) * k + column..][..plane.stride / 4];
                bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
            }
        }
        bytes.extend(codes);
        Solution { bytes, bumped }
    }
}

/// A bucket's keys end up in its own rows or the next 63. A byte indexes this many with no check.
const REACH: usize = 256;

struct Bucket<'a> {
    rows: &'a mut [Equation; REACH],
    /// The rows to empty again if the keys being added do not all fit.
    filled: ArrayVec<u8, REACH>,
}

/// An equation on its way to a free row. Its lowest coefficient is for `row`, and is set.
#[derive(Clone, Copy)]
struct Moving {
    row: u8,
    equation: Equation,
}

impl Bucket<'_> {
    #[inline(always)]
    fn add_all_or_none(&mut self, hashes: &[u64], offset_of: impl Fn(u64) -> usize) -> bool {
        self.filled.clear();
        let keys = hashes.iter().rev().map(|&hash| Moving {
            row: offset_of(hash) as u8,
            equation: Equation::of(hash),
        });
        let added = self.add(keys).is_some();
        if !added {
            for &row in &self.filled {
                self.rows[usize::from(row)] = Equation::default();
            }
        }
        added
    }

    /// Each step of a key waits for its last, so three keys take turns.
    #[inline(always)]
    fn add(&mut self, mut keys: impl Iterator<Item = Moving>) -> Option<()> {
        let mut last = [keys.next(), keys.next(), keys.next()];
        if let [Some(mut a), Some(mut b), Some(mut c)] = last {
            last = loop {
                if self.step(&mut a)? {
                    let Some(next) = keys.next() else {
                        break [Some(b), Some(c), None];
                    };
                    a = next;
                }
                if self.step(&mut b)? {
                    let Some(next) = keys.next() else {
                        break [Some(a), Some(c), None];
                    };
                    b = next;
                }
                if self.step(&mut c)? {
                    let Some(next) = keys.next() else {
                        break [Some(a), Some(b), None];
                    };
                    c = next;
                }
            };
        }
        for mut key in last.into_iter().flatten() {
            while !self.step(&mut key)? {}
        }
        Some(())
    }

    /// Whether the key has found its row, or None if the other rows already decide its equation.
    #[inline(always)]
    fn step(&mut self, key: &mut Moving) -> Option<bool> {
        let row = &mut self.rows[usize::from(key.row)];
        if row.coefficients == 0 {
            *row = key.equation;
            self.filled.push(key.row);
            return Some(true);
        }
        let rest = NonZero::new(key.equation.coefficients ^ row.coefficients)?;
        key.equation.coefficients = rest.get() >> rest.trailing_zeros();
        key.equation.fingerprint ^= row.fingerprint;
        key.row += rest.trailing_zeros() as u8;
        Some(false)
    }
}
