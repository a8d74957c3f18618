use bloomline_redis::RedisFilter;

use crate::support::*;

#[test]
#[ignore = "needs redis-server"]
fn a_lost_shard_stays_an_error_whatever_touches_it() {
    let redis = Redis::start();
    let filter = RedisFilter::push(redis.url(), "f", &local(0..1000)).unwrap();
    let shard = redis.shard("f", 3);
    redis.run(("DEL", &shard));

    assert_fails!(filter.insert_many(&keys(0..1000)), Lost);
    assert_fails!(filter.union(&local(0..1000)), Lost);
    let newcomer = RedisFilter::create(redis.url(), "f", plan()).unwrap();
    assert!(assert_fails!(newcomer.health(), Lost).contains("bloomline:{f:3}:"));
    assert_fails!(newcomer.pull(), Lost);
    assert_fails!(
        newcomer.contains_many(&keys(0..1000), &mut [false; 1000]),
        Lost
    );
    assert_eq!(redis.keys("bloomline:{f:3}:*"), [""; 0]);

    let mut errors = 0;
    for key in 0..300_u64 {
        match filter.contains(&key) {
            Ok(found) => assert!(found),
            lost => {
                assert_fails!(lost, Lost);
                assert_fails!(filter.insert_if_new(&key), Lost);
                errors += 1;
            }
        }
    }
    assert!((1..100).contains(&errors), "the other shards still answer");

    newcomer.replace(&local(0..1000)).unwrap();
    assert_eq!(count_found(&filter, 0..1000), 1000);
}

#[test]
#[ignore = "needs redis-server"]
fn real_eviction_gives_no_false_negative() {
    let redis = Redis::start_with(&["--maxmemory", "4mb", "--maxmemory-policy", "allkeys-random"]);
    let filter = RedisFilter::push(redis.url(), "f", &local(0..300)).unwrap();
    let mut filler = 0;
    wait_until("a shard is evicted", || {
        filler += 1;
        redis.run(("SETRANGE", filler, 100_000, "x"));
        redis.keys("bloomline:{f:*").len() < filter.shard_count()
    });
    assert!(filter.insert_many(&keys(1000..2000)).is_err());
    assert!((0..300_u64).all(|key| !matches!(filter.contains(&key), Ok(false))));
    assert!(filter.health().is_err());
}

#[test]
#[ignore = "needs redis-server"]
fn a_filter_created_anew_after_a_flush_does_not_fool_old_clients() {
    let redis = Redis::start();
    let filter = RedisFilter::push(redis.url(), "f", &local(0..10)).unwrap();
    redis.run("FLUSHALL");
    assert_fails!(filter.contains(&1_u64), Lost);
    assert_fails!(filter.insert(&1_u64), Lost);
    assert_fails!(filter.union(&local(0..10)), Lost);
    assert_eq!(redis.keys("*"), [""; 0]);

    RedisFilter::create(redis.url(), "f", plan())
        .unwrap()
        .union(&local(5..10))
        .unwrap();
    assert_fails!(filter.contains(&1_u64), Lost);

    RedisFilter::push(redis.url(), "f", &local(0..10)).unwrap();
    assert!(filter.contains(&1_u64).unwrap());
}

#[test]
#[ignore = "needs redis-server"]
fn losing_only_the_record_does_not_split_the_clients() {
    let redis = Redis::start();
    let veteran = RedisFilter::push(redis.url(), "f", &local(0..10)).unwrap();
    veteran.insert(&0_u64).unwrap();
    redis.run(("DEL", "bloomline:{f}"));
    let newcomer = RedisFilter::push(redis.url(), "f", &local(0..10)).unwrap();
    veteran.insert(&10_u64).unwrap();
    assert_holds(&newcomer, &local(0..11));

    redis.run(("DEL", "bloomline:{f}"));
    wait_until("the client notices", || veteran.contains(&0_u64).is_err());
    assert_fails!(veteran.insert(&11_u64), Lost);
}

#[test]
#[ignore = "needs redis-server"]
fn a_filter_whose_shards_are_left_is_not_made_anew() {
    let cluster = Cluster::start();
    let url = &cluster.url();
    let veteran = RedisFilter::push(url, "f", &local(0..10)).unwrap();
    RedisFilter::create(url, "f:0", plan()).unwrap();
    cluster.delete("bloomline:{f}");
    let left = cluster.keys("*");

    assert_fails!(RedisFilter::create(url, "f", plan()), Lost);
    assert_fails!(RedisFilter::push_if_absent(url, "f", &local(10..20)), Lost);
    assert_fails!(RedisFilter::open(url, "f"), NotFound);
    assert_eq!(cluster.keys("*"), left);

    RedisFilter::push(url, "f", &local(0..20)).unwrap();
    assert_eq!(count_found(&veteran, 0..20), 20);
    assert_eq!(cluster.keys("*").len(), left.len() + 1, "no shard leaks");

    cluster.delete("bloomline:{f}");
    assert!(RedisFilter::purge(url, "f").unwrap());
    RedisFilter::create(url, "f", plan()).unwrap();
}

#[test]
#[ignore = "needs redis-server"]
fn a_replica_gives_no_answer() {
    let (old, new) = Redis::with_replica();
    let filter = RedisFilter::push(old.url(), "f", &local(0..10)).unwrap();
    assert_fails!(RedisFilter::open(new.url(), "f"), Replica);
    assert!(!filter.contains(&10_u64).unwrap());

    old.fail_over();
    old.run(("CONFIG", "SET", "masterauth", "breaks the link"));
    new.run(("CLIENT", "KILL", "TYPE", "replica"));
    let writer = RedisFilter::open(new.url(), "f").unwrap();
    writer.insert(&10_u64).unwrap();
    assert!(assert_fails!(filter.contains(&10_u64), Replica).contains("name the primary"));
    assert_fails!(filter.pull(), Replica);

    old.run(("CONFIG", "SET", "replica-read-only", "no"));
    assert_fails!(filter.insert(&11_u64), Replica);
    old.run(("REPLICAOF", "NO", "ONE"));
    assert!(filter.contains(&0_u64).unwrap());
}
