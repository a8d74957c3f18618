//! The rates of the two layouts, and the choice between them.

use libm::{expm1, log1p};

use super::super::lanes::{self, chance_of_all_set};
use super::super::{Cells, Census, Classic, Model, Request, Shape, Target};
use crate::simd::{Block, LANES, PICKS};
use crate::{Error, FilterKind, Health};

pub(super) const ROWS: Model = Model {
    kind: FilterKind::Blocked,
    max_k: LANES as u32,
    k_range: "from 1 to 16",
    // There are 256 rows where the model has every choice of k lanes.
    margin: 1.02,
    fewest_keys_per_block: 1,
    fallback: Some(&Classic::MODEL),
    rate: lanes::rate::<32>,
};

/// The model is exact. Its margin is for the luck of one filter, and of one pattern of keys.
pub(super) const HALVES: Model = Model {
    rate: |_, blocks, keys| {
        let hits = |bits| -expm1(f64::from(bits) * log1p(-1.0 / CHOICES)) / blocks;
        chance_of_all_set(K, keys, hits)
    },
    ..ROWS
};

/// The k of layout 2, and the bits that each of its picks chooses from.
const K: u32 = PICKS as u32;
const CHOICES: f64 = (Block::BITS / K as u64) as f64;

/// Layout 2 is faster, so it is taken where it needs at most this many times the memory.
const ALLOWANCE: f64 = 1.03;

/// The quick hash leaves some of the pattern of ids in its low bits, and so in a key's first picks.
/// Over hundreds of keys that evens out, but in one block some strides have 1.45 times the rate.
const FEWEST_QUICK_KEYS: u64 = 1000;

pub(super) fn size(request: Request) -> Result<Shape, Error> {
    let in_halves = || {
        check_k(request.k.unwrap_or(K))?;
        let k = Some(K);
        let shape = HALVES.size(Request { k, ..request })?;
        Ok(Shape { layout: 2, ..shape })
    };
    match request.layout {
        None if request.quick_integers && request.capacity < FEWEST_QUICK_KEYS => {
            return ROWS.size(request);
        }
        None => {}
        Some(2) => return in_halves(),
        Some(_) => return ROWS.size(request),
    }
    let rows = ROWS.size(request)?;
    let allowed = rows.blocks as f64 * ALLOWANCE;
    let is_worth_it = |halves: &Shape| match request.target {
        Target::Fpp(_) => halves.blocks as f64 <= allowed,
        // The memory is fixed, so ask whether that much more would make up for the rate.
        _ => (HALVES.rate)(K, allowed, rows.capacity as f64) < ROWS.fpp(rows, rows.capacity),
    };
    Ok(in_halves().ok().filter(is_worth_it).unwrap_or(rows))
}

pub(super) fn check_k(k: u32) -> Result<(), Error> {
    if k == K {
        Ok(())
    } else {
        Err(Error::invalid("k", "8 in layout 2", k))
    }
}

/// Whether some request gives `new` by default, and `old` in layout 1.
pub(crate) fn is_same_request(old: Shape, new: Shape) -> bool {
    // If any rate gives both, the lowest that both deliver does.
    let fpp = f64::max(ROWS.promised_fpp(old), HALVES.promised_fpp(new));
    let gives_both = |target, k| {
        let request = |layout| Request {
            capacity: new.capacity,
            target,
            k,
            layout,
            quick_integers: false,
        };
        size(request(Some(1))).ok() == Some(old) && size(request(None)).ok() == Some(new)
    };
    let targets = [Target::Fpp(fpp), Target::Memory(new.size_in_bytes())];
    (targets.into_iter()).any(|target| gives_both(target, None) || gives_both(target, Some(K)))
}

pub(super) fn health_of_halves(shape: Shape, block: impl Fn(usize) -> Block) -> Health {
    let census = Census::take(shape.blocks, Block::BITS, &block);
    let fpp = census.mean_over_queries(shape, |index| {
        let block = block(index);
        let set = block.lanes().map(u32::count_ones);
        let fill = |pick| f64::from(set[pick] + set[pick + PICKS]) / CHOICES;
        [(block.count_ones(), (0..PICKS).map(fill).product())]
    });
    Health::new(&census, shape, census.keys(K), fpp)
}
