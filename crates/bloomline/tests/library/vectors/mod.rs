//! `keys.tsv`, the test data of every language, which `docs/format.md` describes.

mod samples;
mod write;

use std::net::{IpAddr, SocketAddr};

use bloomline::{Decimal, DynFilter, Kernel, Key, KeyHasher, Prehashed, Sequence, Timestamp};

use crate::golden::path_of;

const TABLE: &str = include_str!("../../data/golden/keys.tsv");

fn unhex(digits: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}

fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap());
    for piece in pieces {
        bytes.extend(unhex(&piece[..2]));
        bytes.extend(piece[2..].bytes());
    }
    String::from_utf8(bytes).unwrap()
}

/// Since 1970, for a date or a time from 1969 on.
fn nanoseconds(text: &str) -> i128 {
    let text = text.trim_end_matches('Z');
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let mut fields = whole.split(['-', 'T', ':']).map(|n| n.parse().unwrap());
    let [year, month, day, hour, minute, second]: [i128; 6] =
        [(); 6].map(|()| fields.next().unwrap_or(0));
    let before_month = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334][month as usize - 1];
    let leap_days = (year - 1969 + i128::from(month > 2)) / 4;
    let days = 365 * (year - 1970) + leap_days + before_month + day - 1;
    let fraction: i128 = format!("{fraction:0<9}").parse().unwrap();
    (((days * 24 + hour) * 60 + minute) * 60 + second) * 1_000_000_000 + fraction
}

fn numbers(list: &str) -> Vec<i128> {
    Vec::from_iter(list.split_terminator(',').map(|n| n.parse().unwrap()))
}

fn hash_of_part(field: &str, hasher: &KeyHasher) -> u64 {
    let (name, value) = field.split_once(':').unwrap();
    let key: &dyn Key = match name {
        "int" if value.starts_with('-') => &value.parse::<i128>().unwrap(),
        "int" => &value.parse::<u128>().unwrap(),
        "text" => &unescape(value),
        "bytes" => &unhex(value),
        #[cfg(feature = "uuid")]
        "uuid" => &uuid::Uuid::parse_str(value).unwrap(),
        "ip" => &value.parse::<IpAddr>().unwrap(),
        "socket" => &value.parse::<SocketAddr>().unwrap(),
        "bool" => &(value == "true"),
        "decimal" => &value.parse::<Decimal>().unwrap(),
        "float" => &Decimal::try_from(value.parse::<f64>().unwrap()).unwrap(),
        "date" | "time" => &Timestamp::local(nanoseconds(value)),
        "instant" => &Timestamp::zoned(nanoseconds(value)),
        "none" => &None::<u8>,
        "sequence" => &Sequence(numbers(value)),
        _ => panic!("no such type of key: {field}"),
    };
    key.hash_key(hasher)
}

#[test]
fn every_row_has_its_hash_and_its_answer() {
    let rows = TABLE.lines().filter(|row| !row.starts_with('#'));
    let rows = rows.filter(|row| cfg!(feature = "uuid") || !row.contains("\tuuid:"));
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split('\t'))));
    assert!(rows.len() > 500);
    for rows in rows.chunk_by(|row, next| row[0] == next[0]) {
        let mut filter = DynFilter::load(path_of(rows[0][0].trim_end_matches(".bloom"))).unwrap();
        let hasher = filter.plan().hasher();
        for row in rows {
            let part = |index: usize| Prehashed(hash_of_part(row[3 + index], &hasher));
            let hash = match row.len() - 3 {
                1 => part(0).0,
                2 => (part(0), part(1)).hash_key(&hasher),
                _ => (part(0), part(1), part(2)).hash_key(&hasher),
            };
            assert_eq!(format!("{hash:016x}"), row[1], "{row:?}");
            for kernel in Kernel::available() {
                filter.set_kernel(kernel);
                let found = filter.contains(&Prehashed(hash));
                assert_eq!(found, row[2] != "absent", "{row:?} on {kernel}");
            }
        }
    }
}
