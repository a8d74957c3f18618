//! Columns of numbers, times and UUIDs, in the machine's byte order and at any alignment.

use bloomline::plumbing::prehash;
use bloomline::{Decimal, Key, KeyHasher, KeySorts, Prehashed};
use ethnum::I256;
use pyo3::prelude::*;
use uuid::Uuid;

use super::Places;
use crate::batch::Batch;
use crate::key;

/// What each value is. Widths are in bytes.
#[derive(Clone, Copy)]
pub enum Number {
    Integer(Integers),
    /// A byte, which is true unless it is 0.
    Boolean,
    Uuid,
    Float32,
    Float64,
    Decimal {
        width: usize,
        scale: i32,
    },
    /// A count since 1970, and the nanoseconds in each of its ticks.
    LocalTime(Integers, u64),
    ZonedTime(Integers, u64),
}

#[derive(Clone, Copy)]
pub struct Integers {
    pub width: usize,
    pub signed: bool,
}

/// Evaluates an expression with a function from a place to the integer there, in its own type.
macro_rules! with_reader {
    ($integers:expr, $bytes:expr, $read:ident => $body:expr) => {
        with_reader!($integers, $bytes, $read => $body;
            (1, true) i8, (2, true) i16, (4, true) i32, (_, true) i64,
            (1, false) u8, (2, false) u16, (4, false) u32, (_, false) u64)
    };
    ($integers:expr, $bytes:expr, $read:ident => $body:expr; $($form:tt $type:ty),*) => {
        match ($integers.width, $integers.signed) {
            $($form => {
                let $read = |place: usize| <$type>::from_ne_bytes(item($bytes, place));
                $body
            })*
        }
    };
}

#[inline(always)]
pub fn item<const WIDTH: usize>(bytes: &[u8], place: usize) -> [u8; WIDTH] {
    bytes.as_chunks().0[place]
}

impl Integers {
    pub fn new(width: usize, signed: bool) -> Self {
        Self { width, signed }
    }

    /// The integer at `place`, unless it is negative or too large to be an index.
    #[inline(always)]
    pub fn index(self, bytes: &[u8], place: usize) -> Option<usize> {
        with_reader!(self, bytes, read => usize::try_from(i128::from(read(place))).ok())
    }

    /// Each as 64 bits, which are signed unless it is a `u64`.
    fn words(self, bytes: &[u8], places: &Places) -> Vec<i64> {
        with_reader!(self, bytes, read => places.map(|place| i128::from(read(place)) as i64))
    }

    fn hash(self, hasher: &KeyHasher, bytes: &[u8], places: &Places, hashes: &mut Vec<Prehashed>) {
        // Aligned 64-bit integers, the usual column, need no copy on their way to the vectors.
        let in_place = match places {
            Places::Run(run) if self.width == 8 => {
                bytemuck::try_cast_slice(&bytes.as_chunks::<8>().0[run.clone()]).ok()
            }
            _ => None,
        };
        let mut copy = Vec::new();
        let words: &[i64] = in_place.unwrap_or_else(|| {
            copy = self.words(bytes, places);
            &copy
        });
        hashes.resize(words.len(), Prehashed(0));
        // Only a u64 does not fit an i64. Each type of key costs a copy of the kernels.
        if self.width == 8 && !self.signed {
            prehash(hasher, bytemuck::cast_slice::<_, u64>(words), hashes);
        } else {
            prehash(hasher, words, hashes);
        }
    }
}

impl Number {
    pub fn width(self) -> usize {
        match self {
            Self::Boolean => 1,
            Self::Float32 => 4,
            Self::Float64 => 8,
            Self::Uuid => 16,
            Self::Decimal { width, .. } => width,
            Self::Integer(it) | Self::LocalTime(it, _) | Self::ZonedTime(it, _) => it.width,
        }
    }

    pub fn sorts(self) -> KeySorts {
        match self {
            Self::Boolean | Self::Uuid => KeySorts::OTHER,
            Self::ZonedTime(..) => KeySorts::ZONED_TIME,
            Self::LocalTime(..) => KeySorts::LOCAL_TIME,
            _ => KeySorts::NUMBER,
        }
    }

    /// Fills an empty `batch`.
    pub(super) fn hash(
        self,
        hasher: &KeyHasher,
        bytes: &[u8],
        places: &Places,
        batch: &mut Batch,
    ) -> PyResult<()> {
        match self {
            Self::Integer(integers) => integers.hash(hasher, bytes, places, &mut batch.hashes),
            Self::Boolean => {
                let both = [false, true].map(|key| Prehashed(key.hash_key(hasher)));
                batch.hashes = places.map(|place| both[usize::from(bytes[place] != 0)]);
            }
            Self::Uuid => {
                let key = |place| Uuid::from_bytes(item(bytes, place));
                batch.hashes = places.map(|place| Prehashed(key(place).hash_key(hasher)));
            }
            Self::Float32 => places.try_for_each(|place| {
                let float = f32::from_ne_bytes(item(bytes, place));
                key::hash_float(hasher, float).map(|key| batch.push(key))
            })?,
            Self::Float64 => places.try_for_each(|place| {
                let float = f64::from_ne_bytes(item(bytes, place));
                key::hash_float(hasher, float).map(|key| batch.push(key))
            })?,
            Self::Decimal { width, scale } => places.try_for_each(|place| {
                let decimal = decimal(&bytes[place * width..][..width], scale);
                decimal.map(|key| batch.hashes.push(Prehashed(key.hash_key(hasher))))
            })?,
            Self::LocalTime(integers, tick) | Self::ZonedTime(integers, tick) => {
                let is_zoned = matches!(self, Self::ZonedTime(..));
                let ticks = integers.words(bytes, places);
                batch.hashes.resize(ticks.len(), Prehashed(0));
                for (slot, ticks) in batch.hashes.iter_mut().zip(ticks) {
                    let nanoseconds = i128::from(ticks) * i128::from(tick);
                    *slot = key::hash_time(hasher, nanoseconds, is_zoned)?.hash;
                }
            }
        }
        Ok(())
    }
}

/// `coefficient` has 4, 8, 16 or 32 bytes.
#[inline(always)]
fn decimal(coefficient: &[u8], scale: i32) -> PyResult<Decimal> {
    let coefficient: I256 = match coefficient.len() {
        4 => i32::from_ne_bytes(item(coefficient, 0)).into(),
        8 => i64::from_ne_bytes(item(coefficient, 0)).into(),
        16 => i128::from_ne_bytes(item(coefficient, 0)).into(),
        _ => I256::from_ne_bytes(item(coefficient, 0)),
    };
    match (coefficient.try_into(), scale.try_into()) {
        (Ok(narrow), Ok(scale)) => Ok(Decimal::new(narrow, scale)),
        _ => key::parse_decimal(&format!("{coefficient}e{}", -i64::from(scale))),
    }
}
