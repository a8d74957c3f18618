use std::sync::Barrier;
use std::thread;

use bloomline::{BlockedFilter, KeySettings};
use bloomline_redis::RedisFilter;

use crate::support::*;

#[test]
#[ignore = "needs redis-server"]
fn inserts_set_the_same_bits_as_a_local_filter() {
    let redis = Redis::start();
    // One block, exactly one shard, one block more, and many shards.
    for (blocks, k) in [(1, 1), (255, 16), (256, 7), (9_000, 3)] {
        let plan = BlockedFilter::builder(500)
            .memory(blocks * 64)
            .k(k)
            .plan()
            .unwrap();
        let filter = RedisFilter::create(redis.url(), &format!("f{blocks}"), plan).unwrap();
        let mut local = plan.build().unwrap();
        assert!(!filter.contains("ada").unwrap());
        filter.insert("ada").unwrap();
        local.insert("ada");
        filter.insert_many(&keys(0..500)).unwrap();
        local.insert_many(&keys(0..500));
        assert_holds(&filter, &local);

        let (mut found, mut expected) = ([false; 2000], [false; 2000]);
        filter.contains_many(&keys(0..2000), &mut found).unwrap();
        local.contains_many(&keys(0..2000), &mut expected);
        assert_eq!(found, expected);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_batch_of_many_rounds_answers_as_a_local_filter_does() {
    let redis = Redis::start();
    let filter = RedisFilter::create(redis.url(), "f", plan()).unwrap();
    let keys: Vec<u64> = (0..25_000).map(|index| index / 2 % 11_000).collect();
    let (mut new, mut expected) = (vec![false; keys.len()], vec![false; keys.len()]);
    filter.insert_many_if_new(&keys, &mut new).unwrap();
    plan()
        .build()
        .unwrap()
        .insert_many_if_new(&keys, &mut expected);
    assert!(new == expected);
    assert_eq!(count_found(&filter, 0..22_000), 11_000);

    filter.insert_many::<u64>(&[]).unwrap();
    filter.contains_many::<u64>(&[], &mut []).unwrap();
}

#[test]
#[ignore = "needs redis-server"]
fn a_key_or_a_batch_takes_one_round_trip() {
    let redis = Redis::start();
    let proxy = Proxy::to(&redis);
    let filter = RedisFilter::create(&proxy.url, "f", plan()).unwrap();
    assert_eq!(proxy.round_trips_of(|| filter.insert("ada").unwrap()), 1);
    assert_eq!(
        proxy.round_trips_of(|| assert!(filter.contains("ada").unwrap())),
        1
    );
    assert_eq!(
        proxy.round_trips_of(|| filter.insert_many(&keys(0..200)).unwrap()),
        1
    );
    assert_eq!(
        proxy.round_trips_of(|| assert_eq!(count_found(&filter, 0..200), 200)),
        1
    );
}

#[test]
#[ignore = "needs redis-server"]
fn a_key_is_new_to_exactly_one_client() {
    let redis = Redis::start();
    let filter = RedisFilter::create(redis.url(), "f", plan()).unwrap();
    race_inserts(&redis.url(), "f", 0..2000, || {});
    assert_holds(&filter, &local(0..2000));
}

#[test]
#[ignore = "needs redis-server"]
fn racing_creators_agree() {
    let redis = Redis::start();
    let start = Barrier::new(8);
    thread::scope(|scope| {
        for key in 0..8_u64 {
            let (start, url) = (&start, redis.url());
            scope.spawn(move || {
                start.wait();
                RedisFilter::create(url, "f", plan())
                    .unwrap()
                    .insert(&key)
                    .unwrap();
            });
        }
    });
    let filter = RedisFilter::open(redis.url(), "f").unwrap();
    assert_holds(&filter, &local(0..8));
    assert_eq!(redis.keys("*").len(), filter.shard_count() + 1);
}

#[test]
#[ignore = "needs redis-server"]
fn other_parameters_are_refused_and_change_nothing() {
    let redis = Redis::start();
    let filter = RedisFilter::push(redis.url(), "f", &local(0..10)).unwrap();
    let like = |capacity| {
        BlockedFilter::builder(capacity)
            .layout(2)
            .memory(400_000)
            .k(8)
            .seed(9)
    };
    let mut trim = KeySettings::default();
    trim.trim = true;
    for (other, words) in [
        (
            like(100_000).memory(64_000),
            "size in bytes: it has 400000, not 64000",
        ),
        (like(100_000).layout(1), "layout: it has 2, not 1"),
        (like(100_000).seed(10), "seed"),
        (like(100_000).key_settings(trim), "key settings"),
    ] {
        let other = other.plan().unwrap();
        assert!(
            assert_fails!(RedisFilter::create(redis.url(), "f", other), Mismatch).contains(words)
        );
        assert!(assert_fails!(filter.union(&other.build().unwrap()), Mismatch).contains(words));
    }
    assert_fails!(
        RedisFilter::create(redis.url(), "f", like(5).plan().unwrap()),
        Mismatch
    );
    assert_fails!(RedisFilter::open(redis.url(), "g"), NotFound);
    assert_holds(&filter, &local(0..10));
}

#[test]
#[ignore = "needs redis-server"]
fn key_settings_reach_every_client() {
    let redis = Redis::start();
    let mut settings = KeySettings::default();
    (settings.ignore_case, settings.trim) = (true, true);
    let plan = BlockedFilter::builder(100)
        .random_seed()
        .key_settings(settings)
        .plan()
        .unwrap();
    RedisFilter::create(redis.url(), "naïve name: *", plan)
        .unwrap()
        .insert(" Ada ")
        .unwrap();
    let filter = RedisFilter::open(redis.url(), "naïve name: *").unwrap();
    assert!(filter.contains("ADA").unwrap());
    assert!(filter.pull().unwrap().contains("ada"));
}

#[test]
#[ignore = "needs redis-server"]
fn health_agrees_with_a_local_filter() {
    let redis = Redis::start();
    for inserted in [0, 50_000, 200_000, 3_000_000] {
        let local = local(0..inserted);
        let ours = RedisFilter::push(redis.url(), "f", &local)
            .unwrap()
            .health()
            .unwrap();
        let theirs = local.health();
        assert_eq!(
            (
                ours.fill_ratio,
                ours.estimated_keys,
                ours.over_capacity,
                ours.saturated
            ),
            (
                theirs.fill_ratio,
                theirs.estimated_keys,
                theirs.over_capacity,
                theirs.saturated
            )
        );
        assert!(
            (ours.fpp - theirs.fpp).abs() <= 0.2 * theirs.fpp,
            "{ours:?} {theirs:?}"
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_filter_can_pass_512_mib() {
    let redis = Redis::start();
    let plan = BlockedFilter::builder(400_000_000)
        .memory(520 << 20)
        .plan()
        .unwrap();
    let filter = RedisFilter::create(redis.url(), "f", plan).unwrap();
    filter.insert_many(&keys(0..5000)).unwrap();
    assert_eq!(count_found(&filter, 0..10_000), 5000);
    assert!(filter.health().unwrap().estimated_keys.abs_diff(5000) < 5);
    assert_eq!(filter.shard_count(), 521);
    assert!(redis.query::<u64>(("BITCOUNT", redis.shard("f", 515))) > 0);
    assert!(redis.query::<u64>(("MEMORY", "USAGE", redis.shard("f", 0))) < 1_060_000);

    filter.delete().unwrap();
    assert_eq!(redis.keys("*"), [""; 0]);
}

#[test]
#[ignore = "needs redis-server"]
fn bad_names_and_sizes_are_refused_and_leave_nothing() {
    let redis = Redis::start();
    for name in ["", "a{b", "}", &"n".repeat(201)] {
        assert_fails!(
            RedisFilter::create(redis.url(), name, plan()),
            InvalidArgument
        );
    }
    let huge = BlockedFilter::builder(1 << 40)
        .memory((1 << 40) + 64)
        .plan()
        .unwrap();
    let message = assert_fails!(RedisFilter::create(redis.url(), "f", huge), InvalidArgument);
    assert!(message.contains("1 TiB"));
    assert_eq!(redis.keys("*"), [""; 0]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs redis-server"]
fn a_unix_socket_and_a_database_number_work() {
    let directory = tempfile::tempdir().unwrap();
    let socket = directory.path().join("socket").display().to_string();
    let redis = Redis::start_with(&["--unixsocket", &socket]);
    RedisFilter::push(format!("unix://{socket}?db=3"), "f", &local(0..10)).unwrap();
    assert_holds(
        &RedisFilter::open(redis.url() + "/3", "f").unwrap(),
        &local(0..10),
    );
    assert_fails!(RedisFilter::open(redis.url(), "f"), NotFound);
}
