use std::time::Duration;

use bloomline_redis::{RedisFilter, Server, plumbing};

use crate::support::*;

#[test]
#[ignore = "needs redis-server"]
fn a_client_outlives_a_restart() {
    let mut redis = Redis::start();
    let filter = RedisFilter::push(redis.url(), "f", &local(0..100)).unwrap();
    redis.run("SAVE");
    redis.restart();
    assert_eq!(
        count_found(&filter, 0..100),
        100,
        "a dead idle connection costs no error"
    );

    redis.stop();
    let message = assert_fails!(filter.contains(&1_u64), Connection);
    assert!(message.contains(&format!("127.0.0.1:{}", redis.port)) && message.contains("refused"));
    redis.restart();
    assert!(filter.insert_if_new("ada").unwrap());
}

#[test]
#[ignore = "needs redis-server"]
fn a_restart_without_persistence_is_a_loss() {
    let mut redis = Redis::start();
    let filter = RedisFilter::push(redis.url(), "f", &local(0..100)).unwrap();
    redis.restart();
    assert_fails!(filter.contains(&1_u64), Lost);
    filter.replace(&local(0..100)).unwrap();
    assert_eq!(count_found(&filter, 0..100), 100);
}

#[test]
#[ignore = "needs redis-server"]
fn insert_if_new_is_never_resent() {
    let redis = Redis::start();
    let filter = RedisFilter::create(redis.url(), "f", plan()).unwrap();
    std::thread::scope(|scope| {
        redis.run(("CLIENT", "PAUSE", 60_000, "WRITE"));
        let call = scope.spawn(|| filter.insert_if_new("grace"));
        wait_until("the insert has arrived", || {
            redis.statistic("blocked_clients:") == 1
        });
        redis.run(("CLIENT", "KILL", "TYPE", "normal"));
        redis.run(("CLIENT", "UNPAUSE"));
        assert_fails!(call.join().unwrap(), Connection);
    });
    assert!(filter.insert_if_new("grace").unwrap());

    redis.run(("CLIENT", "KILL", "TYPE", "normal"));
    filter.insert("ada").unwrap();
}

#[test]
#[ignore = "needs redis-server"]
fn only_keys_that_got_no_reply_are_in_doubt() {
    let mut redis = Redis::start();
    let direct = RedisFilter::create(redis.url(), "f", plan()).unwrap();
    let insert = |filter, range| {
        let (mut new, mut in_doubt) = ([true; 100], [false; 100]);
        let outcome = plumbing::insert_many_if_new(filter, &keys(range), &mut new, &mut in_doubt);
        assert!(outcome.is_err() && new == [false; 100]);
        in_doubt
    };
    let filter = RedisFilter::open(redis.url(), "f").unwrap();
    redis.run(("CLIENT", "PAUSE", 60_000, "WRITE"));
    std::thread::scope(|scope| {
        let call = scope.spawn(|| insert(&filter, 0..100));
        wait_until("the insert has arrived", || {
            redis.statistic("blocked_clients:") == 1
        });
        redis.run(("CLIENT", "KILL", "TYPE", "normal"));
        assert_eq!(call.join().unwrap(), [true; 100]);
    });
    redis.stop();
    assert!(direct.health().is_err());
    assert_eq!(insert(&direct, 100..200), [false; 100]);
}

#[test]
#[ignore = "needs redis-server"]
fn a_late_reply_does_not_answer_the_next_call() {
    let redis = Redis::start();
    RedisFilter::push(redis.url(), "f", &local(0..100)).unwrap();
    let server = Server::new(redis.url()).timeout(Duration::from_millis(500));
    let filter = RedisFilter::open(server, "f").unwrap();
    redis.run(("CLIENT", "PAUSE", 2000));
    assert!(assert_fails!(filter.contains("absent"), Timeout).contains("timed out after 500ms"));
    redis.run("PING");
    assert_eq!(count_found(&filter, 0..100), 100);
}

#[test]
#[ignore = "needs redis-server"]
fn a_full_server_refuses_writes_and_loses_nothing() {
    let redis = Redis::start();
    let filter = RedisFilter::push(redis.url(), "f", &local(0..100)).unwrap();
    redis.run(("CONFIG", "SET", "maxmemory", 1));
    assert!(assert_fails!(filter.insert("ada"), OutOfMemory).contains("out of memory"));
    assert_fails!(filter.insert_many(&keys(100..5000)), OutOfMemory);
    assert_holds(
        &RedisFilter::create(redis.url(), "f", plan()).unwrap(),
        &local(0..100),
    );

    redis.run(("CONFIG", "SET", "maxmemory", "8mb"));
    let large = bloomline::BlockedFilter::builder(1)
        .memory(16 << 20)
        .build()
        .unwrap();
    assert_fails!(filter.replace(&large), OutOfMemory);
    assert_eq!(
        redis.keys("*").len(),
        filter.shard_count() + 1,
        "the upload is cleared away"
    );
    redis.run(("CONFIG", "SET", "maxmemory", 0));
    filter.insert(&100_u64).unwrap();
    assert_holds(&filter, &local(0..101));
}

#[test]
#[ignore = "needs redis-server"]
fn passwords_work_and_never_show() {
    let redis = Redis::start_with(&["--requirepass", "s3cret/one"]);
    let no_auth = Redis::start_with(&["--rename-command", "AUTH", ""]);
    let url = |password: &str, port: u16| format!("redis://:{password}@127.0.0.1:{port}");
    let server = Server::new(url("s3cret%2Fone", redis.port));
    let filter = RedisFilter::create(&server, "f", plan()).unwrap();
    assert!(!format!("{server:?} {filter:?}").contains("s3cret"));

    for (url, words) in [
        (redis.url(), "NOAUTH"),
        (url("s3cret-two", redis.port), "WRONGPASS"),
        (url("s3cret-two", no_auth.port), "AUTH"),
        (url("s3cret-two", no_auth.port) + "?protocol=resp3", "AUTH"),
    ] {
        let error = RedisFilter::open(url, "f").unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(
            shown.contains(words) && !shown.contains("s3cret"),
            "{shown}"
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_password_that_the_server_quotes_in_part_never_shows() {
    let no_auth = Redis::start_with(&["--rename-command", "AUTH", ""]);
    // The server quotes 128 bytes of a command's arguments, and turns line ends into spaces.
    let long = "Zq".repeat(63);
    for credentials in [
        format!(":{long}"),
        format!(":{long}{long}"),
        format!("{}:{long}", "u".repeat(123)),
        ":Zq%0AZq".into(),
    ] {
        let url = format!("redis://{credentials}@127.0.0.1:{}", no_auth.port);
        let error = RedisFilter::open(url, "f").unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(
            shown.contains("unknown command") && !shown.contains('Z'),
            "{shown}"
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn the_documented_permissions_suffice() {
    let redis = Redis::start();
    let commands = "+get +getrange +set +setrange +strlen +bitfield +bitcount +bitop +del +unlink \
                    +expire +pexpireat +persist +eval +ping +scan";
    let commands: Vec<_> = commands.split(' ').collect();
    redis.run((
        "ACL",
        "SETUSER",
        "app",
        "on",
        ">pw",
        "~bloomline:*",
        commands,
    ));
    let url = format!("redis://app:pw@127.0.0.1:{}", redis.port);
    let filter = RedisFilter::create(&url, "f", plan()).unwrap();
    filter.replace(&local(0..10)).unwrap();
    filter.union(&local(10..20)).unwrap();
    filter.insert_many(&keys(20..1000)).unwrap();
    assert_eq!(count_found(&filter, 0..1100), 1000);
    assert_eq!(RedisFilter::list(&url).unwrap(), ["f"]);
    filter.delete().unwrap();
    assert_eq!(redis.keys("*"), [""; 0]);
}

#[test]
fn bad_urls_are_refused_without_being_shown() {
    // None of these gets as far as a connection, as no filter has an empty name.
    for url in [
        "",
        "s3cret@127.0.0.1",
        "http://:s3cret@127.0.0.1",
        "redis://:s3cret@127.0.0.1:port",
        "redis://:s3cret@127.0.0.1/database",
        "redis://:s3cret/x@127.0.0.1",
        "redis://127.0.0.1:1#s3cret@127.0.0.1",
    ] {
        let message = assert_fails!(RedisFilter::open(url, ""), InvalidArgument);
        assert!(
            message.contains("invalid Redis URL") && !message.contains("s3cret"),
            "{message}"
        );
    }
}

/// To the client, this is what a replica that is promoted within a pipeline looks like.
#[test]
#[ignore = "needs redis-server"]
fn a_write_that_a_replica_ran_is_in_doubt_and_not_sent_again() {
    let (old, _new) = Redis::with_replica();
    let filter = RedisFilter::create(old.url(), "f", plan()).unwrap();
    assert!(filter.insert_if_new("ada").unwrap());
    old.fail_over();
    old.run(("CONFIG", "SET", "replica-read-only", "no"));
    // The failover may have closed the connection, and only an idle one is checked.
    std::thread::sleep(Duration::from_millis(600));
    old.run(("CONFIG", "RESETSTAT"));

    let (mut new, mut in_doubt) = ([true], [false]);
    let outcome = plumbing::insert_many_if_new(&filter, &["grace"], &mut new, &mut in_doubt);
    assert_fails!(outcome, Replica);
    assert_eq!((new, in_doubt), ([false], [true]));
    assert_eq!(old.statistic("cmdstat_eval:calls="), 1);
}
