//! The header, as `docs/format.md` describes it.

use std::io::Read;
use std::vec::Vec;
use std::{format, vec};

use super::CHECKSUM_BYTES;
use crate::block::Block;
use crate::sizing::Shape;
use crate::{Error, FilterKind, KeyHasher, KeySettings};

const MAGIC: [u8; 8] = *b"\x89BLMLN\r\n";
pub(super) const VERSION: u32 = 1;
/// Which hash and which placement of bits the kind uses. There is one so far.
const LAYOUT: u32 = 1;

/// The magic, the version and the header's length. With the checksum at the header's end, they are
/// the same in every version, so that a newer file is never taken for a damaged one.
const ENVELOPE_BYTES: usize = 16;
const MAX_BYTES: usize = 1 << 20;
/// 64-bit words between the envelope and the list of arrays.
const FIXED_WORDS: usize = 10;

/// A kind's number in a file is its place here, from 1.
const KINDS: [FilterKind; 6] = [
    FilterKind::Blocked,
    FilterKind::Classic,
    FilterKind::Compact,
    FilterKind::Counting,
    FilterKind::Scalable,
    FilterKind::Rotating,
];

/// Words whose meaning depends on the kind.
pub(crate) type State = [u64; 5];

pub(super) struct Header {
    pub(super) kind: FilterKind,
    pub(super) hasher: KeyHasher,
    pub(super) state: State,
    pub(super) shapes: Vec<Shape>,
}

impl Header {
    /// Whole blocks, so that the bits of a mapped file are aligned.
    pub(super) fn size(&self) -> usize {
        let used = ENVELOPE_BYTES + 8 * (FIXED_WORDS + 3 * self.shapes.len()) + CHECKSUM_BYTES;
        used.next_multiple_of(Block::BYTES as usize)
    }

    pub(super) fn file_size(&self) -> u64 {
        let arrays = self
            .shapes
            .iter()
            .map(|shape| shape.blocks.saturating_mul(Block::BYTES));
        arrays.fold((self.size() + CHECKSUM_BYTES) as u64, u64::saturating_add)
    }

    pub(super) fn check_file_size(&self, actual: u64) -> Result<(), Error> {
        match actual.checked_sub(self.file_size()) {
            None => Err(Error::Truncated),
            Some(0) => Ok(()),
            Some(extra) => Err(Error::damaged(format!("{extra} stray bytes follow it"))),
        }
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let kind = KINDS
            .iter()
            .position(|&kind| kind == self.kind)
            .expect("all are listed")
            + 1;
        let mut words = vec![
            u64::from_le_bytes(MAGIC),
            u64::from(VERSION) | (self.size() as u64) << 32,
            kind as u64 | u64::from(LAYOUT) << 32,
            self.hasher.settings.to_bits(),
            self.hasher.seed(),
            self.hasher.fingerprint(),
        ];
        words.extend(self.state);
        words.push(self.shapes.len() as u64);
        words.extend(
            self.shapes
                .iter()
                .flat_map(|s| [s.capacity, s.blocks, s.k.into()]),
        );

        let mut bytes: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
        bytes.resize(self.size() - CHECKSUM_BYTES, 0);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    pub(super) fn read(reader: &mut impl Read) -> Result<Self, Error> {
        let bytes = read_checked(reader)?;
        let header = Self::decode(&bytes[ENVELOPE_BYTES..])?;
        // One comparison covers the length, the padding and any value too wide for its field.
        if header.encode() != bytes {
            return Err(Error::damaged("the header is malformed"));
        }
        Ok(header)
    }

    fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let words: Vec<u64> = bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u64::from_le_bytes)
            .collect();
        let Some((fixed, arrays)) = words.split_first_chunk::<FIXED_WORDS>() else {
            return Err(Error::damaged("the header is too short"));
        };
        let [
            kind_and_layout,
            settings,
            seed,
            fingerprint,
            state @ ..,
            array_count,
        ] = *fixed;
        let newer = |field, value| Error::NewerFormat { field, value };

        let (kind, layout) = (kind_and_layout as u32, (kind_and_layout >> 32) as u32);
        let kind = *KINDS
            .get(kind.wrapping_sub(1) as usize)
            .ok_or(newer("kind", kind.into()))?;
        if layout != LAYOUT {
            return Err(newer("layout", layout.into()));
        }
        let settings = KeySettings::from_bits(settings).ok_or(newer("key setting", settings))?;
        let mut hasher = KeyHasher::stored(seed, fingerprint).ok_or(Error::HashMismatch)?;
        hasher.settings = settings;
        let shapes = arrays.as_chunks().0.iter().take(array_count as usize);
        let shapes = shapes.map(|&[capacity, blocks, k]| Shape {
            capacity,
            blocks,
            k: k as u32,
        });
        Ok(Self {
            kind,
            hasher,
            state,
            shapes: shapes.collect(),
        })
    }
}

/// The bytes of a header whose envelope and checksum are right.
fn read_checked(reader: &mut impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    reader.take(ENVELOPE_BYTES as u64).read_to_end(&mut bytes)?;
    if bytes
        .iter()
        .zip(MAGIC)
        .any(|(&byte, expected)| byte != expected)
    {
        return Err(Error::NotAFilter);
    }
    let &[_, _, version, size] = bytes.as_chunks().0 else {
        return Err(Error::Truncated);
    };
    let (version, size) = (
        u32::from_le_bytes(version),
        u32::from_le_bytes(size) as usize,
    );
    if !(1..=MAX_BYTES).contains(&size) || !size.is_multiple_of(Block::BYTES as usize) {
        return Err(Error::damaged(format!(
            "its header claims a length of {size} bytes"
        )));
    }
    reader
        .take((size - ENVELOPE_BYTES) as u64)
        .read_to_end(&mut bytes)?;
    if bytes.len() < size {
        return Err(Error::Truncated);
    }
    let (covered, checksum) = bytes.split_at(size - CHECKSUM_BYTES);
    if checksum != crc32fast::hash(covered).to_le_bytes() {
        return Err(Error::damaged("its header fails its checksum"));
    }
    match version {
        VERSION => Ok(bytes),
        0 => Err(Error::damaged("its format version is 0")),
        _ => Err(Error::NewerFormat {
            field: "format version",
            value: version.into(),
        }),
    }
}
