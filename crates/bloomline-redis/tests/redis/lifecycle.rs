//! Times to live, listing and purging.

use std::time::{Duration, SystemTime};

use bloomline_redis::RedisFilter;

use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);

#[track_caller]
fn assert_all_expire_with(redis: &Redis, filter: &RedisFilter) {
    let expiry = filter
        .expires_at()
        .unwrap()
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap();
    let keys = redis.keys("*");
    assert_eq!(keys.len(), filter.shard_count() + 1);
    for key in keys {
        assert_eq!(
            redis.query::<u128>(("PEXPIRETIME", key)),
            expiry.as_millis()
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_time_to_live_covers_every_key_through_every_change() {
    let redis = Redis::start();
    let before = SystemTime::now() - Duration::from_millis(1);
    let filter = RedisFilter::create_with_ttl(redis.url(), "f", plan(), HOUR).unwrap();
    let expiry = filter.expires_at().unwrap();
    assert!((before + HOUR..=SystemTime::now() + HOUR).contains(&expiry));

    let changes: [&dyn Fn(); 5] = [
        &|| filter.insert_many(&keys(0..5000)).unwrap(),
        &|| filter.union(&local(0..10)).unwrap(),
        &|| filter.clear().unwrap(),
        &|| drop(RedisFilter::push(redis.url(), "f", &local(0..10)).unwrap()),
        &|| drop(RedisFilter::create_with_ttl(redis.url(), "f", plan(), 2 * HOUR).unwrap()),
    ];
    for change in changes {
        change();
        assert_all_expire_with(&redis, &filter);
        assert_eq!(filter.expires_at(), Some(expiry));
    }

    let renewed = RedisFilter::push_with_ttl(redis.url(), "f", &local(0..10), 2 * HOUR).unwrap();
    assert!(renewed.expires_at().unwrap() >= expiry + HOUR);
    assert_all_expire_with(&redis, &renewed);
}

#[test]
#[ignore = "needs redis-server"]
fn an_expired_filter_is_an_error_until_it_is_pushed_again() {
    let redis = Redis::start();
    let filter =
        RedisFilter::push_with_ttl(redis.url(), "f", &local(0..10), Duration::from_secs(3))
            .unwrap();
    wait_until("the filter expires", || redis.keys("*").is_empty());
    assert_fails!(filter.contains(&1_u64), Expired);
    assert_fails!(filter.insert_many(&keys(0..1000)), Expired);
    RedisFilter::push_with_ttl(redis.url(), "f", &local(0..10), HOUR).unwrap();
    assert!(filter.contains(&1_u64).unwrap());

    for bad in [Duration::ZERO, Duration::MAX] {
        let created = RedisFilter::create_with_ttl(redis.url(), "g", plan(), bad);
        assert!(assert_fails!(created, InvalidArgument).contains("time to live"));
    }
}

#[test]
#[ignore = "needs redis-server"]
fn purging_takes_leftovers_and_spares_every_other_filter() {
    let cluster = Cluster::start();
    let url = &cluster.url();
    let names = ["*", "[a]", "a", "a:1", "a:1:2", "a\\", "ab", "é?"];
    let filters = names.map(|name| RedisFilter::push(url, name, &local(0..10)).unwrap());
    let holder = cluster.holder("bloomline:{a:0}:*");
    holder.run(("SET", "bloomline:{a:0}:00000000000000aa", "left"));
    assert_eq!(
        cluster.keys("bloomline:{a:0}:*").len(),
        2,
        "one is a leftover"
    );

    for (index, name) in names.iter().enumerate() {
        assert_eq!(RedisFilter::list(url).unwrap(), names[index..]);
        for filter in &filters[index..] {
            assert_holds(filter, &local(0..10));
        }
        assert!(RedisFilter::purge(url, name).unwrap());
        assert!(!RedisFilter::purge(url, name).unwrap());
    }
    assert_eq!(cluster.keys("*"), [""; 0]);
}

#[test]
#[ignore = "needs redis-server"]
fn scans_take_small_steps_and_work_on_a_full_server() {
    let redis = Redis::start();
    RedisFilter::push(redis.url(), "f", &local(0..10)).unwrap();
    RedisFilter::push(redis.url(), "g", &local(0..10)).unwrap();
    redis.run(("EVAL", "for i = 1, 20000 do redis.call('SET', i, i) end", 0));
    redis.run(("DEL", "bloomline:{g}"));
    redis.run(("CONFIG", "SET", "maxmemory", 1));

    assert_eq!(RedisFilter::list(redis.url()).unwrap(), ["f"]);
    assert!(redis.statistic("cmdstat_scan:calls=") > 10);
    assert_eq!(redis.statistic("cmdstat_keys:calls="), 0);
    assert!(
        RedisFilter::purge(redis.url(), "f").unwrap()
            && RedisFilter::purge(redis.url(), "g").unwrap()
    );
    assert_eq!(redis.query::<u64>("DBSIZE"), 20_000);
}

#[test]
#[ignore = "needs redis-server"]
fn a_damaged_record_can_be_purged_but_not_another_programs_key() {
    let redis = Redis::start();
    RedisFilter::push(redis.url(), "f", &local(0..10)).unwrap();
    redis.run(("SET", "bloomline:{f}", "bloomline=1 k=0"));
    assert!(RedisFilter::purge(redis.url(), "f").unwrap());
    assert_eq!(redis.keys("*"), [""; 0]);

    redis.run(("SET", "bloomline:{f}", "precious"));
    assert_fails!(RedisFilter::purge(redis.url(), "f"), Unreadable);
    assert_eq!(redis.keys("*").len(), 1);
}

#[test]
#[ignore = "needs redis-server"]
fn a_cluster_that_hides_its_nodes_is_not_listed_in_part() {
    let (cluster, standalone) = (Cluster::start(), Redis::start());
    for redis in cluster.nodes.iter().chain([&standalone]) {
        redis.run(("ACL", "SETUSER", "default", "-cluster"));
    }
    assert!(assert_fails!(RedisFilter::list(cluster.url()), Refused).contains("cluster"));
    assert_fails!(RedisFilter::purge(cluster.url(), "f"), Refused);
    assert_eq!(RedisFilter::list(standalone.url()).unwrap(), [""; 0]);
}
