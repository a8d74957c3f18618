//! All of a key's bits in one 64-bit word, which needs no vector unit and is one atomic.
//!
//! The hash's high bits pick the word. Its bits 23 to 31 pick one of 512 masks of k bits, and its lowest
//! six rotate that. A key is present if its word covers its mask, and an insert ORs the mask in.

use core::convert::Infallible;

use super::lanes::chance_of_all_set;
use super::{
    Blocked, Cells, Census, FillRun, Fixed, InOneBlock, Insert, Intersecting, Model, Probe, Shape,
    fill_run,
};
use crate::batch::{Answer, Prefetch};
use crate::simd::{Block, Portable, Simd, WORDS, next_hash, prefetch, scale, unvectorized};
use crate::{FilterKind, Health, Kernel};

/// The layout of a [`WordFilter`](crate::WordFilter).
#[derive(Clone, Copy, Debug)]
pub struct Word(&'static [u64; MASKS]);

/// With their rotations, so many seldom repeat in a word. They take 4 KiB of L1.
const MASKS: usize = 512;
const MAX_K: usize = 8;

/// For each k, the masks with their bits inverted, which saves a lookup an instruction. Stored
/// filters depend on them.
static HOLES: [[u64; MASKS]; MAX_K] = {
    let mut tables = [[u64::MAX; MASKS]; MAX_K];
    let (mut entry, mut random) = (0, 0);
    while entry < MAX_K * MASKS {
        let holes = &mut tables[entry / MASKS][entry % MASKS];
        random = next_hash(random);
        *holes &= !(1 << (random >> 58));
        if holes.count_zeros() as usize > entry / MASKS {
            entry += 1;
        }
    }
    tables
};

impl Word {
    /// All ones, but for the key's bits. The hash's second byte would be a quicker index, but gives
    /// ids such as `i << 32` a tenth more false positives with the quick hash.
    #[inline(always)]
    fn holes(self, hash: u64) -> u64 {
        let low = unvectorized(hash) as u32;
        self.0[(low >> (u32::BITS - MASKS.ilog2())) as usize].rotate_right(low)
    }
}

#[inline(always)]
fn covers(word: u64, holes: u64) -> bool {
    word | holes == u64::MAX
}

/// Returns whether the word lacked any of the key's bits.
#[inline(always)]
fn set(word: &mut [u8; 8], holes: u64) -> bool {
    let before = u64::from_le_bytes(*word);
    *word = (before | !holes).to_le_bytes();
    !covers(before, holes)
}

impl Prefetch for Fixed<Word> {
    const IS_SCALAR: bool = true;

    #[inline(always)]
    fn size_in_bytes(&self) -> usize {
        self.blocks.bytes().len()
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        prefetch(self.blocks.pick_word(hash));
    }
}

impl Probe for Fixed<Word> {
    #[inline(always)]
    fn contains<S: Simd>(&self, _: S, hash: u64) -> bool {
        let word = u64::from_le_bytes(*self.blocks.pick_word(hash));
        covers(word, self.layout.holes(hash))
    }

    #[inline(always)]
    fn contains_one(&self, _: Kernel, hash: u64) -> bool {
        self.contains(Portable, hash)
    }
}

impl Insert for Fixed<Word> {
    type Refusal = Infallible;

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, _: S, hash: u64) -> Result<A, Infallible> {
        let holes = self.layout.holes(hash);
        Ok(A::keep(set(self.blocks.pick_word_mut(hash), holes)))
    }

    #[inline(always)]
    fn insert_one<A: Answer>(&mut self, _: Kernel, hash: u64) -> Result<A, Infallible> {
        self.insert(Portable, hash)
    }
}

impl InOneBlock for Word {
    #[inline(always)]
    fn set_in<S: Simd>(self, _: S, block: &mut Block, hash: u64, blocks: u64) {
        let word = scale(hash, blocks * WORDS as u64) as usize % WORDS;
        set(&mut block.0.as_chunks_mut().0[word], self.holes(hash));
    }
}

impl Intersecting for Word {}

impl Cells for Word {
    const MODEL: Model = Model {
        kind: FilterKind::Word,
        max_k: MAX_K as u32,
        k_range: "from 1 to 8",
        // There are 512 masks where the model has every choice of k bits.
        margin: 1.02,
        // That is 28 bits a key, at a rate for which a blocked filter needs 17.
        fewest_keys_per_block: 18,
        fallback: Some(&Blocked::MODEL),
        rate,
    };
    const FILL_RUN: Option<FillRun<Self>> = Some(fill_run);

    fn of(shape: Shape) -> Self {
        Self(&HOLES[shape.k as usize - 1])
    }

    fn health(shape: Shape, block: impl Fn(usize) -> Block) -> Health {
        let census = Census::take(shape.blocks, Self::CELLS_PER_BLOCK, &block);
        let passing = census.mean_over_queries(shape, |index| {
            let set = block(index).words().map(u64::count_ones);
            set.map(|set| (set, chance_within(set, shape.k)))
        });
        let keys = census.keys(shape.k);
        let fpp = passing + equal_mask_rate(shape.blocks as f64, keys);
        Health::new(&census, shape, keys, fpp)
    }
}

fn rate(k: u32, blocks: f64, keys: f64) -> f64 {
    let hits = |bits| (1.0 - chance_within(u64::BITS - bits, k)) / (blocks * WORDS as f64);
    chance_of_all_set(k, keys, hits) + equal_mask_rate(blocks, keys)
}

/// The chance that k of a word's bits, drawn at random, are all among so many given `bits`.
fn chance_within(bits: u32, k: u32) -> f64 {
    let draw = |drawn| f64::from(bits.saturating_sub(drawn)) / f64::from(u64::BITS - drawn);
    (0..k).map(draw).product()
}

/// With only so many masks, a query now and then has that of a key in its word.
fn equal_mask_rate(blocks: f64, keys: f64) -> f64 {
    let words = blocks * WORDS as f64;
    // Past 2^32 words, the bits that pick a word overlap those that pick its masks.
    let masks = MASKS as f64 / (words / f64::from(u32::MAX)).max(1.0);
    keys / words / masks / f64::from(u64::BITS)
}

/// The same bits, on atomics.
#[cfg(feature = "std")]
mod shared {
    use core::sync::atomic::Ordering::Relaxed;

    use super::super::atomic::Atomic;
    use super::super::shared::{Shared, SharedInsert};
    use super::*;

    impl Prefetch for Shared<Atomic<Word>> {
        const IS_SCALAR: bool = true;

        #[inline(always)]
        fn size_in_bytes(&self) -> usize {
            self.0.shape.size_in_bytes() as usize
        }

        #[inline(always)]
        fn prefetch(&self, hash: u64) {
            prefetch(self.0.blocks.pick_word(hash));
        }
    }

    impl Probe for Shared<Atomic<Word>> {
        #[inline(always)]
        fn contains<S: Simd>(&self, _: S, hash: u64) -> bool {
            let Atomic { blocks, layout, .. } = &self.0;
            let word = u64::from_le(blocks.pick_word(hash).load(Relaxed));
            covers(word, layout.holes(hash))
        }

        #[inline(always)]
        fn contains_one(&self, _: Kernel, hash: u64) -> bool {
            self.contains(Portable, hash)
        }
    }

    impl SharedInsert for Shared<Atomic<Word>> {
        /// All of the key's bits are set in one step, so only the first thread finds any missing.
        #[inline(always)]
        fn insert_shared<S: Simd, A: Answer>(&self, _: S, hash: u64) -> A {
            let Atomic { blocks, layout, .. } = &self.0;
            let holes = layout.holes(hash).to_le();
            let word = blocks.pick_word(hash);
            // The plain load spares a key that is present the locked instruction.
            A::keep(
                !covers(word.load(Relaxed), holes)
                    && !covers(word.fetch_or(!holes, Relaxed), holes),
            )
        }

        #[inline(always)]
        fn insert_one_shared<A: Answer>(&self, _: Kernel, hash: u64) -> A {
            self.insert_shared(Portable, hash)
        }

        fn clear(&self) {
            self.0.blocks.clear();
        }
    }
}
