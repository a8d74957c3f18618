//! Filters that are sized by their keys.

use bloomline::{BlockedFilter, CompactFilter, CountingFilter};

use crate::kinds::{assert_refused, has_all};

#[test]
fn the_capacity_is_the_distinct_keys_to_within_two_percent() {
    for distinct in [1, 2, 10, 49, 1000, 70_000, 400_000u64] {
        for repeats in [1, 3] {
            let keys = (0..distinct * repeats).map(|key| key % distinct);
            let filter = BlockedFilter::from_keys(keys, 0.01).unwrap();
            let spare = filter.capacity().checked_sub(distinct);
            assert!(
                spare.is_some_and(|spare| spare <= distinct / 50),
                "{distinct}: {filter:?}"
            );
            assert!(has_all(&filter, 0..distinct) && filter.target_fpp() <= 0.01);
        }
    }
}

#[test]
fn a_few_keys_are_counted_exactly() {
    for first in (0..120_000).step_by(40) {
        let keys = (0..120).map(|index| first + index % 40);
        assert_eq!(BlockedFilter::from_keys(keys, 0.01).unwrap().capacity(), 40);
    }
}

#[test]
fn no_keys_give_an_empty_filter_that_saves() {
    let filter = BlockedFilter::from_keys([0u64; 0], 0.01).unwrap();
    assert_eq!(
        BlockedFilter::from_bytes(&filter.to_bytes()).unwrap(),
        BlockedFilter::new(1, 0.01).unwrap()
    );
    assert_refused(BlockedFilter::from_keys(0u64.., 1.5), "fpp must be");
}

#[test]
fn a_collector_builds_what_inserts_in_that_order_would() {
    let builder = |capacity| {
        CompactFilter::builder(capacity)
            .fpp(1e-3)
            .seed(7)
            .ignore_case()
            .trim()
    };
    let (mut collector, mut direct) = (builder(0).collector(), builder(3000).build().unwrap());
    for id in 0..3000 {
        collector.insert(&format!(" User {id}"));
        direct.insert(&format!("user {id}"));
    }
    assert_eq!(collector.build().unwrap(), direct);
    assert_eq!(builder(50).collector().build().unwrap().capacity(), 50);
}

#[test]
fn a_counting_filter_counts_each_repeat() {
    let mut filter = CountingFilter::from_keys(["ada", "ada"], 0.01).unwrap();
    assert_eq!([(); 3].map(|()| filter.remove("ada")), [true, true, false]);
}
