//! The bytes, and every way to read them.

use bloomline::{BlockedFilter, DynFilter, Kernel, Prehashed, StaticFilter, View};

use super::{reference, with_every_part};
use crate::golden::{is_adding, path_of};
use crate::kinds::assert_refused;
use crate::measure::scramble;
use crate::reference::{File, Hasher, Value, mum, next, scale};

/// Checks `keys` and as many others, on every kernel, one at a time and in batches.
fn assert_answers_as_the_reference(filter: &StaticFilter, keys: &[Prehashed]) {
    let (mut filter, file) = (filter.clone(), File::parse(&filter.to_bytes()));
    let near_misses = keys.iter().map(|key| Prehashed(key.0 ^ 1));
    let mut asked = Vec::from_iter(keys.iter().copied().chain(near_misses));
    asked.extend([0, u64::MAX, FIRST_START, LAST_START].map(Prehashed));
    asked.sort_by_key(|key| scramble(key.0));
    let expected = Vec::from_iter(asked.iter().map(|key| reference::ask(&file, key.0).1));
    for kernel in Kernel::available() {
        filter.set_kernel(kernel);
        assert!(Vec::from_iter(asked.iter().map(|key| filter.contains(key))) == expected);
        for length in [1, 17, 100, asked.len()].map(|length| length.min(asked.len())) {
            let mut found = vec![false; length];
            filter.contains_many(&asked[..length], &mut found);
            assert!(found == expected[..length], "{length} on {kernel}");
        }
    }
}

/// The hashes that `next` takes to 0 and to the highest value.
const FIRST_START: u64 = INVERSE.wrapping_neg();
const LAST_START: u64 = FIRST_START.wrapping_mul(2);
const INVERSE: u64 = 0x572b_5ee7_7a54_e3bd;

#[test]
fn every_kernel_answers_as_the_reference_at_every_width() {
    assert_eq!([FIRST_START, LAST_START].map(next), [0, u64::MAX]);
    let keys = Vec::from_iter((0..200).map(scramble).map(Prehashed));
    for k in 1..=56 {
        let filter = StaticFilter::from_keys(&keys, 1.5 / 2f64.powi(k)).unwrap();
        assert!(filter.contains_each(&keys).all(|(_, found)| found), "{k}");
        assert_answers_as_the_reference(&filter, &keys);
    }
}

#[test]
fn every_kernel_answers_as_the_reference_in_every_layer() {
    for fpp in [0.2, 0.003, 1e-6] {
        let (filter, keys) = with_every_part(fpp);
        assert_answers_as_the_reference(&filter, &keys);
    }
    // Large enough for batches to prefetch.
    let keys = Vec::from_iter((0..450_000).map(scramble).map(Prehashed));
    assert_answers_as_the_reference(
        &StaticFilter::from_keys(&keys, 1e-6).unwrap(),
        &keys[..1000],
    );
}

#[test]
fn the_golden_file_loads_and_rebuilds_byte_for_byte() {
    let path = &path_of("static");
    let (rebuilt, keys) = with_every_part(1e-3);
    if is_adding("static") {
        rebuilt.save(path).unwrap();
    }
    let bytes = std::fs::read(path).unwrap();
    assert!(rebuilt.to_bytes() == bytes);
    let (loaded, file) = (StaticFilter::load(path).unwrap(), File::parse(&bytes));
    assert!(loaded.contains_each(&keys).all(|(_, found)| found));
    for array in 0..4 {
        assert!(
            keys.iter()
                .any(|key| reference::ask(&file, key.0) == (array, true))
        );
    }
}

#[test]
fn the_documented_vectors_hold() {
    let h = next(Hasher::new(0, 0).hash_key(&Value::Bytes("abc".into())));
    assert_eq!((h, scale(h, 32)), (0xed21f3814aa8f9d3, 29));
    assert_eq!(mum(h, 0xa0761d6478bd642f) | 1, 0x17fca63efa916b43);
    assert_eq!(mum(h, 0xe7037ed1a0b428db), 0x74f0b2e3a5bd4d1c);

    let file = File::parse(&StaticFilter::from_keys(["abc"], 0.01).unwrap().to_bytes());
    assert_eq!(
        (file.kind, file.state, file.arrays[0].k),
        (8, [1, 0, 1, 0, 0], 7)
    );
    let mut bytes = [0; 128];
    [bytes[11], bytes[15], bytes[19], bytes[84]] = [0x20, 0x20, 0x20, 0x03];
    assert_eq!(file.arrays[0].bytes, bytes);
}

#[test]
fn views_maps_and_serde_answer_as_the_filter_does() {
    let (filter, mut keys) = with_every_part(0.003);
    keys.extend((0..3000).map(Prehashed));
    let (bytes, expected) = (
        filter.to_bytes(),
        Vec::from_iter(filter.contains_each(&keys)),
    );
    let check = |other: &StaticFilter| {
        assert!(Vec::from_iter(other.contains_each(&keys)) == expected);
        assert!(other.to_bytes() == bytes && other.health() == filter.health());
    };
    for offset in [0, 1, 63] {
        // Boxed, so that a memory checker sees any read past the end.
        let file: Box<[u8]> = [&vec![0; offset], &bytes[..]].concat().into();
        check(&View::<StaticFilter>::from_bytes(&file[offset..]).unwrap());
    }
    check(&StaticFilter::read_from(&bytes[..]).unwrap());
    let any = View::<DynFilter>::from_bytes(&bytes).unwrap();
    assert!(Vec::from_iter(any.contains_each(&keys)) == expected);
    #[cfg(feature = "serde")]
    check(&serde_json::from_str(&serde_json::to_string(&filter).unwrap()).unwrap());
    #[cfg(feature = "mmap")]
    {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("keys.bloom");
        filter.save(&path).unwrap();
        // SAFETY: the file is this test's own, and does not change while it is mapped.
        #[allow(unsafe_code)]
        check(&unsafe { StaticFilter::map(&path) }.unwrap());
    }
    assert_refused(BlockedFilter::from_bytes(&bytes), "found static");
}

#[test]
fn impossible_headers_are_refused() {
    let forgeries: &[fn(&mut File)] = &[
        |file| file.state[0] += 1,
        |file| file.state[1] = file.state[2],
        |file| file.state[2] = 0,
        |file| file.state[2] += 2,
        |file| file.state[3] = 0,
        |file| file.state[4] = u64::MAX,
        |file| file.state[4] = 1 << 58,
        |file| file.arrays[0].k = 65,
        |file| file.arrays[1].k -= 1,
        |file| file.arrays[3].capacity += 8,
        |file| file.arrays[3].capacity = u64::MAX,
        |file| file.arrays.truncate(2),
        |file| file.arrays.clear(),
        |file| file.arrays.push(file.arrays[3].clone()),
    ];
    let sound = with_every_part(1e-3).0.to_bytes();
    for forge in forgeries {
        let mut file = File::parse(&sound);
        forge(&mut file);
        assert_refused(StaticFilter::from_bytes(&file.encode()), "damaged");
        assert_refused(
            View::<DynFilter>::from_bytes_unverified(&file.encode()),
            "damaged",
        );
    }
}

/// Random bytes under every small header, of which those with the right block count open.
#[test]
fn forged_files_that_open_answer_as_the_reference() {
    let mut file = File::parse(&StaticFilter::from_keys([0], 0.01).unwrap().to_bytes());
    let keys = Vec::from_iter((0..20).map(scramble).map(Prehashed));
    for (k, groups) in [1, 2, 8, 9, 17, 64]
        .into_iter()
        .flat_map(|k| [1, 2, 5].map(|g| (k, g)))
    {
        for narrow in 0..groups {
            let opened = (1..50).filter_map(|blocks| {
                (file.state[1], file.state[2]) = (narrow, groups);
                let array = &mut file.arrays[0];
                (array.k, array.blocks) = (k, blocks);
                array.bytes = Vec::from_iter((0..64 * blocks).map(|at| scramble(at) as u8));
                StaticFilter::from_bytes(&file.encode()).ok()
            });
            let [filter] = &Vec::from_iter(opened)[..] else {
                panic!("{k} {groups} {narrow}: exactly one block count is right");
            };
            assert_answers_as_the_reference(filter, &keys);
            assert!((0.0..=1.0).contains(&filter.health().fpp));
        }
    }
}
