//! Files that every later release must read and rebuild.
//!
//! A failure here means that stored filters would break, or that sizing now picks other shapes, so
//! that new filters would not merge with stored ones. A released file is never replaced.

use std::net::Ipv6Addr;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use bloomline::kind::Kind;
use bloomline::{Builder, Filter, Kernel, KeySettings, RotatingFilter};

use crate::kinds::has_all;
use crate::reference::{File, Hasher, Value};

pub fn path_of(name: &str) -> PathBuf {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/golden");
    format!("{folder}/{name}.bloom").into()
}

/// Whether this run is to write the file, which is new.
pub fn is_adding(name: &str) -> bool {
    !path_of(name).exists() && std::env::var_os("BLOOMLINE_ADD_GOLDEN").is_some()
}

pub fn keys() -> Vec<Value> {
    let bytes =
        (0..=200).map(|length| Value::Bytes(Vec::from_iter((0..length).map(|byte| byte ^ length))));
    let mut keys = Vec::from_iter(bytes);
    keys.extend([0, 1, -30, u64::MAX.into(), i128::MIN, i128::MAX].map(Value::Integer));
    keys.extend([" Straße ", "ΟΔΟΣ", "+042"].map(|text| Value::Bytes(text.into())));
    keys.extend([[10, 0, 0, 1].into(), Ipv6Addr::LOCALHOST.into()].map(Value::Address));
    keys.push(Value::Pair(
        (Value::Integer(7), Value::Bytes("/home".into())).into(),
    ));
    keys
}

/// `midway` is called after the first hundred keys.
fn check<K: Kind>(name: &str, builder: Builder<Filter<K>>, midway: fn(&Filter<K>)) {
    let path = path_of(name);
    let keys = keys();
    for kernel in Kernel::available() {
        let mut rebuilt = builder.clone().kernel(kernel).build().unwrap();
        keys[..100]
            .iter()
            .for_each(|key| rebuilt.try_insert(key).unwrap());
        midway(&rebuilt);
        keys[100..]
            .iter()
            .for_each(|key| rebuilt.try_insert(key).unwrap());
        if is_adding(name) {
            rebuilt.save(&path).unwrap();
        }
        let mut loaded = Filter::<K>::load(&path).unwrap();
        loaded.set_kernel(kernel);
        assert!(
            keys.iter().all(|key| loaded.contains(key)),
            "{name} on {kernel}"
        );
        assert!(
            rebuilt.to_bytes() == std::fs::read(&path).unwrap(),
            "{name} on {kernel}"
        );
    }
    let file = File::parse(&std::fs::read(&path).unwrap());
    let hasher = Hasher::new(file.seed, file.settings);
    assert!(keys.iter().all(|key| file.contains(hasher.hash_key(key))));
}

#[test]
fn each_kind_loads_and_rebuilds_byte_for_byte() {
    check::<kind!(blocked)>("blocked", Filter::builder(250).layout(1), |_| ());
    check::<kind!(concurrent)>("blocked", Filter::builder(250).layout(1), |_| ());
    check::<kind!(blocked)>("blocked-layout-2", Filter::builder(250), |_| ());
    check::<kind!(concurrent)>("blocked-layout-2", Filter::builder(250), |_| ());
    check::<kind!(word)>("word", Filter::builder(250), |_| ());
    check::<kind!(concurrent_word)>("word", Filter::builder(250), |_| ());
    check::<kind!(classic)>("classic", Filter::builder(250).fpp(1e-9), |_| ());
    check::<kind!(compact)>("compact", Filter::builder(250).fpp(1e-4), |_| ());
    check::<kind!(counting)>("counting", Filter::builder(250), |_| ());
    check(
        "scalable",
        bloomline::ScalableFilter::builder(20).memory_limit(1 << 20),
        |_| (),
    );

    let hourly = RotatingFilter::builder(150)
        .buckets(3)
        .window(Duration::from_secs(7200));
    check("rotating", hourly, |filter| {
        for seconds in [1_800_000_000, 1_800_003_600] {
            filter
                .rotate_to(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
                .unwrap();
        }
    });
}

#[test]
fn seeds_and_key_settings_load_and_rebuild_byte_for_byte() {
    for (name, bits) in [("blocked-text", 0x301), ("blocked-integer", 0x002)] {
        let builder = Filter::builder(250)
            .layout(1)
            .seed(7)
            .key_settings(KeySettings::from_bits(bits).unwrap());
        check::<kind!(blocked)>(name, builder, |_| ());
    }
}

/// The first release derived another secret from a seed on 32-bit targets. It wrote these files
/// from the same arguments, on i686 and on x86-64.
fn check_both_word_sizes<K: Kind>(name: &str, builder: Builder<Filter<K>>) {
    let integers = Vec::from_iter((-50..50i64).map(|number| number * 0x1_0000_0001));
    let texts = Vec::from_iter((0..100).map(|length| "k".repeat(length)));
    let [narrow, wide] =
        [32, 64].map(|bits| std::fs::read(path_of(&format!("{name}-seeded-{bits}bit"))).unwrap());
    assert_ne!(
        File::parse(&narrow).fingerprint,
        File::parse(&wide).fingerprint
    );

    let mut rebuilt = builder.seed(0x0123_4567_89ab_cdef).build().unwrap();
    rebuilt.try_insert_many(&integers).unwrap();
    rebuilt.try_insert_many(&texts).unwrap();
    assert!(rebuilt.to_bytes() == wide, "{name}");

    for stored in [narrow, wide] {
        for kernel in Kernel::available() {
            let mut filter = Filter::<K>::from_bytes(&stored).unwrap();
            filter.set_kernel(kernel);
            assert!(filter.to_bytes() == stored, "{name} on {kernel}");

            // Enough for a scalable filter to add a layer, which must keep the file's secret.
            filter
                .try_insert_many(&Vec::from_iter(1000..1200u64))
                .unwrap();
            let mut filter = Filter::<K>::from_bytes(&filter.to_bytes()).unwrap();
            filter.set_kernel(kernel);
            let mut found = [[false; 100]; 2];
            filter.contains_many(&integers, &mut found[0]);
            filter.contains_many(&texts, &mut found[1]);
            assert_eq!(found, [[true; 100]; 2], "{name} on {kernel}");
            assert!(integers.iter().all(|key| filter.contains(key)));
            assert!(texts.iter().all(|key| filter.contains(key)));
            assert!(has_all(&filter, 1000..1200), "{name} on {kernel}");
        }
    }
}

#[test]
fn seeded_files_of_either_word_size_open_on_every_target() {
    check_both_word_sizes::<kind!(blocked)>("blocked", Filter::builder(250).layout(1));
    let scalable = bloomline::ScalableFilter::builder(20).memory_limit(1 << 20);
    check_both_word_sizes("scalable", scalable);
}

#[test]
fn seeded_files_of_different_word_sizes_do_not_merge() {
    let [narrow, mut wide] = ["blocked-seeded-32bit", "blocked-seeded-64bit"]
        .map(|name| bloomline::BlockedFilter::load(path_of(name)).unwrap());
    // Half of the keys would be looked for in the wrong place.
    assert!(wide.union(&narrow).is_err());
}
