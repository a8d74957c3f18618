//! The hashes that a batch works on at a time.

/// Keys in a chunk. Their cache misses overlap, and hashing as many takes about as long as one miss.
pub(crate) const CHUNK: usize = 64;

/// Keys that a kernel hashes at once: the 64-bit words in a 512-bit vector.
pub(crate) const GROUP: usize = 8;

/// Up to [`CHUNK`] hashes. The slots past `len` hold leftovers, which a kernel may work on to fill
/// its vectors as long as it changes no bit for them.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Chunk {
    pub(crate) slots: [u64; CHUNK],
    pub(crate) len: usize,
}

impl Chunk {
    pub(crate) const EMPTY: Self = Self {
        slots: [0; CHUNK],
        len: 0,
    };

    #[inline(always)]
    pub(crate) fn hashes(&self) -> &[u64] {
        &self.slots[..self.len]
    }

    /// The hashes, and enough leftovers to fill the last group.
    #[inline(always)]
    pub(crate) fn groups(&self) -> &[[u64; GROUP]] {
        &self.slots.as_chunks().0[..self.len.div_ceil(GROUP)]
    }

    /// Sets each of `out` to `answer(its index, its hash)`, in order.
    #[inline(always)]
    pub(crate) fn answer<A>(&self, out: &mut [A], mut answer: impl FnMut(usize, u64) -> A) {
        // Whole groups come first, as their loop unrolls.
        let (groups, rest) = out.as_chunks_mut::<GROUP>();
        let whole = groups.len() * GROUP;
        for (group, start) in groups.iter_mut().zip((0..CHUNK).step_by(GROUP)) {
            for (offset, slot) in group.iter_mut().enumerate() {
                *slot = answer(start + offset, self.slots[start + offset]);
            }
        }
        for (slot, index) in rest.iter_mut().zip(whole..CHUNK) {
            *slot = answer(index, self.slots[index]);
        }
    }
}
