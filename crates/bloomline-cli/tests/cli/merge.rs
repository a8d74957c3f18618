//! `merge`

use crate::sandbox::{Sandbox, urls};

#[test]
fn a_union_may_replace_one_of_its_inputs() {
    let sandbox = Sandbox::new();
    for kind in ["blocked", "word", "classic", "counting", "compact"] {
        for (name, keys) in [
            ("a", 0..300),
            ("b", 300..600),
            ("c", 600..900),
            ("all", 0..900),
        ] {
            sandbox
                .pipe(
                    urls(keys),
                    &format!("build -n 2000 --kind {kind} -o {name}"),
                )
                .ok();
        }
        sandbox.run("merge a b c -o b").ok();
        assert_eq!(sandbox.pipe(urls(0..900), "query -c b").ok(), "900\n");
        // Where a compact filter puts a key depends on the keys before it.
        assert!(
            kind == "compact" || sandbox.read("b") == sandbox.read("all"),
            "{kind}"
        );
    }
}

#[test]
fn an_intersection_keeps_the_common_keys() {
    let sandbox = Sandbox::new();
    sandbox.pipe("a\nb\n", "build -n 100 -o f").ok();
    sandbox.pipe("b\nc\n", "build -n 100 -o g").ok();
    sandbox.run("merge --intersect f g -o both").ok();
    assert_eq!(sandbox.pipe("a\nb\nc\n", "query both").ok(), "b\n");

    sandbox.pipe("a\n", "build -n 100 --kind compact -o f").ok();
    sandbox
        .run("merge --intersect f f -o both")
        .fails("compact");
}

#[test]
fn filters_of_two_layouts_are_refused_with_the_flag_that_matches_them() {
    let sandbox = Sandbox::new();
    sandbox.pipe("a\n", "build -n 10k --layout 1 -o old").ok();
    sandbox.pipe("b\n", "build -n 10k -o new").ok();
    sandbox
        .run("merge old new -o both")
        .fails("`build --layout 1`");
    assert_eq!(sandbox.json("info new")["layout"], 2);

    sandbox.pipe("b\n", "build -n 10k --layout 1 -o new").ok();
    sandbox.run("merge old new -o both").ok();
    sandbox.pipe("c\n", "add both").ok();
    assert_eq!(sandbox.json("info both")["layout"], 1);
    assert_eq!(sandbox.pipe("a\nb\nc\nd\n", "query both").ok(), "a\nb\nc\n");

    for kind in ["word", "static"] {
        let build = format!("build --kind {kind} --layout 2 -o f");
        sandbox.pipe("a\n", &build).fails("layout must be 1");
    }
}

fn advised_capacity(message: &str) -> String {
    let (_, advice) = message.split_once("with --capacity ").expect(message);
    format!("--capacity {}", advice.split(' ').next().unwrap())
}

#[test]
fn the_advice_for_overfull_filters_works_in_either_order() {
    let sandbox = Sandbox::new();
    for format in ["", "--format guava --funnel string"] {
        let build = |keys, flags: &str| {
            sandbox
                .pipe(urls(0..5), &format!("build {format} {flags} -o a"))
                .ok();
            let built = sandbox.pipe(urls(5..keys), &format!("build {format} {flags} -o b"));
            built.stderr()
        };
        for merge in ["a b", "b a"].map(|files| format!("merge {files} {format} -o f")) {
            build(100_000, "-n 1000");
            sandbox.run(&merge).fails("b is too full to count");
            build(3000, "-n 1000");
            assert_eq!(
                build(3000, &advised_capacity(&sandbox.run(&merge).stderr())),
                ""
            );
            sandbox.run(&merge).ok();
        }
    }
}

#[test]
fn filters_of_default_sizes_learn_the_capacity_that_merges() {
    let sandbox = Sandbox::new();
    let build_all = |flags: &str| {
        for (name, keys) in [("a", 0..100), ("b", 100..600), ("c", 600..900)] {
            sandbox
                .pipe(urls(keys), &format!("build {flags} -o {name}"))
                .ok();
        }
    };
    for merge in ["merge a b c -o f", "merge a b c --intersect -o g"] {
        build_all("");
        build_all(&advised_capacity(&sandbox.run(merge).stderr()));
        sandbox.run(merge).ok();
    }

    build_all("--format guava --funnel string");
    sandbox
        .run("merge a b c --format guava -o g")
        .fails("--capacity");
}

#[test]
fn filters_that_differ_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.pipe("a\n", "build -n 100 -o f").ok();
    let before = sandbox.read("f");
    for (flags, cause) in [
        ("-n 100 --seed 1", "seed"),
        ("-n 1000", "size"),
        ("-n 100 --kind classic", "classic"),
        ("-n 100 --trim", "key settings"),
    ] {
        sandbox.pipe("a\n", &format!("build {flags} -o g")).ok();
        sandbox.run("merge f g -o f").fails(cause);
        assert_eq!(sandbox.read("f"), before);
    }
}

#[test]
fn a_union_that_cannot_keep_its_rate_is_refused() {
    let sandbox = Sandbox::new();
    for (format, kind, advice) in [
        ("", "", "--capacity 2000 "),
        ("", "--kind compact", "blocked"),
        ("--format guava --funnel string", "", "--capacity"),
    ] {
        for (name, keys) in [("a", 0..800), ("b", 800..1600)] {
            let build = format!("build -n 1000 -p 0.1% {format} {kind} -o {name}");
            sandbox.pipe(urls(keys), &build).ok();
        }
        let before = sandbox.read("a");
        sandbox
            .run(&format!("merge a b {format} -o a"))
            .fails(advice);
        assert_eq!(sandbox.read("a"), before);
    }
}

#[test]
fn seeds_that_differ_stay_secret() {
    let sandbox = Sandbox::new();
    sandbox.run("build -n 100 --seed 1234567 -o a").ok();
    sandbox.run("build -n 100 --seed 7654321 -o b").ok();
    let message = sandbox.run("merge a b -o f").stderr();
    assert_eq!(message, "bloomline: a and b: the filters differ in seed\n");
}
