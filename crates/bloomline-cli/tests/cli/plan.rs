//! `plan`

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
    assert_eq!(plans.len(), 8);
    for plan in plans.iter().filter(|plan| plan["kind"] != "static") {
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
    assert_eq!(by_rate["bytes"], 2 << 20);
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

#[test]
fn each_need_has_its_kind_and_the_line_that_makes_it() {
    let sandbox = Sandbox::new();
    sandbox.write("keys.txt", "a\n");
    for (needs, kind, rust) in [
        (
            "--known-keys",
            "static",
            "StaticFilter::from_keys(keys, 0.01)?",
        ),
        ("--remove", "cuckoo", "CuckooFilter::new(100000, 0.01)?"),
        (
            "--remove --threads",
            "cuckoo",
            "ConcurrentCuckooFilter::new(",
        ),
        ("--expire 1h", "rotating", "from_secs(3600)"),
        ("--grow", "scalable", "ScalableFilter::new("),
        ("--threads", "word", "ConcurrentWordFilter::new("),
        ("--threads -p 1e-5", "blocked", "ConcurrentFilter::new("),
        ("--least-memory -p 1e-4", "compact", "CompactFilter::new("),
        ("--least-memory -p 1e-8", "classic", "ClassicFilter::new("),
        ("-p 1%", "blocked", "BlockedFilter::new("),
        ("-p 1e-4", "blocked", "BlockedFilter::new("),
        ("-p 1e-12", "classic", "ClassicFilter::new("),
    ] {
        let advice = &sandbox.json(&format!("plan -n 100k {needs}"))["recommended"];
        assert_eq!(advice["kind"], kind, "{needs}");
        assert!(advice["rust"].as_str().unwrap().contains(rust), "{advice}");
        assert!(advice["python"].as_str().unwrap().contains(kind));
        let line = advice["shell"].as_str().unwrap();
        sandbox.run(line.strip_prefix("bloomline ").unwrap()).ok();
        assert_eq!(sandbox.json("info keys.bloom")["kind"], kind);
    }
    sandbox
        .run("plan -n 9 --remove --grow")
        .fails("cannot be used with");
}

#[test]
fn the_text_ends_with_the_reason_and_the_line() {
    let sandbox = Sandbox::new();
    let advice = &sandbox.json("plan -n 1M")["recommended"];
    for (flag, language) in [("", "shell"), ("--language Python", "python")] {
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
