//! A table must be large enough twice over: for the rate, and for every key to find a slot.

use core::ops::RangeInclusive;

use libm::{erfc, expm1, log1p, pow, sqrt};

use super::table::{Bits, REGION, SLOTS, Table, buckets_in};
use crate::kind::sizing::{blocks_for_bits_per_key, blocks_within, least};
use crate::kind::{Blocked, Cells, Model, Request, Shape, Target};
use crate::simd::Block;
use crate::{Error, FilterKind, Health};

/// With fewer bits, nine keys of a large filter could have the same fingerprint and buckets. With
/// more, two slots would not always lie within eight bytes.
const K: RangeInclusive<u32> = 8..=30;

/// The chance that a filter refuses a key on its way to its capacity, if they are distinct.
const REFUSALS: f64 = 1e-10;

/// The share of the slots that the capacity may take. More would fit, but inserts slow down sharply.
const MOST_LOAD: f64 = 0.915;

pub(super) const MODEL: Model = Model {
    kind: FilterKind::Cuckoo,
    max_k: *K.end(),
    k_range: "from 8 to 30",
    margin: 1.01,
    // That is a bucket for each key, at the largest k.
    fewest_keys_per_block: 4,
    fallback: Some(&Blocked::MODEL),
    rate,
};

/// A query passes if any key has its fingerprint and its pair of buckets.
fn rate(k: u32, blocks: f64, keys: f64) -> f64 {
    let places = buckets_in(blocks as u64, k) as f64 / 2.0 * fingerprints(k);
    -expm1(keys * log1p(-1.0 / places))
}

fn fingerprints(k: u32) -> f64 {
    f64::from((1u32 << k) - 1)
}

pub(super) fn check_k(k: u32) -> Result<(), Error> {
    let refusal = || Error::invalid("k", MODEL.k_range, k);
    K.contains(&k).then_some(()).ok_or_else(refusal)
}

/// The smallest shape that will do, and of those the one with the longest fingerprints.
pub(super) fn size(request: Request) -> Result<Shape, Error> {
    let ks = request.k.map_or(K, |k| k..=k);
    let shapes = ks.rev().map(|k| size_with(request, k));
    let best = shapes.min_by_key(|shape| shape.as_ref().map_or(u64::MAX, |shape| shape.blocks));
    let best = best.expect("there is a k")?;
    let allowed = match request.target {
        Target::Fpp(_) => return Ok(best),
        Target::BitsPerKey(bits) => blocks_for_bits_per_key(request.capacity, bits)?,
        Target::Memory(bytes) => blocks_within(bytes)?,
    };
    if best.blocks > allowed {
        let (given, needed) = (allowed * Block::BYTES, best.size_in_bytes());
        let given = format_args!("{given} bytes, where it needs {needed}");
        let expected = "enough for a slot for each key";
        return Err(Error::invalid("a cuckoo filter's memory", expected, given));
    }
    Ok(best)
}

/// The shape that the request gives, enlarged until its keys fit.
fn size_with(mut request: Request, k: u32) -> Result<Shape, Error> {
    check_k(k)?;
    request.k = Some(k);
    let mut shape = MODEL.size(request)?;
    let fits = |blocks| {
        let (buckets, keys) = (buckets_in(blocks, k), request.capacity);
        let is_light = keys as f64 <= MOST_LOAD * (SLOTS * buckets) as f64;
        is_light && refusal_chance(buckets, k, keys) <= REFUSALS
    };
    // Far past the most that is allowed, and short of where a count of bits would overflow.
    shape.blocks = least(shape.blocks - 1, 1 << 50, fits);
    MODEL.check(shape).map(|()| shape)
}

/// A bound on the chance that one of so many distinct keys is refused, as they fill an empty table.
fn refusal_chance(buckets: u64, k: u32, keys: u64) -> f64 {
    if keys <= 2 * SLOTS {
        return 0.0;
    }
    let regions = (buckets / REGION).max(1) as f64;
    let len = if regions > 1.0 { REGION } else { buckets } as f64;
    let share = len / buckets as f64;
    regions * (overflow(len, share, keys as f64) + crowded_pair(len, k, keys as f64 * share))
}

/// The chance that a region of `len` buckets, which gets a `share` of the keys, gets more than a search
/// finds room for. Both numbers are taken as normal, and the second errs on the safe side of what
/// overfilled tables show.
fn overflow(len: f64, share: f64, keys: f64) -> f64 {
    const FULLEST: f64 = 0.965;
    const VARIANCE_A_SLOT: f64 = 0.25;

    let slots = SLOTS as f64 * len;
    let variance = keys * share * (1.0 - share) + VARIANCE_A_SLOT * slots;
    erfc((FULLEST * slots - keys * share) / sqrt(2.0 * variance)) / 2.0
}

/// The expected pairs of buckets that nine of a region's `keys` share. Small tables fail this way.
fn crowded_pair(len: f64, k: u32, keys: f64) -> f64 {
    // Stirling's numbers of the second kind: the ways to split nine keys among 1 to 9 fingerprints.
    const SPLITS: [f64; 9] = [1., 255., 3025., 7770., 6951., 2646., 462., 36., 1.];

    let (half, prints) = (len / 2.0, fingerprints(k));
    let nines: f64 = (0..9)
        .map(|i| (keys - f64::from(i)) / f64::from(i + 1))
        .product();
    // So many fingerprints lead from one given bucket to another, on average.
    let leading = prints / half;
    let ways = (SPLITS.iter().rev()).fold(0.0, |sum, splits| (sum + splits) * leading);
    half * half * nines * ways / pow(half * prints, 9.0)
}

pub(super) fn health(table: &Table, bits: &impl Bits) -> Health {
    let keys = table
        .regions()
        .map(|region| table.count(bits, region))
        .sum();
    Health {
        fill_ratio: keys as f64 / (SLOTS * table.buckets) as f64,
        estimated_keys: keys,
        fpp: MODEL.fpp(table.shape, keys),
        over_capacity: keys > table.shape.capacity,
        // It refuses keys long before either could happen.
        saturated: false,
        uneven: false,
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::kind::{Build, Cuckoo, Insert};
    use crate::{Kernel, Key, KeyHasher};

    /// The distinct keys that each of so many tables takes before its first refusal, fewest first.
    fn overfill(shape: Shape, tables: u64) -> Vec<u64> {
        let (hasher, kernel) = (KeyHasher::default(), Kernel::detect());
        let mut hashes = (0u64..).map(|key| key.hash_key(&hasher));
        let mut taken = Vec::from_iter((0..tables).map(|_| {
            let mut table = Cuckoo::create(shape, ()).unwrap();
            let fits = |&hash: &u64| table.insert_one::<()>(kernel, hash).is_ok();
            hashes.by_ref().take_while(fits).count() as u64
        }));
        taken.sort_unstable();
        taken
    }

    fn check_the_model(effort: u64) {
        let sizes = [(1, 10), (2, 10), (6, 10), (16, 8), (320, 10), (7700, 10)];
        for (blocks, k) in sizes {
            let (capacity, tables) = (1, (effort / blocks).max(2));
            let taken = overfill(Shape::new(capacity, k, blocks), tables);
            let buckets = buckets_in(blocks, k);
            for refused in core::iter::successors(Some(1), |count| Some(count * 10)) {
                let Some(keys) = taken.get(refused - 1).map(|taken| taken + 1) else {
                    break;
                };
                let bound = refusal_chance(buckets, k, keys) * tables as f64;
                let finding = std::format!(
                    "{buckets} buckets, {keys} keys: {refused} of {tables} refuse, bound {bound:.1}"
                );
                std::println!("{finding}");
                // Most refuse where the bound is near 1, and no longer says anything.
                let is_rare = 2 * refused as u64 <= tables;
                assert!(
                    !is_rare || refused as f64 <= bound + 4.0 * sqrt(bound),
                    "{finding}"
                );
            }
        }
    }

    #[test]
    fn overfilled_tables_refuse_no_sooner_than_the_model_says() {
        check_the_model(10_000);
    }

    #[test]
    #[ignore = "slow: fills two million tables"]
    fn slow_rare_refusals_are_within_the_model() {
        check_the_model(1_000_000);
    }
}
