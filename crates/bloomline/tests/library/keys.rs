//! Which values are the same key, and the calls that every filter has.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr};
use std::panic::{AssertUnwindSafe, catch_unwind};

use bloomline::kind::Kind;
use bloomline::{
    BlockedFilter, ConcurrentFilter, Kernel, Key, KeyHasher, KeySettings, KeyType, Prehashed,
    StdHash,
};

use crate::kinds::{answers, builder, empty, filled, has_all};

test_kinds!(every: a_key_is_hashed_once_for_many_filters, clones_are_independent_and_clear_empties, debug_shows_neither_bits_nor_seed, misuse_panics_before_any_change);

fn hash(key: impl Key) -> u64 {
    key.hash_key(&KeyHasher::default())
}

#[test]
fn integers_are_keys_by_value_in_every_batch() {
    fn finds<Q: Key + TryFrom<i128>>(filter: &BlockedFilter) -> bool {
        let keys = Vec::from_iter((-130..300).filter_map(|value| Q::try_from(value).ok()));
        let mut out = vec![false; keys.len()];
        filter.contains_many(&keys, &mut out);
        !out.contains(&false)
    }
    let mut filter = BlockedFilter::new(1000, 1e-6).unwrap();
    (-130..300i64).for_each(|key| filter.insert(&key));
    for kernel in Kernel::available() {
        filter.set_kernel(kernel);
        let widths = [
            finds::<i8>,
            finds::<u8>,
            finds::<i32>,
            finds::<u32>,
            finds::<i64>,
            finds::<usize>,
            finds::<u128>,
        ];
        assert!(widths.iter().all(|finds| finds(&filter)), "{kernel}");
    }
    assert_ne!(hash(-30i8), hash(-30i8 as u8));
    assert_ne!(hash(-1i64), hash(u64::MAX));
}

#[test]
fn text_is_its_bytes_however_it_is_held() {
    let hashes = [
        hash(b"abc"),
        hash(&b"abc"[..]),
        hash(b"abc".to_vec()),
        hash(String::from("abc")),
        hash(Box::<str>::from("abc")),
        hash(std::sync::Arc::<str>::from("abc")),
        hash(std::borrow::Cow::from("abc")),
    ];
    assert_eq!(hashes, [hash("abc"); 7]);
}

#[test]
fn a_mapped_address_is_its_ipv4_address() {
    let address = Ipv4Addr::new(10, 0, 0, 1);
    assert_eq!(
        [hash(address.to_ipv6_mapped()), hash(IpAddr::V4(address))],
        [hash(address); 2]
    );
    assert_ne!(hash(address.to_ipv6_compatible()), hash(address));
}

#[test]
fn compound_keys_keep_their_parts_apart() {
    assert_ne!(hash(("ab", "c")), hash(("a", "bc")));
    assert_ne!(hash((1, 2)), hash((2, 1)));
    assert_ne!(hash(((1, 2), 3)), hash((1, (2, 3))));
    assert_eq!(hash((5u8, "a")), hash((5i64, b"a")));

    let pairs = (0..1000).flat_map(|a| (0..50).map(move |b| (a.to_string(), b)));
    let hashes: HashSet<_> = pairs
        .flat_map(|pair| [hash(StdHash(&pair)), hash(&pair)])
        .collect();
    assert_eq!(hashes.len(), 100_000);
}

#[test]
fn a_hash_of_your_own_is_used_as_it_is() {
    assert_eq!(Prehashed(17).hash_key(&KeyHasher::new(9)), 17);
}

#[test]
fn settings_survive_a_file_and_make_spellings_one_key() {
    for (key_type, inserted, same, other) in [
        (KeyType::Text, " Straße\u{a0}", "STRASSE", "strase"),
        (KeyType::Text, "ΟΔΟΣ", "οδος", "οδο"),
        (KeyType::Text, "42", " 42\r", "042"),
        (KeyType::Integer, "+042", " 42\r", "42.0"),
    ] {
        let mut settings = KeySettings::default();
        (settings.key_type, settings.ignore_case, settings.trim) = (key_type, true, true);
        let mut filter = BlockedFilter::builder(1)
            .key_settings(settings)
            .seed(3)
            .build()
            .unwrap();
        filter.insert(inserted);
        let filter = BlockedFilter::from_bytes(&filter.to_bytes()).unwrap();
        assert!(
            filter.contains(same) && !filter.contains(other),
            "{inserted}"
        );
        assert_eq!(answers(&filter, 40..60)[2], inserted.contains("42"));
    }
}

#[test]
fn the_default_seed_is_fixed_and_a_random_one_is_not() {
    let random = || {
        BlockedFilter::builder(1)
            .random_seed()
            .build()
            .unwrap()
            .seed()
    };
    assert_ne!(random(), random());
    assert_eq!(
        BlockedFilter::new(1, 0.1).unwrap().hasher(),
        KeyHasher::new(0)
    );
}

#[test]
fn extend_inserts_every_key() {
    for count in [0, 1, 511, 512, 513, 2000] {
        let mut plain = BlockedFilter::new(2000, 0.01).unwrap();
        let mut shared = ConcurrentFilter::from(plain.clone());
        plain.extend(0..count);
        shared.extend(0..count);
        assert_eq!(plain, filled::<kind!(blocked)>(2000, count));
        assert_eq!(plain, shared.into());
    }
}

fn a_key_is_hashed_once_for_many_filters<K: Kind>() {
    let hash = BlockedFilter::new(1, 0.1).unwrap().hash("ada");
    let mut filter = empty::<K>(1000, 0.001);
    assert!(!filter.contains(&hash));
    filter.try_insert(&hash).unwrap();
    assert!(filter.contains("ada") && filter.contains(&filter.prefetch("ada")));
}

fn clones_are_independent_and_clear_empties<K: Kind>() {
    let mut filter = filled::<K>(100, 1000);
    let copy = filter.clone();
    call_own!(&mut filter, clear());
    assert!(has_all(&copy, 0..1000));
    assert_eq!(filter.to_bytes(), empty::<K>(100, 0.01).to_bytes());
}

fn debug_shows_neither_bits_nor_seed<K: Kind>() {
    let shown = format!(
        "{:?}",
        builder::<K>(100_000).seed(987_654_321).build().unwrap()
    );
    assert!(shown.len() < 200 && shown.contains("100000") && !shown.contains("987654321"));
}

fn misuse_panics_before_any_change<K: Kind>() {
    let mut filter = empty::<K>(100, 0.01);
    let foreign = KeyHasher::new(1).hash("ada");
    assert!(catch_unwind(AssertUnwindSafe(|| filter.try_insert(&foreign).unwrap())).is_err());
    let short = || {
        filter
            .try_insert_many_if_new(&[1u64, 2], &mut [false])
            .unwrap()
    };
    assert!(catch_unwind(AssertUnwindSafe(short)).is_err());
    assert_eq!(filter.health().fill_ratio, 0.0);
}
