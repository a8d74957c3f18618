//! Any bytes are either refused, or are a working filter that writes the same bytes back.

#![no_main]

use bloomline_guava::{Error, GuavaFilter, LongFunnel};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut unread = bytes;
    let streamed = GuavaFilter::read_from(LongFunnel, &mut unread);
    let whole = GuavaFilter::from_bytes(LongFunnel, bytes);

    let filter = match (streamed, whole) {
        (Ok(streamed), Ok(whole)) if streamed == whole && unread.is_empty() => streamed,
        (Ok(streamed), Err(Error::TrailingBytes { .. })) if !unread.is_empty() => streamed,
        (Err(streamed), Err(whole)) => return assert_eq!(streamed.to_string(), whole.to_string()),
        results => panic!("the readers disagree: {results:?}"),
    };
    assert_eq!([&filter.to_bytes(), unread].concat(), bytes);
    assert!((0.0..=1.0).contains(&filter.health().fpp));

    let keys = [i64::MIN, -1, 0, bytes.len() as i64];
    let mut found = [false; 4];
    filter.contains_many(&keys, &mut found);
    assert_eq!(found, keys.map(|key| filter.contains(&key)));
    filter.insert_many(&keys);
    assert!(keys.iter().all(|key| filter.contains(key)));
});
