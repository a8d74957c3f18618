//! `build`, `query` and `info`.

use bloomline::{BlockedFilter, RotatingFilter};

use crate::sandbox::{KINDS_THAT_TAKE_KEYS, Sandbox, urls};

#[test]
fn every_kind_finds_its_keys_and_keeps_its_rate() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", urls(0..20_000));
    sandbox.write("absent", urls(20_000..70_000));
    for kind in KINDS_THAT_TAKE_KEYS {
        sandbox.run(&format!("build keys --kind {kind} -o f")).ok();
        assert_eq!(sandbox.run("query f keys").ok(), urls(0..20_000), "{kind}");
        let false_positives: u32 = sandbox
            .run("query -c f absent")
            .ok()
            .trim()
            .parse()
            .unwrap();
        // 500 at most are expected, with a standard deviation of about 25.
        assert!(false_positives < 600, "{kind}: {false_positives}");
        assert_eq!(sandbox.json("info f")["kind"], kind);
    }
}

#[test]
fn query_exits_as_grep_does() {
    let sandbox = Sandbox::new();
    sandbox.pipe("a\nb\n", "build -n 100 -o f").ok();
    assert_eq!(sandbox.pipe("b\nx\na\n", "query f").ok(), "b\na\n");
    assert_eq!(sandbox.pipe("b\nx\na\n", "query -v f -").ok(), "x\n");
    assert_eq!(sandbox.pipe("b\nx\na\n", "query -vc f").ok(), "1\n");
    assert_eq!(sandbox.pipe("x\n", "query f").ends(1, ""), "");
    assert_eq!(sandbox.pipe("a\n", "query -vc f").ends(1, ""), "0\n");
    sandbox.run("query f missing.txt").fails("missing.txt");
    sandbox.run("query missing.bloom").fails("missing.bloom");
}

#[test]
fn the_library_and_the_command_agree_on_keys() {
    let sandbox = Sandbox::new();
    sandbox.pipe("naïve\n", "build -n 100 --seed 7 -o f").ok();
    let filter = BlockedFilter::load(sandbox.path("f")).unwrap();
    assert!(filter.contains("naïve") && !filter.contains("naïve\n"));
    assert_eq!(filter.seed(), 7);

    let rotating = RotatingFilter::new(100, 0.01, 3).unwrap();
    rotating.insert("recent");
    rotating.save(sandbox.path("r")).unwrap();
    sandbox.pipe("later\n", "add r").ok();
    assert_eq!(
        sandbox.pipe("recent\nold\nlater\n", "query r").ok(),
        "recent\nlater\n"
    );
}

#[test]
fn files_and_pipes_are_counted() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "1\n\n2");
    sandbox.write("b", "3\n");
    sandbox.run("build a b -o f").ok();
    assert_eq!(sandbox.json("info f")["capacity"], 3);

    #[cfg(unix)]
    {
        sandbox.pipe("3\n", "build a /dev/stdin -o g").ok();
        assert_eq!(sandbox.read("g"), sandbox.read("f"));
    }

    sandbox.run("build -o x").warns("no keys");
    sandbox.write("empty", "");
    sandbox.run("build empty -n 9 -o y").warns("no keys");
    sandbox.run("build empty -o z").warns("no keys");
    sandbox.run("query z a").ends(1, "");
}

#[test]
fn a_pipe_gives_the_same_filter_as_the_file() {
    let sandbox = Sandbox::new();
    let keys: String = (0..20_000).map(|n| format!("{}\n", n % 19_000)).collect();
    sandbox.write("keys", &keys);
    for flags in [
        "--kind compact -i",
        "--kind classic --seed 7",
        "--kind counting --key-type int",
        "--kind scalable",
        "--quick-integers",
        "--format guava --funnel long",
    ] {
        sandbox.run(&format!("build keys {flags} -o f")).ok();
        sandbox.pipe(&keys, &format!("build {flags} -o g")).ok();
        assert!(sandbox.read("f") == sandbox.read("g"), "{flags}");
    }
}

#[cfg(unix)]
#[test]
fn a_long_pipe_is_spooled_to_the_temporary_folder() {
    use crate::sandbox::Outcome;

    let sandbox = Sandbox::new();
    sandbox.write(
        "keys",
        (0..600_000).map(|n| format!("{n}\n")).collect::<String>(),
    );
    let build = |folder: &str| {
        let keys = std::fs::File::open(sandbox.path("keys")).unwrap();
        let mut build = sandbox.command("build -o g");
        Outcome::of(
            build
                .env("TMPDIR", sandbox.path(folder))
                .stdin(keys)
                .spawn()
                .unwrap(),
        )
    };
    build("missing").fails("TMPDIR");
    build("").ok();
    sandbox.run("build keys -n 600k -o f").ok();
    assert!(sandbox.read("f") == sandbox.read("g"));
    assert_eq!(sandbox.file_names(), ["f", "g", "keys"]);
}

#[test]
fn going_over_capacity_warns_with_the_rate() {
    let sandbox = Sandbox::new();
    sandbox.pipe(urls(0..10_000), "build -n 10k -o f").ok();
    sandbox
        .pipe(urls(10_000..12_000), "add f")
        .warns("false-positive rate is now 2.");
    assert_eq!(sandbox.json("info f")["over_capacity"], true);
    sandbox
        .pipe(urls(0..12_000), "build -n 10k -o f")
        .warns("capacity of 10,000 keys");
    assert_eq!(sandbox.pipe(urls(0..12_000), "query -c f").ok(), "12000\n");
}

#[test]
fn bad_parameters_are_named() {
    let sandbox = Sandbox::new();
    for fpp in ["0", "1", "5", "-0.1", "NaN", "inf"] {
        sandbox
            .run(&format!("build -n 10 --fpp {fpp} -o f"))
            .fails("above 0 and below 1");
    }
    sandbox
        .run("build --capacity 0.01 --fpp 1000 -o f")
        .fails("--capacity");
    sandbox.run("build -n 1e18 -o f").fails("bloomline: ");
    sandbox.run("build -n 10 -o -").fails("regular file");
    sandbox
        .run("build -n 10 -o nowhere/f")
        .fails("cannot write nowhere/f");
    assert!(sandbox.file_names().is_empty());
}

#[test]
fn info_checks_the_checksum() {
    let sandbox = Sandbox::new();
    sandbox.pipe(urls(0..1000), "build -n 2000 -o f").ok();
    let info = sandbox.json("info f");
    assert!(info["estimated_keys"].as_u64().unwrap().abs_diff(1000) < 50);
    assert!(
        sandbox
            .run("info f")
            .ok()
            .contains(info["checksum"].as_str().unwrap())
    );

    let mut bytes = sandbox.read("f");
    bytes[1000] ^= 1;
    sandbox.write("f", bytes);
    sandbox.run("info f").fails("checksum");
    sandbox.run("query f").fails("checksum");
}

#[test]
fn a_seed_is_shown_only_on_request() {
    let sandbox = Sandbox::new();
    sandbox.run("build -n 9 --seed 987654321 -o f").ok();
    assert!(!sandbox.run("info f").ok().contains("987654321"));
    assert!(sandbox.json("info f")["seed"].is_null());
    assert_eq!(sandbox.json("info f --show-seed")["seed"], 987_654_321);
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(sandbox.path("f").metadata().unwrap().mode() & 0o777, 0o600);
    }

    sandbox.run("build -n 9 -o g").ok();
    assert_eq!(sandbox.json("info g")["seed"], 0);
}

#[test]
fn help_puts_the_common_flags_first() {
    let help = Sandbox::new().run("build -h").ok();
    let places =
        ["--capacity", "--column", "--key-type", "--funnel"].map(|flag| help.find(flag).unwrap());
    assert!(places.is_sorted(), "{help}");
}

#[test]
fn help_has_examples_and_completions_have_the_commands() {
    let sandbox = Sandbox::new();
    let completions = sandbox.run("completions bash").ok();
    for command in [
        "plan", "build", "add", "remove", "query", "dedup", "merge", "info",
    ] {
        assert!(
            sandbox
                .run(&format!("{command} --help"))
                .ok()
                .contains("Examples:")
        );
        assert!(completions.contains(command));
    }
    assert!(
        sandbox
            .run("dedup -h")
            .ok()
            .contains("false positive drops a new line")
    );
}
