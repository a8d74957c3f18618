use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use bloomline::BlockedFilter;
use bloomline_redis::{Error, RedisFilter};

use crate::support::*;

#[test]
#[ignore = "needs redis-server"]
fn clients_follow_a_replacement_to_other_parameters() {
    let redis = Redis::start();
    RedisFilter::push(redis.url(), "f", &local(0..100)).unwrap();
    let [reader, writer, clearer] = [(); 3].map(|()| RedisFilter::open(redis.url(), "f").unwrap());
    assert_eq!(count_found(&reader, 0..100), 100);

    let mut larger = BlockedFilter::builder(1_000_000).seed(77).build().unwrap();
    larger.insert_many(&keys(100..200));
    let pusher = RedisFilter::push(redis.url(), "f", &larger).unwrap();
    assert!(writer.insert_if_new(&7_u64).unwrap());
    larger.insert(&7_u64);

    assert_eq!(
        (count_found(&reader, 0..100), count_found(&reader, 100..200)),
        (1, 100)
    );
    assert_eq!(reader.plan().capacity(), 1_000_000);
    assert_holds(&pusher, &larger);

    clearer.clear().unwrap();
    assert_holds(&reader, &larger.plan().build().unwrap());
    assert_eq!(redis.keys("*").len(), pusher.shard_count() + 1);
}

#[test]
#[ignore = "needs redis-server"]
fn readers_never_see_half_a_push() {
    let redis = Redis::start();
    let filter = RedisFilter::push(redis.url(), "f", &local(0..200)).unwrap();
    let (first, second, both) = (local(0..200), local(200..400), local(0..400));
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            let reader = RedisFilter::open(redis.url(), "f").unwrap();
            while !done.load(Ordering::Relaxed) {
                assert!([200, 400].contains(&count_found(&reader, 0..400)));
                let pulled = reader.pull().unwrap();
                assert!(
                    [&first, &second, &both]
                        .iter()
                        .any(|f| f.as_bytes() == pulled.as_bytes())
                );
            }
        });
        let pushes = (0..15).try_for_each(|_| {
            filter.replace(&second)?;
            filter.union(&first)?;
            filter.replace(&first)?;
            thread::sleep(std::time::Duration::from_millis(20));
            Ok::<(), Error>(())
        });
        done.store(true, Ordering::Relaxed);
        pushes.unwrap();
    });
}

#[test]
#[ignore = "needs redis-server"]
fn merges_lose_no_concurrent_insert_and_no_answer() {
    let redis = Redis::start();
    let filter = RedisFilter::push(redis.url(), "f", &local(3000..4000)).unwrap();
    let merged = local(4000..5000);
    race_inserts(&redis.url(), "f", 0..3000, || {
        filter.union(&merged).unwrap()
    });
    assert_holds(&filter, &local(0..5000));
}

#[test]
#[ignore = "needs redis-server"]
fn a_merge_past_capacity_is_refused_but_an_overlap_is_not() {
    let redis = Redis::start();
    let filter = RedisFilter::push(redis.url(), "f", &local(0..80_000)).unwrap();
    assert_fails!(filter.union(&local(80_000..160_000)), Filter);
    assert_holds(&filter, &local(0..80_000));
    filter.union(&local(10_000..90_000)).unwrap();
    assert_holds(&filter, &local(0..90_000));
}

#[test]
#[ignore = "needs redis-server"]
fn racing_merges_all_arrive() {
    let redis = Redis::start();
    let filter = RedisFilter::create(redis.url(), "f", plan()).unwrap();
    thread::scope(|scope| {
        let merge = |part: u64| filter.union(&local(part * 100..part * 100 + 100)).unwrap();
        let mergers: Vec<_> = (0..6)
            .map(|part| scope.spawn(move || merge(part)))
            .collect();
        // The lock is only an economy: the outcome must be right without it.
        while !mergers.iter().all(|merger| merger.is_finished()) {
            redis.run(("DEL", "bloomline:{f}:lock"));
        }
    });
    assert_holds(&filter, &local(0..600));
    assert_eq!(redis.keys("*").len(), filter.shard_count() + 1);
}

/// Kills `push` after each of its round trips in turn. The filter held keys 0..100, and must then
/// hold those or be `after`. Either way, an old client's insert must reach a new client.
fn die_at_every_step(after: &BlockedFilter, push: impl Fn(&RedisFilter) -> Result<(), Error>) {
    let redis = Redis::start();
    let proxy = Proxy::to(&redis);
    let mut outcomes = Vec::new();
    for step in 1.. {
        redis.run("FLUSHALL");
        proxy.mend();
        let veteran = RedisFilter::create(redis.url(), "f", plan()).unwrap();
        let pusher = RedisFilter::open(&proxy.url, "f").unwrap();
        veteran.insert_many(&keys(0..100)).unwrap();
        proxy.cut_after(step);
        let finished = push(&pusher).is_ok();

        // A handover frees memory, so it must get through on a full server.
        redis.run(("CONFIG", "SET", "maxmemory", 1));
        let newcomer = RedisFilter::open(redis.url(), "f").unwrap();
        redis.run(("CONFIG", "SET", "maxmemory", 0));
        veteran.insert("late").unwrap();
        let took_effect = newcomer.contains(&150_u64).unwrap();
        let mut expected = if took_effect {
            after.clone()
        } else {
            local(0..100)
        };
        expected.insert("late");
        assert_holds(&newcomer, &expected);
        outcomes.push(took_effect);
        if finished {
            break;
        }
    }
    assert_deaths_on_both_sides(outcomes);
}

/// Whether each push took effect. All but the last died, some before the swap and some after.
fn assert_deaths_on_both_sides(mut outcomes: Vec<bool>) {
    assert_eq!(outcomes.pop(), Some(true));
    assert!(
        outcomes.contains(&false) && outcomes.contains(&true),
        "{outcomes:?}"
    );
}

#[test]
#[ignore = "needs redis-server"]
fn a_replacement_that_dies_happens_wholly_or_not_at_all() {
    die_at_every_step(&local(100..200), |filter| filter.replace(&local(100..200)));
}

#[test]
#[ignore = "needs redis-server"]
fn a_merge_that_dies_happens_wholly_or_not_at_all() {
    die_at_every_step(&local(0..200), |filter| filter.union(&local(100..200)));
}

#[test]
#[ignore = "needs redis-server"]
fn a_creator_that_dies_leaves_the_name_usable() {
    let redis = Redis::start();
    let proxy = Proxy::to(&redis);
    for step in 1.. {
        proxy.mend();
        proxy.cut_after(step);
        let name = format!("f{step}");
        if RedisFilter::create(&proxy.url, &name, plan()).is_ok() {
            assert!(step > 5);
            break;
        }
        // Shorten the wait for the dead creator's lock, which must lapse by itself.
        redis.run(("PEXPIRE", format!("bloomline:{{{name}}}:lock"), 50, "XX"));
        let filter = RedisFilter::create(redis.url(), &name, plan()).unwrap();
        filter.insert_many(&keys(0..100)).unwrap();
        assert_holds(&filter, &local(0..100));
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_first_push_that_dies_leaves_no_filter_or_the_whole_one() {
    let redis = Redis::start();
    let proxy = Proxy::to(&redis);
    let mut outcomes = Vec::new();
    for step in 1.. {
        redis.run("FLUSHALL");
        proxy.mend();
        proxy.cut_after(step);
        let pushed = RedisFilter::push_if_absent(&proxy.url, "f", &local(0..100));
        let opened = RedisFilter::open(redis.url(), "f");
        outcomes.push(opened.is_ok());
        match opened {
            Ok(filter) => assert_holds(&filter, &local(0..100)),
            none => drop(assert_fails!(none, NotFound)),
        }
        if pushed.is_ok() {
            break;
        }
    }
    assert_deaths_on_both_sides(outcomes);
    assert!(
        RedisFilter::push_if_absent(redis.url(), "f", &local(0..1))
            .unwrap()
            .is_none()
    );
    assert_holds(
        &RedisFilter::open(redis.url(), "f").unwrap(),
        &local(0..100),
    );
}

#[test]
#[ignore = "needs redis-server"]
fn an_abandoned_upload_expires() {
    let redis = Redis::start();
    let proxy = Proxy::to(&redis);
    for step in 1.. {
        redis.run("FLUSHALL");
        proxy.mend();
        proxy.cut_after(step);
        assert_fails!(RedisFilter::create(&proxy.url, "f", plan()), Connection);
        if !redis.keys("bloomline:{f:*").is_empty() {
            break;
        }
    }
    let leftovers = redis.keys("*");
    assert!(
        leftovers
            .iter()
            .all(|key| redis.query::<i64>(("TTL", key)) > 0)
    );
}
