//! Loads and views arbitrary bytes, and uses whatever opens. From `crates/bloomline`:
//!
//! ```text
//! cargo install cargo-fuzz
//! mkdir -p fuzz/corpus/load
//! cargo +nightly fuzz run load fuzz/corpus/load tests/data/golden -- -max_total_time=120
//! ```
#![no_main]

use std::time::{Duration, SystemTime};

use bloomline::kind::{Concurrent, ConcurrentCuckoo, Dynamic, Kind, Shared};
use bloomline::{BlockedView, DynFilter, Filter, FilterKind, View};

/// Makes both checksums right, or few mutations would get past them.
fn repair(file: &mut [u8]) -> Option<()> {
    let length = u32::from_le_bytes(*file.get(12..)?.first_chunk()?);
    let (header, body) = file.split_at_mut_checked(length as usize)?;
    for part in [header, body] {
        let (covered, checksum) = part.split_last_chunk_mut()?;
        *checksum = crc32fast::hash(covered).to_le_bytes();
    }
    Some(())
}

fn exercise<K: Kind>(file: &[u8]) -> Option<Filter<K>> {
    let streamed = Filter::<K>::read_from(file);
    let mut filter = Filter::<K>::from_bytes(file).ok()?;
    assert!(filter.to_bytes() == file && streamed.unwrap().to_bytes() == file);
    let health = filter.health();
    for share in [health.fpp, health.fill_ratio, filter.plan().fpp()] {
        assert!((0.0..=1.0).contains(&share), "{share}: {health:?}");
    }
    // A forged static filter takes no keys, so lookups alone must reach all its layers.
    let found = Vec::from_iter(filter.contains_each(0..300));
    assert!((found.iter()).all(|(key, found)| filter.contains(key) == *found));
    for key in 0..20 {
        assert!(filter.try_insert(&key).is_err() || filter.contains(&key));
    }
    Some(Filter::from_bytes(&filter.to_bytes()).unwrap())
}

/// A view takes the files that a load takes, and gives the same answers.
fn compare_view(file: &[u8]) {
    let loaded = DynFilter::from_bytes(file).ok();
    let loaded = loaded.filter(|filter| filter.kind() != FilterKind::Rotating);
    let is_blocked = loaded.as_ref().map(DynFilter::kind) == Some(FilterKind::Blocked);
    assert_eq!(BlockedView::from_bytes(file).is_ok(), is_blocked);

    let Ok(view) = View::<DynFilter>::from_bytes_unverified(file) else {
        return assert!(loaded.is_none());
    };
    assert_eq!(view.verify().is_ok(), loaded.is_some());
    let answers = Vec::from_iter(view.contains_each(0..100));
    assert!(loaded.is_none_or(|loaded| loaded.contains_each(0..100).eq(answers)));
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    compare_view(data);
    let mut file = data.to_vec();
    repair(&mut file);
    compare_view(&file);
    exercise::<Shared<Concurrent>>(&file);
    exercise::<ConcurrentCuckoo>(&file);
    if let Some(mut filter) = exercise::<Dynamic>(&file) {
        let _ = filter.union(&filter.clone());
        for power in 0..20 {
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << (2 * power));
            let _ = filter.rotate_to(time).or_else(|_| filter.rotate());
            assert!(filter.try_insert(&power).is_err() || filter.contains(&power));
        }
    }
});
