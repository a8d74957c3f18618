use bloomline::Key;

use crate::store::{BLOCK_BYTES, Record};

/// Where one key's bits are.
pub(super) struct Probe {
    pub shard: usize,
    pub offset: usize,
    mask: [u8; BLOCK_BYTES],
}

impl Probe {
    pub fn new(record: &Record, key: &impl Key) -> Self {
        let location = record.plan.locate(key, record.plan.layout());
        let location = location.expect("the record says which layout its shards have");
        let (shard, offset) = record.sharding.locate(location.block);
        Self {
            shard,
            offset,
            mask: location.mask,
        }
    }

    /// Sets the bits in the block that `bytes` starts with.
    pub fn add_to(&self, bytes: &mut [u8]) {
        for (byte, mask) in bytes[..BLOCK_BYTES].iter_mut().zip(&self.mask) {
            *byte |= mask;
        }
    }

    pub fn is_in(&self, block: &[u8]) -> bool {
        self.mask
            .iter()
            .zip(block)
            .fold(0, |missing, (mask, byte)| missing | mask & !byte)
            == 0
    }

    /// Appends the mask's bits as offsets in the shard. Redis counts from a byte's highest bit.
    pub fn append_bits(&self, bits: &mut Vec<usize>) {
        for (index, bytes) in self.mask.as_chunks().0.iter().enumerate() {
            let mut word = u64::from_le_bytes(*bytes);
            while word != 0 {
                bits.push(self.offset * 8 + index * 64 + (word.trailing_zeros() as usize ^ 7));
                word &= word - 1;
            }
        }
    }
}
