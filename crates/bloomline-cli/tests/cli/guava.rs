//! `--format guava`

use bloomline_guava::{
    ByteArrayFunnel, Funnel, GuavaFilter, IntegerFunnel, LongFunnel, StringFunnel,
    UnencodedCharsFunnel,
};

use crate::sandbox::{Sandbox, urls};

const STRINGS: &str = "--format guava --funnel string";

#[test]
fn the_well_known_experiment_gives_guavas_counts() {
    let sandbox = Sandbox::new();
    let lines = |start: u32| (start..start + 10_000).map(|i| format!("{i}common log body\n"));
    sandbox.write("keys", lines(0).collect::<String>());
    sandbox.write("absent", lines(10_000).collect::<String>());
    for (flags, false_positives) in [("", "110\n"), ("--strategy mitz32", "102\n")] {
        sandbox
            .run(&format!("build keys {STRINGS} {flags} -o f"))
            .ok();
        assert_eq!(
            sandbox.run(&format!("query -c f keys {STRINGS}")).ok(),
            "10000\n"
        );
        assert_eq!(
            sandbox.run(&format!("query -c f absent {STRINGS}")).ok(),
            false_positives
        );
    }
    let info = sandbox.json("info f --format guava");
    assert_eq!(info["strategy"], "MURMUR128_MITZ_32");
    assert_eq!(
        [&info["bits"], &info["k"], &info["estimated_keys"]],
        [95_872, 7, 10_034]
    );
}

#[test]
fn each_funnel_hashes_as_the_library_does() {
    fn check<F: Funnel>(name: &str, line: &[u8], funnel: F, key: &F::Key) {
        let sandbox = Sandbox::new();
        sandbox
            .pipe(
                line,
                &format!("build -n 100 --format guava --funnel {name} -o f"),
            )
            .warns(if name == "bytes" { "not UTF-8" } else { "" });
        let expected = GuavaFilter::new(funnel, 100, 0.01).unwrap();
        expected.insert(key);
        assert_eq!(sandbox.read("f"), expected.to_bytes(), "{name}");
    }
    check("string", "é🦀".as_bytes(), StringFunnel, "é🦀");
    check("chars", "é🦀".as_bytes(), UnencodedCharsFunnel, "é🦀");
    check("long", b"-5000000000", LongFunnel, &-5_000_000_000);
    check("int", b"-5", IntegerFunnel, &-5);
    check("bytes", b"a\xff", ByteArrayFunnel, b"a\xff");
}

#[test]
fn add_and_merge_equal_one_build() {
    let sandbox = Sandbox::new();
    for (name, keys) in [("a", 0..300), ("b", 300..600), ("all", 0..900)] {
        sandbox
            .pipe(urls(keys), &format!("build -n 900 {STRINGS} -o {name}"))
            .ok();
    }
    sandbox
        .pipe(urls(600..900), &format!("add b {STRINGS}"))
        .ok();
    sandbox.run("merge a b -o a --format guava").ok();
    sandbox.run(&format!("merge a b -o a {STRINGS}")).ok();
    assert_eq!(sandbox.read("a"), sandbox.read("all"));
    sandbox
        .pipe(urls(900..1400), &format!("add a {STRINGS}"))
        .warns("rate is now");
}

#[test]
fn mistakes_name_their_fix() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("build -n 100 {STRINGS} -o g")).ok();
    sandbox.run("build -n 100 -o native").ok();
    for command in ["query g", "add g", "info g", "merge g g -o f"] {
        sandbox.run(command).fails("--format guava");
    }
    sandbox.run("query g --format guava").fails("--funnel");
    sandbox
        .run("query native --funnel long")
        .fails("--format guava");
    sandbox
        .run("info native --format guava")
        .fails("leave out --format guava");
    sandbox
        .run("build -n 9 --strategy mitz32 -o f")
        .fails("--funnel");
    for flag in ["--trim", "--kind classic", "--seed 1"] {
        sandbox
            .run(&format!("build -n 9 {STRINGS} {flag} -o f"))
            .fails("cannot be used with");
    }
    sandbox
        .pipe("1\n2147483648\n", "add g --format guava --funnel int")
        .fails(":2: 2147483648");
    sandbox
        .pipe(b"a\xff\n", "add g --format guava --funnel chars")
        .fails("not UTF-8");
}

#[test]
fn info_warns_where_guavas_hashing_cannot_keep_the_rate() {
    let sandbox = Sandbox::new();
    let flags = "--format guava --funnel long";
    let ids = |ids: std::ops::Range<u32>| ids.map(|id| format!("{id}\n")).collect::<String>();
    sandbox
        .pipe(ids(0..10), &format!("build -p 1e-7 {flags} -o f"))
        .ok();
    sandbox
        .run("info --format guava f")
        .warns("expect roughly 5e-4");
    let found = sandbox
        .pipe(ids(10..100_010), &format!("query -c f {flags}"))
        .ok();
    // Guava's figure predicts none, and the warning 50.
    assert!(
        (15..200).contains(&found.trim().parse::<u32>().unwrap()),
        "{found}"
    );

    for keys in [10, 1000] {
        sandbox
            .pipe(ids(0..keys), &format!("build -n 1000 {flags} -o f"))
            .ok();
        sandbox.run("info --format guava f").ok();
    }
}
