//! The logic is shared with the blocking API, so these tests are about the transport.

use std::time::{Duration, SystemTime};

use bloomline_redis::{AsyncRedisBuckets, AsyncRedisFilter, Schedule, Server};

use crate::support::*;

/// Runs `test` as a spawned task, which proves that every future in it is `Send`.
pub fn spawn(test: impl Future<Output = ()> + Send + 'static) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(runtime.spawn(test)).unwrap();
}

#[test]
#[ignore = "needs redis-server"]
fn every_call_works_on_a_cluster() {
    let cluster = Cluster::start();
    spawn(async move {
        let filter = AsyncRedisFilter::create(cluster.url(), "f", plan())
            .await
            .unwrap();
        let other = AsyncRedisFilter::push(cluster.url(), "f", &local(0..100))
            .await
            .unwrap();
        other.union(&local(100..200)).await.unwrap();

        let migration = cluster.migrate(&cluster.keys("bloomline:{f:0}:*")[0]);
        migration.move_keys();
        filter.insert_many(&keys(200..500)).await.unwrap();
        migration.finish();
        let mut answers = [false; 1000];
        filter
            .insert_many_if_new(&keys(0..1000), &mut answers)
            .await
            .unwrap();
        assert!((0..1000).all(|key| answers[key] == (key >= 500)));
        other
            .contains_many(&keys(500..1500), &mut answers)
            .await
            .unwrap();
        assert!((0..1000).all(|key| answers[key] == (key < 500)));
        assert!(other.pull().await.unwrap().as_bytes() == local(0..1000).as_bytes());

        other.replace(&local(0..1)).await.unwrap();
        assert_eq!(filter.health().await.unwrap().estimated_keys, 1);
        other.clear().await.unwrap();
        assert!(!filter.contains(&0).await.unwrap());
        let url = &cluster.url();
        let hour = Duration::from_secs(3600);
        AsyncRedisFilter::create_with_ttl(url, "g", plan(), hour)
            .await
            .unwrap();
        AsyncRedisFilter::push_with_ttl(url, "h", &local(0..1), hour)
            .await
            .unwrap();
        assert!(
            AsyncRedisFilter::push_if_absent(url, "h", &local(0..1))
                .await
                .unwrap()
                .is_none()
        );
        assert!(AsyncRedisFilter::purge(url, "g").await.unwrap());
        assert_eq!(AsyncRedisFilter::list(url).await.unwrap(), ["f", "h"]);
        other.delete().await.unwrap();
        assert_fails!(filter.insert("ada").await, Lost);
    });
}

#[test]
#[ignore = "needs redis-server"]
fn tasks_share_a_bucket() {
    let redis = Redis::start();
    spawn(async move {
        let long = Duration::from_secs(3_000_000_000);
        let schedule = Schedule::new(long, long).unwrap();
        let buckets = AsyncRedisBuckets::create(redis.url(), "f", plan(), schedule)
            .await
            .unwrap();
        let tasks: Vec<_> = (0..200)
            .map(|task| {
                let buckets = buckets.clone();
                tokio::spawn(
                    async move { buckets.current().await?.insert_if_new(&(task % 50)).await },
                )
            })
            .collect();
        let mut new = 0;
        for task in tasks {
            new += u32::from(task.await.unwrap().unwrap());
        }
        assert_eq!(new, 50);
        assert!(buckets.contains_recent(&49, 2).await.unwrap());
        assert!(
            buckets
                .at(SystemTime::now())
                .await
                .unwrap()
                .contains(&49)
                .await
                .unwrap()
        );
    });
}

#[test]
#[ignore = "needs redis-server"]
fn a_client_outlives_a_timeout_a_cancelled_call_and_a_restart() {
    let mut redis = Redis::start();
    spawn(async move {
        AsyncRedisFilter::push(redis.url(), "f", &local(0..100))
            .await
            .unwrap();
        redis.run("SAVE");
        let server = Server::new(redis.url()).timeout(Duration::from_millis(500));
        let filter = AsyncRedisFilter::open(server, "f").await.unwrap();

        redis.run(("CLIENT", "PAUSE", 2000));
        assert_fails!(filter.contains("absent").await, Timeout);
        let impatient = tokio::time::timeout(Duration::from_millis(20), filter.contains("absent"));
        assert!(impatient.await.is_err());
        redis.run("PING");
        assert!(filter.contains(&1).await.unwrap());

        redis.restart();
        assert!(filter.contains(&2).await.unwrap());
        redis.stop();
        assert_fails!(filter.contains(&3).await, Connection);
        redis.restart();
        assert!(filter.contains(&4).await.unwrap());
    });
}

#[test]
#[ignore = "needs redis-server"]
fn tasks_outlive_the_servers_idle_timeout_on_one_connection() {
    let redis = Redis::start_with(&["--timeout", "1"]);
    spawn(async move {
        let server = Server::new(redis.url());
        let mut filters = Vec::new();
        for index in 0..10 {
            let name = format!("f{index}");
            let filter = (AsyncRedisFilter::create(&server, &name, plan()).await).unwrap();
            // The first call also counts the bits, which may be tried twice.
            assert!(filter.insert_if_new("grace").await.unwrap());
            filters.push(filter);
        }
        wait_until("the server hangs up", || {
            redis.statistic("connected_clients:") == 1
        });
        let before = redis.statistic("total_connections_received:");
        let insert = |filter: AsyncRedisFilter| {
            tokio::spawn(async move { filter.insert_if_new("ada").await })
        };
        for task in filters.into_iter().map(insert).collect::<Vec<_>>() {
            assert!(task.await.unwrap().unwrap());
        }
        assert_eq!(
            redis.statistic("total_connections_received:"),
            before + 2,
            "theirs, and this one"
        );
    });
}

#[test]
#[ignore = "needs redis-server"]
fn a_server_serves_several_runtimes() {
    let redis = Redis::start();
    let server = Server::new(redis.url());
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
    };
    let runtimes = [runtime(), runtime()];
    for (key, runtime) in runtimes.iter().enumerate() {
        let filter = runtime
            .block_on(AsyncRedisFilter::create(&server, "f", plan()))
            .unwrap();
        assert!(runtime.block_on(filter.insert_if_new(&key)).unwrap());
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_demoted_primary_gives_no_answer() {
    let (primary, _replica) = Redis::with_replica();
    spawn(async move {
        let filter = AsyncRedisFilter::push(primary.url(), "f", &local(0..10))
            .await
            .unwrap();
        primary.fail_over();
        assert_fails!(filter.contains(&10_u64).await, Replica);
    });
}
