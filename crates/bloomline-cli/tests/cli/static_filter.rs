//! `--kind static`

use bloomline::{DynFilter, StaticFilter};

use crate::sandbox::{Sandbox, urls};

#[test]
fn it_finds_its_keys_keeps_its_rate_and_has_the_planned_size() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", urls(0..20_000));
    sandbox.run("build keys --kind static -o f").ok();
    for query in ["query -c f keys", "query -c f keys --mmap"] {
        assert_eq!(sandbox.run(query).ok(), "20000\n");
    }
    let found = sandbox.pipe(urls(20_000..70_000), "query -c f").ok();
    // 500 at most are expected, with a standard deviation of about 25.
    assert!(found.trim().parse::<u32>().unwrap() < 600, "{found}");

    let info = sandbox.json("info f");
    assert_eq!(info["kind"], "static");
    assert_eq!(info["capacity"], 20_000);
    let plans = sandbox.json("plan -n 20k --known-keys");
    let mut plans = plans["kinds"].as_array().unwrap().iter();
    let plan = plans.find(|plan| plan["kind"] == "static").unwrap();
    let ratio = info["bytes"].as_f64().unwrap() / plan["bytes"].as_f64().unwrap();
    assert!((0.97..1.03).contains(&ratio), "{ratio}");
}

#[test]
fn order_repeats_and_a_capacity_change_no_byte() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", urls(0..3000));
    sandbox.run("build keys --kind static --seed 7 -o f").ok();
    let shuffled = urls(1000..3000) + &urls(0..2000);
    sandbox
        .pipe(shuffled, "build --kind static --seed 7 -n 10 -o g")
        .ok();
    assert!(sandbox.read("f") == sandbox.read("g"));
    assert_eq!(DynFilter::load(sandbox.path("f")).unwrap().seed(), 7);
}

#[test]
fn a_change_is_refused_with_the_advice_to_rebuild() {
    let sandbox = Sandbox::new();
    sandbox.pipe("a\n", "build --kind static -o f").ok();
    let before = sandbox.read("f");
    for command in [
        "add f",
        "remove f",
        "dedup --state f",
        "merge f f -o f",
        "merge f f --intersect -o f",
    ] {
        assert_eq!(sandbox.pipe("b\n", command).fails("rebuild"), "");
    }
    sandbox
        .pipe("b\n", "dedup --kind static")
        .fails("a kind that can");
    sandbox.run("build --kind static -o f").fails("no keys");
    assert_eq!(sandbox.read("f"), before);
}

#[cfg(unix)]
#[test]
fn a_temporary_folder_that_fails_is_named_and_nothing_is_left() {
    let sandbox = Sandbox::new();
    // Fewer keys stay in memory.
    sandbox.write("keys", "a\n".repeat(8_500_000));
    let mut build = sandbox.command("build keys --kind static -o f");
    let build = build.env("TMPDIR", sandbox.path("missing")).spawn();
    crate::sandbox::Outcome::of(build.unwrap()).fails("TMPDIR");
    assert_eq!(sandbox.file_names(), ["keys"]);
}

#[test]
#[allow(unsafe_code)]
fn a_service_asks_with_raw_digests_what_a_list_had_in_hex() {
    let sandbox = Sandbox::new();
    let list = format!("{}:3\n{}:12\n", "AB".repeat(20), "0c".repeat(20));
    let build = "build --delimiter : --field 1 --key-type hex --kind static --fpp 1e-6 -o f";
    sandbox.pipe(list, build).ok();
    // SAFETY: nothing writes the file from here on.
    let leaked = unsafe { StaticFilter::map(sandbox.path("f")) }.unwrap();
    assert!(leaked.contains(&[0xab_u8; 20]) && leaked.contains(&[0x0c_u8; 20]));
    assert!(!leaked.contains(&[0x0d_u8; 20]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_build_under_any_limit_on_memory_ends_well_or_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", urls(0..200_000));
    let under = |mib: u32, command: &str| {
        sandbox.shell(&format!("ulimit -v {}; bloomline {command}", 1024 * mib))
    };
    let least = (8..).find(|&mib| under(mib, "--version").0.status.success());
    let mut failures = 0;
    for mib in (least.unwrap()..200).step_by(2) {
        let outcome = under(mib, "build keys --kind static -o f");
        if outcome.0.status.success() {
            break;
        }
        assert!(!outcome.stderr().contains("capacity"));
        outcome.fails("memory");
        failures += 1;
    }
    assert!(failures > 0);
    assert!(sandbox.run("query f keys").ok() == urls(0..200_000));
}
