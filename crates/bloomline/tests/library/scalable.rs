//! Growth, and its limit.

use bloomline::{Error, ScalableFilter};

use crate::kinds::{assert_refused, has_all};

#[test]
fn layers_double_and_duplicates_add_none() {
    let mut filter = ScalableFilter::new(1, 0.01).unwrap();
    filter.insert_many(&vec![0u64; 1_000_000]).unwrap();
    assert_eq!(filter.layers(), 1);

    let keys = Vec::from_iter(0..100_000u64);
    filter.insert_many(&keys).unwrap();
    assert_eq!(filter.layers(), 17);
    let before = filter.to_bytes();
    filter.insert_many(&keys).unwrap();
    assert!(filter.to_bytes() == before && has_all(&filter, 0..100_000));
}

#[test]
fn a_key_is_hashed_once_for_all_layers() {
    struct Counted(std::cell::Cell<u32>);
    impl bloomline::Key for Counted {
        fn hash_key(&self, hasher: &bloomline::KeyHasher) -> u64 {
            self.0.set(self.0.get() + 1);
            "key".hash_key(hasher)
        }
    }
    let mut filter = ScalableFilter::new(1, 0.01).unwrap();
    filter.insert_many(&Vec::from_iter(0..1000u64)).unwrap();
    let key = Counted(0.into());
    filter.insert(&key).unwrap();
    assert!(filter.contains(&key));
    assert_eq!(key.0.get(), 2);
}

#[test]
fn the_memory_limit_refuses_keys_and_loses_none() {
    assert_refused(
        ScalableFilter::builder(100_000).memory_limit(1000).build(),
        "memory limit is 1000",
    );

    let mut filter = ScalableFilter::builder(100)
        .fpp(1e-6)
        .memory_limit(10_000)
        .build()
        .unwrap();
    let (keys, mut added) = (Vec::from_iter(0..10_000u64), vec![true; 10_000]);
    let outcome = filter.insert_many_if_new(&keys, &mut added);
    assert!(matches!(
        outcome,
        Err(Error::MemoryLimit { limit: 10_000, .. })
    ));
    let held = filter.capacity();
    assert!(
        keys.iter()
            .zip(added)
            .all(|(&key, added)| added == (key < held))
    );
    assert!(filter.size_in_bytes() <= 10_000 && has_all(&filter, 0..held));

    let full = filter.to_bytes();
    let mut filter = ScalableFilter::from_bytes(&full).unwrap();
    assert_refused(filter.insert(&held), "memory limit");
    assert!(!filter.insert_if_new(&0u64).unwrap());
    assert!(filter.to_bytes() == full);

    filter.set_memory_limit(None);
    filter.insert_many(&keys).unwrap();
    assert!(has_all(&filter, 0..10_000));
}
