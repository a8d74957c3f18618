//! The stored bits are those of the format, and any bits are safe to use.

use bloomline::{ConcurrentCuckooFilter, CuckooFilter, Kernel, Key, KeyHasher, View};

use super::reference::{copies, place};
use crate::golden::{is_adding, keys, path_of};
use crate::kinds::{answers, assert_refused, filled};
use crate::measure::scramble;
use crate::reference::{Array, File, Hasher};

#[test]
fn the_formats_examples_hold() {
    let place_of_abc = |blocks, k| {
        let (capacity, bytes) = (1, Vec::new());
        let table = Array {
            capacity,
            blocks,
            k,
            bytes,
        };
        place(&table, "abc".hash_key(&KeyHasher::default()))
    };
    assert_eq!(
        [
            place_of_abc(10, 10),
            place_of_abc(20_000, 23),
            place_of_abc(7000, 13)
        ],
        [
            (884, [54, 117]),
            (5168293, [48463, 38126]),
            (3732, [30009, 23354])
        ]
    );
}

/// Where a writer puts a fingerprint is its own choice, so a rebuild need not give the same bytes.
#[test]
fn the_golden_file_holds_its_keys_and_no_others() {
    let (path, keys) = (path_of("cuckoo"), keys());
    if is_adding("cuckoo") {
        CuckooFilter::from_keys(&keys, 0.01)
            .unwrap()
            .save(&path)
            .unwrap();
    }
    let file = File::parse(&std::fs::read(&path).unwrap());
    let hasher = Hasher::new(file.seed, file.settings);
    let is_stored = |key| copies(&file.arrays[0], hasher.hash_key(key)) > 0;
    assert!(keys.iter().all(is_stored));

    let mut loaded = CuckooFilter::load(&path).unwrap();
    assert!(
        keys.iter()
            .all(|key| loaded.contains(key) && loaded.remove(key))
    );
    assert_eq!(loaded, loaded.plan().build().unwrap());
}

#[test]
fn every_call_answers_as_the_reference_does() {
    let small = (8..=30).map(|k| (2000, k));
    // These have several regions, of which the last is larger.
    for (capacity, k) in small.chain([(400_000, 9), (300_000, 23)]) {
        let builder = CuckooFilter::builder(capacity).fpp(0.5).k(k).seed(k.into());
        let mut filter = builder.build().unwrap();
        let shared = ConcurrentCuckooFilter::from(filter.clone());
        let keys = Vec::from_iter(0..capacity);
        filter.insert_many(&keys).unwrap();
        keys.iter().for_each(|key| shared.insert(key).unwrap());
        let bytes = filter.to_bytes();
        assert!(shared.to_bytes() == bytes && shared.snapshot().unwrap() == filter);

        let (table, hasher) = (&File::parse(&bytes).arrays[0], filter.hasher());
        let asked = capacity.saturating_sub(10_000)..capacity + 10_000;
        let is_stored = |key: u64| copies(table, key.hash_key(&hasher)) > 0;
        let expected = Vec::from_iter(asked.clone().map(is_stored));
        assert!(!expected[..expected.len() - 10_000].contains(&false));

        // Boxed, so that a memory checker sees any read past the end.
        let unaligned: Box<[u8]> = [&[0], &bytes[..]].concat().into();
        let view = View::<CuckooFilter>::from_bytes(&unaligned[1..]).unwrap();
        assert!(
            asked
                .clone()
                .map(|key| view.contains(&key))
                .eq(expected.clone())
        );
        assert!(answers(&shared, asked.clone()) == expected, "k = {k}");
        for kernel in Kernel::available() {
            filter.set_kernel(kernel);
            assert!(answers(&filter, asked.clone()) == expected, "k = {k}");
        }
    }
}

#[test]
fn a_k_outside_its_range_is_refused() {
    for k in [7, 31] {
        assert_refused(
            CuckooFilter::builder(100).k(k).build(),
            "k must be from 8 to 30",
        );
        let mut file = File::parse(&filled::<kind!(cuckoo)>(100, 100).to_bytes());
        file.arrays[0].k = k.into();
        assert_refused(
            CuckooFilter::from_bytes(&file.encode()),
            "damaged: k must be",
        );
    }
}

#[test]
fn a_forged_table_takes_a_key_or_refuses_it() {
    let mut file = File::parse(&filled::<kind!(cuckoo)>(1, 0).to_bytes());
    let patterns: [fn(u64) -> u64; 3] = [|_| 255, scramble, |at| scramble(at) & scramble(!at) & 17];
    for (k, blocks) in (8..=30).flat_map(|k| [(k, 1), (k, 7)]) {
        for (pattern, capacity) in patterns.into_iter().zip([1, u64::MAX, 100]) {
            let bytes = Vec::from_iter((0..64 * blocks).map(|at| pattern(at) as u8));
            file.arrays[0] = Array {
                capacity,
                blocks,
                k,
                bytes,
            };
            let mut filter = CuckooFilter::from_bytes(&file.encode()).unwrap();
            let shared = ConcurrentCuckooFilter::from(filter.clone());
            for key in 0..50 {
                assert_eq!(filter.remove(&-key), shared.remove(&-key));
                assert!(filter.insert(&key).is_err() || filter.contains(&key));
                assert!(shared.insert(&key).is_err() || shared.contains(&key));
            }
            assert!((0.0..=1.0).contains(&filter.health().fill_ratio));
            assert_eq!(filter, shared.into());
        }
    }
}
