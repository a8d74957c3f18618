//! What every kernel offers.

#[cfg(feature = "std")]
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::block::{BIT, Block, LANES};
use super::chunk::{CHUNK, Chunk, GROUP, spill};
use crate::key::KeyHasher;

/// The words that [`Simd::parities`] takes at once.
pub(crate) const COLUMNS: usize = 8;

/// Work for a kernel. It and all that it calls must be `#[inline(always)]`, or they are compiled
/// without the kernel's features.
///
/// The target is an argument of its own so that the compiler knows that nothing aliases it, and
/// keeps its fields in registers.
pub(crate) trait Job<Target>: Sized {
    type Output;

    fn run<S: Simd>(self, simd: S, target: Target) -> Self::Output;

    /// The same work, on a kernel that can take keys by the chunk.
    #[inline(always)]
    fn run_chunked<S: ChunkSimd>(self, simd: S, target: Target) -> Self::Output {
        self.run(simd, target)
    }
}

/// Proof that the CPU has an instruction set, and the only source of its vectors.
pub(crate) trait Simd: Copy {
    type Lanes: Lanes;

    /// The kernel's one entry point.
    fn run<T, J: Job<T>>(self, job: J, target: T) -> J::Output;

    fn lanes(self, lanes: [u32; LANES]) -> Self::Lanes;

    fn splat(self, value: u32) -> Self::Lanes;

    /// Bit `i` is the parity of the bits that each of `picks` picks from word `i` of its own `words`.
    fn parities(self, words: [&[u8; 4 * COLUMNS]; 3], picks: [u32; 3]) -> u8;

    /// `ALL_FOUND` if `block` has every bit that `picks` name, and otherwise less.
    fn find_picks(self, block: Self::Lanes, picks: u64) -> u8;

    /// The bits that `picks` name.
    fn mask_of_picks(self, picks: u64) -> Self::Lanes;

    #[inline(always)]
    fn load(self, block: &Block) -> Self::Lanes {
        self.lanes(block.lanes())
    }

    /// Returns whether the block lacked any of the mask.
    #[inline(always)]
    fn set(self, block: &mut Block, mask: Self::Lanes) -> bool {
        let before = self.load(block);
        *block = before.or(mask).to_block();
        !before.covers(mask)
    }

    /// Reads a block that other threads may be writing, as eight relaxed loads would.
    ///
    /// A vector load that races with a write is undefined behaviour in Rust, but not in assembly,
    /// where each byte is simply one that the block held. Bits mean the same in any such mix.
    #[cfg(feature = "std")]
    #[inline(always)]
    fn load_shared(self, block: &[AtomicU64; 8]) -> Self::Lanes {
        let mut words = [0; 8];
        for (word, shared) in words.iter_mut().zip(block) {
            *word = shared.load(Relaxed);
        }
        self.load(&Block::from_words(words))
    }
}

/// A block in registers. Operations work lane by lane and wrap; shifts are by less than 32.
pub(crate) trait Lanes: Copy {
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    /// The bits of `other` that it does not have.
    fn lacks(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn shift_left_by(self, counts: Self) -> Self;
    fn shift_right(self, count: u32) -> Self;
    fn is_zero(self) -> bool;
    fn to_array(self) -> [u32; LANES];

    #[inline(always)]
    fn count_nonzero(self) -> u32 {
        let mut count = 0;
        for lane in self.to_array() {
            count += u32::from(lane != 0);
        }
        count
    }

    /// Whether every bit of `mask` is set.
    #[inline(always)]
    fn covers(self, mask: Self) -> bool {
        self.lacks(mask).is_zero()
    }

    #[inline(always)]
    fn to_block(self) -> Block {
        Block::from_lanes(self.to_array())
    }
}

/// A kernel whose vectors have time to spare for hashing keys and finding their blocks.
pub(crate) trait ChunkSimd: Simd {
    /// [`KeyHasher::hash_integer`] for a group of keys, without quick integers.
    fn hash_integers(self, hasher: &KeyHasher, integers: [i128; GROUP]) -> [u64; GROUP];

    /// The same with quick integers, for keys that each fit a word.
    fn hash_quickly(self, hasher: &KeyHasher, integers: [i128; GROUP]) -> [u64; GROUP];

    /// The byte offset of the block that each hash picks, out of `count`. Memory safety rests on it.
    fn block_offsets(self, hashes: [u64; GROUP], count: u32) -> [u64; GROUP];

    /// Finds the block that each hash of `chunk` picks, in an array of so many.
    #[inline(always)]
    fn locate(self, blocks: usize, chunk: &mut Chunk) {
        chunk.locate(
            blocks,
            #[inline(always)]
            |hashes, count| self.block_offsets(hashes, count),
        );
    }

    /// Readies `chunk` for `find_keys`, `mark_keys` and `mask` with the rows of these patterns.
    fn pick_rows(self, patterns: [u32; LANES], chunk: &mut Chunk);

    /// Whether each key of `chunk` has no empty cell in the block that `block` gives for its index.
    /// It leaves the answers in `chunk`.
    fn find_keys(self, cell: u32, chunk: &mut Chunk, block: impl Fn(&Chunk, usize) -> Self::Lanes);

    /// Writes any answers that `find_keys` left in `chunk`.
    fn settle(self, chunk: &Chunk, out: &mut [bool; CHUNK]);

    /// `Rows::mask` for the `index`th hash of `chunk`.
    fn mask(self, cell: u32, chunk: &Chunk, index: usize) -> Self::Lanes;

    /// For each key of `chunk` in layout 2, how far each lane's top bit is from the key's own.
    fn shifts(self, chunk: &Chunk) -> [[u8; LANES]; CHUNK];

    /// `mask_of_picks` for the key of these shifts.
    fn mask_of_shifts(self, shifts: [u8; LANES]) -> Self::Lanes;

    /// `find_picks` for each key of `chunk`, in the block that `block` gives for its index. It leaves
    /// the results in `chunk`.
    fn find_chunk_picks(self, chunk: &mut Chunk, block: impl Fn(&Chunk, usize) -> Self::Lanes);

    /// `find_keys` in one of several arrays: it sets the answers of the keys that it finds, at once.
    #[inline(always)]
    fn mark_keys(
        self,
        chunk: &mut Chunk,
        block: impl Fn(&Chunk, usize) -> Self::Lanes,
        out: &mut [bool; CHUNK],
    ) {
        let mut here = [false; CHUNK];
        self.find_keys(BIT, spill(chunk), block);
        self.settle(spill(chunk), &mut here);
        chunk.is_unsettled = false;
        for (anywhere, here) in out.iter_mut().zip(here) {
            *anywhere |= here;
        }
    }
}
