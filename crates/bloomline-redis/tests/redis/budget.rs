//! De-duplication stops before it drops more than it promised.

use std::thread;
use std::time::Duration;

use bloomline::{BlockedFilter, Plan};
use bloomline_redis::{Error, RedisBuckets, RedisFilter, Schedule};

use crate::support::*;

fn plan_for(capacity: u64) -> Plan<BlockedFilter> {
    BlockedFilter::builder(capacity).fpp(0.001).plan().unwrap()
}

fn is_full<T>(outcome: Result<T, Error>) -> bool {
    match outcome {
        Ok(_) => false,
        Err(Error::Filter(bloomline::Error::OverCapacity { .. })) => true,
        Err(other) => panic!("{other}"),
    }
}

#[test]
#[ignore = "needs redis-server"]
fn clients_stop_past_the_capacity_and_before_the_rate_triples() {
    let redis = Redis::start();
    // The largest is counted by a sample.
    for (capacity, clients, batch) in [(1, 1, 1), (300, 1, 1), (5000, 8, 50), (150_000, 2, 750_000)]
    {
        let (plan, name) = (plan_for(capacity), capacity.to_string());
        let filter = RedisFilter::create(redis.url(), &name, plan).unwrap();
        let mut new = vec![false; capacity as usize];
        (filter.insert_many_if_new(&keys(0..capacity), &mut new)).unwrap();
        let take_until_full = |client: u64| {
            let filter = RedisFilter::open(redis.url(), &name).unwrap();
            let (mut new, mut taken) = (vec![false; batch], 0);
            for first in ((client + 1) << 32..).step_by(batch).take(2000) {
                let keys = keys(first..first + batch as u64);
                let outcome = filter.insert_many_if_new(&keys, &mut new);
                taken += new.iter().filter(|&&new| new).count() as u64;
                if is_full(outcome) {
                    return taken;
                }
            }
            panic!("the filter for {capacity} keys never stopped");
        };
        let beyond: u64 = thread::scope(|scope| {
            let all = Vec::from_iter((0..clients).map(|n| scope.spawn(move || take_until_full(n))));
            all.into_iter().map(|client| client.join().unwrap()).sum()
        });
        let held = capacity + beyond;
        assert!(plan.fpp_at(held) < 0.003, "{held} keys of {capacity}");
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_filter_that_others_overfill_calls_no_key_old() {
    let (redis, day) = (Redis::start(), Duration::from_secs(86_400));
    let schedule = Schedule::new(day, day).unwrap();
    let buckets = RedisBuckets::create(redis.url(), "b", plan_for(20_000), schedule).unwrap();
    let filter = buckets.current().unwrap();
    assert!(filter.insert_if_new("ada").unwrap());

    let other = RedisFilter::open(redis.url(), filter.name()).unwrap();
    other.insert_many(&keys(0..100_000)).unwrap();
    assert!(is_full(filter.insert_if_new("ada")));
    let before = filter.pull().unwrap();
    assert!(is_full(filter.insert_if_new("grace")) && is_full(other.insert_if_new("grace")));
    assert_holds(&filter, &before);

    other.clear().unwrap();
    assert!(filter.insert_if_new("grace").unwrap());
}

#[cfg(feature = "tokio")]
#[test]
#[ignore = "needs redis-server"]
fn an_asynchronous_client_stops_too() {
    let redis = Redis::start();
    crate::asynchronous::spawn(async move {
        let filter = bloomline_redis::AsyncRedisFilter::create(redis.url(), "f", plan_for(1000));
        let (filter, mut new) = (filter.await.unwrap(), [false; 5000]);
        assert!(is_full(
            filter.insert_many_if_new(&keys(0..5000), &mut new).await
        ));
        assert!(new[1000..].contains(&true) && !new[1500..].contains(&true));
    });
}

#[test]
#[ignore = "needs redis-server"]
fn few_calls_take_a_round_trip_for_the_budget() {
    let redis = Redis::start();
    let proxy = Proxy::to(&redis);
    let filter = RedisFilter::create(&proxy.url, "f", plan_for(1000)).unwrap();
    let each_key_twice =
        || (0..2000).for_each(|n| assert!(!is_full(filter.insert_if_new(&(n / 2)))));
    assert!((2000..2010).contains(&proxy.round_trips_of(each_key_twice)));
}
