use bloomline::BlockedFilter;
use bloomline_redis::RedisFilter;

use crate::support::*;

/// Batches of each size take other scripts: bit by bit, scattered blocks, and runs of blocks.
#[test]
#[ignore = "needs redis-server"]
fn batches_of_any_density_act_as_in_a_local_filter() {
    let redis = Redis::start();
    for (bytes, k) in [(1024, 1), (20_000, 16), (400_000, 7)] {
        redis.run("FLUSHALL");
        let plan = BlockedFilter::builder(12_000)
            .memory(bytes)
            .k(k)
            .plan()
            .unwrap();
        let filter = RedisFilter::create(redis.url(), "f", plan).unwrap();
        let mut expected = plan.build().unwrap();
        for size in [1, 3, 4, 5, 100, 501, 3000, 12_000] {
            // Squares repeat, both within a batch and between batches.
            let keys: Vec<u64> = (0..size)
                .map(|index| index * index % (2 * size + 1))
                .collect();
            let mut new = vec![false; keys.len()];
            filter.insert_many_if_new(&keys, &mut new).unwrap();
            let one_by_one = keys.iter().map(|key| expected.insert_if_new(key));
            assert!(one_by_one.eq(new), "{size} keys in {bytes} bytes");
            assert_holds(&filter, &expected);
        }
        assert_eq!(
            redis.keys("*").len(),
            filter.shard_count() + 1,
            "no scratch key stays"
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_large_batch_takes_a_command_for_a_run_of_blocks_and_none_for_a_bit() {
    let redis = Redis::start();
    let filter = RedisFilter::create(redis.url(), "f", plan()).unwrap();
    redis.run(("CONFIG", "RESETSTAT"));
    filter.insert_many(&keys(0..10_000)).unwrap();
    assert!((1..1000).contains(&redis.statistic("cmdstat_setrange:calls=")));
    assert!(redis.statistic("cmdstat_bitfield:calls=") < 5);
}
