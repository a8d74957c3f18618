//! A reader of static filters, written from `docs/format.md` a bit at a time.

use std::ops::Range;

use crate::reference::{File, mum, next, scale};

fn bit(bytes: &[u8], index: usize) -> u64 {
    u64::from(bytes[index / 8] >> (index % 8) & 1)
}

struct Section<'a> {
    groups: Range<usize>,
    columns: usize,
    bytes: &'a [u8],
}

impl Section<'_> {
    fn slot(&self, slot: usize) -> u64 {
        let (group, low) = (slot / 32 - self.groups.start, self.columns.min(8));
        let word = |column| match column {
            0..8 => group * low + column,
            _ => self.groups.len() * low + group * (self.columns - 8) + column - 8,
        };
        (0..self.columns)
            .map(|column| bit(self.bytes, 32 * word(column) + slot % 32) << column)
            .sum()
    }
}

/// Whether `h` starts in the narrow section of the first layer.
pub fn is_narrow(file: &File, h: u64) -> bool {
    scale(next(h), 32 * file.state[2]) / 32 < file.state[1] as usize
}

/// The array that answers, or the number of arrays if none does, and the answer.
pub fn ask(file: &File, mut h: u64) -> (usize, bool) {
    let layers = file.state[2..].iter().take_while(|&&groups| groups > 0);
    for (index, &groups) in layers.clone().enumerate() {
        let (k, mut bytes) = (file.arrays[index].k as usize, &file.arrays[index].bytes[..]);
        let narrow = if index == 0 {
            file.state[1] as usize
        } else {
            0
        };
        let first = (0..if narrow > 0 { narrow + 2 } else { 0 }, k - 1);
        let sections = [first, (narrow..groups as usize + 2, k)].map(|(groups, columns)| Section {
            bytes: bytes.split_off(..4 * columns * groups.len()).unwrap(),
            groups,
            columns,
        });

        h = next(h);
        let start = scale(h, 32 * groups);
        let code = bit(bytes, 2 * (start / 128)) + 2 * bit(bytes, 2 * (start / 128) + 1);
        if start % 128 >= [128, 32, 16, 0][code as usize] {
            let section = &sections[usize::from(start / 32 >= narrow)];
            let picked = (0..64).filter(|i| (mum(h, 0xa0761d6478bd642f) | 1) >> i & 1 == 1);
            let sum = picked.fold(0, |sum, i| sum ^ section.slot(start + i));
            let fingerprint = u128::from(mum(h, 0xe7037ed1a0b428db)) % (1 << section.columns);
            return (index, u128::from(sum) == fingerprint);
        }
    }
    let index = layers.count();
    let is_listed = file.arrays.get(index).is_some_and(|list| {
        let mut hashes = list.bytes.chunks(8).take(list.capacity as usize);
        hashes.any(|hash| hash == next(h).to_le_bytes())
    });
    (index, is_listed)
}
