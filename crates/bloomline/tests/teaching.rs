//! `TeachingFilter` against `data/teaching`: the output of the same filter in C++, built by g++ 12
//! on x86-64. Key i is a prefix, i and a suffix. The first `capacity` keys are inserted, and the
//! next `capacity` are probed.

use std::collections::BTreeSet;
use std::fs;

use bloomline::{Error, TeachingFilter};
use serde_json::{Value, from_value};

fn data(name: &str) -> Vec<u8> {
    fs::read(format!(
        "{}/tests/data/teaching/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn cases(list: &str, count: usize) -> Vec<Value> {
    let mut json: Value = serde_json::from_slice(&data("cases.json")).unwrap();
    let cases: Vec<Value> = from_value(json[list].take()).unwrap();
    assert_eq!(cases.len(), count);
    cases
}

fn set_bits(filter: &TeachingFilter) -> BTreeSet<u64> {
    let bytes = filter.as_bytes();
    let bits = (0..bytes.len() * 8).filter(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1);
    bits.map(|bit| bit as u64).collect()
}

#[test]
fn a_key_sets_its_three_hashes_modulo_the_bit_count() {
    for case in cases("hashes", 29) {
        let hex = case["hex"].as_str().unwrap();
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let key: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
        let hashes: [String; 3] = from_value(case["hashes"].clone()).unwrap();
        let hashes = hashes.map(|hash| hash.parse::<u64>().unwrap());

        // The primes multiply to more than 2^64, so their remainders pin the whole hash.
        for bits in [1, 8, 9, 9_931, 9_941, 9_949, 9_967, 9_973] {
            let mut filter = TeachingFilter::with_bits(bits).unwrap();
            filter.insert(&key);
            assert_eq!(
                set_bits(&filter),
                hashes.map(|hash| hash % bits).into(),
                "{hex}"
            );
        }
    }
}

#[test]
fn full_filters_match_bit_for_bit() {
    for case in cases("filters", 7) {
        let capacity = case["capacity"].as_u64().unwrap();
        let [prefix, suffix] = ["prefix", "suffix"].map(|part| case[part].as_str().unwrap());
        let key = |i| format!("{prefix}{i}{suffix}");

        let mut filter = TeachingFilter::new(capacity).unwrap();
        (0..capacity).for_each(|i| filter.insert(&key(i)));
        assert!((0..capacity).all(|i| filter.contains(&key(i))));

        let set: u32 = filter.as_bytes().iter().map(|byte| byte.count_ones()).sum();
        let present: Vec<_> = (capacity..2 * capacity)
            .filter(|&i| filter.contains(&key(i)))
            .collect();
        assert_eq!(case["set_bits"], set);
        assert_eq!(case["false_positives"], present.len());
        if let Some(file) = case["file"].as_str() {
            assert!(filter.as_bytes() == data(file), "{file}");
            assert_eq!(case["present"], Value::from(present));
        }
    }
}

#[test]
fn the_primer_shows_the_real_bits() {
    for (key, bits) in [
        ("apple", [10, 14, 18]),
        ("pear", [6, 8, 14]),
        ("plum", [6, 8, 16]),
        ("mango", [6, 10, 18]),
    ] {
        let mut filter = TeachingFilter::new(4).unwrap();
        filter.insert(key);
        assert_eq!(set_bits(&filter), bits.into());
        assert_eq!(filter.size_in_bytes(), 3);
    }
}

#[test]
fn impossible_sizes_are_errors() {
    for capacity in [0, u64::MAX / 5 + 1, u64::MAX] {
        let result = TeachingFilter::new(capacity);
        assert!(matches!(
            result,
            Err(Error::InvalidArgument {
                name: "capacity",
                ..
            })
        ));
    }
    let result = TeachingFilter::with_bits(0);
    assert!(matches!(
        result,
        Err(Error::InvalidArgument { name: "bits", .. })
    ));

    for result in [
        TeachingFilter::new(10_u64.pow(18)),
        TeachingFilter::with_bits(u64::MAX),
    ] {
        assert!(matches!(result, Err(Error::OutOfMemory { .. })));
    }
}
