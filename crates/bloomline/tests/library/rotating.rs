//! Rotation: by the caller's clock, and while others query and save.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use bloomline::RotatingFilter;

use crate::kinds::{assert_refused, has_all};

const DAY: Duration = Duration::from_secs(86_400);

fn day(number: u32) -> SystemTime {
    SystemTime::UNIX_EPOCH + DAY * (20_000 + number)
}

/// A week's window, given `"ada"` at `time`.
fn week_with_a_key(time: SystemTime) -> RotatingFilter {
    let filter = RotatingFilter::builder(100)
        .buckets(8)
        .window(7 * DAY)
        .build()
        .unwrap();
    filter.rotate_to(time).unwrap();
    filter.insert("ada");
    filter
}

fn has_key_at(filter: &RotatingFilter, time: SystemTime) -> bool {
    filter.rotate_to(time).unwrap();
    filter.contains("ada")
}

#[test]
fn a_key_stays_for_the_window_and_at_most_a_period_more() {
    for start in [day(0), day(0) + DAY / 2, day(1) - Duration::from_micros(1)] {
        let filter = week_with_a_key(start);
        assert!(has_key_at(&filter, start + 7 * DAY));
        assert!(!has_key_at(&filter, start + 8 * DAY));
    }
}

#[test]
fn a_key_that_was_called_old_starts_its_window_again() {
    let filter = week_with_a_key(day(0));
    filter.rotate_to(day(7)).unwrap();
    assert!(!filter.insert_if_new("ada"));
    assert!(has_key_at(&filter, day(14)) && !has_key_at(&filter, day(15)));
}

#[test]
fn a_long_gap_empties_it_and_it_goes_on() {
    let filter = week_with_a_key(day(0));
    assert!(!has_key_at(&filter, day(1_000_000)));
    filter.insert("ada");
    assert!(has_key_at(&filter, day(1_000_007)) && !has_key_at(&filter, day(1_000_008)));
}

#[test]
fn a_clock_that_steps_back_drops_nothing() {
    let filter = week_with_a_key(day(10));
    let times = [
        day(0),
        day(17),
        SystemTime::UNIX_EPOCH - DAY,
        day(11),
        day(17),
    ];
    assert!(times.into_iter().all(|time| has_key_at(&filter, time)));
    assert!(!has_key_at(&filter, day(18)));
}

#[test]
fn clear_resets_a_clock_that_ran_ahead() {
    let filter = week_with_a_key(day(1_000_000));
    filter.clear();
    filter.rotate_to(day(0)).unwrap();
    filter.insert("ada");
    assert!(has_key_at(&filter, day(7)) && !has_key_at(&filter, day(8)));
}

#[test]
fn time_passes_while_it_is_saved() {
    let filter = week_with_a_key(day(0));
    filter.rotate_to(day(3)).unwrap();
    let loaded = RotatingFilter::from_bytes(&filter.to_bytes()).unwrap();
    assert_eq!((loaded.buckets(), loaded.period()), (8, Some(DAY)));
    assert_eq!(
        [0..3, 3..4, 4..99].map(|ages| loaded.estimated_keys(ages)),
        [0, 1, 0]
    );
    assert!(has_key_at(&loaded, day(7)) && !has_key_at(&loaded, day(8)));
}

#[test]
fn bad_windows_are_named() {
    for buckets in [0, 1025, u32::MAX] {
        assert_refused(
            RotatingFilter::new(100, 0.01, buckets),
            "buckets must be from 1 to 1024",
        );
    }
    for window in [Duration::ZERO, Duration::MAX] {
        assert_refused(
            RotatingFilter::builder(100).window(window).build(),
            "window must be",
        );
    }
    assert_refused(
        RotatingFilter::builder(100).buckets(1).window(DAY).build(),
        "buckets",
    );
    assert_refused(
        RotatingFilter::new(100, 0.01, 2).unwrap().rotate_to(day(0)),
        "window",
    );
}

#[test]
fn a_key_that_is_renewed_before_each_rotation_is_never_missed() {
    let filter = RotatingFilter::new(10, 0.01, 2).unwrap();
    let done = AtomicBool::new(false);
    filter.insert(&7);
    std::thread::scope(|scope| {
        for length in [1, 20] {
            let (filter, done) = (&filter, &done);
            scope.spawn(move || {
                let (keys, mut found) = (vec![7; length], vec![false; length]);
                while !done.load(Relaxed) {
                    filter.contains_many(&keys, &mut found);
                    assert!(filter.contains(&7) && !found.contains(&false));
                }
            });
        }
        for _ in 0..200_000 {
            filter.insert(&7);
            filter.rotate();
        }
        done.store(true, Relaxed);
    });
}

#[test]
fn rotation_does_not_wait_for_a_save_and_takes_nothing_from_it() {
    /// Rotates in the midst of the save, which would never end if that had to wait for it.
    struct Rotates<'a>(&'a RotatingFilter, Vec<u8>);
    impl Write for Rotates<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.rotate();
            self.1.write(bytes)
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let filter = RotatingFilter::new(300_000, 0.01, 3).unwrap();
    for start in [0, 1000, 2000] {
        filter.rotate();
        filter.insert_many(&Vec::from_iter(start..start + 1000));
    }
    let (before, mut writer) = (filter.to_bytes(), Rotates(&filter, Vec::new()));
    filter.write_to(&mut writer).unwrap();
    assert!(writer.1 == before && filter.estimated_keys(..) == 0);
    assert!(has_all(
        &RotatingFilter::from_bytes(&before).unwrap(),
        0..3000
    ));
}
