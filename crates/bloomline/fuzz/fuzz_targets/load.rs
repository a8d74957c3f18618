//! Loads arbitrary bytes as each kind, and uses whatever loads. From `crates/bloomline`:
//!
//! ```text
//! cargo install cargo-fuzz
//! mkdir -p fuzz/corpus/load
//! cargo +nightly fuzz run load fuzz/corpus/load tests/data/golden -- -max_total_time=120
//! ```
#![no_main]

use std::time::{Duration, SystemTime};

use bloomline::kind::{Blocked, Classic, Compact, Counting, Fixed, Kind, Layout};
use bloomline::{ConcurrentFilter, Filter, RotatingFilter, ScalableFilter};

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

/// `insert` returns whether the filter took the key.
fn exercise<K: Kind>(file: &[u8], insert: fn(&mut Filter<K>, u64) -> bool) {
    let streamed = Filter::<K>::read_from(file);
    let Ok(mut filter) = Filter::<K>::from_bytes(file) else {
        return;
    };
    assert!(filter.to_bytes() == file && streamed.unwrap().to_bytes() == file);
    let health = filter.health();
    for share in [health.fpp, health.fill_ratio, filter.plan().fpp()] {
        assert!((0.0..=1.0).contains(&share), "{share}: {health:?}");
    }
    for key in 0..20 {
        assert!(!insert(&mut filter, key) || filter.contains(&key));
    }
    Filter::<K>::from_bytes(&filter.to_bytes()).unwrap();
}

fn exercise_fixed<L: Layout>(file: &[u8]) {
    exercise::<Fixed<L>>(file, |filter, key| {
        filter.insert(&key);
        filter.union(&filter.clone()).unwrap();
        true
    });
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut file = data.to_vec();
    repair(&mut file);
    exercise_fixed::<Blocked>(&file);
    exercise_fixed::<Classic>(&file);
    exercise_fixed::<Compact>(&file);
    exercise_fixed::<Counting>(&file);
    exercise(&file, |filter: &mut ScalableFilter, key| {
        filter.insert(&key).is_ok()
    });
    exercise(&file, |filter: &mut ConcurrentFilter, key| {
        filter.insert(&key);
        true
    });
    exercise(&file, |filter: &mut RotatingFilter, key| {
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << (2 * key));
        filter.rotate_to(time).unwrap_or_else(|_| filter.rotate());
        filter.insert(&key);
        true
    });
});
