//! From what was asked to the fingerprint's width, and from a number of keys to the size of a layer.

use libm::{ceil, exp2, ldexp};

use super::layout::{GROUP, LAYERS, Layout};
use crate::kind::sizing::{
    Model, Request, Shape, Target, blocks_for_bits_per_key, blocks_within, checked_fpp,
    equal_hash_rate,
};
use crate::simd::Block;
use crate::{Error, FilterKind};

/// Its rate is that of a layer with no narrow groups.
pub(super) const MODEL: Model = Model {
    kind: FilterKind::Static,
    max_k: u64::BITS,
    k_range: "from 1 to 64",
    margin: 1.0,
    fewest_keys_per_block: 1,
    fallback: None,
    rate: |k, _, _| Width::whole(k).rate(),
};

/// For so few keys, spare slots cost less than another layer does.
pub(super) const FEW: u64 = 4096;

/// A layer's slots for each key, and a little over the share of keys that it then bumps.
///
/// At 0.99, 0.6% of the slots stay empty. A small filter needs that room for its header and padding,
/// and at 0.98 it loses only 0.3%. More bumps would slow lookups.
fn load(keys: u64) -> (f64, f64) {
    match keys {
        0..=FEW => (1.0, 0.0),
        _ if keys <= 500_000 => (0.98, 0.025),
        _ => (0.99, 0.0175),
    }
}

/// The bits in a fingerprint: `k`, less one in a share of the first layer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Width {
    pub(super) k: u32,
    pub(super) narrow: f64,
}

impl Width {
    pub(super) fn new(request: Request) -> Result<Self, Error> {
        let capacity = request.capacity;
        MODEL.check(Shape::new(capacity, 1, 1))?;
        if request.k.is_some() {
            return Err(Error::Unsupported {
                kind: FilterKind::Static,
                operation: "have a fixed k, only an fpp",
                alternative: FilterKind::Blocked,
            });
        }
        match request.target {
            Target::Fpp(fpp) => {
                let floor = equal_hash_rate(capacity as f64);
                let rate = (checked_fpp(fpp)? - floor).next_down();
                Self::for_rate(rate).ok_or(Error::FppOutOfReach {
                    kind: FilterKind::Static,
                    lowest: floor + Self::whole(u64::BITS).rate(),
                    alternative: None,
                })
            }
            Target::BitsPerKey(bits) => {
                Self::within(capacity, blocks_for_bits_per_key(capacity, bits)?)
            }
            Target::Memory(bytes) => Self::within(capacity, blocks_within(bytes)?),
        }
    }

    /// The most with which so many keys are expected to fit in `blocks`.
    fn within(keys: u64, blocks: u64) -> Result<Self, Error> {
        let fits = |bits: f64| {
            let width = Self::for_rate(exp2(-bits))?;
            (width.expected_blocks(keys).ok()? <= blocks).then_some(width)
        };
        let (mut most, mut too_many) = (1.0f64, 64.0);
        for _ in 0..40 {
            let middle = most.midpoint(too_many);
            match fits(middle) {
                Some(_) => most = middle,
                None => too_many = middle,
            }
        }
        let expected = "enough for a little over one bit a key";
        fits(most).ok_or_else(|| Error::invalid("memory", expected, blocks * Block::BYTES))
    }

    /// The least that keeps to `rate`, if any does.
    fn for_rate(rate: f64) -> Option<Self> {
        let k = (1..=u64::BITS).find(|&k| Self::whole(k).rate() <= rate)?;
        let narrow = rate / Self::whole(k).rate() - 1.0;
        Some(Self { k, narrow })
    }

    pub(super) fn whole(k: u32) -> Self {
        Self { k, narrow: 0.0 }
    }

    /// The chance that a key with a hash of its own passes. It is a little high, as the keys that a
    /// narrow group bumps get all `k` bits.
    pub(super) fn rate(self) -> f64 {
        ldexp(1.0 + self.narrow, -self.k.cast_signed())
    }

    /// The layer for so many keys, with `spare` groups more than usual.
    pub(super) fn layout(self, keys: u64, spare: u64) -> Result<Layout, Error> {
        let groups = ((keys as f64 * load(keys).0) as u64 / GROUP as u64).max(1) + spare;
        let narrow = ((groups as f64 * self.narrow) as u64).min(groups - 1);
        Layout::new(groups, self.k, narrow).ok_or(Error::OutOfMemory {
            bytes: (keys / 8).saturating_mul(self.k.into()),
        })
    }

    /// About the blocks that so many keys take in all layers. It errs on the high side.
    pub(super) fn expected_blocks(mut self, mut keys: u64) -> Result<u64, Error> {
        let mut blocks = 0;
        for _ in 0..LAYERS {
            if keys <= FEW {
                return Ok(blocks + self.layout(keys, 1 + keys / 400)?.blocks());
            }
            blocks += self.layout(keys, 0)?.blocks();
            (self, keys) = (Self::whole(self.k), ceil(keys as f64 * load(keys).1) as u64);
        }
        Ok(blocks + (8 * keys).div_ceil(Block::BYTES))
    }
}
