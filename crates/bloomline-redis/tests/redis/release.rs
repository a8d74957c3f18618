//! What release 0.1.0 stored.

use std::time::Duration;

use bloomline::{BlockedFilter, KeyType};
use bloomline_redis::{RedisBuckets, RedisFilter, Schedule};

use crate::support::*;

/// Left by its command after a push of "Ada", a merge of "Grace" and an add of "Edsger".
const RECORD: &str = "bloomline=1 capacity=20 k=16 blocks=1 shard_blocks=255 seed=7 \
                      hash=e6421697c781140e key_settings=769 expires=0 \
                      generation=e608d9fd91bdcd51 lineage=2649344b5b85f10b pushed=1";
const SHARD_KEY: &str = "bloomline:{f:0}:e608d9fd91bdcd51";
const SHARD_HEX: &str = "600000000c000080811000000041008000080084000400601402000000a00400\
                         000820011000050008001008402004000000c040800400000080101000600400";

#[test]
#[ignore = "needs redis-server"]
fn its_filter_opens_and_merges_with_a_new_one() {
    let redis = Redis::start();
    let byte = |at: usize| u8::from_str_radix(&SHARD_HEX[2 * at..][..2], 16).unwrap();
    redis.run(("SET", SHARD_KEY, (0..64).map(byte).collect::<Vec<u8>>()));
    redis.run(("SET", "bloomline:{f}", RECORD));

    let builder = BlockedFilter::builder(20).seed(7).key_type(KeyType::Text);
    let builder = builder.ignore_case().trim();
    let modern = builder.clone().build().unwrap();
    let filter = RedisFilter::create(redis.url(), "f", modern.plan()).unwrap();
    let refusal = assert_fails!(filter.union(&modern), Mismatch);
    assert!(refusal.ends_with("it has 1, not 2; ask for layout 1 when you build"));

    let mut expected = builder.layout(1).build().unwrap();
    assert!(filter.contains(" ADA ").unwrap() && !filter.contains("barbara").unwrap());
    expected.insert("barbara");
    filter.union(&expected).unwrap();
    expected.insert_many(&["ada", "grace", "edsger"]);
    assert_holds(&filter, &expected);
}

#[test]
#[ignore = "needs redis-server"]
fn its_32_bit_hash_is_kept_and_merges_only_with_itself() {
    let redis = Redis::start();
    let seed = 0x0123_4567_89ab_cdef;
    let record = RECORD.replace(
        "seed=7 hash=e6421697c781140e",
        &format!("seed={seed} hash=bc2b11d0468aadb8"),
    );
    redis.run(("SET", SHARD_KEY, vec![0_u8; 64]));
    redis.run(("SET", "bloomline:{f}", record));

    let filter = RedisFilter::open(redis.url(), "f").unwrap();
    filter.insert("ada").unwrap();
    let pulled = filter.pull().unwrap();
    let copy = RedisFilter::push(redis.url(), "copy", &pulled).unwrap();
    copy.union(&pulled).unwrap();
    assert!(pulled.contains("ada") && copy.contains("ada").unwrap());

    let modern = BlockedFilter::builder(20)
        .layout(1)
        .seed(seed)
        .key_settings(pulled.key_settings());
    let merged = filter.union(&modern.build().unwrap());
    assert!(assert_fails!(merged, Mismatch).ends_with("differs in its hash"));
}

#[test]
#[ignore = "needs redis-server"]
fn the_same_arguments_open_its_filters_and_buckets_and_make_new_ones_in_layout_2() {
    let redis = Redis::start();
    let century = Duration::from_secs(100 * 365 * 86_400);
    let schedule = Schedule::new(century, century).unwrap();
    let builder = BlockedFilter::builder(100_000).fpp(0.001);
    let today = builder.clone().plan().unwrap();
    let earlier = builder.clone().layout(1).plan().unwrap();
    assert_ne!(today.size_in_bytes(), earlier.size_in_bytes());

    let create = |name, plan| {
        let filter = RedisFilter::create(redis.url(), name, plan).unwrap();
        let buckets = RedisBuckets::create(redis.url(), name, plan, schedule).unwrap();
        [filter, buckets.current().unwrap()]
    };
    for (name, first) in [("old", earlier), ("new", today)] {
        let mut expected = first.build().unwrap();
        expected.extend(0..2000);
        for filter in create(name, first) {
            filter.insert_many(&keys(0..1000)).unwrap();
        }
        for filter in create(name, today) {
            assert!(filter.contains(&999).unwrap());
            filter.insert_many(&keys(1000..2000)).unwrap();
            assert_holds(&filter, &expected);
        }
        // Its clients refuse any version but 1, and so never read bits of another layout.
        let record: String = redis.query(("GET", format!("bloomline:{{{name}}}")));
        assert!(record.starts_with(&format!("bloomline={} ", first.layout())));
    }
    let other = builder.fpp(0.0011).plan().unwrap();
    assert_fails!(RedisFilter::create(redis.url(), "old", other), Mismatch);
}
