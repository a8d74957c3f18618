//! With the filter in a Redis that each test starts for itself.

use std::net::TcpListener;
use std::thread;

use crate::server::{Redis, wait_until};
use crate::support::Site;

/// Runs `meanwhile` while the port takes connections and answers none. No data is lost.
fn hang(redis: &mut Redis, meanwhile: impl FnOnce()) {
    redis.run("SAVE");
    redis.stop();
    let silent = TcpListener::bind(("127.0.0.1", redis.port)).expect("the port was taken");
    meanwhile();
    drop(silent);
    redis.restart();
}

#[test]
#[ignore = "needs redis-server"]
fn instances_see_each_others_rows_even_after_kill_9() {
    let (redis, site) = (Redis::start(), Site::new());
    let survivor = site.start(&redis.url());
    for round in 0..3 {
        let acknowledged = site.start(&redis.url()).kill_while_writing(round << 32);
        survivor.assert_finds(acknowledged);
        survivor.assert_finds(site.ids());
    }
    survivor.assert_guarded();
}

#[test]
#[ignore = "needs redis-server"]
fn no_row_is_missed_while_other_instances_rebuild() {
    let (redis, site) = (Redis::start(), Site::new());
    drop(site.start("none"));
    // These make each rebuild long enough for writes to meet it.
    site.import(0..50_000);
    let service = site.start(&redis.url());
    let mut rows = 50_000;
    for _ in 0..5 {
        thread::scope(|scope| {
            let newcomer = scope.spawn(|| site.start(&redis.url()));
            wait_until("the newcomer has rebuilt the filter", || {
                service.put_all(rows..rows + 1);
                rows += 1;
                newcomer.is_finished()
            });
            service.assert_finds(50_000..rows);
            newcomer.join().unwrap().assert_finds(50_000..rows);
        });
    }
    service.assert_guarded();
}

#[test]
#[ignore = "needs redis-server"]
fn other_modes_cannot_run_alongside_but_their_rows_are_found_later() {
    let (redis, site) = (Redis::start(), Site::new());
    let shared = site.start(&redis.url());
    shared.put_all(0..10);
    assert!(site.refusal("none").contains("another instance"));
    drop(shared);

    let embedded = site.start("embedded");
    embedded.put_all(10..20);
    assert!(site.refusal(&redis.url()).contains("another instance"));
    drop(embedded);

    site.start(&redis.url()).assert_finds(0..20);
}

#[test]
#[ignore = "needs redis-server"]
fn two_databases_keep_their_own_filters() {
    let (redis, site, other_site) = (Redis::start(), Site::new(), Site::new());
    let service = site.start(&redis.url());
    service.put_all(0..10);
    let _other = other_site.start(&redis.url());
    service.assert_finds(0..10);
}

#[test]
#[ignore = "needs redis-server"]
fn lost_data_falls_through_to_the_database_and_is_rebuilt() {
    let (mut redis, site) = (Redis::start(), Site::new());
    let instances = [(); 2].map(|()| site.start(&redis.url()));
    instances[0].put_all(0..20);
    let losses: [fn(&mut Redis); 3] = [
        |redis| {
            let shards = redis.keys("bloomline:{*:0}:*");
            assert_eq!(redis.query::<u64>(("DEL", shards)), 1);
        },
        |redis| redis.run("FLUSHALL"),
        Redis::restart,
    ];
    for lose in losses {
        lose(&mut redis);
        instances.iter().for_each(|one| one.assert_finds(0..20));
        instances.iter().for_each(|one| one.assert_guarded());
        instances.iter().for_each(|one| one.assert_finds(0..20));
    }
}

#[test]
#[ignore = "needs redis-server"]
fn while_redis_hangs_lookups_work_and_writes_store_nothing() {
    let (mut redis, site) = (Redis::start(), Site::new());
    let url = redis.url();
    let service = site.start(&url);
    service.put_all(0..10);

    hang(&mut redis, || {
        service.assert_finds(0..10);
        assert_eq!(service.queries_for_absent_ids(), 500);
        assert_eq!(service.put(10), Some(503));
        assert!(!site.ids().contains(&10));
        assert!(site.refusal(&url).contains("timed out"));
    });

    service.assert_guarded();
    assert_eq!(service.get(10).0, 404);
    service.put_all(10..11);
    service.assert_finds(0..11);
}

#[test]
#[ignore = "needs redis-server"]
fn the_audit_repairs_a_redis_that_came_back_with_old_data() {
    let (mut redis, site) = (Redis::start(), Site::new());
    let service = site.start(&redis.url());
    service.put_all(0..10);
    redis.run("SAVE");
    service.put_all(10..20);
    redis.restart();

    wait_until("the rollback is noticed", || service.get(19).0 == 200);
    service.assert_guarded();
    service.assert_finds(0..20);
}
