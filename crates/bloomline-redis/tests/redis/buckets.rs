use std::time::{Duration, SystemTime};

use bloomline_redis::{RedisBuckets, RedisFilter, Schedule};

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

/// Periods so long that no test sees one end, but for once in a decade.
const DECADE: Duration = Duration::from_secs(10 * 365 * 86_400);

fn decades(url: &str) -> RedisBuckets {
    RedisBuckets::create(url, "b", plan(), Schedule::new(DECADE, 4 * DECADE).unwrap()).unwrap()
}

/// Stores the bucket of `age` periods ago, as a client of that time would have.
fn push_bucket(url: &str, age: i64, keys: std::ops::Range<u64>) -> String {
    let (now, period) = (
        SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs(),
        DECADE.as_secs(),
    );
    let name = format!(
        "b:{period}s:{}",
        (now / period).saturating_add_signed(-age) * period
    );
    RedisFilter::push(url, &name, &local(keys)).unwrap();
    name
}

fn count_recent(buckets: &RedisBuckets, periods: u32) -> usize {
    let mut found = [true; 1000];
    buckets
        .contains_many_recent(&keys(0..1000), periods, &mut found)
        .unwrap();
    found.iter().filter(|&&found| found).count()
}

#[test]
#[ignore = "needs redis-server"]
fn recent_periods_are_asked_in_one_round_trip() {
    let redis = Redis::start();
    let proxy = Proxy::to(&redis);
    let buckets = decades(&proxy.url);
    buckets
        .current()
        .unwrap()
        .insert_many(&keys(0..100))
        .unwrap();
    push_bucket(&redis.url(), 1, 50..200);
    push_bucket(&redis.url(), 3, 200..300);
    assert_eq!(
        [1, 2, 3, 4, 5].map(|periods| count_recent(&buckets, periods)),
        [100, 200, 200, 300, 300]
    );
    assert_eq!(
        proxy.round_trips_of(|| assert_eq!(count_recent(&buckets, 5), 300)),
        1
    );
    assert_eq!(
        proxy.round_trips_of(|| assert!(buckets.contains_recent(&250, 4).unwrap())),
        1
    );
    assert!(!buckets.contains_recent(&250, 3).unwrap());

    // A bucket that comes late is found, and a push to one is followed.
    push_bucket(&redis.url(), 2, 300..400);
    push_bucket(&redis.url(), 3, 200..250);
    assert_eq!(count_recent(&buckets, 5), 350);

    // A writer's clock is ahead.
    push_bucket(&redis.url(), -1, 900..1000);
    assert_eq!(count_recent(&buckets, 1), 200);

    for periods in [0, 6, u32::MAX] {
        assert!(
            assert_fails!(buckets.contains_recent(&1, periods), InvalidArgument).contains("1 to 5")
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn recent_periods_are_asked_across_a_cluster() {
    let cluster = Cluster::start();
    for age in 0..5 {
        push_bucket(&cluster.url(), age as i64, 100 * age..100 * age + 100);
    }
    assert_eq!(count_recent(&decades(&cluster.url()), 4), 400);
}

#[test]
#[ignore = "needs redis-server"]
fn a_lost_bucket_is_an_error_to_whoever_can_know() {
    let redis = Redis::start();
    let veteran = decades(&redis.url());
    let name = push_bucket(&redis.url(), 1, 0..100);
    assert_eq!(count_recent(&veteran, 2), 100);
    let ask = |buckets: &RedisBuckets| {
        buckets.contains_many_recent(&keys(0..1000), 2, &mut [false; 1000])
    };

    redis.run(("DEL", redis.shard(&name, 0)));
    assert_fails!(ask(&veteran), Lost);
    assert_fails!(ask(&decades(&redis.url())), Lost);

    let last_period = SystemTime::now() - DECADE;
    redis.run(("DEL", format!("bloomline:{{{name}}}")));
    let newcomer = decades(&redis.url());
    assert_fails!(ask(&newcomer), Lost);
    assert_fails!(newcomer.at(last_period), Lost);
    RedisFilter::purge(redis.url(), &name).unwrap();
    assert_eq!(count_recent(&newcomer, 2), 0);

    let current = newcomer.current().unwrap();
    redis.run(("DEL", format!("bloomline:{{{}}}", current.name())));
    let schedule = Schedule::new(DECADE, 4 * DECADE).unwrap();
    assert_fails!(
        RedisBuckets::create(redis.url(), "b", plan(), schedule),
        Lost
    );

    redis.run("FLUSHALL");
    assert_fails!(ask(&veteran), Lost);
    assert_fails!(veteran.at(last_period), Lost);
    assert_fails!(veteran.at(last_period - DECADE), NotFound);
    assert_fails!(decades(&redis.url()).at(last_period), NotFound);
    assert_fails!(veteran.at(SystemTime::now()), Lost);
}

#[test]
#[ignore = "needs redis-server"]
fn a_lookup_cannot_span_more_than_the_writers_retain() {
    let redis = Redis::start();
    let brief = Schedule::new(DECADE, DECADE).unwrap();
    RedisBuckets::create(redis.url(), "b", plan(), brief).unwrap();
    let reader = decades(&redis.url());
    assert_eq!(count_recent(&reader, 2), 0);
    assert!(assert_fails!(reader.contains_recent(&1, 3), InvalidArgument).contains("retention"));
}

#[test]
fn a_schedule_needs_whole_seconds() {
    for bad in [Duration::ZERO, Duration::from_millis(1500), Duration::MAX] {
        assert!(assert_fails!(Schedule::new(bad, SECOND), InvalidArgument).contains("period"));
        assert!(assert_fails!(Schedule::new(SECOND, bad), InvalidArgument).contains("retention"));
    }
}
