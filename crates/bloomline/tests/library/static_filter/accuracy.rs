//! The rate and the size.

use bloomline::{ClassicFilter, Error, Prehashed, StaticFilter};

use crate::kinds::assert_refused;
use crate::measure::{Findings, Keys, Rate, scramble};

/// Queries a filter of `count` keys until about `hits` absent ones have passed.
fn check_rates(count: u64, cases: &[(f64, f64)]) {
    let mut findings = Findings::of::<StaticFilter>();
    for &(asked, hits) in cases {
        let filter = StaticFilter::from_keys(0..count, asked).unwrap();
        assert_eq!(Keys::Sequential.found(&filter, 0..count), count);
        let rate = Keys::Sequential.rate(&filter, count, (hits / asked) as u64);
        let (model, health) = (filter.plan().fpp(), filter.health().fpp);
        let holds = model <= asked && health == model && rate.is_at_most(asked);
        findings.check(
            holds && rate.is_near(model, 0.02),
            format!("{count} at {asked:e}: measured {rate}, model {model:.3e}"),
        );
    }
}

#[test]
fn every_rate_holds() {
    let cases = [
        (0.9, 1e5),
        (0.3, 1e5),
        (1e-2, 3e4),
        (3e-3, 1e4),
        (1e-4, 2e3),
    ];
    check_rates(140_000, &cases);
}

#[test]
#[ignore = "slow: billions of queries"]
fn slow_a_million_keys_hold_every_rate() {
    check_rates(
        1_000_000,
        &[(1e-2, 1e6), (1e-3, 1e5), (1e-5, 4e3), (1e-6, 2e3)],
    );
}

#[test]
fn tiny_filters_hold_the_rate_on_average() {
    for count in [1, 10, 100, 1000] {
        let rate = Rate::mean_of((0..100).map(|seed| {
            let mut keys = StaticFilter::builder(0).fpp(0.01).seed(seed).collector();
            keys.extend(0..count);
            (Keys::Sequential.rate(&keys.build().unwrap(), count, 10_000)).mean
        }));
        assert!(rate.is_at_most(0.01), "{count}: {rate}");
    }
}

#[test]
fn patterned_hashes_keep_the_rate_and_the_size() {
    let patterns: [fn(u64) -> u64; 4] = [|i| i, |i| i << 40, |i| !i, u64::reverse_bits];
    for pattern in patterns {
        let keys = |range: std::ops::Range<u64>| range.map(move |i| Prehashed(pattern(i)));
        let filter = StaticFilter::from_keys(keys(0..200_000), 1e-3).unwrap();
        assert!(
            filter
                .contains_each(keys(0..200_000))
                .all(|(_, found)| found)
        );
        assert!(over_the_bound(&filter, 1e-3) <= 1.03);
        let rate = Rate::mean_of((1..=20).map(|run| {
            let absent = filter.contains_each(keys(run * 200_000..run * 200_000 + 100_000));
            absent.filter(|&(_, found)| found).count() as f64 / 1e5
        }));
        assert!(rate.is_at_most(1e-3), "{rate}");
    }
}

fn over_the_bound(filter: &StaticFilter, fpp: f64) -> f64 {
    8.0 * filter.to_bytes().len() as f64 / (filter.capacity() as f64 * -fpp.log2())
}

fn of_random_keys(count: u64, fpp: f64, seed: u64) -> StaticFilter {
    let hashes = (0..count).map(|index| Prehashed(scramble(seed << 32 | index)));
    StaticFilter::from_keys(hashes, fpp).unwrap()
}

/// The first two are where a share of narrow groups is furthest from the bound.
const RATES: [f64; 7] = [0.01, 0.0056, 0.0078125, 0.00390625, 1e-3, 1e-6, 1e-9];

fn check_sizes(counts: &[u64], seeds: u64) {
    for (&count, fpp) in counts
        .iter()
        .flat_map(|count| RATES.map(|fpp| (count, fpp)))
    {
        let planned = StaticFilter::builder(count).fpp(fpp).plan().unwrap();
        for filter in (0..seeds).map(|seed| of_random_keys(count, fpp, seed)) {
            let over = over_the_bound(&filter, fpp);
            assert!(over <= 1.03, "{count} at {fpp}: {over}");
            let of_plan = filter.size_in_bytes() as f64 / planned.size_in_bytes() as f64;
            assert!(
                (0.99..1.002).contains(&of_plan),
                "{count} at {fpp}: {of_plan}"
            );
        }
    }
}

#[test]
fn a_file_is_within_three_percent_of_the_bound() {
    check_sizes(&[100_000, 135_000], 1);
}

#[test]
#[ignore = "slow: thousands of filters"]
fn slow_every_file_is_within_three_percent_of_the_bound() {
    check_sizes(&[100_000], 300);
    check_sizes(&[135_000, 524_288, 524_289, 3_000_000], 3);
}

#[test]
fn a_file_is_smaller_than_a_classic_one_from_a_thousand_keys() {
    for (count, fpp) in [1000, 1023, 4096, 4097]
        .into_iter()
        .flat_map(|n| RATES.map(|p| (n, p)))
    {
        let classic = ClassicFilter::new(count, fpp).unwrap().to_bytes().len();
        for seed in 0..5 {
            let ours = of_random_keys(count, fpp, seed).to_bytes().len();
            assert!(ours < classic, "{count} at {fpp}: {ours} against {classic}");
        }
    }
}

#[test]
fn equal_hashes_count_towards_the_rate() {
    let plan = |fpp| StaticFilter::builder(1_000_000_000).fpp(fpp).plan();
    let floor = 1e9 / 2f64.powi(64);
    for fpp in [0.01, 1e-6, 1e-9, 1.1 * floor] {
        let plan = plan(fpp).unwrap();
        assert!(plan.fpp() <= fpp && plan.bits_per_key() >= -(fpp - floor).log2());
    }
    assert!(plan(1e-9).unwrap().bits_per_key() <= 1.03 * -1e-9f64.log2());
    assert!(matches!(plan(floor), Err(Error::FppOutOfReach { .. })));
    assert_refused(StaticFilter::from_keys(0..1000, 1e-17), "out of reach");
}

#[test]
fn a_size_can_stand_for_the_rate() {
    let builder = StaticFilter::builder(100_000);
    for builder in [builder.clone().bits_per_key(12.0), builder.memory(150_000)] {
        let mut keys = builder.collector();
        keys.extend(0..100_000);
        let filter = keys.build().unwrap();
        assert!((148_500..=150_016).contains(&filter.size_in_bytes()));
        assert!(filter.plan().fpp() < 2f64.powf(-11.7));
    }
    assert_refused(StaticFilter::builder(100_000).memory(64).plan(), "memory");
    assert_refused(StaticFilter::builder(100_000).k(7).plan(), "k");
}
