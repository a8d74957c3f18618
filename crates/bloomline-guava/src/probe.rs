//! A key's digest to its bit positions.

use crate::{Digest, Plan, Strategy};

/// Double hashing: a key's positions come from an arithmetic sequence.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sequence {
    term: u64,
    step: u64,
}

/// Turns digests into the positions of one plan.
#[derive(Clone, Copy)]
pub(crate) struct Prober {
    strategy: Strategy,
    bits: Modulus,
}

impl Prober {
    pub(crate) fn new(plan: Plan) -> Self {
        Self {
            strategy: plan.strategy,
            bits: Modulus::new(plan.bits()),
        }
    }

    #[inline]
    pub(crate) fn start(self, Digest { low, high }: Digest) -> Sequence {
        let (term, step) = match self.strategy {
            // This one takes both of its hashes from the low half, and starts one step in.
            Strategy::Mitz32 => (low.wrapping_add(low >> 32), low >> 32),
            Strategy::Mitz64 => (low, high),
        };
        Sequence { term, step }
    }

    /// Takes the next position from `sequence`.
    #[inline]
    pub(crate) fn advance(self, sequence: &mut Sequence) -> u64 {
        let term = sequence.term;
        sequence.term = term.wrapping_add(sequence.step);
        // Java has no unsigned numbers, and each strategy has its own way to drop the sign.
        self.bits.remainder(match self.strategy {
            Strategy::Mitz32 => (term as i32).max(!(term as i32)) as u64,
            Strategy::Mitz64 => term & i64::MAX as u64,
        })
    }
}

/// Exact remainders of numbers below 2^63, for two multiplications in place of a division.
///
/// With `2^shift < divisor <= 2^(shift + 1)`, the reciprocal is `2^(64 + shift) / divisor` rounded
/// up, which fits in 64 bits. Rounding adds less than `2^63 / 2^(64 + shift) <= 1 / divisor` to a
/// quotient, too little to reach the next whole number.
#[derive(Clone, Copy)]
struct Modulus {
    divisor: u64,
    reciprocal: u64,
    shift: u32,
}

impl Modulus {
    fn new(divisor: u64) -> Self {
        let shift = (divisor - 1).ilog2();
        let reciprocal = (1_u128 << (64 + shift)).div_ceil(divisor.into()) as u64;
        Self {
            divisor,
            reciprocal,
            shift,
        }
    }

    #[inline]
    fn remainder(self, number: u64) -> u64 {
        let high = ((u128::from(number) * u128::from(self.reciprocal)) >> 64) as u64;
        number - (high >> self.shift) * self.divisor
    }
}

#[cfg(test)]
mod tests {
    use super::Modulus;
    use crate::plan::MAX_WORDS;

    #[test]
    fn remainder_is_exact_where_rounding_matters_most() {
        const LARGEST: u64 = i64::MAX as u64;
        let near_powers_of_two = (1..31).flat_map(|e| [(1 << e) - 1, 1 << e, (1 << e) + 1]);
        let spread = (1..=MAX_WORDS).rev().step_by(65_521);

        for words in (1..5_000).chain(near_powers_of_two).chain(spread) {
            let divisor = words * 64;
            let modulus = Modulus::new(divisor);
            let last_multiple = LARGEST - LARGEST % divisor;
            for number in [
                0,
                divisor - 1,
                divisor,
                last_multiple - 1,
                last_multiple,
                LARGEST,
            ] {
                assert_eq!(
                    modulus.remainder(number),
                    number % divisor,
                    "{number} % {divisor}"
                );
            }
        }
    }
}
