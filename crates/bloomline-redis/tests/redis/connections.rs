use std::time::Duration;

use bloomline_redis::{RedisFilter, Server};

use crate::support::*;

#[test]
#[ignore = "needs redis-server"]
fn calls_that_get_one_try_outlive_the_servers_idle_timeout() {
    let redis = Redis::start_with(&["--timeout", "1"]);
    let server = Server::new(redis.url());
    let filter = RedisFilter::create(&server, "f", plan()).unwrap();
    // The first call also counts the bits, which may be tried twice.
    assert!(filter.insert_if_new("grace").unwrap());
    let idle = || {
        wait_until("the server hangs up", || {
            redis.statistic("connected_clients:") == 1
        })
    };
    idle();
    redis.run(("CONFIG", "RESETSTAT"));
    assert!(filter.insert_if_new("ada").unwrap());
    assert_eq!(redis.statistic("cmdstat_eval:calls="), 1);
    idle();
    assert_eq!(RedisFilter::list(&server).unwrap(), ["f"]);
}

#[test]
#[ignore = "needs redis-server"]
fn filters_of_one_server_share_its_connections() {
    let redis = Redis::start();
    // Asking takes a connection too.
    let expect_connections = |count: u64| {
        wait_until("the connections are as expected", || {
            redis.statistic("connected_clients:") == count + 1
        });
    };
    let server = Server::new(redis.url());
    let plan = bloomline::BlockedFilter::builder(100).plan().unwrap();
    let filters: Vec<_> = (0..200)
        .map(|index| RedisFilter::create(server.clone(), &format!("f{index}"), plan).unwrap())
        .collect();
    assert!(
        filters
            .iter()
            .all(|filter| filter.insert_if_new("ada").unwrap())
    );
    expect_connections(1);

    let patient = RedisFilter::open(server.clone().timeout(Duration::from_secs(60)), "f0").unwrap();
    expect_connections(2);
    drop((server, filters, patient));
    expect_connections(0);
}
