//! What a kernel with a block in each register does for a whole chunk of keys at once.

use super::Simd;
use crate::KeyHasher;
use crate::chunk::{CHUNK, Chunk, GROUP, spill};
use crate::mask::{BIT, Rows};

/// A kernel whose vectors have time to spare for hashing keys and finding their blocks.
pub(crate) trait ChunkSimd: Simd {
    /// [`KeyHasher::hash_integer`] for a group of keys, without quick integers.
    fn hash_integers(self, hasher: &KeyHasher, integers: [i128; GROUP]) -> [u64; GROUP];

    /// The same with quick integers, for keys that each fit a word.
    fn hash_quickly(self, hasher: &KeyHasher, integers: [i128; GROUP]) -> [u64; GROUP];

    /// The byte offset of the block that each hash picks, out of `count`.
    fn block_offsets(self, hashes: [u64; GROUP], count: u32) -> [u64; GROUP];

    /// Readies `chunk` for `find_keys`, `mark_keys` and `mask` with the same rows.
    fn pick_rows(self, rows: &Rows, chunk: &mut Chunk);

    /// [`Rows::has_key`] for each hash of `chunk`, in the block that `block` gives for its index.
    /// It leaves the answers in `chunk`.
    fn find_keys(self, cell: u32, chunk: &mut Chunk, block: impl Fn(&Chunk, usize) -> Self::Lanes);

    /// Writes any answers that `find_keys` left in `chunk`.
    fn settle(self, chunk: &Chunk, out: &mut [bool; CHUNK]);

    /// [`Rows::mask`] for the `index`th hash of `chunk`.
    fn mask(self, cell: u32, chunk: &Chunk, index: usize) -> Self::Lanes;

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
