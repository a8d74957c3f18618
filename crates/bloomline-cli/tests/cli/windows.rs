//! Filters with a window of time. No test sleeps: it dates a file back, or fakes the clock.

use std::time::{Duration, SystemTime};

use bloomline::{Clock, RotatingFilter};

use crate::sandbox::{Sandbox, urls};

const HOUR: Duration = Duration::from_secs(3600);

/// Saves a filter with a window of a day, which took the key "old" so many hours ago.
fn save_aged(sandbox: &Sandbox, hours: u32, clock: Clock) {
    let builder = RotatingFilter::builder(1000).fpp(1e-4).buckets(5);
    let filter = builder.window(24 * HOUR).build().unwrap();
    filter.rotate_to(SystemTime::now() - hours * HOUR).unwrap();
    filter.insert("old");
    filter.set_clock(clock).unwrap();
    filter.save(sandbox.path("f")).unwrap();
}

fn keys_after(sandbox: &Sandbox, time: SystemTime) -> [bool; 2] {
    let filter = RotatingFilter::load(sandbox.path("f")).unwrap();
    filter.rotate_to(time).unwrap();
    ["old", "new"].map(|key| filter.contains(key))
}

#[test]
fn a_query_goes_by_the_clock_that_the_filter_follows() {
    let sandbox = Sandbox::new();
    for query in ["query f", "query f --mmap"] {
        for (hours, clock, status) in [
            (23, Clock::System, 0),
            (30, Clock::System, 1),
            (300, Clock::Events, 0),
        ] {
            save_aged(&sandbox, hours, clock);
            sandbox.pipe("old\n", query).ends(status, "");
        }
    }
}

#[test]
fn a_new_key_lasts_its_window_and_only_add_renews_an_old_one() {
    let sandbox = Sandbox::new();
    for (command, hours, printed, keeps_old) in [
        ("add f", 23, "", true),
        ("dedup --state f", 23, "new\n", false),
        ("dedup --state f --window 1d", 30, "new\nold\n", true),
    ] {
        save_aged(&sandbox, hours, Clock::System);
        let start = SystemTime::now();
        assert_eq!(sandbox.pipe("new\nold\nnew\n", command).ok(), printed);
        assert_eq!(keys_after(&sandbox, start + 24 * HOUR), [keeps_old, true]);
    }
}

#[test]
fn no_line_goes_into_a_filter_of_events() {
    let sandbox = Sandbox::new();
    save_aged(&sandbox, 72, Clock::Events);
    let before = sandbox.read("f");
    for command in ["add f", "dedup --state f"] {
        assert_eq!(sandbox.pipe("new\n", command).fails("rotate_to"), "");
        assert_eq!(sandbox.read("f"), before);
    }
    assert_eq!(sandbox.json("info f")["clock"], "events");
}

#[test]
fn build_and_dedup_make_a_window_that_is_over_by_a_quarter_more() {
    let sandbox = Sandbox::new();
    for command in ["build --window 24h -o f", "dedup --window 24h --state f"] {
        let start = SystemTime::now();
        sandbox.pipe("new\n", command).ok();
        assert!(keys_after(&sandbox, start + 24 * HOUR)[1]);
        assert!(!keys_after(&sandbox, SystemTime::now() + 30 * HOUR)[1]);

        let info = sandbox.json("info f");
        assert!(info["window_seconds"] == 86_400.0 && info["buckets"] == 5);
        assert!(info["clock"] == "system" && sandbox.run("info f").ok().contains("86400 (1d)"));
        sandbox
            .run("dedup --window 1h --state f")
            .fails("--window 1d");
        std::fs::remove_file(sandbox.path("f")).unwrap();
    }
    sandbox.run("build --window 1h --buckets 9 -n 9 -o f").ok();
    assert_eq!(sandbox.json("info f")["buckets"], 9);
    for (flags, cause) in [
        ("--kind rotating", "needs a --window"),
        ("--kind word --window 1h", "'rotating'"),
        ("--kind static --window 1h", "'rotating'"),
        ("--buckets 3", "--window"),
        ("--window 1h --buckets 1", "2 or more"),
        ("--window 0s", "above 0"),
    ] {
        sandbox
            .pipe("a\n", &format!("build {flags} -o g"))
            .fails(cause);
    }
}

#[test]
fn a_window_takes_its_capacity_at_once_and_stops_past_it() {
    let sandbox = Sandbox::new();
    for state in ["", "--state f"] {
        let dedup = format!("dedup --window 24h -n 1000 {state}");
        let printed = sandbox.pipe(urls(0..5000), &dedup).fails("of one window");
        assert!((999..1400).contains(&printed.lines().count()));
    }
}

#[test]
fn plan_shows_what_buckets_cost() {
    let sandbox = Sandbox::new();
    let text = sandbox.run("plan -n 1M --expire 24h --language shell").ok();
    let chosen = text.lines().find(|line| line.ends_with("(chosen)"));
    assert!(chosen.unwrap().split_whitespace().take(2).eq(["5", "30h"]));

    sandbox.write("keys.txt", "a\n");
    for flags in [
        "-n 100k",
        "-n 100k --buckets 9",
        "-m 1MiB",
        "-n 100k -m 1MiB",
    ] {
        let plan = sandbox.json(&format!("plan --expire 24h {flags}"));
        let line = plan["recommended"]["shell"].as_str().unwrap();
        sandbox.run(line.strip_prefix("bloomline ").unwrap()).ok();
        let info = sandbox.json("info keys.bloom");
        let mut kinds = plan["kinds"].as_array().unwrap().iter();
        let planned = kinds.find(|kind| kind["kind"] == "rotating").unwrap();
        assert!(
            info["bytes"].as_u64() <= planned["bytes"].as_u64(),
            "{flags}"
        );
        assert_eq!(info["buckets"], plan["recommended"]["buckets"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs libfaketime"]
fn a_line_that_keeps_coming_is_printed_once_in_each_window() {
    use std::io::{BufRead, BufReader, Write};

    let sandbox = Sandbox::new();
    for state in ["", "--state f"] {
        sandbox.write("time", "+0h");
        let mut dedup = sandbox.command(&format!("dedup --window 24h -n 50 {state}"));
        dedup.env("LD_PRELOAD", "/usr/$LIB/faketime/libfaketimeMT.so.1");
        dedup.env("FAKETIME_TIMESTAMP_FILE", sandbox.path("time"));
        dedup.envs([("FAKETIME_NO_CACHE", "1"), ("DONT_FAKE_MONOTONIC", "1")]);
        let mut child = dedup.spawn().unwrap();
        let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();

        // Many times its capacity passes through, at one new line an hour.
        let mut alerts = Vec::new();
        for hour in 0..500 {
            sandbox.write("next", format!("+{hour}h"));
            std::fs::rename(sandbox.path("next"), sandbox.path("time")).unwrap();
            write!(child.stdin.as_ref().unwrap(), "alert\nhour {hour}\n").unwrap();
            if replies.next().unwrap().unwrap() == "alert" {
                alerts.push(hour);
                replies.next();
            }
        }
        drop(child.stdin.take());
        assert!(child.wait().unwrap().success() && alerts.len() > 500 / 30);
        let mut gaps = alerts.windows(2).map(|pair| pair[1] - pair[0]);
        assert!(gaps.all(|gap| (24..=30).contains(&gap)), "{alerts:?}");
    }
}
