//! Every kernel and every call gives the bits and the answers of the reference.

use std::io::Write;

use bloomline::kind::Kind;
use bloomline::{BlockedFilter, Filter, Kernel, Key, KeyHasher, KeySettings};
use proptest::prelude::*;

use crate::kinds::{builder, empty, seeded};
use crate::measure::scramble;
use crate::reference::{File, Hasher, Value};

test_kinds!(every: calls_match_on_random_shapes, batches_of_every_length_match);

impl Key for Value {
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.hash_key(hasher),
            Self::Integer(value) => value.hash_key(hasher),
            Self::Address(address) => address.hash_key(hasher),
            Self::Pair(parts) => parts.hash_key(hasher),
        }
    }
}

fn values() -> impl Strategy<Value = Value> {
    let letters = Vec::from_iter(" \t\u{b}\u{a0}+-0123456789aZßẞςΣİıǅ中".chars());
    let text = prop::collection::vec(prop::sample::select(letters), 0..6);
    let single = prop_oneof![
        prop::collection::vec(any::<u8>(), 0..=200).prop_map(Value::Bytes),
        text.prop_map(|letters| Value::Bytes(String::from_iter(letters).into())),
        any::<u128>().prop_map(|value| Value::Bytes(format!(" {value}").into())),
        any::<i128>().prop_map(Value::Integer),
        any::<i16>().prop_map(|value| Value::Integer(value.into())),
        any::<std::net::IpAddr>().prop_map(Value::Address),
    ];
    single.prop_recursive(1, 3, 2, |part| {
        (part.clone(), part).prop_map(|parts| Value::Pair(parts.into()))
    })
}

fn settings() -> impl Strategy<Value = u64> {
    (0..5u64, 0..16u64).prop_map(|(key_type, flags)| key_type | flags << 8)
}

#[test]
fn keys_hash_as_the_format_says() {
    let cases = (
        any::<u64>(),
        settings(),
        prop::collection::vec(values(), 100),
    );
    let check = |(seed, bits, keys): (u64, u64, Vec<Value>)| {
        let builder = BlockedFilter::builder(1).key_settings(KeySettings::from_bits(bits).unwrap());
        let (ours, theirs) = (builder.seed(seed).plan()?.hasher(), Hasher::new(seed, bits));
        prop_assert_eq!(ours.fingerprint(), theirs.fingerprint());
        for key in keys {
            prop_assert_eq!(key.hash_key(&ours), theirs.hash_key(&key), "{:?}", key);
        }
        Ok(())
    };
    seeded(150).run(&cases, check).unwrap();
}

#[test]
fn the_formats_examples_hold() {
    let examples = [
        (0, Value::Bytes(Vec::new())),
        (0, Value::Bytes("abc".into())),
        (0, Value::Integer(42)),
        (0, Value::Integer(-1)),
        (0, Value::Address([10, 0, 0, 1].into())),
        (
            0,
            Value::Pair((Value::Integer(42), Value::Bytes("abc".into())).into()),
        ),
        (7, Value::Bytes("abc".into())),
    ];
    let hashes =
        examples.map(|(seed, key)| format!("{:016x}", key.hash_key(&KeyHasher::new(seed))));
    assert_eq!(
        hashes,
        [
            "796adae486c8052b",
            "6f77faa6012da60a",
            "9e0b860fd67d081f",
            "8f17867d0d3b3079",
            "55a9c46c1c4a7443",
            "367ffae23e0c3b04",
            "b43756fcf1a9eff6"
        ]
    );
}

pub fn layer_size(capacity: u64, fpp: f64) -> (u64, u64) {
    let plan = BlockedFilter::builder(capacity)
        .fpp(fpp)
        .layout(1)
        .plan()
        .unwrap();
    (plan.size_in_bytes() / 64, plan.k().into())
}

/// Takes each batch through one of the four ways to insert, from a different one for each `turn`.
/// Two turns give it a batch call and single calls.
fn check<K: Kind, Q: Key>(
    empty: &Filter<K>,
    batches: &[Vec<Q>],
    value: fn(&Q) -> Value,
    turns: usize,
) {
    let mut file = File::parse(&empty.to_bytes());
    let hasher = Hasher::new(file.seed, file.settings);
    let expected = Vec::from_iter(batches.iter().map(|keys| {
        let hashes = Vec::from_iter(keys.iter().map(|key| hasher.hash_key(&value(key))));
        let found = Vec::from_iter(hashes.iter().map(|&hash| file.contains(hash)));
        let new = Vec::from_iter(hashes.iter().map(|&hash| file.insert(hash, layer_size)));
        (found, new)
    }));
    let bytes = file.encode();

    for (kernel, turn) in
        Kernel::available().flat_map(|kernel| (0..turns).map(move |turn| (kernel, turn)))
    {
        let mut filter = empty.clone();
        filter.set_kernel(kernel);
        for ((keys, (found, new)), way) in batches.iter().zip(&expected).zip(turn..) {
            let mut out = Vec::from_iter(found.iter().map(|found| !found));
            filter.contains_many(keys, &mut out);
            assert_eq!(&out, found, "{kernel}");
            assert!(
                keys.iter().map(|key| filter.contains(key)).eq(out),
                "{kernel}"
            );
            match way % 4 {
                0 => call_own!(&mut filter, insert_many(keys)),
                1 => keys.iter().for_each(|key| filter.try_insert(key).unwrap()),
                2 => {
                    let mut out = Vec::from_iter(new.iter().map(|new| !new));
                    filter.try_insert_many_if_new(keys, &mut out).unwrap();
                    assert_eq!(&out, new, "{kernel}");
                }
                _ => {
                    let out = keys
                        .iter()
                        .map(|key| filter.try_insert_if_new(key).unwrap());
                    assert_eq!(&Vec::from_iter(out), new, "{kernel}");
                }
            }
        }
        assert!(
            filter.to_bytes() == bytes,
            "{kernel} set other bits in {filter:?}"
        );
    }
}

fn calls_match_on_random_shapes<K: Kind>() {
    // The widest and the narrowest, as vector hashing treats the high half apart.
    let integer = prop_oneof![any::<i128>(), -50..50i128];
    // Quick integers are vectorized only where a whole chunk fits in words.
    let word = i128::from(i64::MIN)..=u64::MAX.into();
    let batch = prop_oneof![
        prop::collection::vec(integer, 0..100),
        prop::collection::vec(word, 0..100)
    ];
    let batches = prop::collection::vec(batch, 4);
    let cases = (1..400u64, 1..=16u32, any::<u64>(), settings(), batches);
    let check = |(capacity, k, seed, bits, batches): (_, _, _, _, Vec<Vec<i128>>)| {
        let builder = builder::<K>(capacity)
            .seed(seed)
            .key_settings(KeySettings::from_bits(bits).unwrap());
        // A scalable filter takes no k.
        let empty = builder
            .clone()
            .k(k)
            .build()
            .or_else(|_| builder.clone().build())?;
        check(&empty, &batches, |&key| Value::Integer(key), 4);
        if let Ok(empty) = builder.layout(2).build() {
            check(&empty, &batches, |&key| Value::Integer(key), 4);
        }
        Ok(())
    };
    seeded(64).run(&cases, check).unwrap();
}

fn batches_of_every_length_match<K: Kind>() {
    (1..=empty::<K>(5000, 0.01).layout()).for_each(batches_match_in_layout::<K>);
}

fn batches_match_in_layout<K: Kind>(layout: u32) {
    let builder = |capacity| builder::<K>(capacity).layout(layout);
    let [small, large] = [5000, 1_000_000].map(|capacity| builder(capacity).build().unwrap());
    let batch = |length: u64| {
        Vec::from_iter((0..length).map(|index| scramble(scramble(200 * length + index) % 15_000)))
    };
    let integer = |&key: &u64| Value::Integer(key.into());
    let every = Vec::from_iter((0..=200).map(batch));
    check(&small, &every, integer, 2);

    // Runs end at these lengths, and the last ones go round the ring of chunks.
    let edges = [64, 128, 192, 208, 256, 272].map(|edge| [edge - 1, edge, edge + 1]);
    let integers = Vec::from_iter((0..=33).chain(edges.concat()).chain([1000]).map(batch));
    let bytes = |&key: &u64| key.to_le_bytes().repeat(25)[..(key % 201) as usize].to_vec();
    let strings = Vec::from_iter(
        integers
            .iter()
            .map(|keys| Vec::from_iter(keys.iter().map(bytes))),
    );
    let quick = builder(5000).quick_integers().build().unwrap();
    check(&quick, &integers, integer, 4);
    // The larger is over 1 MiB, so its batches prefetch.
    check(&large, &integers, integer, 2);
    for empty in [small, large] {
        check(&empty, &strings, |key| Value::Bytes(key.clone()), 2);
    }
}

#[test]
fn text_whose_lengths_are_4096_apart_matches() {
    let lengths = [0, 1, 4, 16, 17, 128, 129].into_iter();
    let lengths = lengths.flat_map(|length| [length, length + 4096, length + 8192]);
    let keys = Vec::from_iter(lengths.map(|length| vec![b'k'; length]));
    let empty = BlockedFilter::new(100, 0.01).unwrap();
    check(&empty, &[keys], |key| Value::Bytes(key.clone()), 2);
}

#[test]
fn the_run_names_the_kernels_that_it_cannot_exercise() {
    let available = Vec::from_iter(Kernel::available().map(Kernel::name));
    assert_eq!(available.last(), Some(&"portable"));
    for kernel in ["avx512", "avx2"] {
        if !available.contains(&kernel) {
            // The test harness would swallow `eprintln!`.
            writeln!(
                std::io::stderr(),
                "SKIPPED the {kernel} kernel: this CPU lacks it"
            )
            .unwrap();
        }
    }
}

#[test]
fn removal_matches() {
    let steps = prop::collection::vec((any::<bool>(), prop::collection::vec(0..60u64, 0..100)), 20);
    let check = |(k, steps): (u32, Vec<(bool, Vec<u64>)>)| {
        for kernel in Kernel::available() {
            let mut filter = bloomline::CountingFilter::builder(100)
                .k(k)
                .kernel(kernel)
                .build()?;
            let mut file = File::parse(&filter.to_bytes());
            for (removes, keys) in &steps {
                let hashes = Vec::from_iter(keys.iter().map(|key| key.hash_key(&filter.hasher())));
                let mut out = vec![false; keys.len()];
                if !removes {
                    filter.insert_many_if_new(keys, &mut out);
                } else if keys.len() % 2 == 0 {
                    filter.remove_many(keys, &mut out);
                } else {
                    out = keys.iter().map(|key| filter.remove(key)).collect();
                }
                let apply = |hash| {
                    if *removes {
                        file.remove(hash)
                    } else {
                        file.insert(hash, layer_size)
                    }
                };
                prop_assert_eq!(out, Vec::from_iter(hashes.into_iter().map(apply)));
                prop_assert!(filter.as_bytes() == file.arrays[0].bytes);
            }
        }
        Ok(())
    };
    seeded(32).run(&(1..=16u32, steps), check).unwrap();
}

#[test]
fn rotation_matches() {
    let filter = bloomline::RotatingFilter::new(1000, 0.1, 5).unwrap();
    let mut file = File::parse(&filter.to_bytes());
    for key in 0..8000u64 {
        let hash = key.hash_key(&filter.hasher());
        assert_eq!(filter.insert_if_new(&key), file.insert(hash, layer_size));
        if key % 700 == 0 {
            filter.rotate();
            file.rotate();
            assert!(filter.to_bytes() == file.encode());
        }
    }
}
