//! From a hash to the k bits that a key has in its block.
//!
//! Stored filters depend on every constant here.

use super::block::{BIT, LANES};
use super::picks::{HALF, MULTIPLIER, PICKS, PLACE, TOP};
use super::vectors::{Lanes, Simd};

/// A lane's bit is the top five bits of its salt times the low half of the hash.
#[rustfmt::skip]
const SALTS: [u32; LANES] = [
    0xd59c_01bb, 0x8a2e_cb2f, 0x6eb1_3b47, 0x8d6d_10c5,
    0xa28a_49db, 0x45a9_d243, 0x80f8_fcb3, 0x53a3_0f69,
    0x59f1_4a29, 0x3175_dd9f, 0xf1c0_31e5, 0x2c28_6105,
    0x4baf_75cd, 0x41c6_9bab, 0x3c62_c303, 0x7eac_a6d5,
];

/// Orderings of the lanes, a hex digit each; a pattern is the first k lanes of one.
///
/// They were searched for so that, at every k, all pairs of lanes occur together about equally
/// often. That lets the sizing model treat a row as k lanes drawn at random.
#[rustfmt::skip]
const LANE_ORDERS: [u64; 16] = [
    0x1aef_38d5_40c6_297b, 0x0549_1c7d_32f8_ae6b, 0x68c5_bae7_df19_4023, 0xe197_6dc8_4fb3_0a25,
    0xef08_a932_7b4d_65c1, 0xf9ec_b78d_423a_0651, 0xe74c_ad92_8016_3fb5, 0x4b57_f1de_3a8c_9620,
    0x12cb_e7f0_3a86_594d, 0x0c95_48b2_e31a_fd76, 0x9f8e_2b14_6ca5_730d, 0xc945_b630_8a2d_1ef7,
    0x7593_ebf2_864c_d1a0, 0x7b91_862e_0435_acdf, 0xc130_a98b_7de2_456f, 0xf72a_416c_5bd8_930e,
];

/// The bits of a hash that pick its row: 0 to 3 are the rotation, and 5 to 8 the pattern.
const ROW_BITS: usize = 0b1_1110_1111;

/// The 256 rows for one k: sixteen patterns in sixteen rotations, which say what lanes are in use.
#[derive(Debug)]
#[repr(C, align(64))]
pub(crate) struct Rows {
    /// A 1 in each lane in use. Each pattern is written twice over, so that a rotation is a window
    /// onto it. That takes 2 KiB of L1 where whole rows would take 16.
    windows: [u32; LANE_ORDERS.len() * 2 * LANES],
    /// The same, a bit for each lane.
    pub(crate) patterns: [u32; LANE_ORDERS.len()],
    /// Constants that assembly reaches through the same register.
    pub(crate) salts: [u32; LANES],
    pub(crate) ones: [u32; LANES],
    pub(super) picks: PickConstants,
    pub(super) rotated_patterns: [u16; ROW_BITS + 1],
}

/// Those of layout 2.
#[derive(Debug)]
#[repr(C, align(64))]
pub(super) struct PickConstants {
    /// `HALF` in the lanes of the high half, widened with its sign.
    pub(super) halves: [u32; LANES],
    pub(super) place: [u32; PICKS],
    /// The bits of a widened pick that make it a shift count.
    pub(super) half_and_place: [u32; PICKS],
    pub(super) top: [u32; PICKS],
    pub(super) multiplier: u64,
}

static ROWS_BY_K: [Rows; LANES] = {
    let mut tables = [const { Rows::new(0) }; LANES];
    let mut k = 1;
    while k <= LANES {
        tables[k - 1] = Rows::new(k);
        k += 1;
    }
    tables
};

impl Rows {
    const fn new(k: usize) -> Self {
        let mut rows = Self {
            windows: [0; _],
            patterns: [0; _],
            salts: SALTS,
            ones: [1; _],
            picks: PickConstants {
                halves: [0; _],
                place: [PLACE; _],
                half_and_place: [!(HALF - 1) | PLACE; _],
                top: [TOP; _],
                multiplier: MULTIPLIER,
            },
            rotated_patterns: [0; _],
        };
        let mut lane = PICKS;
        while lane < LANES {
            rows.picks.halves[lane] = !(HALF - 1);
            lane += 1;
        }
        let mut entry = 0;
        while entry < LANE_ORDERS.len() * k {
            let (pattern, digit) = (entry / k, entry % k);
            let lane = (LANE_ORDERS[pattern] >> (60 - 4 * digit)) as usize % LANES;
            rows.windows[pattern * 2 * LANES + lane] = 1;
            rows.windows[pattern * 2 * LANES + lane + LANES] = 1;
            rows.patterns[pattern] |= 0x1_0001 << lane;
            entry += 1;
        }
        let mut row = 0;
        while row <= ROW_BITS {
            rows.rotated_patterns[row] = (rows.patterns[row >> 5] >> (row % LANES)) as u16;
            row += 1;
        }
        rows
    }

    /// The rows with `k` lanes in use, or all sixteen if `k` is larger.
    pub(crate) fn for_k(k: u32) -> &'static Self {
        &ROWS_BY_K[LANES.min(k as usize) - 1]
    }

    /// The lowest bit of one cell in each of k lanes.
    #[inline(always)]
    pub(crate) fn mask<S: Simd>(&self, simd: S, cell: u32, hash: u64) -> S::Lanes {
        simd.lanes(*self.row(hash))
            .shift_left_by(cell_starts(simd, cell, hash))
    }

    /// Where the row starts in `windows`, which assembly takes to be the first field.
    #[inline(always)]
    pub(super) fn row_number(hash: u64) -> usize {
        hash as usize & ROW_BITS
    }

    #[inline(always)]
    fn row(&self, hash: u64) -> &[u32; LANES] {
        let window = self.windows[Self::row_number(hash)..].first_chunk();
        window.expect("the last window ends inside the table")
    }

    /// The row, a bit for each lane.
    #[inline(always)]
    pub(crate) fn lanes_in_use(&self, hash: u64) -> &u16 {
        &self.rotated_patterns[Self::row_number(hash)]
    }
}

/// Where the key's cell starts in each lane, whether or not its row uses that lane.
#[inline(always)]
pub(crate) fn cell_starts<S: Simd>(simd: S, cell: u32, hash: u64) -> S::Lanes {
    let bits = simd
        .splat(hash as u32)
        .mul(simd.lanes(SALTS))
        .shift_right(27);
    match cell {
        BIT => bits,
        _ => bits.and(simd.splat(!(cell - 1))),
    }
}
