//! The concurrent filter under stress. Its model check is beside its code.

use std::io::{self, Write};
use std::thread;

use bloomline::{ConcurrentCuckooFilter, CuckooFilter};

use crate::kinds::{filled, has_all};

/// Keeps `check` running on a full filter, of which two writers turn over half. It gets the keys that stay.
fn while_keys_move(capacity: u64, turns: u64, check: impl Fn(&ConcurrentCuckooFilter, u64)) {
    let (staying, each) = (capacity / 2, capacity / 4);
    let filter = &filled::<kind!(concurrent_cuckoo)>(capacity, staying);
    thread::scope(|scope| {
        let writers = [1, 2].map(|writer| {
            scope.spawn(move || {
                for turn in 0..each + turns {
                    assert!(turn < each || filter.remove(&(writer, turn - each)));
                    filter.insert(&(writer, turn)).unwrap();
                }
            })
        });
        while !writers.iter().all(|writer| writer.is_finished()) {
            check(filter, staying);
        }
    });
    assert_eq!(filter.health().estimated_keys, staying + 2 * each);
    assert!(
        (turns..each + turns)
            .all(|turn| filter.contains(&(1, turn)) && filter.contains(&(2, turn)))
    );
}

#[test]
fn lookups_find_every_key_that_stays() {
    // In so small a table, each key moves often.
    while_keys_move(2000, 200_000, |filter, staying| {
        assert!(has_all(filter, 0..staying) && (0..staying).all(|key| filter.contains(&key)));
    });
}

#[test]
fn copies_hold_every_key_that_stays() {
    for capacity in [2000, 400_000] {
        while_keys_move(capacity, 100_000, |filter, staying| {
            let saved = CuckooFilter::from_bytes(&filter.to_bytes()).unwrap();
            for copy in [saved, filter.snapshot().unwrap()] {
                assert!(has_all(&copy, 0..staying));
            }
        });
    }
}

#[test]
fn one_of_the_threads_that_race_with_a_key_calls_it_new() {
    let filter = ConcurrentCuckooFilter::new(100_000, 1e-8).unwrap();
    let count_new = || {
        (0..20_000)
            .filter(|key| filter.insert_if_new(key).unwrap())
            .count()
    };
    let news = thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(count_new))
            .map(|each| each.join().unwrap())
    });
    assert_eq!(news[0] + news[1], 20_000);
    assert_eq!(filter.health().estimated_keys, 40_000);
}

#[test]
fn a_save_holds_no_lock_while_it_writes() {
    /// It would wait for good, if a lock were held.
    struct Meddler<'a>(&'a ConcurrentCuckooFilter);

    impl Write for Meddler<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            assert!((0..100).all(|key| self.0.remove(&key) && self.0.insert(&key).is_ok()));
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let filter = filled::<kind!(concurrent_cuckoo)>(400_000, 100);
    filter.write_to(Meddler(&filter)).unwrap();
}

#[test]
fn clear_empties_every_region_and_no_clone() {
    let shared = filled::<kind!(concurrent_cuckoo)>(400_000, 400_000);
    let mut plain = CuckooFilter::from(shared.clone());
    shared.clear();
    assert!(has_all(&plain, 0..400_000));
    plain.clear();
    assert!(plain == plain.plan().build().unwrap() && plain == shared.into());
}
