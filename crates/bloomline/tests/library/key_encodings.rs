//! The frozen hash of each kind of key, and the values that must stay apart.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::num::NonZero;

use bloomline::{BlockedFilter, Kernel, Key, KeyHasher, KeySettings, Sequence};

use crate::reference::{Hasher, Value, hyphenated};

pub const UUID: u128 = 0x67e55044_10b1_426f_9247_bb680e5fe0c8;

pub fn hasher(seed: u64, bits: u64) -> KeyHasher {
    let builder = BlockedFilter::builder(1).key_settings(KeySettings::from_bits(bits).unwrap());
    builder.seed(seed).plan().unwrap().hasher()
}

/// Ours and the reference's, for every combination of key settings.
pub fn every_hasher() -> impl Iterator<Item = (KeyHasher, Hasher)> {
    let settings = (0..6).flat_map(|key_type| (0..16).map(move |flags| key_type | flags << 8));
    settings.map(|bits| (hasher(bits % 3, bits), Hasher::new(bits % 3, bits)))
}

fn hash(key: impl Key) -> u64 {
    key.hash_key(&KeyHasher::default())
}

#[test]
fn the_frozen_hashes_hold() {
    let under = |bits, key: &dyn Key| key.hash_key(&hasher(0, bits));
    let socket = SocketAddr::from(([10, 0, 0, 1], 80));
    let examples = [
        ("80c08958b093528d", hash(false)),
        ("45b73397a8948fb2", hash(true)),
        ("390cd271722008dd", hash('é')),
        ("52a4c37b74e5a8d1", hash(None::<u8>)),
        ("52a4c37b74e5a8d2", hash(Some(None::<u8>))),
        ("8e1b6976b5954962", hash(socket)),
        ("b6ed4c83a6091f62", hash(UUID.to_be_bytes())),
        ("5452996f6562106c", hash(Sequence([0; 0]))),
        ("4c2e8041a4abde5e", hash(Sequence([1, 2]))),
        ("9ca6c59df42a74f5", under(1, &socket)),
        ("55a9c46c1c4a7443", under(3, &socket)),
        ("55a9c46c1c4a7443", under(3, &"[::FFFF:a00:1]")),
        (
            "b6ed4c83a6091f62",
            under(4, &"{67E55044-10B1-426F-9247-BB680E5FE0C8}"),
        ),
        ("6f77faa6012da60a", under(5, &"616263")),
        ("6f77faa6012da60a", under(0x305, b"abc")),
        ("eca81b01d81b4dd3", under(0x100, &"Straße")),
        ("1db2318ced18aafd", under(0x400, &42)),
        ("64922e732e447241", under(0x400, &-1)),
        ("d735e8160d656ad8", under(0x800, &"é")),
        ("d735e8160d656ad8", under(0xb00, &" É")),
    ];
    for (expected, found) in examples {
        assert_eq!(format!("{found:016x}"), expected);
    }
}

#[test]
fn typed_keys_hash_as_the_format_says_under_every_setting() {
    for (ours, theirs) in every_hasher() {
        let check = |key: &dyn Key, expected: u64| {
            assert_eq!(key.hash_key(&ours), expected, "{ours:?}");
        };
        let integer = |value: i128| theirs.hash_key(&Value::Integer(value));
        let text = |text: &str| theirs.hash_text(text.as_bytes());

        for value in [false, true] {
            check(&value, theirs.boolean(value));
        }
        for character in "7 AÉß中🦀".chars() {
            check(&character, text(&character.to_string()));
        }
        check(&NonZero::<i8>::MIN, integer(-128));
        check(&NonZero::<u64>::MAX, integer(u64::MAX.into()));
        check(&NonZero::<i128>::MIN, integer(i128::MIN));

        check(&None::<&str>, theirs.none(0));
        check(&Some(Some(None::<u8>)), theirs.none(2));
        check(&Some(Some(" É")), text(" É"));

        let twelve = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
        let parts = Vec::from_iter((0..12).map(integer));
        check(&twelve, theirs.tuple(&parts));
        for length in 0..=12 {
            check(&Sequence(0..length), theirs.sequence(&parts[..length]));
        }
        check(
            &Sequence(&[" É", "7"]),
            theirs.sequence(&[text(" É"), text("7")]),
        );

        for address in ["10.0.0.1", "::ffff:10.0.0.1", "2001:db8::1"] {
            let address: IpAddr = address.parse().unwrap();
            check(&SocketAddr::new(address, 80), theirs.socket(address, 80));
        }
        let scoped = SocketAddrV6::new(Ipv6Addr::LOCALHOST, 80, 5, 6);
        check(&scoped, theirs.socket(Ipv6Addr::LOCALHOST.into(), 80));

        let spelt = hyphenated(&format!("{UUID:032x}"));
        if [1, 4].contains(&(ours.key_settings().to_bits() & 255)) {
            check(&spelt, theirs.uuid(UUID));
        }
        #[cfg(feature = "uuid")]
        check(&uuid::Uuid::from_u128(UUID), theirs.uuid(UUID));
        #[cfg(feature = "bytes")]
        {
            let expected = theirs.hash_key(&Value::Bytes(" É".into()));
            check(&bytes::Bytes::from(" É"), expected);
            check(&bytes::BytesMut::from(" É"), expected);
        }
    }
}

#[test]
fn different_values_have_different_hashes() {
    let nothing = Sequence([0; 0]);
    let mut hashes = vec![
        hash(false),
        hash(true),
        hash(None::<u8>),
        hash(Some(None::<u8>)),
        hash(Some(Some(None::<u8>))),
        hash(Some("")),
        hash(("", "")),
        hash((1, 2)),
        hash((None::<u8>, 1)),
        hash((1, None::<u8>)),
        hash([1, 2]),
        hash([1, 0, 0, 0, 2, 0, 0, 0]),
        hash(Sequence([1, 2])),
        hash(Sequence([2, 1])),
        hash(Sequence([(1, 2)])),
        hash(Sequence([nothing])),
        hash(Sequence([nothing; 2])),
        hash(Sequence([None::<u8>])),
        hash(Sequence([Sequence([1, 2])])),
        hash(Sequence([Sequence([1]), Sequence([2])])),
        hash((nothing, 0)),
        hash((Sequence([1]), 2)),
    ];
    hashes.extend((0..50).map(|length| hash(Sequence(vec![0; length]))));
    hashes.extend((0..8).flat_map(|n: i128| [hash(Some(n)), hash((n + 1) << 64)]));
    assert_eq!(HashSet::<_>::from_iter(&hashes).len(), hashes.len());
}

#[test]
fn lists_of_untyped_numbers_are_still_inferred_to_be_bytes() {
    assert_eq!(hash([97, 98]), hash("ab"));
    assert_eq!(hash(&[97, 98][..]), hash("ab"));
    assert_eq!(hash(Vec::from_iter(97..99)), hash("ab"));
    assert_eq!([hash([]), hash(Vec::new())], [hash(""); 2]);
}

#[test]
fn batches_agree_with_single_keys() {
    fn check(keys: &[impl Key]) {
        for (hasher, _) in every_hasher() {
            let builder = BlockedFilter::builder(100).key_settings(hasher.key_settings());
            let empty = builder.build().unwrap();
            let mut singly = empty.clone();
            keys.iter().for_each(|key| singly.insert(key));
            for kernel in Kernel::available() {
                let mut batched = empty.clone();
                batched.set_kernel(kernel);
                batched.insert_many(keys);
                assert_eq!(
                    batched.to_bytes(),
                    singly.to_bytes(),
                    "{hasher:?}, {kernel}"
                );
            }
        }
    }
    check(&Vec::from_iter((-20..20).filter_map(NonZero::<i64>::new)));
    check(&Vec::from_iter((-20..20).map(NonZero::<i64>::new)));
    check(&Vec::from_iter((0..40).map(|n| format!("[::{n:X}]"))));
    check(&Vec::from_iter((0..40).map(|n| format!("{:X}", UUID + n))));
    check(&Vec::from_iter((0..40).map(|n| format!("É{n}"))));
    check(&Vec::from_iter(
        (0..40).map(|n| format!(" A{n}").into_bytes()),
    ));
}
