//! Pins version 1 of the stored layout. A change that fails these tests needs a new version.

use bloomline::{BlockedFilter, KeySettings};
use bloomline_redis::RedisFilter;

use crate::support::*;

const PARAMETERS: &str = "bloomline=1 capacity=1000 k=3 blocks=300 shard_blocks=255 seed=7 \
                          hash=e6421697c781140e key_settings=256 expires=0";
const SHARD_BYTES: [usize; 2] = [255 * 64, 45 * 64];
/// The shard and Redis bit offsets of the keys "ada" and 42.
const ADA: (usize, [usize; 3]) = (0, [48_760, 48_792, 48_979]);
const FORTY_TWO: (usize, [usize; 3]) = (1, [4657, 4724, 5108]);

const OLD: &str = "00000000000000aa";
const UPLOAD: &str = "00000000000000bb";
const NEW: &str = "00000000000000cc";

fn shard_bytes(shard: usize, keys: &[(usize, [usize; 3])]) -> Vec<u8> {
    let mut bytes = vec![0; SHARD_BYTES[shard]];
    for bit in keys
        .iter()
        .filter(|key| key.0 == shard)
        .flat_map(|key| key.1)
    {
        bytes[bit / 8] |= 0x80 >> (bit % 8);
    }
    bytes
}

fn store(redis: &Redis, generation: &str, keys: &[(usize, [usize; 3])]) {
    for shard in 0..2 {
        redis.run((
            "SET",
            format!("bloomline:{{f:{shard}}}:{generation}"),
            shard_bytes(shard, keys),
        ));
    }
}

fn record(generation: &str, handover: &str) -> String {
    format!("{PARAMETERS} generation={generation} lineage={generation} pushed=0{handover}")
}

#[test]
#[ignore = "needs redis-server"]
fn version_1_is_written() {
    let redis = Redis::start();
    let mut settings = KeySettings::default();
    settings.ignore_case = true;
    let builder = BlockedFilter::builder(1000)
        .memory(300 * 64)
        .k(3)
        .seed(7)
        .key_settings(settings);
    let filter = RedisFilter::create(redis.url(), "f", builder.plan().unwrap()).unwrap();
    filter.insert("Ada").unwrap();
    filter.insert(&42).unwrap();

    let first_shard = redis.shard("f", 0);
    let generation = first_shard.rsplit_once(':').unwrap().1;
    let shards = [0, 1].map(|shard| format!("bloomline:{{f:{shard}}}:{generation}"));
    assert_eq!(redis.keys("*"), [&shards[0], &shards[1], "bloomline:{f}"]);
    assert_eq!(
        redis.query::<String>(("GET", "bloomline:{f}")),
        record(generation, "")
    );
    for (shard, key) in shards.iter().enumerate() {
        assert!(redis.query::<Vec<u8>>(("GET", key)) == shard_bytes(shard, &[ADA, FORTY_TWO]));
        assert_eq!(redis.query::<i64>(("TTL", key)), -1);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn version_1_is_read_in_every_state() {
    let redis = Redis::start();
    let replacing = format!(" replaces={OLD} old_blocks=300 old_shard_blocks=255");
    let merging = format!(" merges={OLD} upload={UPLOAD}");
    for (handover, stored) in [
        ("", vec![(NEW, vec![ADA, FORTY_TWO])]),
        (&replacing, vec![(OLD, vec![]), (NEW, vec![ADA, FORTY_TWO])]),
        (&merging, vec![(OLD, vec![ADA]), (UPLOAD, vec![FORTY_TWO])]),
    ] {
        redis.run("FLUSHALL");
        stored
            .iter()
            .for_each(|(generation, keys)| store(&redis, generation, keys));
        redis.run(("SET", "bloomline:{f}", record(NEW, handover)));

        let filter = RedisFilter::open(redis.url(), "f").unwrap();
        assert!(filter.contains("ADA").unwrap() && filter.contains(&42).unwrap());
        assert!(!filter.contains("grace").unwrap());
        assert_eq!(
            redis.query::<String>(("GET", "bloomline:{f}")),
            record(NEW, "")
        );
        assert_eq!(redis.keys("*").len(), 3);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_foreign_or_damaged_record_is_refused_and_left_alone() {
    let redis = Redis::start();
    for (good, bad, words) in [
        ("bloomline=1", "bloomline=3", "format version 3"),
        ("bloomline=1", "hello", "something else"),
        ("seed=7", "seed=8", "another hash function"),
        (" k=3", " k=0", "k must"),
        (" k=3", "", "`k` is missing"),
        (
            " blocks=300",
            " blocks=18446744073709551615",
            "out of range",
        ),
        ("shard_blocks=255", "shard_blocks=0", "out of range"),
        ("key_settings=", "key_settings=99999", "key settings"),
        ("pushed=0", "pushed=0 colour=red", "damaged"),
    ] {
        let text = record(NEW, "").replace(good, bad);
        redis.run(("SET", "bloomline:{f}", &text));
        let message = assert_fails!(RedisFilter::open(redis.url(), "f"), Unreadable);
        assert!(message.contains(words), "{message}");
        assert_fails!(
            RedisFilter::push(redis.url(), "f", &local(0..1)),
            Unreadable
        );
        assert_eq!(redis.query::<String>(("GET", "bloomline:{f}")), text);
    }
}
