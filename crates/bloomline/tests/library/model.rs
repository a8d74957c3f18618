//! No false negatives, against an exact record of what was inserted.

use std::collections::{HashSet, VecDeque};

use bloomline::kind::Kind;
use bloomline::{CountingFilter, Filter, RotatingFilter};
use proptest::prelude::*;

use crate::kinds::{empty, filled, has_all, seeded};

test_kinds!(every: no_key_is_lost);

/// A number to pick an operation by, and its keys.
fn steps() -> impl Strategy<Value = Vec<(u8, Vec<u64>)>> {
    prop::collection::vec((0..10u8, prop::collection::vec(0..400u64, 0..50)), 1..40)
}

fn no_key_is_lost<K: Kind>() {
    let check = |(capacity, steps): (u64, Vec<(u8, Vec<u64>)>)| {
        let (mut filter, mut held) = (empty::<K>(capacity, 0.02), HashSet::new());
        for (operation, keys) in steps {
            match operation {
                0 => {
                    call_own!(&mut filter, clear());
                    held.clear();
                }
                1 => filter = Filter::from_bytes(&filter.to_bytes())?,
                2 => filter = filter.clone(),
                3..6 => {
                    filter.try_insert_many(&keys).unwrap();
                    held.extend(keys);
                }
                _ => {
                    for key in keys {
                        let (called_new, is_new) =
                            (filter.try_insert_if_new(&key).unwrap(), held.insert(key));
                        prop_assert!(is_new || !called_new);
                    }
                }
            }
            prop_assert!(held.iter().all(|key| filter.contains(key)));
        }
        Ok(())
    };
    seeded(64).run(&(1..500u64, steps()), check).unwrap();
}

#[test]
fn removing_inserted_keys_loses_no_others() {
    let check = |(capacity, steps): (u64, Vec<(u8, Vec<u64>)>)| {
        let (mut filter, mut held) = (CountingFilter::new(capacity, 0.05)?, Vec::new());
        for (operation, keys) in steps {
            for key in keys {
                if operation < 5 || held.is_empty() {
                    filter.insert_if_new(&key);
                    held.push(key);
                } else {
                    prop_assert!(filter.remove(&held.swap_remove(key as usize % held.len())));
                }
            }
            prop_assert!(held.iter().all(|key| filter.contains(key)));
        }
        Ok(())
    };
    seeded(128).run(&(1..300u64, steps()), check).unwrap();
}

#[test]
fn a_full_counter_sticks_and_an_absent_key_is_not_removed() {
    let mut filter = filled::<kind!(counting)>(1001, 1000);
    (0..20).for_each(|_| filter.insert("x"));
    assert!((0..19).all(|_| filter.remove("x")));
    assert!(filter.contains("x") && has_all(&filter, 0..1000));

    let before = filter.clone();
    let absent = (1000u64..).find(|key| !filter.contains(key)).unwrap();
    assert!(!filter.remove(&absent));
    assert_eq!(filter, before);
}

#[test]
fn removing_every_key_leaves_an_empty_filter() {
    let mut filter = filled::<kind!(counting)>(10_000, 10_000);
    assert!((0..10_000u64).all(|key| filter.remove(&key)));
    assert_eq!(filter.health().fill_ratio, 0.0);
}

#[test]
fn a_rotating_filter_holds_exactly_its_window() {
    let check = |(buckets, steps): (u32, Vec<(u8, Vec<u64>)>)| {
        // So roomy that a false positive would be a surprise.
        let mut filter = RotatingFilter::new(2000, 1e-7, buckets)?;
        let mut window = VecDeque::from(vec![HashSet::new(); buckets as usize]);
        for (operation, keys) in steps {
            match operation {
                0..3 => {
                    filter.rotate();
                    window.rotate_right(1);
                    window[0].clear();
                }
                3 => filter = Filter::from_bytes(&filter.to_bytes())?,
                _ => {
                    for key in keys {
                        let held = window.iter().any(|bucket| bucket.contains(&key));
                        prop_assert_eq!(filter.insert_if_new(&key), !held);
                        window[0].insert(key);
                    }
                }
            }
            for key in 0..400u64 {
                prop_assert_eq!(
                    filter.contains(&key),
                    window.iter().any(|bucket| bucket.contains(&key))
                );
            }
        }
        Ok(())
    };
    seeded(48).run(&(1..6u32, steps()), check).unwrap();
}
