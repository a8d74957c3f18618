//! The header, as `docs/format.md` describes it.

use alloc::vec::Vec;
use alloc::{format, vec};

use super::CHECKSUM_BYTES;
use crate::kind::{Saved, Shape, State};
use crate::simd::Block;
use crate::{Error, FilterKind, KeyHasher, KeySettings, KeySorts};

const MAGIC: [u8; 8] = *b"\x89BLMLN\r\n";
pub(super) const VERSION: u32 = 1;

/// The magic, the version and the header's length. With the checksum at the header's end, they are
/// the same in every version, so that a newer file is never taken for a damaged one.
pub(super) const ENVELOPE_BYTES: usize = 16;
const MAX_BYTES: usize = 1 << 20;
/// 64-bit words before the list of arrays.
const FIXED_WORDS: usize = 12;

/// A header that is well formed, read in place.
pub(super) struct Header<'a> {
    pub(super) hasher: KeyHasher,
    pub(super) sorts: KeySorts,
    pub(super) saved: Saved<'a>,
}

type Word = [u8; 8];

impl<'a> Header<'a> {
    /// The length of the header that `bytes` start with. Its envelope is enough.
    pub(super) fn claimed_size(bytes: &[u8]) -> Result<usize, Error> {
        if bytes
            .iter()
            .zip(MAGIC)
            .any(|(&byte, expected)| byte != expected)
        {
            return Err(Error::NotAFilter);
        }
        let &[_, _, _, size, ..] = bytes.as_chunks().0 else {
            return Err(Error::Truncated);
        };
        let size = u32::from_le_bytes(size) as usize;
        if !(1..=MAX_BYTES).contains(&size) || !size.is_multiple_of(Block::BYTES as usize) {
            return Err(Error::damaged(format!(
                "its header claims a length of {size} bytes"
            )));
        }
        Ok(size)
    }

    /// Reads the header that `bytes` start with. It allocates only for an error.
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let bytes = bytes
            .get(..Self::claimed_size(bytes)?)
            .ok_or(Error::Truncated)?;
        let (covered, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
        if checksum != crc32fast::hash(covered).to_le_bytes() {
            return Err(Error::damaged("its header fails its checksum"));
        }
        let newer = |field, value| Error::NewerFormat { field, value };
        let words: &[Word] = covered.as_chunks().0;
        match u64::from_le_bytes(words[1]) as u32 {
            VERSION => {}
            0 => return Err(Error::damaged("its format version is 0")),
            version => return Err(newer("format version", version.into())),
        }

        let Some((fixed, rest)) = words.split_first_chunk::<FIXED_WORDS>() else {
            return Err(Error::damaged("the header is too short"));
        };
        let fixed = fixed.map(u64::from_le_bytes);
        let [_, _, kind_and_layout, settings, seed, fingerprint, ..] = fixed;
        let [_, _, _, _, _, _, state @ .., count] = fixed;
        let (kind, layout) = (kind_and_layout as u32, (kind_and_layout >> 32) as u32);
        let kind = *FilterKind::ALL
            .get(kind.wrapping_sub(1) as usize)
            .ok_or(newer("kind", kind.into()))?;
        if !kind.has_layout(layout) {
            return Err(newer("layout", layout.into()));
        }
        let (settings, sorts) = KeySettings::from_bits(settings & !KeySorts::STORED)
            .zip(KeySorts::from_bits(settings))
            .ok_or(newer("key setting", settings))?;
        let mut hasher = KeyHasher::stored(seed, fingerprint).ok_or(Error::HashMismatch)?;
        hasher.settings = settings;

        let arrays = usize::try_from(count)
            .ok()
            .and_then(|count| rest.as_chunks().0.get(..count));
        let arrays = arrays.filter(|arrays: &&[[Word; 3]]| {
            size_for(arrays.len()) == bytes.len()
                && covered[used_by(arrays.len())..]
                    .iter()
                    .all(|&byte| byte == 0)
                && arrays.iter().all(|[_, _, k]| k[4..] == [0; 4])
        });
        let arrays = arrays.ok_or_else(|| Error::damaged("the header is malformed"))?;
        let saved = Saved {
            kind,
            layout,
            state,
            arrays,
        };
        Ok(Self {
            hasher,
            sorts,
            saved,
        })
    }

    pub(super) fn size(&self) -> usize {
        size_for(self.saved.arrays.len())
    }

    pub(super) fn check_file_size(&self, actual: u64) -> Result<(), Error> {
        let arrays = (self.saved.shapes()).map(|shape| shape.blocks.saturating_mul(Block::BYTES));
        let expected = arrays.fold((self.size() + CHECKSUM_BYTES) as u64, u64::saturating_add);
        match actual.checked_sub(expected) {
            None => Err(Error::Truncated),
            Some(0) => Ok(()),
            Some(extra) => Err(Error::damaged(format!("{extra} stray bytes follow it"))),
        }
    }
}

pub(super) fn encode(
    kind: FilterKind,
    hasher: &KeyHasher,
    sorts: KeySorts,
    state: State,
    shapes: &[Shape],
) -> Vec<u8> {
    let size = size_for(shapes.len());
    let mut words = vec![
        u64::from_le_bytes(MAGIC),
        u64::from(VERSION) | (size as u64) << 32,
        (kind as u64 + 1) | u64::from(shapes[0].layout) << 32,
        hasher.settings.to_bits() | sorts.to_bits(),
        hasher.seed(),
        hasher.fingerprint(),
    ];
    words.extend(state);
    words.push(shapes.len() as u64);
    words.extend(
        shapes
            .iter()
            .flat_map(|s| [s.capacity, s.blocks, s.k.into()]),
    );

    let mut bytes: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
    bytes.resize(size - CHECKSUM_BYTES, 0);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn used_by(arrays: usize) -> usize {
    size_of::<Word>() * (FIXED_WORDS + 3 * arrays)
}

/// Whole blocks, so that the bits of a mapped file are aligned.
fn size_for(arrays: usize) -> usize {
    (used_by(arrays) + CHECKSUM_BYTES).next_multiple_of(Block::BYTES as usize)
}
