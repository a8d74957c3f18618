//! Random operations, against an exact record of every insert.

use std::collections::HashMap;

use bloomline::{ConcurrentCuckooFilter, CuckooFilter, Key};
use proptest::prelude::*;

use super::reference::{copies, place};
use crate::kinds::seeded;
use crate::reference::File;

#[test]
fn the_table_holds_exactly_the_inserts_that_were_not_refused_or_removed() {
    let keys = prop::collection::vec(any::<u16>(), 0..120);
    let steps = prop::collection::vec((0..10u8, keys), 1..25);
    // Few keys make many repeats, and a small capacity many refusals.
    let cases = (1..400u64, 8..=30u32, 1..2000u16, steps);
    let check = |(capacity, k, distinct, steps): (u64, u32, u16, Vec<(u8, Vec<u16>)>)| {
        let mut filter = CuckooFilter::builder(capacity).fpp(0.5).k(k).build()?;
        let mut shared = ConcurrentCuckooFilter::from(filter.clone());
        let mut held = Vec::new();
        for (operation, numbers) in steps {
            for number in numbers {
                if operation < 3 && !held.is_empty() {
                    let key: u16 = held.swap_remove(usize::from(number) % held.len());
                    prop_assert!(filter.remove(&key) && shared.remove(&key));
                    continue;
                }
                let (key, before) = (number % distinct, filter.clone());
                let outcome = filter.insert_if_new(&key).ok();
                prop_assert_eq!(outcome, shared.insert_if_new(&key).ok());
                match outcome {
                    Some(is_new) => prop_assert_eq!(is_new, !before.contains(&key)),
                    None => prop_assert_eq!(&filter, &before),
                }
                held.extend(outcome.map(|_| key));
            }
            let bytes = filter.to_bytes();
            prop_assert!(bytes == shared.to_bytes());
            shared = ConcurrentCuckooFilter::from_bytes(&bytes)?;

            let table = &File::parse(&bytes).arrays[0];
            let mut alike = HashMap::<_, Vec<u64>>::new();
            for hash in held.iter().map(|key| key.hash_key(&filter.hasher())) {
                let (fingerprint, [a, b]) = place(table, hash);
                alike.entry((fingerprint, a.min(b))).or_default().push(hash);
            }
            prop_assert!(alike.values().all(|all| copies(table, all[0]) == all.len()));
            prop_assert!(
                held.iter()
                    .all(|key| filter.contains(key) && shared.contains(key))
            );
            prop_assert_eq!(filter.health().estimated_keys, held.len() as u64);
        }
        Ok(())
    };
    seeded(100).run(&cases, check).unwrap();
}
