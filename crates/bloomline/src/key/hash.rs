//! Seeded wyhash (final version 3), and the quick hash of integers. Stored filters depend on every
//! value computed here.
//!
//! The wyhash crate is only the tests' oracle. Its hash does not inline into a kernel, which halves
//! the speed on short strings, and its secret depends on the target and on its features.

use core::fmt;

use super::KeySettings;
use super::secret::{self, Derivation, folded_product};

/// The multipliers of the quick hash. One folded product alone gives some strides of ids several
/// times the rate, which the second multiplier cures.
pub(crate) const QUICK: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xbf58_476d_1ce4_e5b9];

/// Turns keys into hashes. Filters with the same seed and key settings have the same hasher.
///
/// The exception is a seeded filter that the first release saved on a 32-bit target, or with the
/// wyhash crate's `mum32bit` feature. Take its [`hasher`](crate::Filter::hasher()) or its
/// [`plan`](crate::Filter::plan) to match it.
///
/// ```
/// use bloomline::{BlockedFilter, KeyHasher};
///
/// let mut filters = vec![BlockedFilter::new(100, 0.01)?; 3];
/// filters[1].insert("ada");
///
/// let hash = KeyHasher::default().hash("ada");
/// assert_eq!(filters.iter().position(|filter| filter.contains(&hash)), Some(1));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyHasher {
    seed: u64,
    /// The mixed seed XOR `secret[0]`, which is the state that wyhash starts from.
    pub(crate) start: u64,
    pub(crate) secret: [u64; 4],
    pub(crate) settings: KeySettings,
}

impl KeyHasher {
    /// The hasher for `seed`, with the default key settings. The default seed is 0.
    pub fn new(seed: u64) -> Self {
        Self::derived(seed, Derivation::STANDARD)
    }

    /// The hasher that a stored filter was made with, if this release has it.
    pub(crate) fn stored(seed: u64, fingerprint: u64) -> Option<Self> {
        Derivation::STORED
            .into_iter()
            .map(|derivation| Self::derived(seed, derivation))
            .find(|hasher| hasher.fingerprint() == fingerprint)
    }

    #[inline(always)]
    fn derived(seed: u64, derivation: Derivation) -> Self {
        // With wyhash's stock secret, some families of keys collide under every seed.
        let secret = match seed {
            0 => secret::DEFAULT,
            _ => derivation.secret(mix(seed)),
        };
        Self {
            seed,
            start: mix(seed) ^ secret[0],
            secret,
            settings: KeySettings::default(),
        }
    }

    /// The seed that it was made from.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// How it reads keys before it hashes them.
    pub fn key_settings(&self) -> KeySettings {
        self.settings
    }

    /// The hash of a fixed text. Store it beside bits that you keep yourself: a build that gives
    /// another fingerprint for the same seed would not find the keys.
    pub fn fingerprint(&self) -> u64 {
        // Long enough to pass through both of wyhash's loops.
        self.hash_bytes([*b"bloomline fingerprint "; 4].as_flattened())
    }

    #[inline]
    pub(super) fn id(&self) -> u64 {
        self.start ^ self.settings.hashing_bits()
    }

    #[inline(always)]
    pub(crate) fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        self.hash_bytes_after(0, bytes)
    }

    /// Hashes `bytes` with `previous` XORed into the seed, which is how compound keys chain.
    #[inline(always)]
    pub(crate) fn hash_bytes_after(&self, previous: u64, bytes: &[u8]) -> u64 {
        let [_, salt, ..] = self.secret;
        let mut state = self.start ^ previous;
        let (a, b) = if bytes.len() <= 16 {
            short_words(bytes)
        } else {
            state = self.absorb(state, bytes);
            words(&bytes[bytes.len() - 16..])
        };
        folded_product(
            salt ^ bytes.len() as u64,
            folded_product(a ^ salt, b ^ state),
        )
    }

    /// Mixes in each 16 bytes that have more after them, in three chains while there are 48.
    #[inline(always)]
    fn absorb(&self, mut state: u64, mut bytes: &[u8]) -> u64 {
        if bytes.len() > 48 {
            // The first stands apart, as the compiler follows the loop with a slow division.
            let mut chains = self.mix_stripe([state; 3], &mut bytes);
            while bytes.len() > 48 {
                chains = self.mix_stripe(chains, &mut bytes);
            }
            state = chains[0] ^ chains[1] ^ chains[2];
        }
        // Two are left at most, but the compiler would unroll a loop for many.
        if bytes.len() > 16 {
            state = mix_in(state, bytes, self.secret[1]);
            if bytes.len() > 32 {
                state = mix_in(state, &bytes[16..], self.secret[1]);
            }
        }
        state
    }

    /// Takes 48 bytes off the front of `bytes`.
    #[inline(always)]
    fn mix_stripe(&self, chains: [u64; 3], bytes: &mut &[u8]) -> [u64; 3] {
        let stripe = *bytes;
        *bytes = &stripe[48..];
        [
            mix_in(chains[0], stripe, self.secret[1]),
            mix_in(chains[1], &stripe[16..], self.secret[2]),
            mix_in(chains[2], &stripe[32..], self.secret[3]),
        ]
    }

    /// The quick hash where it applies, and otherwise `hash_bytes_after(high half, low half as 8
    /// bytes)`. Both are in the form that the kernels vectorize.
    #[inline(always)]
    pub(crate) fn hash_integer(&self, value: i128) -> u64 {
        if self.is_quick_for(value) {
            self.hash_quickly_by(folded_product, value)
        } else {
            self.hash_fully_by(folded_product, value)
        }
    }

    #[inline(always)]
    pub(crate) fn is_quick_for(&self, value: i128) -> bool {
        self.settings.quick_integers && fits_a_word(value)
    }

    /// The usual hash of an integer, where `fold` is a way to get `folded_product`.
    #[inline(always)]
    pub(crate) fn hash_fully_by(&self, fold: impl Fn(u64, u64) -> u64, value: i128) -> u64 {
        let (low, high) = (value as u64, (value >> 64) as u64);
        let mixed = fold(
            low.rotate_left(32) ^ self.secret[1],
            low ^ high ^ self.start,
        );
        fold(mixed, self.secret[1] ^ 8)
    }

    /// The quick hash of a value that fits a word. The secret sets -1 apart from `u64::MAX`.
    #[inline(always)]
    pub(crate) fn hash_quickly_by(&self, fold: impl Fn(u64, u64) -> u64, value: i128) -> u64 {
        let (low, sign) = (value as u64, (value >> 64) as u64);
        fold(low ^ self.start ^ (sign & self.secret[1]), QUICK[0]).wrapping_mul(QUICK[1])
    }
}

impl Default for KeyHasher {
    fn default() -> Self {
        Self::new(0)
    }
}

/// Leaves out the seed, which may be a secret.
impl fmt::Debug for KeyHasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyHasher")
            .field("key_settings", &self.settings)
            .finish_non_exhaustive()
    }
}

/// Whether a `u64` or an `i64` can hold `value`.
#[inline(always)]
pub(crate) fn fits_a_word(value: i128) -> bool {
    u64::try_from(value).is_ok() | i64::try_from(value).is_ok()
}

#[inline(always)]
fn mix_in(state: u64, bytes: &[u8], salt: u64) -> u64 {
    let (a, b) = words(bytes);
    folded_product(a ^ salt, b ^ state)
}

/// The first 16 bytes as two words.
#[inline(always)]
fn words(bytes: &[u8]) -> (u64, u64) {
    let both = u128::from_le_bytes(*bytes.first_chunk().expect("the caller has 16"));
    (both as u64, (both >> 64) as u64)
}

/// Up to 16 bytes as two words, by reads that may overlap.
#[inline(always)]
fn short_words(bytes: &[u8]) -> (u64, u64) {
    let len = bytes.len();
    let byte = |at: usize| u64::from(bytes[at]);
    match len {
        // One arm, since words and names fall on either side of 8 and 16 bytes at random.
        4.. => halves(bytes, len / 8 * 4),
        1.. => (byte(0) << 16 | byte(len / 2) << 8 | byte(len - 1), 0),
        0 => (0, 0),
    }
}

/// Four reads of four bytes: from each end, and `step` in from each end.
#[inline(always)]
fn halves(bytes: &[u8], step: usize) -> (u64, u64) {
    let half = |half: Option<&[u8; 4]>| {
        u64::from(u32::from_le_bytes(*half.expect("it is within the key")))
    };
    let (front, back) = (&bytes[step..], &bytes[..bytes.len() - step]);
    (
        half(bytes.first_chunk()) << 32 | half(front.first_chunk()),
        half(bytes.last_chunk()) << 32 | half(back.last_chunk()),
    )
}

/// One step of SplitMix64. Nearby wyhash seeds are not independent, so every seed goes through it.
pub(super) fn mix(seed: u64) -> u64 {
    let z = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_of_every_length_hash_as_wyhash_does() {
        let hasher = KeyHasher::new(7);
        let bytes: [u8; 300] = core::array::from_fn(|index| mix(index as u64) as u8);
        for len in 0..=bytes.len() {
            let expected = wyhash::final3::wyhash(&bytes[..len], mix(7) ^ 5, hasher.secret);
            assert_eq!(hasher.hash_bytes_after(5, &bytes[..len]), expected, "{len}");
        }
    }

    #[test]
    fn integers_hash_as_wyhash_does() {
        let hasher = KeyHasher::new(7);
        for value in [
            0,
            1,
            -1,
            1 << 32,
            i128::from(u64::MAX),
            i128::MIN,
            i128::MAX,
        ] {
            let (low, high) = (value as u64, (value >> 64) as u64);
            let expected = wyhash::final3::wyhash(&low.to_le_bytes(), mix(7) ^ high, hasher.secret);
            assert_eq!(hasher.hash_integer(value), expected, "{value}");
        }
    }
}
