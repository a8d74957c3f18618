//! The Bloom filter of the textbooks, written to be read.

use alloc::vec::Vec;
use core::fmt;

use bytemuck::allocation::try_zeroed_vec;

use crate::Error;

const BITS_PER_KEY: u64 = 5;

/// One for each of the three hashes.
const MULTIPLIERS: [u64; 3] = [131, 65_599, 1_313];

/// A bit array and three simple string hashes: the whole idea, and nothing else.
///
/// At capacity, ideal hashes would give it a false-positive probability of 9.2%. These three are
/// far from ideal, so the rate depends on the keys. For real work, use
/// [`BlockedFilter`](crate::BlockedFilter).
///
/// ```
/// use bloomline::TeachingFilter;
///
/// let mut fruit = TeachingFilter::new(4)?;
/// fruit.insert("apple"); // Sets bits 10, 14 and 18.
/// fruit.insert("pear"); // Sets bits 6, 8 and 14.
///
/// assert!(fruit.contains("apple"));
/// assert!(!fruit.contains("plum")); // Bit 16 is clear: certainly absent.
/// assert!(fruit.contains("mango")); // Bits 6, 10 and 18 happen to be set: a false positive.
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct TeachingFilter {
    bits: u64,
    bytes: Vec<u8>,
}

impl TeachingFilter {
    /// An empty filter with 5 bits for each of `capacity` keys.
    ///
    /// # Errors
    ///
    /// Refuses a capacity of 0, and one whose bits cannot be counted or allocated.
    pub fn new(capacity: u64) -> Result<Self, Error> {
        match capacity.checked_mul(BITS_PER_KEY) {
            Some(bits @ 1..) => Self::with_bits(bits),
            _ => Err(Error::invalid("capacity", "from 1 to 2^64 / 5", capacity)),
        }
    }

    /// An empty filter of exactly `bits` bits, to try other sizes than 5 bits a key.
    ///
    /// # Errors
    ///
    /// Refuses 0 bits, and more than can be allocated.
    pub fn with_bits(bits: u64) -> Result<Self, Error> {
        if bits == 0 {
            return Err(Error::invalid("bits", "at least 1", bits));
        }
        let size = bits.div_ceil(8);
        let bytes = try_zeroed_vec(size.try_into().unwrap_or(usize::MAX));
        let bytes = bytes.map_err(|()| Error::OutOfMemory { bytes: size })?;
        Ok(Self { bits, bytes })
    }

    /// Sets the key's three bits.
    pub fn insert<K: AsRef<[u8]> + ?Sized>(&mut self, key: &K) {
        for bit in self.bits_of(key.as_ref()) {
            self.set(bit);
        }
    }

    /// Tells whether the key's three bits are all set.
    ///
    /// `false` is certain, because an insert would have set them and nothing clears a bit.
    /// `true` is not, because other keys may have set them.
    pub fn contains<K: AsRef<[u8]> + ?Sized>(&self, key: &K) -> bool {
        self.bits_of(key.as_ref())
            .into_iter()
            .all(|bit| self.is_set(bit))
    }

    /// The bit array. Bit `b` is bit `b % 8` of byte `b / 8`.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The size of the bit array.
    pub fn size_in_bytes(&self) -> usize {
        self.bytes.len()
    }

    fn bits_of(&self, key: &[u8]) -> [u64; 3] {
        MULTIPLIERS.map(|multiplier| hash(key, multiplier) % self.bits)
    }

    fn set(&mut self, bit: u64) {
        self.bytes[(bit / 8) as usize] |= 1 << (bit % 8);
    }

    fn is_set(&self, bit: u64) -> bool {
        self.bytes[(bit / 8) as usize] & (1 << (bit % 8)) != 0
    }
}

/// Reads the key as the digits of a number in base `multiplier`, and keeps the low 64 bits.
fn hash(key: &[u8], multiplier: u64) -> u64 {
    key.iter().fold(0, |hash, &byte| {
        // Bytes over 127 count as negative, to match the usual C++ version with its signed `char`.
        let digit = i64::from(byte.cast_signed());
        hash.wrapping_mul(multiplier).wrapping_add_signed(digit)
    })
}

impl fmt::Debug for TeachingFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TeachingFilter")
            .field("bits", &self.bits)
            .finish_non_exhaustive()
    }
}
