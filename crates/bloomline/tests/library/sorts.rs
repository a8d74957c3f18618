//! A checked filter refuses keys that could never match its own.

use std::net::Ipv4Addr;

use bloomline::{
    BlockedFilter, DynFilter, ErrorCode, FilterKind, Key, KeySorts, KeyType, Timestamp,
    TimestampSorts,
};

use crate::kinds::assert_refused;

fn empty(key_type: KeyType) -> DynFilter {
    DynFilter::builder(1000).key_type(key_type).build().unwrap()
}

fn column(key_type: KeyType, key: impl Key) -> DynFilter {
    let mut filter = empty(key_type);
    filter.record(key.sorts().of_column()).unwrap();
    filter.try_insert(&key).unwrap();
    filter
}

fn reloaded(filter: &DynFilter) -> DynFilter {
    DynFilter::from_bytes(&filter.to_bytes()).unwrap()
}

/// No way of asking says "absent".
#[track_caller]
fn assert_never_absent(filter: &DynFilter, key: impl Key + Copy, cause: &str) {
    for mut filter in [filter.clone(), reloaded(filter)] {
        assert_refused(filter.try_contains(&key), cause);
        let refusal = filter.try_insert_if_new(&key).unwrap_err();
        assert_eq!(refusal.code(), ErrorCode::WrongKey);

        let (mut found, mut across) = ([false; 20], [false]);
        filter.contains_many(&[key; 20], &mut found);
        DynFilter::contains_across([&filter], &key, &mut across);
        assert!(filter.contains(&key) && found == [true; 20] && across[0]);
        assert_eq!(filter.contains_to_bitmap([key; 3], &mut [0]), 3);
    }
}

#[test]
fn a_filter_of_a_column_refuses_other_sorts_and_other_widths() {
    let numbers = column(KeyType::Unspecified, 42);
    assert_never_absent(&numbers, "42", "holds numbers, and would never find text");
    assert_never_absent(&numbers, (42, 1), "number of columns (1)");
    assert!(numbers.try_contains(&42).unwrap() && !numbers.try_contains(&None::<u8>).unwrap());

    // No tool calls this equal to a number.
    assert!(!numbers.contains("ada") && numbers.clone().try_insert_if_new("ada").unwrap());
    for text in [" 42.0", "2024-02-29", "TRUE", "::1"] {
        assert_never_absent(&column(KeyType::Unspecified, true), text, "find text");
    }

    let text = column(KeyType::Unspecified, "10.0.0.1");
    assert_never_absent(&text, 42, "holds text");
    assert_never_absent(&text, Ipv4Addr::new(10, 0, 0, 1), "holds text");
    assert!(text.try_contains(b"10.0.0.1").unwrap());

    let rows = column(KeyType::Unspecified, (42, "teapot", b"bytes"));
    assert_never_absent(&rows, 42, "number of columns (3)");
    assert_never_absent(&rows, (42, 7, "bytes"), "text in column 2");
    assert!(rows.try_contains(&(42, "teapot", "bytes")).unwrap());
}

#[test]
fn a_key_type_lets_through_what_it_makes_equal() {
    assert!(column(KeyType::Integer, 42).try_contains("42").unwrap());
    assert!(column(KeyType::Integer, "42").try_contains(&42).unwrap());
    assert!(
        column(KeyType::Text, (1, true))
            .try_contains(&("1", "true"))
            .unwrap()
    );
    assert_never_absent(&column(KeyType::Text, (1, 2)), "1", "number of columns");

    let numbers = KeySorts::NUMBER.of_column();
    assert_refused(empty(KeyType::Uuid).check(numbers), "key type 'uuid'");
    assert_refused(empty(KeyType::Uuid).record(numbers), "key type 'uuid'");
}

#[test]
fn a_key_type_that_reads_no_dates_lets_none_through() {
    let (ip, date) = (Ipv4Addr::LOCALHOST, Timestamp::date(2024, 2, 29).unwrap());
    let by_value = column(KeyType::Ip, (ip, date));
    assert!(by_value.try_contains(&("127.0.0.1", date)).unwrap());
    assert_never_absent(&by_value, (ip, "2024-02-29"), "column 2");
    let as_text = column(KeyType::Ip, ("127.0.0.1", "2024-02-29"));
    assert_never_absent(&as_text, (ip, date), "column 2");
}

#[test]
fn a_hash_is_checked_and_recorded_as_its_key_is() {
    let mut numbers = column(KeyType::Unspecified, 42);
    assert_never_absent(&numbers, numbers.prefetch("42"), "holds numbers");
    assert!(numbers.try_contains(&numbers.hash(&42)).unwrap());
    assert_eq!(numbers.hash("42"), numbers.hash(b"42"));
    numbers.try_insert(&numbers.hash("ada")).unwrap();
    assert!(numbers.check(KeySorts::TEXT).is_ok());
}

#[test]
fn keys_that_a_static_filter_refuses_leave_it_as_it_was() {
    let builder = DynFilter::builder(0).kind(FilterKind::Static);
    let mut keys = builder.collector();
    let mut blank = keys.clone().build().unwrap();
    assert!(blank.try_insert_many(&[42]).is_err() && blank.is_blank());

    keys.insert(&42);
    let mut numbers = keys.build().unwrap();
    numbers.declare(KeySorts::NUMBER.of_column()).unwrap();
    assert_refused(numbers.try_insert("42"), "cannot take keys");
    assert_refused(numbers.record(KeySorts::TEXT), "cannot take keys");
    assert_never_absent(&numbers, "42", "holds numbers");
}

#[test]
fn single_keys_start_no_record_and_other_sorts_widen_one() {
    let mut single = empty(KeyType::Unspecified);
    single.try_insert(&42).unwrap();
    single.record(KeySorts::NUMBER.of_column()).unwrap();
    assert!(!single.try_contains("42").unwrap());

    let mut mixed = column(KeyType::Unspecified, 42);
    mixed.try_insert("ada").unwrap();
    for mixed in [reloaded(&mixed), mixed] {
        assert!(mixed.try_contains("ada").unwrap() && !mixed.try_contains("42").unwrap());
        assert_eq!(mixed.sorts().columns(), Some(1));
    }
}

#[test]
fn the_record_changes_no_bit_and_stops_no_union() {
    let mut plain = BlockedFilter::new(1000, 0.01).unwrap();
    plain.insert(&42);
    let numbers = column(KeyType::Unspecified, 42);
    assert_eq!(
        BlockedFilter::from_bytes(&numbers.to_bytes()).unwrap(),
        plain
    );

    plain.insert("42");
    for other in [plain.into(), column(KeyType::Unspecified, "42")] {
        for (mut ours, theirs) in [(numbers.clone(), &other), (other.clone(), &numbers)] {
            ours.union(theirs).unwrap();
            assert!(ours.try_contains(&42).unwrap() && ours.try_contains("42").unwrap());
        }
    }
    for mut ours in [empty(KeyType::Unspecified), numbers.clone()] {
        ours.union(&numbers).unwrap();
        assert_never_absent(&ours, "42", "holds numbers");
    }
    let mut text = column(KeyType::Unspecified, "42");
    assert_refused(text.intersect(&numbers), "holds text");
}

#[test]
fn the_record_is_stored_as_the_format_says() {
    let filter = column(KeyType::Unspecified, (1, "a", true, b"b"));
    let word = u64::from_le_bytes(filter.to_bytes()[24..32].try_into().unwrap());
    assert_eq!(word, 4 << 12 | 0b00_11_10_01 << 40);
}

#[test]
fn timestamps_with_a_zone_and_without_are_kept_apart() {
    let (local, zoned) = (Timestamp::local(5), Timestamp::zoned(5));
    let mut inserted = empty(KeyType::Unspecified);
    inserted.try_insert_many(&[local; 20]).unwrap();
    let mut collected = DynFilter::builder(0).kind(FilterKind::Static).collector();
    collected.extend([local]);
    assert_refused(collected.build().unwrap().try_contains(&zoned), "no zone");
    assert_never_absent(&inserted, zoned, "no zone");
    assert_refused(inserted.try_insert(&zoned), "no zone");
    assert_eq!(inserted.key_settings().timestamps, TimestampSorts::LOCAL);

    // Its file has no other record, as those of earlier releases have not.
    assert_refused(
        inserted.check(KeySorts::TEXT.of_column()),
        "never find text",
    );

    let mut rows = empty(KeyType::Unspecified);
    rows.try_insert(&(local, zoned)).unwrap();
    assert_never_absent(&rows, (local, local), "with a zone");
    rows.clear();
    rows.try_insert(&(zoned, local)).unwrap();
}
