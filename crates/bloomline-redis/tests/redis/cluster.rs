use std::time::Duration;

use bloomline_redis::{RedisFilter, Server};

use crate::support::*;

/// How many commands the cluster has turned away with this error since its counters were reset.
fn errors(cluster: &Cluster, code: &str) -> u64 {
    let prefix = format!("errorstat_{code}:count=");
    cluster
        .nodes
        .iter()
        .map(|node| node.statistic(&prefix))
        .sum()
}

#[test]
#[ignore = "needs redis-server"]
fn a_filter_spreads_over_the_nodes_and_reports_a_lost_shard() {
    let cluster = Cluster::start();
    let filter = RedisFilter::create(cluster.url(), "f", plan()).unwrap();
    race_inserts(&cluster.nodes[2].url(), "f", 0..1000, || {});
    filter.union(&local(1000..2000)).unwrap();
    assert_holds(&filter, &local(0..2000));
    assert!(
        cluster
            .nodes
            .iter()
            .all(|node| !node.keys("bloomline:{f:*").is_empty())
    );
    assert_eq!(
        errors(&cluster, "MOVED"),
        0,
        "every command goes straight to its node"
    );

    cluster.nodes[1].run(("DEL", &cluster.nodes[1].keys("bloomline:{f:*")[0]));
    assert_fails!(filter.insert_many(&keys(0..1000)), Lost);
    assert_fails!(
        filter.contains_many(&keys(0..1000), &mut [false; 1000]),
        Lost
    );
    filter.replace(&local(0..10)).unwrap();
    assert_holds(&filter, &local(0..10));
    assert_eq!(cluster.keys("*").len(), filter.shard_count() + 1);
}

#[test]
#[ignore = "needs redis-server"]
fn ask_and_moved_are_followed() {
    let cluster = Cluster::start();
    let filter = RedisFilter::push(cluster.url(), "f", &local(0..500)).unwrap();
    let shard = cluster.keys("bloomline:{f:0}:*").remove(0);
    let migrations = [cluster.migrate(&shard), cluster.migrate("bloomline:{f}")];
    assert_eq!(count_found(&filter, 0..500), 500);
    filter.replace(&local(0..600)).unwrap();

    migrations
        .iter()
        .for_each(|migration| migration.move_keys());
    let mut new = [false; 1000];
    filter.insert_many_if_new(&keys(0..1000), &mut new).unwrap();
    assert!((0..1000).all(|key| new[key] == (key >= 600)));
    assert_holds(&filter, &local(0..1000));
    assert!(errors(&cluster, "ASK") > 0);

    migrations
        .into_iter()
        .for_each(|migration| migration.finish());
    assert_eq!(count_found(&filter, 0..1000), 1000);
    let moved = errors(&cluster, "MOVED");
    assert_holds(&filter, &local(0..1000));
    assert!(
        moved > 0 && errors(&cluster, "MOVED") == moved,
        "a move is learnt once"
    );
}

#[test]
#[ignore = "needs redis-server"]
fn a_merge_into_a_moving_slot_changes_nothing() {
    let cluster = Cluster::start();
    let filter = RedisFilter::push(cluster.url(), "f", &local(0..500)).unwrap();
    let migration = cluster.migrate(&cluster.keys("bloomline:{f:5}:*")[0]);
    let merged = open_briefly(&cluster).union(&local(600..1000));
    assert!(assert_fails!(merged, Refused).contains("TRYAGAIN"));
    filter.insert_many(&keys(500..600)).unwrap();
    assert_eq!(count_found(&filter, 0..1000), 600);
    assert_eq!(cluster.keys("*").len(), filter.shard_count() + 1);

    migration.finish();
    filter.union(&local(600..1000)).unwrap();
    assert_holds(&filter, &local(0..1000));
}

fn open_briefly(cluster: &Cluster) -> RedisFilter {
    let server = Server::new(cluster.url()).timeout(Duration::from_secs(2));
    RedisFilter::open(server, "f").unwrap()
}

#[test]
#[ignore = "needs redis-server"]
fn lookups_go_on_if_a_slot_starts_to_move_during_a_merge() {
    let cluster = Cluster::start();
    let veteran = RedisFilter::push(cluster.url(), "f", &local(0..500)).unwrap();
    let shard = cluster.keys("bloomline:{f:5}:*").remove(0);

    // What a merge has left if its client died just after it swapped the record.
    let (old, upload) = (shard.rsplit_once(':').unwrap().1, "00000000000000bb");
    for (index, bytes) in local(500..1000).as_bytes().chunks(511 * 64).enumerate() {
        let key = format!("bloomline:{{f:{index}}}:{upload}");
        let holder = cluster.holder(&key.replace(upload, old));
        holder.run(("SET", key, bytes));
    }
    let holder = cluster.holder("bloomline:{f}");
    let record: String = holder.query(("GET", "bloomline:{f}"));
    let record = record.replacen(old, "00000000000000cc", 1);
    holder.run((
        "SET",
        "bloomline:{f}",
        format!("{record} merges={old} upload={upload}"),
    ));

    let migration = cluster.migrate(&shard);
    let newcomer = open_briefly(&cluster);
    for filter in [&newcomer, &veteran] {
        assert_eq!(count_found(filter, 0..1100), 1000);
    }
    assert!(assert_fails!(newcomer.insert(&1000_u64), Refused).contains("TRYAGAIN"));
    migration.move_keys();
    assert_eq!(count_found(&newcomer, 0..1100), 1000);

    migration.finish();
    newcomer.insert(&1000_u64).unwrap();
    assert_eq!(count_found(&veteran, 0..1100), 1001);
    assert_holds(&veteran, &local(0..1001));
}

#[test]
#[ignore = "needs redis-server"]
fn what_some_nodes_confirm_is_told_when_another_fails() {
    let cluster = Cluster::start();
    let filter = RedisFilter::create(cluster.url(), "f", plan()).unwrap();
    cluster.nodes[1].run(("CONFIG", "SET", "maxmemory", 1));
    let (mut new, mut found) = (vec![true; 12_000], vec![false; 12_000]);
    assert_fails!(
        filter.insert_many_if_new(&keys(0..12_000), &mut new),
        OutOfMemory
    );
    filter.contains_many(&keys(0..12_000), &mut found).unwrap();
    assert!(new == found && new.contains(&true));
}

#[test]
#[ignore = "needs redis-server"]
fn slots_move_under_concurrent_writers() {
    let cluster = Cluster::start();
    let filter = RedisFilter::create(cluster.url(), "f", plan()).unwrap();
    let mut redis_keys = cluster.keys("*").into_iter().cycle();
    race_inserts(&cluster.url(), "f", 0..4000, || {
        cluster.migrate(&redis_keys.next().unwrap()).finish()
    });
    assert_holds(&filter, &local(0..4000));
    assert!(errors(&cluster, "MOVED") > 0);
}

#[test]
#[ignore = "needs redis-server"]
fn a_client_outlives_the_node_in_its_url() {
    let mut cluster = Cluster::start();
    cluster.add_replica(0);
    let filter = RedisFilter::push(cluster.url(), "f", &local(0..1000)).unwrap();
    wait_until("the replica has caught up", || {
        offset(&cluster.nodes[3]) == offset(&cluster.nodes[0])
    });

    cluster.nodes[0].stop();
    assert_fails!(filter.health(), Connection);
    cluster.nodes[3].run(("CLUSTER", "FAILOVER", "TAKEOVER"));
    wait_until("the client has found the new primary", || {
        filter.health().is_ok()
    });
    filter.insert_many(&keys(1000..2000)).unwrap();
    assert_holds(&filter, &local(0..2000));
}

fn offset(node: &Redis) -> String {
    let info: String = node.query(("INFO", "replication"));
    info.lines()
        .find(|line| line.starts_with("master_repl_offset:"))
        .unwrap()
        .into()
}

#[test]
#[ignore = "needs redis-server"]
fn large_inserts_go_on_while_their_slot_moves() {
    let cluster = Cluster::start();
    let filter = RedisFilter::create(cluster.url(), "f", plan()).unwrap();
    let migration = cluster.migrate(&cluster.keys("bloomline:{f:0}:*")[0]);
    let insert_twice_over = |range: std::ops::Range<u64>| {
        let keys = keys(range).repeat(2);
        let mut new = vec![false; keys.len()];
        filter.insert_many_if_new(&keys, &mut new).unwrap();
        assert!((0..keys.len()).all(|index| new[index] == (index < keys.len() / 2)));
    };
    insert_twice_over(0..2000);
    migration.move_keys();
    insert_twice_over(2000..4000);
    assert!(errors(&cluster, "TRYAGAIN") > 0);
    migration.finish();
    assert_holds(&filter, &local(0..4000));
}

#[test]
#[ignore = "needs redis-server"]
fn a_node_of_unknown_address_is_not_taken_for_the_same_host() {
    let cluster = Cluster::start();
    let filter = RedisFilter::push(cluster.url(), "f", &local(0..500)).unwrap();
    // No node has a host name, so each is now announced as "?".
    let announce = |kind| {
        for node in &cluster.nodes {
            node.run(("CONFIG", "SET", "cluster-preferred-endpoint-type", kind));
        }
    };
    announce("hostname");
    let pulled = RedisFilter::open(cluster.url(), "f").and_then(|filter| filter.pull());
    assert!(assert_fails!(pulled, Refused).contains("cluster-announce-hostname"));
    assert!(assert_fails!(RedisFilter::list(cluster.url()), Refused).contains("\"?\""));

    // An address that is left out does mean the same host.
    announce("unknown-endpoint");
    assert_holds(
        &RedisFilter::open(cluster.url(), "f").unwrap(),
        &filter.pull().unwrap(),
    );
}
