//! The spellings that key settings make one key, and that those never drift.

use std::net::IpAddr;

use bloomline::{BlockedFilter, Key, KeySettings, KeyType, Sequence};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{canonical_combining_class, is_public_assigned};

use crate::key_encodings::{UUID, every_hasher, hasher};
use crate::reference::Value;

const IP: u64 = 3;
const UUIDS: u64 = 4;
const HEX: u64 = 5;
const IGNORE_CASE: u64 = 1 << 8;
const TRIM: u64 = 1 << 9;
const NORMALIZE: u64 = 1 << 11;

const ADDRESSES: [(&str, &[&str]); 3] = [
    (
        "10.0.0.1",
        &[
            "[10.0.0.1]",
            "::ffff:10.0.0.1",
            "::FFFF:A00:1",
            "[0:0:0:0:0:ffff:0a00:0001]",
        ],
    ),
    (
        "2001:db8::1",
        &[
            "2001:DB8::1",
            "[2001:db8:0::0:1]",
            "2001:0db8:0000:0000:0000:0000:0000:0001",
        ],
    ),
    (
        "fe80::1",
        &["fe80::1%eth0.100", "[FE80::1%25en0]", "fe80::1%3"],
    ),
];
const NOT_ADDRESSES: [&str; 13] = [
    "",
    "[]",
    "010.0.0.1",
    "10.0.1",
    "167772161",
    "10.0.0.1:80",
    "10.0.0.1/32",
    "10.0.0.1%eth0",
    "[::1",
    "[[::1]]",
    "[::1]:80",
    "::1%",
    "fe80::1%eth0/64",
];
const UUID_SPELLINGS: [&str; 7] = [
    "67e55044-10b1-426f-9247-bb680e5fe0c8",
    "67E55044-10B1-426F-9247-BB680E5FE0C8",
    "67e5504410b1426f9247bb680e5fe0c8",
    "{67e55044-10b1-426f-9247-bb680e5fe0c8}",
    "{67E5504410B1426F9247BB680E5FE0C8}",
    "urn:uuid:67e55044-10b1-426f-9247-bb680e5fe0c8",
    "URN:UUID:67e5504410b1426f9247bb680e5fe0c8",
];
const NOT_UUIDS: [&str; 7] = [
    "",
    "67e55044-10b1-426f-9247-bb680e5fe0c",
    "67e5504-410b1-426f-9247-bb680e5fe0c8",
    "67e55044010b10426f092470bb680e5fe0c8",
    "+7e5504410b1426f9247bb680e5fe0c8",
    "é7e5504410b1426f9247bb680e5fe0c",
    "{67e55044-10b1-426f-9247-bb680e5fe0c8",
];

/// A filter that has been through a file since `key` went in.
fn saved_with(bits: u64, key: impl Key) -> BlockedFilter {
    let builder = BlockedFilter::builder(1).key_settings(KeySettings::from_bits(bits).unwrap());
    let mut filter = builder.build().unwrap();
    filter.insert(&key);
    BlockedFilter::from_bytes(&filter.to_bytes()).unwrap()
}

#[test]
fn every_spelling_of_an_address_is_the_address() {
    for (plain, spellings) in ADDRESSES {
        let address: IpAddr = plain.parse().unwrap();
        let filter = saved_with(IP, address);
        assert!(filter.contains(plain) && !filter.contains("10.0.0.2"));
        for text in spellings {
            assert!(filter.contains(text), "{text}");
            assert_eq!(KeySettings::parse_ip(text.as_bytes()), Some(address));
        }
    }
    for text in NOT_ADDRESSES {
        assert_eq!(KeySettings::parse_ip(text.as_bytes()), None, "{text}");
    }
}

#[test]
fn every_spelling_of_a_uuid_is_its_bytes() {
    // These bytes hold a capital letter, which must not be folded.
    let bytes = UUID.to_be_bytes();
    for bits in [UUIDS, UUIDS | IGNORE_CASE | TRIM | NORMALIZE] {
        let filter = saved_with(bits, bytes);
        assert!(UUID_SPELLINGS.iter().all(|text| filter.contains(text)));
        assert!(!NOT_UUIDS.iter().any(|text| filter.contains(text)));
    }
    for text in NOT_UUIDS {
        assert_eq!(KeySettings::parse_uuid(text.as_bytes()), None, "{text}");
    }
}

#[test]
fn hexadecimal_text_is_its_bytes_and_bytes_are_never_altered() {
    for bits in [HEX, HEX | IGNORE_CASE | TRIM | NORMALIZE] {
        let filter = saved_with(bits, b" AJ\n");
        assert!(filter.contains("20414a0A") && filter.contains(&String::from("20414A0a")));
        assert_eq!(filter.contains(" 20414a0a\n"), bits & TRIM != 0);
        assert!(!filter.contains(b"20414a0a") && !filter.contains(b"aj"));
        let compound = saved_with(bits, (b"12", Some([0xab]), Sequence([b"A"])));
        assert!(compound.contains(&("3132", "AB", Sequence(["41"]))));
    }
    let hasher = hasher(0, HEX);
    for length in [0, 20, 64, 65, 256] {
        let bytes = Vec::from_iter((0..=255u8).rev().take(length));
        let text = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
        assert_eq!(text.hash_key(&hasher), bytes.hash_key(&hasher));
    }
    let accepts = |text: &[u8]| hasher.key_settings().accepts(text);
    assert!((0..=255).all(|byte| accepts(&[b'0', byte]) == byte.is_ascii_hexdigit()));
    assert!(!accepts(b"abc"));
}

#[test]
fn only_stored_settings_widen_what_spells_an_integer() {
    let accepts = |bits, text: &str| hasher(0, bits).key_settings().accepts(text.as_bytes());
    assert!(accepts(2, "+042") && !accepts(2, " 42") && accepts(2 | TRIM, " 42"));
    assert!(!accepts(2 | TRIM, "1001.0"));
    // Saved filters hold such text as a key of its own.
    for text in [" 42", "1001.0"] {
        assert_eq!(text.hash_key(&hasher(0, 2)), text.hash_key(&hasher(0, 0)));
    }
}

#[test]
fn key_types_are_read_by_any_of_their_names() {
    for (number, &key_type) in (0..).zip(KeyType::ALL) {
        assert_eq!(KeySettings::from_bits(number).unwrap().key_type, key_type);
        assert_eq!(key_type.to_string().parse().ok(), Some(key_type));
    }
    assert_eq!(" String ".parse().ok(), Some(KeyType::Text));
    let message = "float".parse::<KeyType>().unwrap_err().to_string();
    let is_listed = |key_type: &KeyType| message.contains(&key_type.to_string());
    assert!(KeyType::ALL[1..].iter().all(is_listed), "{message}");
}

#[test]
fn equivalent_unicode_is_one_key() {
    for (bits, inserted, same, other) in [
        (0, "caf\u{e9}", "cafe\u{301}", "cafe"),
        (0, "\u{212b}", "\u{c5}", "\u{e5}"),
        (0, "\u{212a}", "K", "k"),
        (0, "한", "\u{1112}\u{1161}\u{11ab}", "하"),
        (0, "q\u{307}\u{323}", "q\u{323}\u{307}", "q\u{323}"),
        (0, "\u{fb01}", "\u{fb01}", "fi"),
        (
            IGNORE_CASE | TRIM,
            "\u{2000}CAF\u{c9} ",
            "cafe\u{301}",
            "cafe",
        ),
        (IGNORE_CASE, "\u{1fb4}", "\u{391}\u{345}\u{301}", "\u{3ac}"),
    ] {
        let filter = saved_with(bits | NORMALIZE, inserted);
        assert!(
            filter.contains(same) && !filter.contains(other),
            "{inserted}"
        );
    }
    assert!(!saved_with(IGNORE_CASE, "caf\u{e9}").contains("cafe\u{301}"));
    assert!(saved_with(NORMALIZE, b"\xff\xc3\xa9\xfe").contains(b"\xffe\xcc\x81\xfe"));
}

#[test]
fn text_hashes_as_the_format_says_under_every_setting() {
    let addresses = ADDRESSES.iter().flat_map(|(_, spellings)| *spellings);
    let others = [
        "+042",
        "\u{fb00}02::1",
        "İ\u{323}ǅẞ",
        "\u{1fb3}\u{301}한",
        "Sixteen bytes...",
    ];
    let texts = addresses
        .chain(&NOT_ADDRESSES)
        .chain(&UUID_SPELLINGS)
        .chain(&NOT_UUIDS);
    let ends: [&[u8]; 4] = [b"", b" ", "\u{2000}".as_bytes(), b"\xff\xc3\x89\x0b "];
    let keys =
        (texts.chain(&others)).flat_map(|text| ends.map(|end| [text.as_bytes(), end].concat()));
    let keys = Vec::from_iter(keys.map(Value::Bytes));
    for (ours, theirs) in every_hasher() {
        for key in &keys {
            assert_eq!(
                key.hash_key(&ours),
                theirs.hash_key(key),
                "{key:?}, {ours:?}"
            );
            if let Value::Bytes(bytes) = key
                && let Ok(text) = str::from_utf8(bytes)
            {
                assert_eq!(
                    text.hash_key(&ours),
                    theirs.hash_text(bytes),
                    "{text:?}, {ours:?}"
                );
            }
        }
    }
}

/// Puts `character` between two accents that are out of order, so that its combining class shows.
fn among_accents(character: char) -> String {
    String::from_iter(['\u{345}', character, '\u{334}'])
}

/// The digests for folding and trimming are those of the first release, built by Rust 1.95.
#[test]
fn no_character_ever_changes_its_key() {
    let digest = |bits, spell: fn(char) -> String| {
        let hasher = hasher(0, bits);
        let hashes = ('\0'..=char::MAX).map(|character| spell(character).hash_key(&hasher));
        format!(
            "{:016x}",
            hashes.fold(0, |sum: u64, hash| sum.rotate_left(1).wrapping_add(hash))
        )
    };
    assert_eq!(digest(IGNORE_CASE, String::from), "7e9c0eb0d1d62c9a");
    assert_eq!(digest(TRIM, String::from), "9542b75770436a7b");
    assert_eq!(digest(NORMALIZE, among_accents), "2d3e11b96fde84fe");
}

#[test]
fn characters_normalize_as_unicode_says_and_later_ones_not_at_all() {
    let (plain, normalizing) = (hasher(0, 0), hasher(0, NORMALIZE));
    let mut changed = 0;
    for character in ('\0'..=char::MAX).filter(|&character| is_public_assigned(character)) {
        let text = among_accents(character);
        let found = text.hash_key(&normalizing);
        let is_normal = found == String::from_iter(text.nfd()).hash_key(&plain);
        assert!(is_normal || found == text.hash_key(&plain), "{character:?}");
        let decomposes = !character.nfd().eq([character]);
        changed += u32::from(is_normal && (decomposes || canonical_combining_class(character) > 0));
    }
    // Those of Unicode 17.0 that decompose or combine.
    assert_eq!(changed, 14_217);
}

#[test]
#[cfg(feature = "serde")]
fn settings_read_from_a_config_file() {
    let read = serde_json::from_str::<KeySettings>;
    let bits = |text| read(text).unwrap().to_bits();
    assert_eq!(bits("{}"), 0);
    assert_eq!(bits(r#"{"key_type": "ip", "trim": true}"#), IP | TRIM);
    assert_eq!(
        bits(r#"{"key_type": "int"}"#),
        bits(r#"{"key_type": "integer"}"#)
    );
    let typo = read(r#"{"ignorecase": true}"#).unwrap_err();
    assert!(typo.to_string().contains("ignore_case"));
    for (hasher, _) in every_hasher() {
        let text = serde_json::to_string(&hasher.key_settings()).unwrap();
        assert_eq!(text, text.to_lowercase());
        assert_eq!(
            serde_json::from_str(&text).ok(),
            Some(hasher.key_settings())
        );
    }
}
