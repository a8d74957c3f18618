//! A key's bytes to its Murmur3 hash.

use std::fmt;
use std::hash::Hasher;

const SEED: u32 = 0;

/// A key's 128-bit Murmur3 hash, from which a filter derives the key's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest {
    pub(crate) low: u64,
    pub(crate) high: u64,
}

impl Digest {
    /// Hashes a key that is one run of bytes. Equal to a [`Sink`] given those bytes, and faster.
    #[inline]
    pub fn of(bytes: &[u8]) -> Self {
        let (low, high) = mur3::murmurhash3_x64_128(bytes, SEED);
        Self { low, high }
    }

    /// What `Hashing.murmur3_128().hashObject(key, funnel).asBytes()` gives in Java.
    /// Compare the two to check a funnel of your own.
    pub fn to_bytes(self) -> [u8; 16] {
        (u128::from(self.high) << 64 | u128::from(self.low)).to_le_bytes()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes), for keys that were hashed earlier.
    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        let both = u128::from_le_bytes(bytes);
        Self {
            low: both as u64,
            high: (both >> 64) as u64,
        }
    }
}

/// Hashes a key field by field, as Guava's `PrimitiveSink` does. It never allocates.
///
/// Numbers go in little-endian, and nothing separates one field from the next.
/// See [`Funnel`](crate::Funnel) for an example.
pub struct Sink(mur3::Hasher128);

impl Sink {
    /// Starts a key.
    #[inline]
    pub fn new() -> Self {
        Self(mur3::Hasher128::with_seed(SEED))
    }

    /// The digest of all that was put.
    #[inline]
    pub fn finish(&self) -> Digest {
        let (low, high) = self.0.finish128();
        Digest { low, high }
    }

    /// Guava's `putBytes`.
    #[inline]
    pub fn put_bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.write(bytes);
        self
    }

    /// Guava's `putByte`.
    #[inline]
    pub fn put_byte(&mut self, value: i8) -> &mut Self {
        self.put_bytes(&value.to_le_bytes())
    }

    /// Guava's `putShort`.
    #[inline]
    pub fn put_short(&mut self, value: i16) -> &mut Self {
        self.put_bytes(&value.to_le_bytes())
    }

    /// Guava's `putInt`.
    #[inline]
    pub fn put_int(&mut self, value: i32) -> &mut Self {
        self.put_bytes(&value.to_le_bytes())
    }

    /// Guava's `putLong`.
    #[inline]
    pub fn put_long(&mut self, value: i64) -> &mut Self {
        self.put_bytes(&value.to_le_bytes())
    }

    /// Guava's `putFloat`. It hashes the raw bits, so `0.0` and `-0.0` are different keys.
    #[inline]
    pub fn put_float(&mut self, value: f32) -> &mut Self {
        self.put_bytes(&value.to_le_bytes())
    }

    /// Guava's `putDouble`. It hashes the raw bits, so `0.0` and `-0.0` are different keys.
    #[inline]
    pub fn put_double(&mut self, value: f64) -> &mut Self {
        self.put_bytes(&value.to_le_bytes())
    }

    /// Guava's `putBoolean`.
    #[inline]
    pub fn put_boolean(&mut self, value: bool) -> &mut Self {
        self.put_byte(value.into())
    }

    /// Guava's `putChar`. A Java `char` is one UTF-16 code unit.
    #[inline]
    pub fn put_char(&mut self, unit: u16) -> &mut Self {
        self.put_bytes(&unit.to_le_bytes())
    }

    /// Guava's `putString` with the UTF-8 charset.
    #[inline]
    pub fn put_string(&mut self, text: &str) -> &mut Self {
        self.put_bytes(text.as_bytes())
    }

    /// Guava's `putUnencodedChars`.
    pub fn put_unencoded_chars(&mut self, text: &str) -> &mut Self {
        // A call to the hasher costs more than a code unit does, so units go in by the bufferful.
        let mut units = text.encode_utf16();
        let mut buffer = [[0; 2]; 32];
        loop {
            let mut filled = 0;
            for (slot, unit) in buffer.iter_mut().zip(&mut units) {
                *slot = unit.to_le_bytes();
                filled += 1;
            }
            self.put_bytes(buffer[..filled].as_flattened());
            if filled < buffer.len() {
                return self;
            }
        }
    }
}

impl Default for Sink {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sink").finish_non_exhaustive()
    }
}
