//! From what the user asked for to a block count and a k, by way of a false-positive model.
//!
//! The arithmetic goes through `libm`, so that every platform picks the same shape.

use core::iter::successors;

use crate::simd::Block;
use crate::{Error, FilterKind};

/// The most blocks in one array: 256 TiB, all that a 48-bit address reaches.
const MAX_BLOCKS: u64 = 1 << 42;
const TOO_LARGE: &str = "small enough for the filter to fit in 256 TiB";

/// The dimensions of one array of blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) capacity: u64,
    pub(crate) k: u32,
    pub(crate) blocks: u64,
    /// The header's number for where a key's bits go. Only a blocked filter has a second.
    pub(crate) layout: u32,
}

impl Shape {
    /// In layout 1.
    pub(crate) fn new(capacity: u64, k: u32, blocks: u64) -> Self {
        Self {
            capacity,
            k,
            blocks,
            layout: 1,
        }
    }

    pub(crate) fn size_in_bytes(&self) -> u64 {
        self.blocks * Block::BYTES
    }
}

/// What decides an array's size.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    Fpp(f64),
    BitsPerKey(f64),
    Memory(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub(crate) capacity: u64,
    pub(crate) target: Target,
    pub(crate) k: Option<u32>,
    pub(crate) layout: Option<u32>,
    pub(crate) quick_integers: bool,
}

/// How one layout's rate depends on its shape.
pub(crate) struct Model {
    pub(crate) kind: FilterKind,
    pub(crate) max_k: u32,
    pub(crate) k_range: &'static str,
    /// Sizing aims this factor below the requested rate, to cover what the model leaves out.
    pub(crate) margin: f64,
    /// A rate that needs more memory than this is refused, as another layout is the better answer.
    pub(crate) fewest_keys_per_block: u64,
    /// The layout to suggest for a rate that this one cannot reach.
    pub(crate) fallback: Option<&'static Model>,
    /// The expected rate with so many keys, if no two had the same hash.
    pub(crate) rate: fn(k: u32, blocks: f64, keys: f64) -> f64,
}

impl Model {
    pub(crate) fn fpp(&self, shape: Shape, keys: u64) -> f64 {
        if keys == 0 {
            return 0.0;
        }
        let rate = (self.rate)(shape.k, shape.blocks as f64, keys as f64);
        (rate + equal_hash_rate(keys as f64)).min(1.0)
    }

    pub(crate) fn size(&self, request: Request) -> Result<Shape, Error> {
        self.check(Shape::new(request.capacity, request.k.unwrap_or(1), 1))?;
        let blocks = match request.target {
            Target::Fpp(fpp) => self.fewest_blocks(request, checked_fpp(fpp)?)?,
            Target::BitsPerKey(bits) => blocks_for_bits_per_key(request.capacity, bits)?,
            Target::Memory(bytes) => blocks_within(bytes)?,
        };
        Ok(self.best_shape(request, blocks).0)
    }

    /// Refuses a shape that no constructor would make.
    pub(crate) fn check(&self, shape: Shape) -> Result<(), Error> {
        if shape.capacity == 0 {
            Err(Error::invalid("capacity", "at least 1", shape.capacity))
        } else if !(1..=self.max_k).contains(&shape.k) {
            Err(Error::invalid("k", self.k_range, shape.k))
        } else if !(1..=MAX_BLOCKS).contains(&shape.blocks) {
            let expected = "from 1 to 2^42";
            Err(Error::invalid("the block count", expected, shape.blocks))
        } else {
            Ok(())
        }
    }

    fn fewest_blocks(&self, request: Request, fpp: f64) -> Result<u64, Error> {
        let rate_with = |blocks| self.with_margin(self.best_shape(request, blocks).1);
        let most_blocks =
            |model: &Self| (request.capacity.div_ceil(model.fewest_keys_per_block)).min(MAX_BLOCKS);
        let enough = most_blocks(self);
        let lowest = rate_with(enough);
        if lowest > fpp && enough == MAX_BLOCKS {
            return Err(Error::invalid("capacity", TOO_LARGE, request.capacity));
        }
        if lowest > fpp {
            // With a free choice of k, the last layout may itself reach the rate.
            let mut others = successors(self.fallback.or(Some(self)), |model| model.fallback);
            let free = Request { k: None, ..request };
            let alternative =
                others.find(|model| model.best_shape(free, most_blocks(model)).1 <= fpp);
            let alternative = alternative.map(|model| model.kind);
            return Err(Error::FppOutOfReach {
                kind: self.kind,
                lowest,
                alternative,
            });
        }
        Ok(least(0, enough, |blocks| rate_with(blocks) <= fpp))
    }

    /// The lowest rate for which sizing would find `shape` enough.
    pub(crate) fn promised_fpp(&self, shape: Shape) -> f64 {
        self.with_margin(self.fpp(shape, shape.capacity))
    }

    /// The margin fades as the rate nears 1, which it must not pass.
    fn with_margin(&self, rate: f64) -> f64 {
        rate * (self.margin + (1.0 - self.margin) * rate)
    }

    /// The shape with the requested k, or else the k that gives the lowest rate, and that rate.
    fn best_shape(&self, request: Request, blocks: u64) -> (Shape, f64) {
        let with_k = |k| {
            let shape = Shape::new(request.capacity, k, blocks);
            (shape, self.fpp(shape, shape.capacity))
        };
        if let Some(k) = request.k {
            return with_k(k);
        }
        // The rate falls with k and then rises.
        let mut best = with_k(1);
        for next in (2..=self.max_k).map(with_k) {
            if next.1 >= best.1 {
                break;
            }
            best = next;
        }
        best
    }
}

/// The least count that `will_do`, between one that will not and one that will.
pub(super) fn least(mut too_few: u64, mut enough: u64, will_do: impl Fn(u64) -> bool) -> u64 {
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if will_do(middle) {
            enough = middle
        } else {
            too_few = middle
        }
    }
    enough
}

pub(crate) fn checked_fpp(fpp: f64) -> Result<f64, Error> {
    if fpp > 0.0 && fpp < 1.0 {
        Ok(fpp)
    } else {
        Err(Error::invalid("fpp", "greater than 0 and less than 1", fpp))
    }
}

/// The chance that an absent key has the very hash of one of `keys` others.
pub(crate) fn equal_hash_rate(keys: f64) -> f64 {
    keys / u64::MAX as f64
}

pub(super) fn blocks_for_bits_per_key(capacity: u64, bits: f64) -> Result<u64, Error> {
    if !(bits > 0.0 && bits.is_finite()) {
        let expected = "a finite number greater than 0";
        return Err(Error::invalid("bits_per_key", expected, bits));
    }
    let all = capacity as f64 * bits;
    let blocks = libm::ceil(all / Block::BITS as f64);
    if blocks > MAX_BLOCKS as f64 {
        let name = "capacity times bits_per_key";
        return Err(Error::invalid(name, TOO_LARGE, all));
    }
    Ok((blocks as u64).max(1))
}

pub(super) fn blocks_within(bytes: u64) -> Result<u64, Error> {
    match bytes / Block::BYTES {
        blocks @ 1..=MAX_BLOCKS => Ok(blocks),
        _ => Err(Error::invalid("memory", "from 64 bytes to 256 TiB", bytes)),
    }
}
