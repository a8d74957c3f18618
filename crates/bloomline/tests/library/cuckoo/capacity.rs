//! What fits, in how much memory, and what happens to a key that does not.

use bloomline::{ConcurrentCuckooFilter, CuckooFilter, DynFilter, Error};

use crate::kinds::{assert_refused, filled, has_all};

#[test]
fn from_a_million_keys_it_is_small() {
    for capacity in [
        1_000_000,
        1_234_567,
        10_000_000,
        1_000_000_000,
        50_000_000_000,
    ] {
        for (fpp, most_bits) in [(0.01, 11.0), (0.001, 14.3), (1e-6, 25.5)] {
            let plan = CuckooFilter::builder(capacity).fpp(fpp).plan().unwrap();
            assert!(
                plan.bits_per_key() <= most_bits && plan.fpp() <= fpp,
                "{plan:?}"
            );
        }
    }
}

#[test]
fn given_memory_goes_to_longer_fingerprints_and_too_little_is_refused() {
    let with_bits = |bits| CuckooFilter::builder(100_000).bits_per_key(bits).plan();
    assert_eq!(
        [9.0, 11.0, 64.0].map(|bits| with_bits(bits).unwrap().k()),
        [8, 10, 30]
    );
    assert_refused(with_bits(8.0), "100032 bytes, where it needs 109");
}

fn turn_over(capacity: u64, fpp: f64) {
    let builder = CuckooFilter::builder(capacity).fpp(fpp).seed(capacity);
    let mut filter = builder.build().unwrap();
    for key in 0..11 * capacity {
        assert!(key < capacity || filter.remove(&(key - capacity)));
        filter.insert(&key).unwrap();
    }
    let health = filter.health();
    assert!(has_all(&filter, 10 * capacity..11 * capacity));
    assert!(health.estimated_keys == capacity && !health.over_capacity && health.fpp <= fpp);
}

#[test]
fn every_capacity_fits_through_ten_turnovers() {
    for capacity in (1..=300).chain((400..5000).step_by(371)) {
        turn_over(capacity, [0.3, 0.01, 1e-6][capacity as usize % 3]);
    }
    turn_over(250_000, 0.01);
}

#[test]
#[ignore = "slow: 1e8 inserts"]
fn slow_many_regions_fit_through_ten_turnovers() {
    turn_over(10_000_000, 0.01);
}

#[test]
fn a_full_filter_says_so_and_changes_nothing() {
    for capacity in [1, 50, 20_000] {
        let mut filter = filled::<kind!(cuckoo)>(capacity, capacity);
        let refused = (capacity..)
            .find(|key| filter.insert(key).is_err())
            .unwrap();
        let before = filter.clone();
        assert_refused(filter.insert(&refused), "is full");
        assert!(filter == before && has_all(&filter, 0..refused));
        assert!(filter.health().over_capacity);

        assert!((0..refused / 2).all(|key| filter.remove(&key)));
        filter.insert(&refused).unwrap();
    }
}

#[test]
fn a_key_fits_eight_times_and_then_the_counting_filter_is_named() {
    for capacity in [1, 1000] {
        let mut filter = filled::<kind!(cuckoo)>(capacity, capacity / 2);
        let news = [(); 8].map(|()| filter.insert_if_new("hot").unwrap());
        assert_eq!(news.iter().filter(|&&is_new| is_new).count(), 1);
        let before = filter.clone();
        assert_refused(filter.insert("hot"), "repeated too often");
        assert_refused(filter.insert_if_new("hot"), "CountingFilter");
        assert!(filter == before && (0..8).all(|_| filter.remove("hot")));
        assert!(!filter.remove("hot") && has_all(&filter, 0..capacity / 2));
    }
}

#[test]
fn many_repeated_keys_are_not_called_a_full_filter() {
    let mut filter = CuckooFilter::new(20_000, 0.01).unwrap();
    let keys = Vec::from_iter((0..20_000).map(|insert| insert / 5));
    assert_refused(filter.insert_many(&keys), "repeated too often");
}

#[test]
fn a_batch_that_fails_adds_none_of_its_keys() {
    // The shortest takes another way than the others.
    for distinct in [0, 20, 900] {
        let keys = Vec::from_iter((0..distinct).chain([-1; 9]).chain(-4..-1));
        let (mut plain, mut out) = (filled::<kind!(cuckoo)>(1000, 50), vec![true; keys.len()]);
        let shared = ConcurrentCuckooFilter::from(plain.clone());
        let mut any = DynFilter::from(plain.clone());
        let outcomes = [
            plain.insert_many_if_new(&keys, &mut out),
            shared.insert_many(&keys),
            any.try_insert_many(&keys),
        ];
        assert!(matches!(
            outcomes,
            [
                Err(Error::Repeated),
                Err(Error::Repeated),
                Err(Error::Repeated)
            ]
        ));
        assert!(!out.contains(&true));
        for mut filter in [plain, shared.into(), any.try_into().unwrap()] {
            let mut removed = [false; 50];
            filter.remove_many(&Vec::from_iter(0..50), &mut removed);
            assert!(removed == [true; 50] && filter.health().estimated_keys == 0);
        }
    }
}

#[test]
fn a_wrong_list_is_put_back_even_into_a_filter_that_is_brim_full() {
    let mut filter = DynFilter::from(filled::<kind!(cuckoo)>(20_000, 0));
    let held = Vec::from_iter((0..21_700).filter(|key| filter.try_insert(key).is_ok()));
    let before = filter.to_bytes();
    let list = Vec::from_iter((10_000..11_000).chain(-5000..0));
    assert_refused(
        filter.remove_many(&list, &mut [false; 6000]),
        "not in the filter",
    );
    assert!(filter.to_bytes() == before);

    filter
        .remove_many(&held, &mut vec![false; held.len()])
        .unwrap();
    assert_eq!(filter.health().estimated_keys, 0);
}

#[test]
fn collected_keys_count_as_often_as_they_come() {
    let twice = || (0..40_000).map(|insert| insert / 2);
    let mut filter = CuckooFilter::from_keys(twice(), 0.01).unwrap();
    assert!(twice().all(|key| filter.remove(&key)));
    assert_eq!(filter.health().estimated_keys, 0);
    assert_refused(
        CuckooFilter::from_keys(["hot"; 9], 0.01),
        "repeated too often",
    );
    assert_eq!(
        CuckooFilter::from_keys(0..5000, 0.01).unwrap().capacity(),
        5000
    );
}
