use std::time::{Duration, SystemTime};

use bloomline_redis::{RedisBuckets, Schedule};

use crate::support::*;

const SECOND: Duration = Duration::from_secs(1);
const YEAR: Duration = Duration::from_secs(365 * 86_400);

#[test]
#[ignore = "needs redis-server"]
fn instances_count_distinct_keys_together() {
    let redis = Redis::start();
    let schedule = Schedule::new(100 * YEAR, YEAR).unwrap();
    let instance = || RedisBuckets::create(redis.url(), "active", plan(), schedule).unwrap();
    instance()
        .current()
        .unwrap()
        .insert_many(&keys(0..3000))
        .unwrap();
    instance()
        .current()
        .unwrap()
        .insert_many(&keys(2000..5000))
        .unwrap();

    let bucket = instance().at(SystemTime::now()).unwrap();
    assert!(bucket.health().unwrap().estimated_keys.abs_diff(5000) < 50);
    assert_eq!(bucket.name(), "active:3153600000s:0");
    assert_eq!(
        bucket.expires_at(),
        Some(SystemTime::UNIX_EPOCH + 101 * YEAR)
    );
    assert_fails!(instance().at(SystemTime::now() + 100 * YEAR), NotFound);

    let assert_all_expire = || {
        for key in redis.keys("*") {
            assert_eq!(
                redis.query::<u64>(("EXPIRETIME", key)),
                (101 * YEAR).as_secs()
            );
        }
    };
    assert_all_expire();
    bucket.union(&local(0..10)).unwrap();
    assert_all_expire();
    bucket.replace(&local(0..10)).unwrap();
    assert_all_expire();
}

#[test]
#[ignore = "needs redis-server"]
fn buckets_roll_over_and_expire_without_a_trace() {
    let redis = Redis::start();
    let schedule = Schedule::new(SECOND, 3 * SECOND).unwrap();
    let buckets = RedisBuckets::create(redis.url(), "active", plan(), schedule).unwrap();
    let first = buckets.current().unwrap();
    let start = first.expires_at().unwrap() - 4 * SECOND;
    assert!(first.insert_if_new("ada").unwrap());

    wait_until("the next period", || {
        buckets.current().unwrap().name() != first.name()
    });
    assert!(buckets.current().unwrap().insert_if_new("ada").unwrap());
    assert!(buckets.at(start).unwrap().contains("ada").unwrap());

    wait_until("the first bucket expires", || {
        first.contains("ada").is_err()
    });
    assert_fails!(first.insert("grace"), Expired);
    assert_fails!(first.replace(&local(0..10)), Expired);
    assert_fails!(buckets.at(start), Expired);
    assert_eq!(redis.keys(&format!("*{}*", first.name())), [""; 0]);
}

#[test]
fn a_schedule_needs_whole_seconds() {
    for bad in [Duration::ZERO, Duration::from_millis(1500), Duration::MAX] {
        assert!(assert_fails!(Schedule::new(bad, SECOND), InvalidArgument).contains("period"));
        assert!(assert_fails!(Schedule::new(SECOND, bad), InvalidArgument).contains("retention"));
    }
}
