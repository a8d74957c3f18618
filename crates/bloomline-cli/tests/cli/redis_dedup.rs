//! `bloomline redis dedup`

use std::io::Write;
use std::process::Child;
use std::thread;

use bloomline_redis::RedisFilter;

use crate::redis::on;
use crate::sandbox::{Outcome, Sandbox, urls};
use crate::server::{Redis, wait_until};

const FULL: &str = "too far over its capacity";

/// A server with the filter `f`, made with these flags.
fn start(flags: &str) -> (Sandbox, Redis) {
    let (sandbox, redis) = (Sandbox::new(), Redis::start());
    let create = format!("create --name f {flags}");
    sandbox.run(&on(&redis, &create)).ok();
    (sandbox, redis)
}

fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

#[test]
#[ignore = "needs redis-server"]
fn processes_print_each_line_once_among_them() {
    let (sandbox, redis) = (Sandbox::new(), Redis::start());
    let dedup = on(&redis, "dedup --name f");
    sandbox.run(&dedup).fails("--capacity");
    sandbox.run(&format!("{dedup} -n 1M typo")).fails("typo");
    sandbox
        .run(&format!("{dedup} -n 1M"))
        .warns("created filter");
    sandbox.write("lines", urls(0..20_000).repeat(2));
    let process = || sandbox.run(&format!("{dedup} -n 1M lines")).ok();
    let printed = thread::scope(|scope| {
        let processes = [(); 4].map(|()| scope.spawn(process));
        processes.map(|process| process.join().unwrap()).concat()
    });
    assert!(sorted(&printed) == sorted(&urls(0..20_000)));
    let later = sandbox.pipe(urls(19_000..21_000), &dedup);
    assert_eq!(later.ok(), urls(20_000..21_000));
}

#[test]
#[ignore = "needs redis-server"]
fn processes_stop_past_capacity_and_before_the_rate_triples() {
    // The largest is measured by a sample.
    for (capacity, processes) in [(1, 1), (100, 1), (5000, 4), (120_000, 2)] {
        let (sandbox, redis) = start(&format!("-n {capacity} -p 1e-4"));
        let dedup = on(&redis, "dedup --name f");
        let within = sandbox.pipe(urls(0..capacity), &dedup).ok();
        let process = |index: u32| {
            let first = (index + 1) * 1_000_000;
            sandbox
                .pipe(urls(first..first + 60_000), &dedup)
                .fails(FULL)
        };
        let beyond: String = thread::scope(|scope| {
            let all =
                Vec::from_iter((0..processes).map(|index| scope.spawn(move || process(index))));
            all.into_iter().map(|one| one.join().unwrap()).collect()
        });

        let filter = RedisFilter::open(redis.url(), "f").unwrap();
        let (plan, printed) = (filter.plan(), within + &beyond);
        let held = printed.lines().count() as u64;
        assert!(
            plan.fpp_at(held) < 3e-4,
            "{held} lines in a filter for {capacity}"
        );
        let mut expected = plan.build().unwrap();
        expected.extend(printed.lines());
        assert!(filter.pull().unwrap().as_bytes() == expected.as_bytes());
        assert_eq!(sandbox.pipe("one more\n", &dedup).fails(FULL), "");
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_running_process_notices_what_others_do_to_the_filter() {
    for (change, words) in [("add lines", FULL), ("push loose", "pass --fpp")] {
        let (sandbox, redis) = start("-n 10k -p 1e-4");
        sandbox.write("lines", urls(0..20_000));
        sandbox.run("build lines -o loose").ok();
        let mut dedup = sandbox.converse(&on(&redis, "dedup --name f"));
        assert_eq!(dedup.ask("ada\n"), "ada");
        let changed = sandbox.run(&on(&redis, &format!("{change} --name f")));
        assert!(changed.0.status.success());
        // The write that brings the news has recorded this line, so it is printed.
        assert_eq!(
            dedup.end_with("grace\nada\n").fails(words).lines().next(),
            Some("grace")
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_rate_above_the_default_must_be_accepted() {
    let (sandbox, redis) = start("-n 1M");
    let dedup = on(&redis, "dedup --name f");
    assert_eq!(sandbox.pipe("ada\n", &dedup).fails("--fpp"), "");
    assert_eq!(
        sandbox.pipe("ada\n", &format!("{dedup} -p 1%")).ok(),
        "ada\n"
    );
}

#[test]
#[ignore = "needs redis-server"]
fn no_filter_is_created_where_it_could_be_evicted() {
    let (sandbox, redis) = start("-n 1000 -p 1e-4");
    let dedup = |flags: &str| sandbox.run(&on(&redis, &format!("dedup -n 1000 {flags}")));
    redis.run(("CONFIG", "SET", "maxmemory-policy", "allkeys-lru"));
    let before = redis.keys("*");
    dedup("--name g").fails("allkeys-lru");
    dedup("--name f").ok();
    redis.run(("CONFIG", "SET", "maxmemory-policy", "volatile-lru"));
    dedup("--name g --ttl 1h").fails("volatile-lru");
    assert_eq!(redis.keys("*"), before);
    dedup("--name g").warns("created filter");
}

#[test]
#[ignore = "needs redis-server"]
fn what_was_confirmed_before_an_error_is_printed() {
    let (sandbox, redis) = start("-n 1M -p 1e-4");
    let dedup = on(&redis, "dedup --name f");
    // The sample does not reach this shard.
    let shard = redis.shard("f", 5);
    redis.run(("RENAME", &shard, "away"));
    let first = sandbox
        .pipe(urls(0..3000), &dedup)
        .fails("run the input again");
    redis.run(("RENAME", "away", &shard));
    let second = sandbox.pipe(urls(0..3000), &dedup).ok();
    assert!(!first.is_empty() && sorted(&(first + &second)) == sorted(&urls(0..3000)));
}

/// Starts on ten lines, and returns once the server is holding up their insert.
fn held_up(sandbox: &Sandbox, redis: &Redis) -> Child {
    sandbox.write("lines", urls(0..10));
    redis.run(("CLIENT", "PAUSE", 60_000, "WRITE"));
    let dedup = sandbox.command(&on(redis, "dedup lines --name f")).spawn();
    wait_until("the insert has arrived", || {
        redis.statistic("blocked_clients:") == 1
    });
    dedup.unwrap()
}

#[test]
#[ignore = "needs redis-server"]
fn lines_that_got_no_reply_are_listed() {
    let (sandbox, redis) = start("-n 1M -p 1e-4");
    let dedup = held_up(&sandbox, &redis);
    redis.run(("CLIENT", "KILL", "TYPE", "normal"));
    let outcome = Outcome::of(dedup);
    let stderr = outcome.stderr();
    let listed = (stderr.lines()).filter_map(|line| line.strip_prefix("bloomline: in doubt: "));
    assert!(listed.eq(urls(0..10).lines()), "{stderr}");
    assert_eq!(outcome.fails("10 of them"), "");
}

#[cfg(unix)]
#[test]
#[ignore = "needs redis-server"]
fn a_signal_waits_for_the_lines_in_hand() {
    use std::os::unix::process::ExitStatusExt;

    let (sandbox, redis) = start("-n 1M -p 1e-4");
    let dedup = held_up(&sandbox, &redis);
    crate::signals::send("TERM", &dedup);
    redis.run(("CLIENT", "UNPAUSE"));
    let Outcome(output) = Outcome::of(dedup);
    assert_eq!(output.status.signal(), Some(15));
    assert_eq!(output.stdout, urls(0..10).as_bytes());
}

#[test]
#[ignore = "needs redis-server"]
fn a_reader_that_leaves_is_an_error() {
    let (sandbox, redis) = start("-n 1000 -p 1e-4");
    let mut dedup = sandbox
        .command(&on(&redis, "dedup --name f"))
        .spawn()
        .unwrap();
    drop(dedup.stdout.take());
    writeln!(dedup.stdin.take().unwrap(), "ada").unwrap();
    Outcome::of(dedup).fails("no run will print");
}
