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
        for kind in ["blocked", "compact", "classic", "counting"] {
            assert!(svg.contains(kind), "{arguments}: {kind}");
        }
        assert!(svg.ends_with("</svg>\n") && !svg.contains("NaN") && !svg.contains("inf"));
    }
}
