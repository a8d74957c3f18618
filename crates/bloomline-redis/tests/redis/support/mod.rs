mod cluster;
mod proxy;
#[cfg_attr(not(feature = "tls"), allow(dead_code))]
mod server;

use std::ops::Range;
use std::thread;

use bloomline::{BlockedFilter, Plan};
use bloomline_redis::RedisFilter;

pub use cluster::Cluster;
pub use proxy::Proxy;
#[cfg(feature = "tls")]
pub use server::Certificates;
pub use server::{Redis, wait_until};

/// Asserts that a call fails with this variant of `Error`, and gives the message.
macro_rules! assert_fails {
    ($call:expr, $variant:ident) => {
        match $call {
            Err(error @ bloomline_redis::Error::$variant { .. }) => error.to_string(),
            other => panic!(
                "expected {}, got {:?}",
                stringify!($variant),
                other.map(drop)
            ),
        }
    };
}
pub(crate) use assert_fails;

/// A plan of over a dozen shards, roomy enough that tests meet no false positive.
pub fn plan() -> Plan<BlockedFilter> {
    BlockedFilter::builder(100_000)
        .memory(400_000)
        .k(8)
        .seed(9)
        .plan()
        .unwrap()
}

pub fn keys(range: Range<u64>) -> Vec<u64> {
    range.collect()
}

pub fn local(range: Range<u64>) -> BlockedFilter {
    let mut filter = plan().build().unwrap();
    filter.insert_many(&keys(range));
    filter
}

pub fn count_found(filter: &RedisFilter, range: Range<u64>) -> usize {
    let keys = keys(range);
    let mut found = vec![false; keys.len()];
    filter.contains_many(&keys, &mut found).unwrap();
    found.into_iter().filter(|&found| found).count()
}

#[track_caller]
pub fn assert_holds(filter: &RedisFilter, expected: &BlockedFilter) {
    assert!(
        filter.pull().unwrap().as_bytes() == expected.as_bytes(),
        "the bits differ"
    );
}

/// Has four clients insert the same keys at once, while `disturb` runs over and over.
/// Asserts that each key was new to exactly one of them.
pub fn race_inserts(url: &str, name: &str, range: Range<u64>, mut disturb: impl FnMut()) {
    let keys = keys(range);
    let insert_all = || {
        let filter = RedisFilter::open(url, name).unwrap();
        let mut new = vec![false; keys.len()];
        for (keys, new) in keys.chunks(25).zip(new.chunks_mut(25)) {
            filter.insert_many_if_new(keys, new).unwrap();
            assert!(filter.contains(&keys[0]).unwrap());
        }
        new
    };
    let answers: Vec<_> = thread::scope(|scope| {
        let clients: Vec<_> = (0..4).map(|_| scope.spawn(insert_all)).collect();
        while !clients.iter().all(|client| client.is_finished()) {
            disturb();
            thread::sleep(std::time::Duration::from_millis(5));
        }
        clients
            .into_iter()
            .map(|client| client.join().unwrap())
            .collect()
    });
    for (index, key) in keys.iter().enumerate() {
        assert_eq!(
            answers.iter().filter(|new| new[index]).count(),
            1,
            "key {key}"
        );
    }
}
