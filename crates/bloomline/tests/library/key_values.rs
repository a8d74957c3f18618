//! Decimals, floats, dates and timestamps, which match by value.

use std::time::{Duration, UNIX_EPOCH};

use bloomline::{BlockedFilter, Decimal, Key, KeySettings, Timestamp, TimestampSorts};

use crate::key_encodings::{every_hasher, hasher};

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

#[test]
fn the_frozen_hashes_hold() {
    let hash = |key: &dyn Key| format!("{:016x}", key.hash_key(&hasher(0, 0)));
    let wide = decimal("0.1234567890123456789012345678901234567891e1");
    let found = [
        hash(&decimal("-1.50")),
        hash(&wide),
        hash(&Timestamp::date(2024, 2, 29).unwrap()),
        hash(&Timestamp::zoned(1_500_000_000)),
    ];
    assert_eq!(
        found,
        [
            "8af40ad9fb2c7146",
            "ce25fbad1510995e",
            "cfb1f3aedb4d599a",
            "c75df976e17a7db4"
        ]
    );
}

#[test]
fn values_hash_as_the_format_says_under_every_setting() {
    let numbers = [
        "0".into(),
        "-7".into(),
        "1200".into(),
        "-1.5".into(),
        "0.001".into(),
        i128::MIN.to_string(),
        u128::MAX.to_string(),
        format!("0.{}", i128::MAX),
        format!("-0.{}", i128::MIN.unsigned_abs()),
        format!("0.{}", i128::MIN.unsigned_abs()),
        format!("-{0}.{0}", "9".repeat(60)),
        format!("0.{}1", "0".repeat(998)),
    ];
    let times = [
        (0, false, "1970-01-01"),
        (0, true, "1970-01-01T00:00:00Z"),
        (-1, false, "1969-12-31T23:59:59.999999999"),
        (10 * SECOND, false, "1970-01-01T00:00:10"),
        (
            1_709_211_600 * SECOND + SECOND / 4,
            true,
            "2024-02-29T13:00:00.25Z",
        ),
        (-719_162 * DAY, false, "0001-01-01"),
        (-719_529 * DAY, false, "-0001-12-31"),
    ];
    for (ours, theirs) in every_hasher() {
        for text in &numbers {
            assert_eq!(
                decimal(text).hash_key(&ours),
                theirs.decimal(text),
                "{text}, {ours:?}"
            );
        }
        for (nanoseconds, is_zoned, text) in times {
            let make = if is_zoned {
                Timestamp::zoned
            } else {
                Timestamp::local
            };
            let expected = theirs.timestamp(nanoseconds, is_zoned, text);
            assert_eq!(
                make(nanoseconds).hash_key(&ours),
                expected,
                "{text}, {ours:?}"
            );
        }
    }
}

#[test]
fn every_form_of_a_number_is_one_decimal() {
    let padded = format!("-{0}1.5{0}", "0".repeat(50));
    for text in ["-1.5", "-01.500", "-15e-1", "-.15E+1", &padded] {
        assert_eq!(decimal(text), Decimal::new(-150, 2), "{text}");
    }
    for text in ["-0", "+0.00", "0e99", "0.e-99999999999"] {
        assert_eq!(decimal(text), Decimal::new(0, u32::MAX), "{text}");
    }
    assert_eq!(decimal("1.2e3"), Decimal::new(120_000, 2));
    assert_eq!(
        decimal(&format!("{}e-1", i128::MIN)),
        Decimal::new(i128::MIN, 1)
    );
    assert_eq!(decimal("1.5e-999").to_string(), "15e-1000");
    let below = format!("-{}", i128::MIN.unsigned_abs() + 1);
    for text in [
        "",
        ".",
        "-",
        "1e",
        "1,5",
        " 1",
        "--1",
        "NaN",
        "inf",
        "4e38",
        "1e999999999999",
        &below,
    ] {
        assert!(text.parse::<Decimal>().is_err(), "{text}");
    }
}

#[test]
fn a_float_is_its_shortest_decimal() {
    for (float, text) in [
        (-0.0, "0"),
        (-0.1, "-0.1"),
        (0.1 + 0.2, "0.30000000000000004"),
        (5e-324, "5e-324"),
        (9_007_199_254_740_991.0, "9007199254740991"),
        // Two are equally near, and the even one is taken if it reads back.
        (1.0 / f64::from(1 << 25), "2.9802322387695312e-8"),
        (1.0 / f64::from(1 << 24), "5.960464477539063e-8"),
    ] {
        assert_eq!(Decimal::try_from(float).unwrap(), decimal(text));
    }
    for (float, text) in [
        (0.1f32, "0.1"),
        (-16_777_215.0, "-16777215"),
        (2_097_152.0 + 0.25, "2097152.2"),
        (2_097_152.0 + 0.75, "2097152.8"),
    ] {
        assert_eq!(Decimal::try_from(float).unwrap(), decimal(text));
    }
    for float in [f64::NAN, f64::INFINITY, -9_007_199_254_740_992.0] {
        assert!(Decimal::try_from(float).is_err());
    }
    assert!(Decimal::try_from(16_777_216f32).is_err());
}

#[test]
fn dates_follow_the_calendar() {
    let mut days = -719_528 - 146_097;
    for year in (-400..400).chain(1900..2101) {
        if year == 1900 {
            days = -25_567;
        }
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let lengths = [
            31,
            28 + u32::from(is_leap),
            31,
            30,
            31,
            30,
            31,
            31,
            30,
            31,
            30,
            31,
        ];
        for (month, length) in (1..).zip(lengths) {
            let date = |day| Timestamp::date(year, month, day).ok();
            assert_eq!(date(1), Some(Timestamp::local(days * DAY)));
            assert!(date(0).is_none() && date(length).is_some() && date(length + 1).is_none());
            days += i128::from(length);
        }
    }
    assert!(Timestamp::date(2024, 0, 1).is_err() && Timestamp::date(2024, 13, 1).is_err());
    let before = UNIX_EPOCH - Duration::from_millis(1500);
    assert_eq!(Timestamp::from(before), Timestamp::zoned(-1_500_000_000));
}

#[test]
fn the_sorts_of_timestamp_are_saved_and_change_no_hash() {
    let (local, zoned) = (TimestampSorts::LOCAL, TimestampSorts::ZONED);
    let mut settings = KeySettings::default();
    settings.timestamps = local.in_part(0).join(zoned.in_part(11)).unwrap();
    assert_eq!(settings.to_bits(), 1 << 16 | 1 << 39);

    let mut filter = BlockedFilter::new(10, 0.01).unwrap();
    let hash = filter.hash("ada");
    filter.insert(&hash);
    filter.set_key_settings(settings);
    let loaded = BlockedFilter::from_bytes(&filter.to_bytes()).unwrap();
    assert!(loaded.contains(&hash));
    let held = loaded.key_settings().timestamps;
    assert_eq!(held, settings.timestamps);

    assert!(held.join(zoned.in_part(1)).is_ok());
    for clashing in [zoned.in_part(0), local.in_part(11), local, zoned] {
        assert!(held.join(clashing).is_err() && clashing.join(held).is_err());
    }
}

#[test]
fn a_merge_keeps_the_sorts_of_timestamp_or_fails() {
    let holding = |sorts| {
        let mut settings = KeySettings::default();
        settings.timestamps = sorts;
        let builder = BlockedFilter::builder(10).key_settings(settings);
        builder.build().unwrap()
    };
    let mut merged = holding(TimestampSorts::default());
    merged.union(&holding(TimestampSorts::ZONED)).unwrap();
    assert_eq!(merged.key_settings().timestamps, TimestampSorts::ZONED);
    assert!(merged.union(&holding(TimestampSorts::LOCAL)).is_err());
}
