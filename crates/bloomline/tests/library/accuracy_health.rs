//! What the bits say about a filter is true.

use bloomline::kind::Kind;
use bloomline::kind::{Fixed, Layout};
use bloomline::{
    BlockedFilter, ClassicFilter, CountingFilter, DynFilter, Filter, FilterKind, Prehashed,
};

use crate::kinds::{builder, empty};
use crate::measure::{Findings, Keys, scramble};

test_kinds!(all: the_key_count_is_within_one_percent);
test_kinds!([blocked word classic compact counting concurrent rotating]: overfill_is_flagged_and_loses_nothing);

fn the_key_count_is_within_one_percent<K: Kind>() {
    let mut findings = Findings::of::<K>();
    let is_word = empty::<K>(1, 0.1).kind() == FilterKind::Word;
    let rates = [0.5, 0.1, 1e-2, 1e-3, 1e-4, 1e-6];
    for fpp in rates.into_iter().filter(|&fpp| !is_word || fpp >= 1e-3) {
        let (mut filter, mut held) = (empty::<K>(500_000, fpp), 0);
        let errors = [100_000, 250_000, 500_000].map(|keys| {
            Keys::Sequential.insert(&mut filter, held..keys);
            held = keys;
            let health = filter.health();
            assert!(
                !health.over_capacity && !health.saturated && !health.uneven,
                "{fpp}: {health:?}"
            );
            100.0 * (health.estimated_keys as f64 / keys as f64 - 1.0)
        });
        let holds = errors.iter().all(|percent| percent.abs() < 1.0);
        findings.check(holds, format!("at {fpp:e}, count off by {errors:+.2?}%"));
    }
}

fn overfill_is_flagged_and_loses_nothing<K: Kind>() {
    let mut findings = Findings::of::<K>();
    let mut filter = empty::<K>(10_000, 0.01);
    let empty = filter.health();
    assert_eq!(
        (empty.fill_ratio, empty.estimated_keys, empty.fpp),
        (0.0, 0, 0.0)
    );
    for keys in [12_000, 100_000, 1_000_000] {
        Keys::Sequential.insert(&mut filter, 0..keys);
        assert_eq!(Keys::Sequential.found(&filter, 0..keys), keys);
        let (health, rate) = (
            filter.health(),
            Keys::Sequential.rate(&filter, keys, 1_000_000),
        );
        let holds = health.over_capacity && rate.is_near(health.fpp, 0.05);
        findings.check(
            holds,
            format!("{keys} keys for 10,000: measured {rate}, {health:?}"),
        );
    }
    assert!(filter.health().saturated);
}

#[test]
fn small_filters_are_flagged_a_fifth_over_capacity_and_not_at_it() {
    use FilterKind::*;
    for kind in [Blocked, Word, Classic, Compact, Counting, Rotating] {
        for (capacity, fpp) in [
            (1, 0.01),
            (3, 0.3),
            (10, 0.01),
            (100, 0.1),
            (100, 1e-3),
            (1000, 1e-3),
        ] {
            let plan = DynFilter::builder(capacity)
                .kind(kind)
                .fpp(fpp)
                .plan()
                .unwrap();
            for trial in 0..50 {
                let (mut filter, first) = (plan.build().unwrap(), trial << 32);
                filter
                    .try_insert_many(&Vec::from_iter(first..first + capacity))
                    .unwrap();
                let health = filter.health();
                assert!(
                    !health.over_capacity && !health.uneven,
                    "{filter:?}: {health:?}"
                );
                filter
                    .try_insert_many(&Vec::from_iter(first..first + capacity * 6 / 5))
                    .unwrap();
                assert!(
                    fpp > 1e-3 || filter.health().over_capacity,
                    "{filter:?}: {:?}",
                    filter.health()
                );
            }
        }
    }
}

#[test]
fn hashes_that_are_not_random_show_as_uneven() {
    use FilterKind::*;
    for kind in [Blocked, Word, Counting, Scalable, Rotating] {
        for lost_bits in [32, 1] {
            let hashes =
                Vec::from_iter((0..200_000).map(|index| Prehashed(scramble(index) >> lost_bits)));
            let mut filter = DynFilter::new(kind, 100_000, 0.01).unwrap();
            filter.try_insert_many(&hashes[..100_000]).unwrap();
            let passed = filter
                .contains_each(&hashes[100_000..])
                .filter(|(_, found)| *found);
            let (rate, health) = (passed.count() as f64 / 1e5, filter.health());
            assert!(
                health.uneven && (health.fpp / rate - 1.0).abs() < 0.25,
                "{kind}: {rate}, {health:?}"
            );
        }
    }
}

#[test]
fn union_and_overlap_are_estimated() {
    fn halves<L: Layout>() -> [Filter<Fixed<L>>; 2] {
        [0..300_000, 200_000..500_000].map(|keys| {
            let mut filter = crate::kinds::empty::<Fixed<L>>(500_000, 0.01);
            Keys::Sequential.insert(&mut filter, keys);
            filter
        })
    }
    macro_rules! estimates {
        ($filter:ty) => {{
            let [a, b]: [$filter; 2] = halves();
            (
                a.estimated_union(&b).unwrap(),
                a.estimated_overlap(&b).unwrap(),
            )
        }};
    }
    for (union, overlap) in [
        estimates!(BlockedFilter),
        estimates!(ClassicFilter),
        estimates!(CountingFilter),
    ] {
        println!("  union of 500,000: {union}; overlap of 100,000: {overlap}");
        assert!(union.abs_diff(500_000) < 5000 && overlap.abs_diff(100_000) < 2000);
    }
}

test_kinds!(fixed: #[ignore = "slow: fills 1 GiB"] slow_a_filter_past_2_to_the_32_bits_fills_evenly);

fn slow_a_filter_past_2_to_the_32_bits_fills_evenly<K: Kind>() {
    let mut filter = builder::<K>(10_000_000)
        .memory(1 << 30)
        .k(8)
        .build()
        .unwrap();
    Keys::Sequential.insert(&mut filter, 0..10_000_000);
    let file = filter.to_bytes();
    let words = file[128..].as_chunks().0;
    let count = |words: &[[u8; 8]], bits: u64| -> f64 {
        let ones = words
            .iter()
            .map(|&word| (u64::from_le_bytes(word) & bits).count_ones());
        ones.map(u64::from).sum::<u64>() as f64
    };
    let all = count(words, u64::MAX);
    for slice in words.chunks(words.len() / 16) {
        assert!((16.0 * count(slice, u64::MAX) / all - 1.0).abs() < 0.01);
    }
    // A count of one is the lowest bit of a nibble, so there it is nibbles that alternate.
    let counts = std::any::type_name::<K>().contains("Counting");
    let even = if counts {
        0x0f0f_0f0f_0f0f_0f0f
    } else {
        0x5555_5555_5555_5555
    };
    assert!((2.0 * count(words, even) / all - 1.0).abs() < 0.005);
}
