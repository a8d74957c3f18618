//! What filters cost, and the arguments that they refuse.

use bloomline::kind::Kind;
use bloomline::{BlockedFilter, ClassicFilter, CompactFilter, CountingFilter};

use crate::kinds::{assert_refused, builder, empty};

test_kinds!(all: bad_arguments_are_named, vast_sizes_are_errors, loose_rates_still_filter, a_plan_is_what_gets_built);
test_kinds!([blocked word classic compact counting concurrent rotating]: size_can_be_given_directly);
test_kinds!(fixed: a_tighter_rate_never_takes_less_memory);

#[test]
fn a_million_keys_take_no_more_than_promised() {
    fn check<K: Kind>(limits: &[(f64, f64)]) {
        for &(fpp, limit) in limits {
            let bits = builder::<K>(1_000_000)
                .fpp(fpp)
                .plan()
                .unwrap()
                .bits_per_key();
            assert!(bits <= limit, "{bits} bits a key at {fpp}");
        }
    }
    check::<kind!(blocked)>(&[(1e-2, 10.2), (1e-3, 15.8), (1e-4, 22.4), (1e-6, 39.8)]);
    check::<kind!(compact)>(&[(1e-3, 14.8), (1e-4, 19.7), (1e-6, 31.2)]);
    check::<kind!(word)>(&[(1e-2, 12.6), (1e-3, 24.0)]);
    check::<kind!(counting)>(&[(1e-2, 46.0)]);
}

#[test]
fn a_classic_filter_follows_the_textbook() {
    for (keys, fpp) in [(1e7, 0.1), (1e6, 1e-3), (1e10, 1e-7f64)] {
        let plan = ClassicFilter::builder(keys as u64).fpp(fpp).plan().unwrap();
        let bits = -fpp.ln() / 2f64.ln().powi(2);
        assert!((plan.bits_per_key() / bits - 1.0).abs() < 0.005, "{plan:?}");
        assert_eq!(f64::from(plan.k()), (bits * 2f64.ln()).round());
    }
    let plan = ClassicFilter::builder(10_000_000_000)
        .fpp(1e-8)
        .plan()
        .unwrap();
    assert_eq!(
        (plan.size_in_bytes() as f64 / f64::from(1 << 30)).round(),
        45.0
    );
}

#[test]
fn a_rate_out_of_reach_points_to_what_reaches_it() {
    assert_refused(BlockedFilter::new(1000, 1e-12), "'classic'");
    for capacity in (1..100).chain([1_000_000]) {
        bloomline::WordFilter::new(capacity, 1e-3).unwrap();
    }
    assert_refused(bloomline::WordFilter::new(1000, 1e-4), "'blocked'");
    assert_refused(bloomline::WordFilter::new(1000, 1e-8), "'blocked'");
    assert_refused(CompactFilter::new(1000, 1e-12), "'classic'");
    assert_refused(CountingFilter::new(1000, 1e-12), "'classic'");
    assert!(ClassicFilter::new(1000, 1e-12).is_ok());
    assert_refused(
        ClassicFilter::builder(500_000_000).fpp(1e-12).plan(),
        "stops at 2.7e-11; no filter",
    );
}

fn bad_arguments_are_named<K: Kind>() {
    for fpp in [0.0, 1.0, 2.0, 5.0, -0.1, f64::NAN, f64::INFINITY] {
        assert_refused(
            builder::<K>(1000).fpp(fpp).build(),
            "fpp must be greater than 0 and less than 1",
        );
    }
    assert_refused(
        builder::<K>(1000).fpp(5e-324).build(),
        "fpp is out of reach",
    );
    assert_refused(builder::<K>(0).build(), "capacity must be at least 1");
    for bits in [0.0, -1.0, f64::NAN, f64::INFINITY, 1e300] {
        assert_refused(
            builder::<K>(1000).bits_per_key(bits).build(),
            "bits_per_key",
        );
    }
    for bytes in [0, 63, u64::MAX] {
        assert_refused(builder::<K>(1000).memory(bytes).build(), "memory");
    }
    for k in [0, 65, u32::MAX] {
        let message = builder::<K>(1000).k(k).build().unwrap_err().to_string();
        assert!(message.starts_with("k must be from") || message.ends_with("or k"));
    }
}

fn vast_sizes_are_errors<K: Kind>() {
    for capacity in [1_000_000_000_000_000_000, u64::MAX] {
        assert_refused(builder::<K>(capacity).build(), "capacity");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn memory_that_cannot_be_had_is_an_error() {
    // More than the 128 TiB that a process can address.
    let refused = BlockedFilter::builder(1).memory(200 << 40).build();
    assert!(matches!(refused, Err(bloomline::Error::OutOfMemory { .. })));
}

fn loose_rates_still_filter<K: Kind>() {
    for capacity in [1, 3, 1000] {
        for fpp in [0.5, 0.99, 1.0 - f64::EPSILON] {
            let mut filter = empty::<K>(capacity, fpp);
            assert!(filter.k() >= 1 && filter.size_in_bytes() >= 64 && !filter.contains("a"));
            filter.try_insert("a").unwrap();
            assert!(filter.contains("a"));
        }
    }
}

fn a_plan_is_what_gets_built<K: Kind>() {
    let plan = builder::<K>(12_345).fpp(0.003).plan().unwrap();
    let filter = plan.build().unwrap();
    assert_eq!(filter.size_in_bytes() as u64, plan.size_in_bytes());
    assert_eq!((filter.capacity(), filter.k()), (12_345, plan.k()));
    assert!(plan.fpp_at(0) == 0.0 && plan.fpp() <= 0.003);
    let rates = (8..=26).map(|shift| plan.fpp_at(1 << shift));
    assert!(rates.is_sorted_by(|a, b| *a <= b * 1.000_001));
    assert!(plan.fpp_at(u64::MAX) <= 1.0);
}

fn size_can_be_given_directly<K: Kind>() {
    for budget in [1000, 100_000, 12_345_678] {
        let size = builder::<K>(10_000)
            .memory(budget)
            .plan()
            .unwrap()
            .size_in_bytes();
        assert!(
            size <= budget && size + budget / 50 + 400 > budget,
            "{size} of {budget}"
        );
    }
    let bits = builder::<K>(10_000)
        .bits_per_key(12.5)
        .plan()
        .unwrap()
        .bits_per_key();
    assert!((12.5..12.56).contains(&bits));
}

fn a_tighter_rate_never_takes_less_memory<K: Kind>() {
    for capacity in [1, 7, 100, 1000, 1_000_000_000] {
        // The last is just above a counting filter's lowest rate.
        let sizes = (1..=23).map(|halvings| {
            let plan = builder::<K>(capacity)
                .fpp(0.5f64.powi(halvings))
                .plan()
                .unwrap();
            assert!(plan.fpp() <= 0.5f64.powi(halvings));
            plan.size_in_bytes()
        });
        assert!(sizes.is_sorted());
    }
}
