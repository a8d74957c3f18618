//! From a seed to wyhash's four secret words.

/// The secret of seed 0 under every derivation. Deriving one takes microseconds.
pub(super) const DEFAULT: [u64; 4] = [
    0xa3b2_93ac_4b65_6c93,
    0x3a47_722b_c6a9_4ee1,
    0x4b2b_5593_e136_a6d1,
    0xc563_74cc_6ac5_8b69,
];

/// The bytes that have four bits set, in rising order.
const BALANCED_BYTES: [u8; 70] = {
    let (mut bytes, mut found, mut byte) = ([0; 70], 0, 0u8);
    while found < bytes.len() {
        if byte.count_ones() == 4 {
            bytes[found] = byte;
            found += 1;
        }
        byte += 1;
    }
    bytes
};

/// How the secret's random numbers are drawn: by which product, and which of its bits are kept.
#[derive(Clone, Copy)]
pub(super) struct Derivation(fn(u64, u64) -> u64, u64);

impl Derivation {
    /// That of every new filter, on every target.
    pub(super) const STANDARD: Self = Self(folded_product, u64::MAX);

    /// All that a stored filter can have. The first release left the secret to the wyhash crate,
    /// which keeps 32 bits on a 32-bit target, and has another product under its `mum32bit` feature.
    pub(super) const STORED: [Self; 4] = [
        Self::STANDARD,
        Self(folded_product, u32::MAX as u64),
        Self(product_without_carries, u64::MAX),
        Self(product_without_carries, u32::MAX as u64),
    ];

    /// Four odd words of balanced bytes, of which any two differ in half their bits.
    #[inline(always)]
    pub(super) fn secret(self, mut state: u64) -> [u64; 4] {
        let Self(product, kept_bits) = self;
        let mut next_byte = |_| {
            state = state.wrapping_add(0xa076_1d64_78bd_642f);
            let random = product(state, state ^ 0xe703_7ed1_a0b4_28db) & kept_bits;
            BALANCED_BYTES[(random % BALANCED_BYTES.len() as u64) as usize]
        };
        let (mut secret, mut settled) = ([0; 4], 0);
        while settled < secret.len() {
            let word = u64::from_le_bytes(core::array::from_fn(&mut next_byte));
            let is_apart = |earlier: &u64| (earlier ^ word).count_ones() == 32;
            if word % 2 == 1 && secret[..settled].iter().all(is_apart) {
                secret[settled] = word;
                settled += 1;
            }
        }
        secret
    }
}

fn product_without_carries(a: u64, b: u64) -> u64 {
    let digits = |word: u64| (word >> 32, word & 0xffff_ffff);
    let ((a_high, a_low), (b_high, b_low)) = (digits(a), digits(b));
    let cross = (a_high * b_low) ^ (a_low * b_high);
    (a_high * b_high) ^ (a_low * b_low) ^ cross.rotate_left(32)
}

#[inline(always)]
pub(crate) fn folded_product(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as u64 ^ product as u64
}

#[cfg(test)]
mod tests {
    use super::super::hash::mix;
    use super::*;

    #[test]
    fn the_default_secret_is_the_derived_one() {
        assert_eq!(DEFAULT, Derivation::STANDARD.secret(mix(0)));
    }

    #[test]
    fn secrets_are_those_of_the_wyhash_crate_on_this_target() {
        let derivation = Derivation::STORED[usize::from(cfg!(target_pointer_width = "32"))];
        for state in (0..100).map(mix) {
            assert_eq!(derivation.secret(state), wyhash::final3::make_secret(state));
        }
    }
}
