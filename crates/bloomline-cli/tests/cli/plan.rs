//! `plan`

use bloomline::DynFilter;
use serde_json::Value;

use crate::sandbox::Sandbox;

fn plans(arguments: &str) -> Vec<Value> {
    Sandbox::new().json(&format!("plan {arguments}"))["kinds"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn a_plan_is_what_build_makes() {
    let sandbox = Sandbox::new();
    let plans = plans("--capacity 10k --fpp 0.1%");
    assert_eq!(plans.len(), 5);
    for plan in plans {
        let kind = plan["kind"].as_str().unwrap();
        sandbox
            .run(&format!("build -n 1e4 -p 1e-3 --kind {kind} -o {kind}"))
            .ok();
        let info = sandbox.json(&format!("info {kind}"));
        assert_eq!(
            (&plan["bytes"], &plan["k"]),
            (&info["bytes"], &info["k"]),
            "{kind}"
        );
        assert!(plan["fpp"].as_f64().unwrap() <= 0.001);
    }
}

#[test]
fn memory_gives_a_rate_or_a_capacity() {
    let by_rate = &plans("-n 1M --memory 2MiB")[0];
    assert!((2_090_000..=2 << 20).contains(&by_rate["bytes"].as_u64().unwrap()));
    assert!((1e-4..1e-3).contains(&by_rate["fpp"].as_f64().unwrap()));

    let capacity = plans("--memory 2MiB --fpp 1%")[0]["capacity"]
        .as_u64()
        .unwrap();
    let bytes_for = |capacity: u64| {
        plans(&format!("-n {capacity}"))[0]["bytes"]
            .as_u64()
            .unwrap()
    };
    assert!(bytes_for(capacity) <= 2 << 20 && bytes_for(capacity + 1) > 2 << 20);

    Sandbox::new()
        .run("plan -n 1M -p 1% --memory 1MB")
        .fails("two of");
}

#[test]
fn huge_plans_allocate_nothing_and_impossible_ones_fail() {
    let sandbox = Sandbox::new();
    let table = sandbox.run("plan -n 1e10 -p 1e-8").ok();
    let classic = table
        .lines()
        .find(|line| line.starts_with("classic"))
        .unwrap();
    assert!(
        classic.contains(" 44.") && classic.contains("GiB"),
        "{classic}"
    );
    sandbox.run("plan -n 5e8 -p 1e-12").fails("bloomline: ");
}

#[test]
fn the_plot_has_a_curve_for_each_fixed_kind() {
    let sandbox = Sandbox::new();
    for arguments in [
        "-n 10M",
        "-n 1",
        "-n 1e12 -p 1e-6",
        "-n 1k --memory 1MB",
        "--memory 1MB",
    ] {
        sandbox.run(&format!("plan {arguments} --plot p.svg")).ok();
        let svg = String::from_utf8(sandbox.read("p.svg")).unwrap();
        for kind in ["blocked", "compact", "classic", "counting", "cuckoo"] {
            assert!(svg.contains(kind), "{arguments}: {kind}");
        }
        assert!(svg.ends_with("</svg>\n") && !svg.contains("NaN") && !svg.contains("inf"));
    }
}

/// The kinds that meet some needs, by the manual, if they reach the rate.
fn kinds_for(needs: &str) -> &'static [&'static str] {
    match needs.trim_end_matches(" --least-memory") {
        "" => &["blocked", "classic", "compact", "counting", "word"],
        "--threads" | "--language java" => &["blocked", "word"],
        "--remove" => &["counting", "cuckoo"],
        "--remove --threads" => &["cuckoo"],
        "--known-keys" => &[
            "blocked", "classic", "compact", "counting", "word", "static", "cuckoo",
        ],
        other => panic!("{other}"),
    }
}

#[test]
fn no_kind_that_meets_the_needs_beats_the_advice() {
    let sandbox = Sandbox::new();
    let needs = [
        "",
        " --least-memory",
        "--threads",
        "--threads --least-memory",
        "--remove",
    ];
    let more = ["--remove --threads", "--known-keys", "--language java"];
    // A capacity, a rate and a memory, of which 0 is left out.
    let sizes = [
        (10, 0.01, 0),
        (1_000_000, 0.01, 0),
        (1_000_000, 1e-4, 0),
        (100_000, 5e-9, 0),
        (10_000_000, 0.0, 28 << 20),
        (100_000_000, 0.0, 128 << 20),
        (0, 1e-3, 1 << 20),
    ];
    for (needs, (keys, fpp, memory)) in
        (needs.iter().chain(&more)).flat_map(|needs| sizes.map(|size| (needs, size)))
    {
        let flags = format!("-n {keys} -p {fpp} -m {memory} {needs}");
        let flags = flags
            .replace("-n 0 ", "")
            .replace("-p 0 ", "")
            .replace("-m 0 ", "");
        let answer = sandbox.json(&format!("plan {}", flags.trim()));
        let (advice, listed) = (&answer["recommended"], answer["kinds"].as_array().unwrap());
        let figure = |row: &Value, name: &str| row[name].as_f64().unwrap();
        let row_of = |kind: &str| listed.iter().find(|row| row["kind"] == kind);
        let chosen = row_of(advice["kind"].as_str().unwrap()).unwrap();

        // The library says which kinds reach the rate, and each row must be within what was given.
        let reaches = |kind: &&&str| {
            let builder = DynFilter::builder(keys.max(1000)).kind(kind.parse().unwrap());
            fpp == 0.0 || builder.fpp(fpp).plan().is_ok()
        };
        let expected = kinds_for(needs).iter().filter(reaches);
        assert!(
            listed.iter().map(|row| &row["kind"]).eq(expected),
            "{flags}"
        );
        for row in listed {
            assert!(figure(row, "capacity") >= keys as f64, "{flags}");
            assert!(fpp == 0.0 || figure(row, "fpp") <= fpp, "{flags}");
            assert!(
                memory == 0 || figure(row, "bytes") <= memory as f64,
                "{flags}"
            );
        }

        let least = |name| (listed.iter().map(|row| figure(row, name))).fold(f64::MAX, f64::min);
        let is_cheap = |row: &Value| figure(row, "bytes") <= 2.0 * least("bytes");
        let is_smallest = figure(chosen, "bytes") == least("bytes");
        let is_tightest = figure(chosen, "fpp") == least("fpp");
        let is_roomiest =
            (listed.iter()).all(|row| figure(row, "capacity") <= figure(chosen, "capacity"));
        let is_best = match (keys, memory) {
            (0, _) => is_roomiest,
            (_, 1..) => is_tightest,
            _ if needs.contains("least") || needs.contains("known") => is_smallest,
            _ => is_cheap(chosen),
        };
        let is_true = match advice["reason"].as_str().unwrap() {
            "no other kind meets these needs" => listed.len() == 1,
            "it has the lowest rate in that memory" => is_tightest,
            "it holds the most keys in that memory" => is_roomiest,
            "it needs the least memory" => is_smallest,
            "a thread inserts with one atomic operation" => chosen["kind"] == "word",
            "it reads one cache line for a key" => chosen["kind"] == "blocked",
            reason if reason.starts_with("a blocked one") => {
                !row_of("blocked").is_some_and(is_cheap)
            }
            reason => reason.starts_with("it removes keys in little") && is_cheap(chosen),
        };
        assert!(is_best && is_true, "{flags}: {answer:#}");
    }
}

/// Runs a line of Rust, and gives its text and the saved filter.
macro_rules! rust {
    ($filter:ident, $($line:tt)*) => {{
        #[allow(unused_mut)]
        let make = || -> Result<_, bloomline::Error> {
            $($line)*
            Ok($filter.to_bytes())
        };
        (stringify!($($line)*), make().unwrap())
    }};
}

#[test]
fn each_need_has_its_kind_and_the_lines_that_make_it() {
    let (sandbox, keys) = (Sandbox::new(), ["a"]);
    sandbox.write("keys.txt", "a\n");
    #[rustfmt::skip]
    let cases = [
        ("-p 1%", rust!(filter, let mut filter = bloomline::BlockedFilter::new(100000, 0.01)?;)),
        ("-p 1e-12", rust!(filter, let mut filter = bloomline::ClassicFilter::new(100000, 1e-12)?;)),
        ("--remove", rust!(filter, let mut filter = bloomline::CuckooFilter::new(100000, 0.01)?;)),
        ("--grow", rust!(filter, let mut filter = bloomline::ScalableFilter::new(100000, 0.01)?;)),
        ("--known-keys", rust!(filter, let filter = bloomline::StaticFilter::from_keys(keys, 0.01)?;)),
        ("--threads", rust!(filter, let filter = bloomline::ConcurrentWordFilter::new(100000, 0.01)?;)),
        ("--threads -p 1e-5", rust!(filter, let filter = bloomline::ConcurrentFilter::new(100000, 1e-5)?;)),
        ("--threads --remove", rust!(filter, let filter = bloomline::ConcurrentCuckooFilter::new(100000, 0.01)?;)),
        ("--expire 1h", rust!(filter, let filter = bloomline::RotatingFilter::builder(100000).fpp(0.01)
            .buckets(5).window(std::time::Duration::from_secs(3600)).build()?;)),
    ];
    for (needs, (line, bytes)) in cases {
        let advice = &sandbox.json(&format!("plan -n 100k {needs}"))["recommended"];
        let printed = advice["rust"].as_str().unwrap();
        assert_eq!(printed.replace(' ', ""), line.replace([' ', '\n'], ""));
        let line = advice["shell"].as_str().unwrap();
        sandbox.run(line.strip_prefix("bloomline ").unwrap()).ok();
        for made in [bytes, sandbox.read("keys.bloom")] {
            let made = DynFilter::from_bytes(&made).unwrap();
            assert_eq!(advice["kind"], made.kind().to_string());
            assert_eq!(made.window().is_some(), needs.contains("expire"));
        }
    }
    for (needs, cause) in [
        ("--remove --grow", "cannot be used with"),
        ("--grow --memory 1MB", "cannot be used with"),
        ("--remove --language java", "has no kind"),
    ] {
        sandbox.run(&format!("plan -n 9 {needs}")).fails(cause);
    }
}

#[test]
fn in_a_fixed_memory_the_rate_counts() {
    for flags in ["-n 10M -m 28MiB", "-n 100M -m 64MiB --least-memory"] {
        let advice = &Sandbox::new().json(&format!("plan {flags}"))["recommended"];
        assert_eq!(advice["kind"], "classic", "{flags}");
    }
}

#[test]
fn it_says_where_growth_ends() {
    let text = Sandbox::new().run("plan -n 1000 -p 1e-8 --grow").ok();
    assert!(text.contains("up to 2,047,000 keys"), "{text}");
}

#[test]
fn the_text_ends_with_the_reason_and_the_line() {
    let sandbox = Sandbox::new();
    for (flag, language) in [
        ("", "shell"),
        ("--language Python", "python"),
        ("--language C++", "cpp"),
        ("--language java", "java"),
        ("--expire 24h --language shell", "shell"),
    ] {
        let advice = &sandbox.json(&format!("plan -n 1M {flag}"))["recommended"];
        let text = sandbox.run(&format!("plan -n 1M {flag}")).ok();
        assert!(text.contains(advice["reason"].as_str().unwrap()));
        assert_eq!(text.lines().last(), advice[language].as_str());
    }
}

#[test]
fn the_line_for_a_given_memory_stays_within_it() {
    let sandbox = Sandbox::new();
    sandbox.write("keys.txt", "a\n");
    let advice = &sandbox.json("plan -n 100k --memory 200kB")["recommended"];
    let line = advice["shell"].as_str().unwrap();
    sandbox.run(line.strip_prefix("bloomline ").unwrap()).ok();
    let bytes = sandbox.json("info keys.bloom")["bytes"].as_u64().unwrap();
    assert!((195_000..=200_000).contains(&bytes), "{bytes}");
}

#[test]
fn the_line_has_a_rate_that_its_kind_reaches() {
    let sandbox = Sandbox::new();
    sandbox.write("keys.txt", "a\n");
    for needs in ["", "--remove"] {
        let advice = &sandbox.json(&format!("plan -n 1k --memory 1MB {needs}"))["recommended"];
        let line = advice["shell"].as_str().unwrap();
        sandbox.run(line.strip_prefix("bloomline ").unwrap()).ok();
    }
    sandbox.run("plan -n 1B --memory 1MB").fails("every key");
    sandbox
        .run("plan -n 1B --memory 1MB --plot p.svg")
        .fails("every key");
    assert_eq!(sandbox.file_names(), ["keys.bloom", "keys.txt"]);
    sandbox
        .run("plan -n 1k --fpp 1e-9 --remove")
        .fails("the cuckoo filter that you need");
}
