//! Shared filters under many threads, and the parallel calls.

use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;

use bloomline::{BlockedFilter, ConcurrentFilter, RotatingFilter};

use crate::kinds::{filled, has_all};

/// The results of eight threads that start together.
fn race<T: Send>(work: impl Fn(u64) -> T + Sync) -> [T; 8] {
    let (start, work) = (&Barrier::new(8), &work);
    thread::scope(|scope| {
        let threads = std::array::from_fn(|index| {
            scope.spawn(move || {
                start.wait();
                work(index as u64)
            })
        });
        threads.map(|thread| thread.join().unwrap())
    })
}

#[test]
fn exactly_one_thread_is_told_that_a_key_is_new() {
    macro_rules! check {
        ($filter:expr) => {
            let (filter, keys) = ($filter.unwrap(), Vec::from_iter(0..50_000u64));
            let serial = filter.clone();
            serial.insert_many(&keys);
            let told = race(|thread| {
                let mut new = vec![false; keys.len()];
                if thread % 2 == 0 {
                    filter.insert_many_if_new(&keys, &mut new);
                } else {
                    new.iter_mut()
                        .zip(&keys)
                        .for_each(|(new, key)| *new = filter.insert_if_new(key));
                }
                new
            });
            assert!((0..keys.len()).all(|key| told.iter().filter(|new| new[key]).count() == 1));
            assert!(filter.to_bytes() == serial.to_bytes());
        };
    }
    for _ in 0..5 {
        check!(ConcurrentFilter::new(50_000, 1e-8));
        check!(RotatingFilter::new(50_000, 1e-8, 2));
        check!(
            bloomline::ConcurrentWordFilter::builder(50_000)
                .memory(16 << 20)
                .build()
        );
    }
}

#[test]
fn threads_crowding_a_tiny_filter_lose_no_bit() {
    let serial = filled::<kind!(blocked)>(80, 80);
    for _ in 0..100 {
        let filter = ConcurrentFilter::new(80, 0.01).unwrap();
        race(|thread| {
            for key in 10 * thread..10 * thread + 10 {
                filter.insert(&key);
                assert!(filter.contains(&key));
            }
        });
        assert_eq!(BlockedFilter::from(filter), serial);
    }
}

#[test]
fn a_copy_taken_while_threads_write_has_every_earlier_key() {
    let filter = ConcurrentFilter::new(500_000, 0.01).unwrap();
    let (folder, done) = (tempfile::tempdir().unwrap(), AtomicU64::new(0));
    let path = folder.path().join("live.bloom");
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for key in 0..500_000 {
                filter.insert(&key);
                done.store(key + 1, SeqCst);
            }
        });
        let mut finished = false;
        while !finished {
            finished = writer.is_finished();
            let earlier = 0..done.load(SeqCst);
            let snapshot = filter.snapshot().unwrap();
            filter.save(&path).unwrap();
            assert!(has_all(&snapshot, earlier.clone()));
            assert!(has_all(&BlockedFilter::load(&path).unwrap(), earlier));
        }
    });
}

#[test]
fn rotation_takes_no_key_early_from_other_threads() {
    let (filter, rotations) = (
        RotatingFilter::new(5000, 1e-4, 4).unwrap(),
        AtomicU64::new(0),
    );
    race(|thread| {
        for key in (thread << 32..).take(20_000) {
            if thread == 0 && key % 20 == 0 {
                filter.rotate();
                rotations.fetch_add(1, SeqCst);
            }
            let before = rotations.load(SeqCst);
            filter.insert_if_new(&key);
            // Three rotations are safe, of which one may be under way and not yet counted.
            assert!(filter.contains(&key) || rotations.load(SeqCst) > before + 2);
            if key % 10_000 == 0 {
                RotatingFilter::from_bytes(&filter.to_bytes()).unwrap();
            }
        }
    });
}

#[test]
fn conversion_keeps_the_same_memory() {
    let filter = filled::<kind!(blocked)>(1000, 1000);
    let address = filter.as_bytes().as_ptr();
    let shared = ConcurrentFilter::from(filter);
    assert!(has_all(&shared, 0..1000));
    assert_eq!(BlockedFilter::from(shared).as_bytes().as_ptr(), address);
}

#[cfg(feature = "rayon")]
mod parallel {
    use bloomline::Key;
    use bloomline::kind::Kind;

    use crate::kinds::empty;

    test_kinds!(every: calls_match_the_serial_ones);

    fn check<K: Kind, Q: Key + Sync>(capacity: u64, keys: &[Q]) {
        let (mut serial, mut parallel) = (empty::<K>(capacity, 0.01), empty::<K>(capacity, 0.01));
        let inserted = &keys[..keys.len() * 9 / 10];
        serial.try_insert_many(inserted).unwrap();
        call_own!(&mut parallel, par_insert_many(inserted));
        assert!(serial.to_bytes() == parallel.to_bytes(), "{serial:?}");

        let (mut expected, mut found) = (vec![false; keys.len()], vec![false; keys.len()]);
        serial.contains_many(keys, &mut expected);
        parallel.par_contains_many(keys, &mut found);
        assert!(found == expected);
    }

    fn on_three_threads(work: impl FnOnce() + Send) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build();
        pool.unwrap().install(work);
    }

    /// More than one round of them.
    fn integers() -> Vec<u64> {
        Vec::from_iter(0..1_250_001)
    }

    fn strings() -> Vec<Vec<u8>> {
        Vec::from_iter((0..200_001).map(|key| format!("key {key}").into_bytes()))
    }

    fn calls_match_the_serial_ones<K: Kind>() {
        on_three_threads(|| {
            check::<K, u64>(1000, &[]);
            check::<K, _>(100_000, &strings());
            check::<K, _>(1_200_000, &integers());
            // Threads hash these for the one that inserts.
            check::<K, _>(
                1_200_000,
                &Vec::from_iter(integers().into_iter().map(u64::to_le_bytes)),
            );
        });
    }

    #[test]
    fn threads_that_share_out_a_large_filter_set_the_serial_bits() {
        let past_32_mib = 27_000_003;
        on_three_threads(|| {
            check::<kind!(blocked), _>(past_32_mib, &integers());
            check::<kind!(blocked), _>(past_32_mib, &strings());
        });
    }
}
