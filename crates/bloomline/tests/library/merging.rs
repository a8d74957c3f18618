//! Union and intersection.

use std::ops::Range;

use bloomline::kind::{Fixed, Layout};
use bloomline::{BlockedFilter, ConcurrentFilter, CountingFilter, Filter, KeySettings};

use crate::kinds::{assert_refused, builder, has_all};

fn holding<L: Layout>(keys: Range<u64>) -> Filter<Fixed<L>> {
    let mut filter = Filter::<Fixed<L>>::builder(5000)
        .memory(64_000)
        .k(5)
        .build()
        .unwrap();
    filter.extend(keys);
    filter
}

/// Filters that differ from those above in one property, and its name.
fn mismatches<L: Layout>() -> [(Filter<Fixed<L>>, &'static str); 4] {
    let alike = || Filter::<Fixed<L>>::builder(5000).memory(64_000).k(5);
    let trimmed = KeySettings::from_bits(1 << 9).unwrap();
    [
        (alike().memory(64_064), "differ in size"),
        (alike().k(6), "differ in k"),
        (alike().seed(1), "differ in seed"),
        (alike().key_settings(trimmed), "differ in key settings"),
    ]
    .map(|(builder, words)| {
        let mut other = builder.build().unwrap();
        other.insert("theirs");
        (other, words)
    })
}

fn checked_union<L: Layout>() -> Filter<Fixed<L>> {
    let mut filter = holding::<L>(0..3000);
    for (other, words) in mismatches() {
        assert_refused(filter.union(&other), words);
    }
    assert_eq!(filter, holding(0..3000));
    filter.union(&holding(3000..5000)).unwrap();
    assert!(has_all(&filter, 0..5000));
    filter
}

#[test]
fn a_union_is_the_filter_of_both_sets() {
    use bloomline::kind::{Blocked, Classic, Compact, Counting};
    assert_eq!(checked_union::<Blocked>(), holding(0..5000));
    assert_eq!(checked_union::<bloomline::kind::Word>(), holding(0..5000));
    assert_eq!(checked_union::<Classic>(), holding(0..5000));
    assert_eq!(checked_union::<Counting>(), holding(0..5000));
    // Its bits depend on the order of inserts.
    assert!(
        checked_union::<Compact>()
            .health()
            .estimated_keys
            .abs_diff(5000)
            < 100
    );
}

#[test]
fn an_intersection_keeps_the_common_keys_and_few_others() {
    macro_rules! check {
        ($($filter:ty),*) => {$(
            let mut filter: $filter = holding(0..3000);
            for (other, words) in mismatches() {
                assert_refused(filter.intersect(&other), words);
                assert_refused(filter.estimated_overlap(&other), words);
            }
            assert_eq!(filter, holding(0..3000));
            filter.intersect(&holding(2000..5000)).unwrap();
            assert!(has_all(&filter, 2000..3000));
            assert!((0..5000u64).filter(|key| filter.contains(key)).count() < 1010);
        )*};
    }
    check!(
        BlockedFilter,
        bloomline::WordFilter,
        bloomline::ClassicFilter,
        CountingFilter
    );
}

#[test]
fn a_union_adds_counts_without_wrapping() {
    let mut filter = CountingFilter::new(10, 0.01).unwrap();
    filter.extend(["twice"].into_iter().chain(["often"; 8]));
    filter.union(&filter.clone()).unwrap();
    assert_eq!(
        [(); 3].map(|()| filter.remove("twice")),
        [true, true, false]
    );
    assert!((0..100).all(|_| filter.remove("often")));
}

#[test]
fn a_concurrent_filter_takes_in_a_blocked_one() {
    let shared = ConcurrentFilter::from(holding(0..3000));
    for (other, words) in mismatches() {
        assert_refused(shared.union(&other), words);
    }
    shared.union(&holding(3000..5000)).unwrap();
    assert_eq!(shared.snapshot().unwrap(), holding(0..5000));
}

#[test]
fn capacity_alone_does_not_stop_a_merge() {
    let mut filter = builder::<kind!(blocked)>(1)
        .memory(64_000)
        .k(5)
        .build()
        .unwrap();
    filter.union(&holding(0..100)).unwrap();
    assert!(has_all(&filter, 0..100));
}

#[test]
fn a_refusal_shows_no_seed() {
    let seeded = |seed| {
        bloomline::BlockedFilter::builder(10)
            .seed(seed)
            .build()
            .unwrap()
    };
    let refusal = seeded(123_456).union(&seeded(987_654)).unwrap_err();
    let shown = format!("{refusal} {refusal:?}");
    assert!(
        shown.contains("seed") && !shown.contains(char::is_numeric),
        "{shown}"
    );
}
