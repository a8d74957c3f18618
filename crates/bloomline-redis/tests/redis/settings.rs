use bloomline::{BlockedFilter, KeySettings, KeyType, TimestampSorts};
use bloomline_redis::RedisFilter;

use crate::support::*;

#[test]
#[ignore = "needs redis-server"]
fn each_key_setting_is_stored_and_must_match_in_a_merge() {
    let redis = Redis::start();
    let plain = || BlockedFilter::builder(1000);
    let mut normalize = KeySettings::default();
    normalize.normalize = true;
    for (builder, inserted, asked) in [
        (plain().quick_integers(), "ada", "ada"),
        (plain().key_settings(normalize), "e\u{301}", "\u{e9}"),
        (
            plain().key_type(KeyType::Ip),
            "2001:DB8:0::1",
            "2001:db8::1",
        ),
        (
            plain().key_type(KeyType::Uuid),
            "123E4567-E89B-12D3-A456-426614174000",
            "123e4567-e89b-12d3-a456-426614174000",
        ),
    ] {
        let mut local = builder.build().unwrap();
        local.insert(&41);
        RedisFilter::push(redis.url(), "f", &local).unwrap();
        let filter = RedisFilter::open(redis.url(), "f").unwrap();
        filter.insert(inserted).unwrap();
        filter.insert(&42).unwrap();
        assert!(filter.contains(asked).unwrap() && filter.contains(&41).unwrap());
        let pulled = filter.pull().unwrap();
        assert_eq!(pulled.key_settings(), local.key_settings());
        assert!(pulled.contains(asked) && pulled.contains(&42));

        let merged = filter.union(&plain().build().unwrap());
        assert!(assert_fails!(merged, Mismatch).contains("key settings"));
        assert_holds(&filter, &pulled);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_merge_keeps_the_sorts_of_timestamp() {
    let redis = Redis::start();
    let holding = |sorts| {
        let mut settings = KeySettings::default();
        settings.timestamps = sorts;
        let builder = BlockedFilter::builder(1000).key_settings(settings);
        builder.build().unwrap()
    };
    let filter = RedisFilter::push(redis.url(), "f", &holding(TimestampSorts::default())).unwrap();
    filter.union(&holding(TimestampSorts::ZONED)).unwrap();
    let stored = filter.pull().unwrap().key_settings();
    assert_eq!(stored.timestamps, TimestampSorts::ZONED);
    assert_fails!(filter.union(&holding(TimestampSorts::LOCAL)), Mismatch);
}

#[test]
#[ignore = "needs redis-server"]
fn no_error_shows_a_seed() {
    let redis = Redis::start();
    let seeded = |seed| BlockedFilter::builder(1000).seed(seed).build().unwrap();
    let filter = RedisFilter::push(redis.url(), "f", &seeded(987_654_321)).unwrap();
    let other = seeded(987_654_322);
    let mut errors = vec![
        filter.union(&other).unwrap_err(),
        RedisFilter::create(redis.url(), "f", other.plan()).unwrap_err(),
    ];
    redis.run(("APPEND", "bloomline:{f}", " damage"));
    errors.push(RedisFilter::open(redis.url(), "f").unwrap_err());
    let shown = format!(
        "{errors:?} {} {} {} {filter:?}",
        errors[0], errors[1], errors[2]
    );
    assert!(
        shown.contains("differs in its seed") && !shown.contains("98765432"),
        "{shown}"
    );
}
