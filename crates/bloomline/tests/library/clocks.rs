//! Whose time a window follows. A filter is aged by dating it back, so no test sleeps.

use std::time::{Duration, SystemTime};

use bloomline::{Clock, DynFilter, Error, RotatingFilter};

use crate::kinds::assert_refused;

const HOUR: Duration = Duration::from_secs(3600);

fn a_day() -> bloomline::Builder<RotatingFilter> {
    RotatingFilter::builder(1000).buckets(5).window(24 * HOUR)
}

/// It follows that clock, and took `"old"` so many hours ago.
fn aged(hours: u32, clock: Clock) -> RotatingFilter {
    let filter = a_day().build().unwrap();
    filter.rotate_to(SystemTime::now() - hours * HOUR).unwrap();
    filter.insert("old");
    filter.set_clock(clock).unwrap();
    filter
}

fn reopened(filter: &RotatingFilter) -> RotatingFilter {
    RotatingFilter::from_bytes(&filter.to_bytes()).unwrap()
}

#[test]
fn every_way_of_asking_goes_by_the_system_clock() {
    let ways: [fn(&RotatingFilter) -> bool; 7] = [
        |filter| filter.contains("old"),
        |filter| filter.contains_each(["old"; 40]).all(|(_, found)| found),
        |filter| !filter.insert_if_new("old"),
        |filter| filter.health().estimated_keys == 1,
        |filter| filter.estimated_keys(..) == 1,
        |filter| DynFilter::from(reopened(filter)).contains("old"),
        |filter| {
            let mut found = [false];
            RotatingFilter::contains_across([filter], "old", &mut found);
            found[0]
        },
    ];
    for (way, finds) in ways.iter().enumerate() {
        assert!(finds(&aged(23, Clock::System)), "{way}");
        assert!(!finds(&aged(30, Clock::System)), "{way}");
        assert!(finds(&aged(300, Clock::Events)), "{way}");
    }
}

#[test]
fn every_way_of_inserting_dates_the_key_by_the_system_clock() {
    let ways: [fn(RotatingFilter) -> RotatingFilter; 5] = [
        |filter| (filter.insert("new"), filter).1,
        |filter| (filter.insert_many(&["new"; 2]), filter).1,
        |filter| (filter.insert_many(&["new"; 40]), filter).1,
        |mut filter| (filter.try_insert("new"), filter).1,
        |mut filter| (filter.try_insert_many(&["new"; 40]), filter).1,
    ];
    for (way, insert) in ways.iter().enumerate() {
        for filter in [a_day().build().unwrap(), aged(23, Clock::System)] {
            let start = SystemTime::now();
            let filter = reopened(&insert(filter));
            filter.rotate_to(start + 24 * HOUR).unwrap();
            assert!(filter.contains("new") && !filter.contains("old"), "{way}");
            filter.rotate_to(SystemTime::now() + 30 * HOUR).unwrap();
            assert!(!filter.contains("new"), "{way}");
        }
    }
}

#[test]
fn any_time_that_it_is_given_is_an_event() {
    for ago in [Duration::ZERO, 72 * HOUR] {
        let filter = a_day().build().unwrap();
        assert_eq!(filter.clock(), Some(Clock::System));
        filter.rotate_to(SystemTime::now() - ago).unwrap();
        assert_eq!(reopened(&filter).clock(), Some(Clock::Events));
    }
}

#[test]
fn on_a_new_filter_the_first_time_only_sets_the_clock() {
    for start in [SystemTime::UNIX_EPOCH, SystemTime::now() + 1000 * HOUR] {
        let filter = a_day().build().unwrap();
        filter.insert("early");
        for (hours, is_kept) in [(0, true), (24, true), (30, false)] {
            filter.rotate_to(start + hours * HOUR).unwrap();
            assert_eq!(filter.contains("early"), is_kept, "{hours}");
        }
    }
}

#[test]
fn a_replay_of_the_past_drops_no_key_of_a_stored_filter() {
    let filter = reopened(&aged(0, Clock::System));
    for hours in (0..100).rev() {
        filter.rotate_to(SystemTime::now() - hours * HOUR).unwrap();
    }
    assert!(filter.contains("old"));
}

#[test]
fn the_date_of_a_file_says_nothing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, aged(72, Clock::Events).to_bytes()).unwrap();
    let then = SystemTime::now() - 72 * HOUR;
    file.as_file().set_modified(then).unwrap();
    let loaded = DynFilter::load(&file).unwrap();
    assert!(loaded.clock() == Some(Clock::Events) && loaded.contains("old"));
}

#[test]
fn the_checked_filter_takes_no_event_without_its_time() {
    let stored = DynFilter::from(reopened(&aged(72, Clock::Events)));
    let new = DynFilter::from(reopened(&a_day().clock(Clock::Events).build().unwrap()));
    for mut filter in [stored, new] {
        assert!(matches!(filter.try_insert("new"), Err(Error::NoEventTime)));
        assert_refused(filter.try_insert_if_new("new"), "rotate_to");

        let mut copy = filter.clone();
        copy.set_clock(Clock::System).unwrap();
        assert!(copy.try_insert_if_new("old").unwrap());

        filter.rotate_to(SystemTime::UNIX_EPOCH).unwrap();
        assert!(filter.clone().try_insert_if_new("new").unwrap());
    }
}

#[test]
fn the_clock_is_stored_as_the_format_says() {
    let word =
        |filter: RotatingFilter| (filter.to_bytes()[56..64] != [0; 8], filter.to_bytes()[64]);
    let asked = a_day().build().unwrap();
    assert!(!asked.contains("key"));
    assert_eq!(word(asked), (false, 0));
    assert_eq!(word(aged(1, Clock::Events)), (true, 0));
    assert_eq!(word(aged(1, Clock::System)), (true, 1));
    assert_eq!(
        word(a_day().clock(Clock::Events).build().unwrap()),
        (false, 2)
    );

    let by_hand = RotatingFilter::builder(10);
    assert_refused(by_hand.clone().clock(Clock::Events).build(), "window");
    assert_refused(by_hand.build().unwrap().set_clock(Clock::System), "window");
}

#[test]
fn a_window_by_name_is_over_by_a_quarter_more() {
    let named = || DynFilter::builder(10).set("window", "86400").unwrap();
    assert_eq!(named().build().unwrap().period(), Some(6 * HOUR));
    assert_eq!(
        named().buckets(2).build().unwrap().period(),
        Some(24 * HOUR)
    );
}

#[test]
fn threads_that_meet_a_new_period_lose_no_key() {
    for _ in 0..50 {
        let filter = aged(1000, Clock::System);
        std::thread::scope(|scope| {
            for key in 0..4 {
                let filter = &filter;
                scope.spawn(move || filter.contains(&key) || filter.insert_if_new(&key));
            }
        });
        assert!((0..4).all(|key| filter.contains(&key)) && !filter.contains("old"));
    }
}
