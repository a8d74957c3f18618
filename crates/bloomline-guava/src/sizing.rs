//! Guava's way to choose a filter's k and size.

use std::f64::consts::LN_2;
use std::num::NonZeroU8;

use crate::plan::MAX_WORDS;
use crate::{Error, Plan, Strategy};

impl Plan {
    /// Sizes a filter as `BloomFilter.create` does in Guava 33.6.0. A capacity of 0 counts as 1.
    ///
    /// # Errors
    ///
    /// Refuses what Guava refuses: an `fpp` outside (0, 1), or one that needs a k over 255,
    /// and a size of no bits or of more than 2^31 - 1 words.
    pub fn new(capacity: u64, fpp: f64) -> Result<Self, Error> {
        if !(fpp > 0.0 && fpp < 1.0) {
            return Err(Error::InvalidFpp { fpp });
        }
        // Guava's order of operations: any other could round differently.
        let bits = (-(capacity.max(1) as f64) * fpp.ln() / (LN_2 * LN_2)) as u64;
        let k = (-fpp.ln() / LN_2).round().max(1.0) as u32;

        let k = checked_k(k).map_err(|_| Error::FppTooSmall { fpp })?;
        match bits.div_ceil(64) {
            0 => Err(Error::NoBits { capacity, fpp }),
            words @ 1..=MAX_WORDS => Ok(Self {
                strategy: Strategy::default(),
                k,
                words: words as u32,
            }),
            _ => Err(Error::TooLarge { capacity, fpp }),
        }
    }

    /// Replaces k. Guava 33.3.1 and older choose a k one lower for a few inputs, most of them tiny,
    /// and filters merge only if their k is the same.
    ///
    /// # Errors
    ///
    /// Refuses a `k` outside 1 to 255.
    pub fn with_k(self, k: u32) -> Result<Self, Error> {
        checked_k(k).map(|k| Self { k, ..self })
    }
}

pub(crate) fn checked_k(k: u32) -> Result<NonZeroU8, Error> {
    let byte = u8::try_from(k).ok();
    byte.and_then(NonZeroU8::new).ok_or(Error::InvalidK { k })
}
