use bloomline_redis::{RedisFilter, Server};

use crate::support::*;

#[test]
#[ignore = "needs redis-server"]
fn only_a_certificate_that_verifies_is_accepted() {
    let certificates = Certificates::generate();
    let redis = Redis::start_with(&certificates.options());
    let server = Server::new(redis.tls_url()).ca_certificates(certificates.authority());
    let filter = RedisFilter::push(&server, "f", &local(0..100)).unwrap();
    redis.run(("CLIENT", "KILL", "TYPE", "normal"));
    filter.insert_many(&keys(100..20_000)).unwrap();
    assert_holds(&filter, &local(0..20_000));

    let other_name = redis.tls_url().replace("127.0.0.1", "localhost");
    for doubtful in [
        Server::new(redis.tls_url()),
        server.ca_certificates(Certificates::generate().authority()),
        Server::new(other_name).ca_certificates(certificates.authority()),
    ] {
        let message = assert_fails!(RedisFilter::open(doubtful, "f"), Connection);
        assert!(message.contains("certificate"), "{message}");
    }
    assert!(RedisFilter::open(redis.tls_url() + "/#insecure", "f").is_err());

    for (url, pem, words) in [
        (redis.tls_url(), b"not a certificate".into(), "PEM"),
        (redis.url(), certificates.authority(), "rediss://"),
    ] {
        let opened = RedisFilter::open(Server::new(url).ca_certificates(pem), "f");
        assert!(assert_fails!(opened, InvalidArgument).contains(words));
    }
}

#[test]
#[ignore = "needs redis-server"]
fn every_node_of_a_cluster_is_reached_over_tls() {
    let certificates = Certificates::generate();
    let mut options = certificates.options();
    options.extend(["--tls-cluster".into(), "yes".into()]);
    let cluster = Cluster::start_with(&options);
    let server = Server::new(cluster.nodes[0].tls_url()).ca_certificates(certificates.authority());
    let filter = RedisFilter::push(&server, "f", &local(0..1000)).unwrap();
    filter.insert_many(&keys(1000..2000)).unwrap();
    assert_holds(&filter, &local(0..2000));
    assert_eq!(RedisFilter::list(&server).unwrap(), ["f"]);
    assert!(cluster.nodes.iter().all(|node| !node.keys("*").is_empty()));

    #[cfg(feature = "tokio")]
    crate::asynchronous::spawn(async move {
        use bloomline_redis::AsyncRedisFilter;

        let filter = AsyncRedisFilter::open(server, "f").await.unwrap();
        assert!(filter.pull().await.unwrap().as_bytes() == local(0..2000).as_bytes());
        let unverified = AsyncRedisFilter::open(cluster.nodes[0].tls_url(), "f").await;
        assert!(assert_fails!(unverified, Connection).contains("certificate"));
    });
}
