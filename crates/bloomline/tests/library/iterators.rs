//! The calls that take iterators agree with those that take one key.

use std::cell::Cell;

use bloomline::{BlockedFilter, Key, KeyHasher};

const LENGTHS: [usize; 14] = [0, 1, 7, 8, 9, 63, 64, 65, 255, 256, 257, 512, 513, 1500];

fn check<Q: Key + PartialEq + std::fmt::Debug>(key: impl Fn(usize) -> Q) {
    let mut singly = BlockedFilter::new(1000, 0.01).unwrap();
    let mut extended = singly.clone();
    (0..1500)
        .step_by(3)
        .for_each(|index| singly.insert(&key(index)));
    extended.extend((0..1500).step_by(3).map(&key));
    assert_eq!(extended, singly);

    for length in LENGTHS {
        let keys = || (0..length).map(&key);
        let expected = Vec::from_iter(keys().map(|key| singly.contains(&key)));
        assert!(
            singly
                .contains_each(keys())
                .eq(keys().zip(expected.clone()))
        );

        let mut bitmap = vec![0xff; length.div_ceil(8) + 1];
        let found = singly.contains_to_bitmap(keys(), &mut bitmap);
        assert_eq!(found, expected.iter().filter(|&&found| found).count());
        assert_eq!(bitmap.pop(), Some(0xff));
        for bit in 0..8 * bitmap.len() {
            assert_eq!(
                bitmap[bit / 8] >> (bit % 8) & 1 == 1,
                expected.get(bit) == Some(&true)
            );
        }
    }
}

#[test]
fn keys_of_every_form_get_the_same_answers() {
    check(|index| index as u64);
    check(|index| format!("{index:0width$}", width = index % 700));
    check(|index| (index, index.to_string()));
    check(|index| [index as u8; 100]);
}

#[test]
fn contains_each_is_lazy() {
    let (filter, taken) = (BlockedFilter::new(10, 0.01).unwrap(), Cell::new(0));
    let mut answers = filter.contains_each((0u64..).inspect(|_| taken.set(taken.get() + 1)));
    assert_eq!(taken.get(), 0);
    assert_eq!((answers.next(), taken.get()), (Some((0, false)), 512));
}

#[test]
#[should_panic(expected = "`bitmap` has 16 bits, and there are more keys")]
fn a_short_bitmap_panics() {
    BlockedFilter::new(10, 0.01)
        .unwrap()
        .contains_to_bitmap(0..17, &mut [0; 2]);
}

#[test]
fn a_batch_may_mix_forms() {
    struct Id(u64);
    impl Key for Id {
        fn hash_key(&self, hasher: &KeyHasher) -> u64 {
            ("id", self.0).hash_key(hasher)
        }
    }
    let keys = Vec::from_iter((0..300u64).map(|index| -> Box<dyn Key> {
        match index / 70 * 2 + index % 2 {
            0..3 => Box::new(index),
            3..6 => Box::new(index.to_string()),
            _ => Box::new(Id(index)),
        }
    }));
    let ids = Vec::from_iter((1000..1100).map(Id));
    let mut filter = BlockedFilter::new(1000, 1e-6).unwrap();
    filter.insert_many(&keys);
    filter.insert_many(&ids);
    assert!(
        keys.iter().all(|key| filter.contains(key)) && ids.iter().all(|id| filter.contains(id))
    );
}

#[test]
fn one_key_is_found_across_filters_of_any_seed() {
    let filters = Vec::from_iter((0..150u64).map(|index| {
        let mut filter = BlockedFilter::builder(10 + index)
            .fpp(1e-6)
            .seed(index / 4)
            .build()
            .unwrap();
        filter.insert(if index % 3 == 0 { "ada" } else { "grace" });
        filter
    }));
    let mut found = [false; 150];
    BlockedFilter::contains_across(&filters, "ada", &mut found);
    assert_eq!(found, std::array::from_fn(|index| index % 3 == 0));

    let hash = filters[0].hash("grace");
    BlockedFilter::contains_across(&filters[..4], &hash, &mut found[..4]);
    assert_eq!(found[..4], [false, true, true, false]);
    for (count, slots) in [(5, 5), (3, 4), (4, 3)] {
        let misuse =
            || BlockedFilter::contains_across(&filters[..count], &hash, &mut vec![false; slots]);
        assert!(std::panic::catch_unwind(misuse).is_err());
    }
}

#[test]
fn extend_hashes_a_key_of_ones_own_before_it_draws_the_next() {
    struct Cursor(Cell<u64>);
    impl Key for Cursor {
        fn hash_key(&self, hasher: &KeyHasher) -> u64 {
            self.0.get().hash_key(hasher)
        }
    }
    let cursor = Cursor(Cell::new(0));
    let rows = || (0..1000).inspect(|&row| cursor.0.set(row)).map(|_| &cursor);
    let mut filter = BlockedFilter::new(2000, 0.001).unwrap();
    let mut mixed = filter.clone();
    filter.extend(rows());
    mixed.extend(
        [&5u8 as &dyn Key]
            .into_iter()
            .chain(rows().map(|row| row as &dyn Key)),
    );
    assert!((0..1000).all(|row| filter.contains(&row) && mixed.contains(&row)));
}
