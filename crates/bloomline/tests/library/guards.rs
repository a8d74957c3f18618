//! Runs that would lose keys, or break a rate, are stopped.

use std::time::{Duration, SystemTime};

use bloomline::plumbing::{check_removal, keep_time, room_for_new_keys};
use bloomline::{
    BlockedFilter, CompactFilter, ConcurrentFilter, DynFilter, FilterKind, KeySettings, KeyType,
    RotatingFilter,
};

use crate::kinds::assert_refused;

#[test]
fn de_duplication_stops_past_the_capacity_and_before_three_times_the_rate() {
    use FilterKind::{Blocked, Classic, Compact, Counting, Rotating};
    for kind in [Blocked, Classic, Compact, Counting, Rotating] {
        for (capacity, fpp) in [(1, 0.01), (300, 1e-4), (20_000, 0.2), (20_000, 1e-6)] {
            let mut filter = DynFilter::new(kind, capacity, fpp).unwrap();
            let mut offered = 0;
            while let mut room @ 1.. = room_for_new_keys(&filter) {
                while room > 0 {
                    let is_new = filter.try_insert_if_new(&offered).unwrap();
                    room -= u64::from(is_new || kind == Rotating);
                    offered += 1;
                }
            }
            let (plan, case) = (filter.plan(), format!("{kind} {capacity} {fpp}: {offered}"));
            assert!(offered >= capacity, "{case}");
            // The last key met the rate of those before it.
            assert!(plan.fpp_at(offered - 1) <= 3.0 * plan.fpp(), "{case}");
        }
    }
    let growing = DynFilter::new(FilterKind::Scalable, 10, 0.01).unwrap();
    assert_eq!(room_for_new_keys(&growing), u64::MAX);
}

#[test]
fn a_tiny_filter_has_room_until_it_is_full() {
    for (capacity, seed) in (1..=40).flat_map(|capacity| (0..20).map(move |seed| (capacity, seed)))
    {
        let builder = DynFilter::builder(capacity).fpp(1e-4).seed(seed);
        let mut filter = builder.build().unwrap();
        filter
            .try_insert_many(&Vec::from_iter(0..capacity))
            .unwrap();
        assert!(
            room_for_new_keys(&filter) > 0,
            "{capacity} keys, seed {seed}"
        );
    }
}

#[test]
fn a_list_to_remove_may_have_a_few_strays_but_not_many() {
    for (present, absent) in [(1000, 0), (1000, 5), (1, 1), (0, 20_000)] {
        check_removal(0.01, present, absent).unwrap();
    }
    for (present, absent) in [(200, 19_800), (100_000, 50), (1, 7)] {
        assert_refused(check_removal(0.01, present, absent), "remove only keys");
    }
}

#[test]
fn compact_filters_merge_only_while_the_rate_holds() {
    for overlap in [0, 30_000] {
        let mut union = CompactFilter::new(100_000, 1e-4).unwrap();
        let empty = union.clone();
        let refusal = (0..16).find_map(|part| {
            let mut other = empty.clone();
            other.extend((0..6250 + overlap).map(|key| (part * 6250 + key) % 100_000));
            let before = union.clone();
            let refusal = union.union(&other).err()?;
            assert!(part > 1 && union == before);
            Some(refusal)
        });
        assert!(refusal.unwrap().to_string().contains("blocked"));
        assert!(union.health().fpp < 1.2e-4);
    }
}

#[test]
fn a_union_may_fill_a_filter_but_not_overfill_it() {
    let holding = |keys: std::ops::Range<u64>| {
        let mut filter = BlockedFilter::new(10_000, 0.01).unwrap();
        filter.extend(keys);
        filter
    };
    let mut filter = holding(0..6000);
    filter.union(&holding(3000..10_000)).unwrap();
    let more = holding(10_000..12_000);
    assert_refused(filter.union(&more), "capacity of 10000");
    assert_refused(ConcurrentFilter::from(filter.clone()).union(&more), "rate");
    assert_eq!(filter, holding(0..10_000));
}

#[test]
fn key_settings_add_to_earlier_calls() {
    let mut trimmed = KeySettings::default();
    trimmed.trim = true;
    let builder = BlockedFilter::builder(10).key_type(KeyType::Text);
    let mut filter = builder.ignore_case().key_settings(trimmed).build().unwrap();
    filter.extend([" Ada", "7"]);
    assert!(filter.contains("ada") && filter.contains(&7));
}

const MINUTE: Duration = Duration::from_secs(60);

/// The file of a filter that took `"old"` an hour ago, and has a window of two minutes.
fn an_hour_old(follows_system: bool) -> (tempfile::NamedTempFile, SystemTime) {
    let then = SystemTime::now() - 60 * MINUTE;
    let filter = RotatingFilter::builder(100).window(2 * MINUTE);
    let filter = filter.build().unwrap();
    filter.rotate_to(then).unwrap();
    filter.insert("old");
    let mut bytes = filter.to_bytes();
    // State word 2, and the header's checksum.
    bytes[64] = follows_system.into();
    let checksum = crc32fast::hash(&bytes[..252]);
    bytes[252..256].copy_from_slice(&checksum.to_le_bytes());
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    (file, then)
}

fn keys_by_the_system_clock(file: &tempfile::NamedTempFile) -> [bool; 2] {
    DynFilter::update(file, |filter| filter.try_insert("new")).unwrap();
    let filter = DynFilter::load(file).unwrap();
    keep_time(&filter);
    ["old", "new"].map(|key| filter.contains(key))
}

#[test]
fn a_filter_saves_whether_it_follows_the_system_clock() {
    let filter = RotatingFilter::builder(100).window(MINUTE).build().unwrap();
    for (offset, follows) in [(Duration::ZERO, 1), (10 * MINUTE, 0)] {
        filter.rotate_to(SystemTime::now() - offset).unwrap();
        assert_eq!(filter.to_bytes()[64], follows);
    }
}

#[test]
fn a_key_that_is_added_to_a_stale_file_lasts_its_window() {
    let (file, _) = an_hour_old(true);
    assert_eq!(keys_by_the_system_clock(&file), [false, true]);

    // The clock of a file that does not name it shows in the file's date.
    let (file, then) = an_hour_old(false);
    file.as_file().set_modified(then).unwrap();
    assert_eq!(keys_by_the_system_clock(&file), [false, true]);
}

#[test]
fn no_key_expires_by_a_clock_that_the_filter_does_not_follow() {
    let (file, _) = an_hour_old(false);
    assert_eq!(keys_by_the_system_clock(&file), [true, true]);
}
