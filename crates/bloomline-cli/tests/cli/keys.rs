//! Key settings, between the command and a service that embeds the library.

use bloomline::BlockedFilter;

use crate::sandbox::Sandbox;

/// Saves a filter as a service does that never thought about key settings.
fn save_unspecified(sandbox: &Sandbox, name: &str) {
    let mut filter = BlockedFilter::new(100, 0.01).unwrap();
    filter.insert(&42_u64);
    filter.insert("7");
    filter.save(sandbox.path(name)).unwrap();
}

#[test]
fn stored_settings_apply_without_flags_and_in_the_library() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe(
            " Zoë@X.org\t\n  \n",
            "build -n 100 --ignore-case --trim -o f",
        )
        .ok();
    sandbox.pipe("BO@x.org \n", "add f").ok();
    assert_eq!(
        sandbox.pipe("ZOË@x.org\n \nbo@X.ORG\n", "query f").ok(),
        "ZOË@x.org\nbo@X.ORG\n"
    );
    assert!(
        BlockedFilter::load(sandbox.path("f"))
            .unwrap()
            .contains("zoë@x.org ")
    );
}

#[test]
fn integers_match_by_value() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe(
            " -030 \n \n+18446744073709551615\n",
            "build -n 100 --key-type int -o f",
        )
        .ok();
    let filter = BlockedFilter::load(sandbox.path("f")).unwrap();
    assert!(filter.contains(&-30_i8) && filter.contains(&u64::MAX));
    let printed = sandbox
        .pipe("-30\n1.5\n", "query f")
        .fails(":2: \"1.5\" is not an integer");
    assert_eq!(printed, "-30\n");
}

#[test]
fn flags_may_confirm_but_not_contradict() {
    let sandbox = Sandbox::new();
    sandbox.pipe("a\n", "build -n 100 --trim -o f").ok();
    assert_eq!(
        sandbox.pipe("a\n", "query f --trim --key-type text").ok(),
        "a\n"
    );
    for command in ["query f", "add f", "dedup --state f", "merge f f -o f"] {
        sandbox
            .run(&format!("{command} --ignore-case"))
            .fails("without --ignore-case");
        sandbox
            .run(&format!("{command} --key-type int"))
            .fails("contradicts --key-type int");
    }
}

#[test]
fn a_query_of_an_unspecified_filter_tries_both_ways() {
    let sandbox = Sandbox::new();
    save_unspecified(&sandbox, "f");
    sandbox.write("keys", "42\n8\n7\n");
    let twice = sandbox.run("query f keys keys");
    assert_eq!(twice.stderr().lines().count(), 1);
    assert_eq!(twice.warns("both ways"), "42\n7\n42\n7\n");
    assert_eq!(sandbox.run("query f keys --key-type int").ok(), "42\n");
    assert_eq!(sandbox.run("query f keys --key-type text").ok(), "7\n");
    sandbox.pipe("word\n", "query f").ends(1, "");
}

#[test]
fn writing_numbers_to_an_unspecified_filter_needs_the_key_type() {
    let sandbox = Sandbox::new();
    save_unspecified(&sandbox, "f");
    sandbox.pipe("word\n", "add f").ok();
    sandbox
        .pipe("word\n43\n", "add f")
        .fails(":2: \"43\" could be text or an integer");
    sandbox.pipe("43\n", "dedup --state f").fails("--key-type");
    sandbox.pipe("43\n", "add f --key-type int").ok();
    assert_eq!(sandbox.json("info f")["key_type"], "int");
    assert!(
        BlockedFilter::load(sandbox.path("f"))
            .unwrap()
            .contains(&43_u32)
    );
}

#[test]
fn merging_unspecified_with_declared_needs_the_key_type() {
    let sandbox = Sandbox::new();
    save_unspecified(&sandbox, "service");
    sandbox
        .pipe("43\n", "build -n 100 --key-type int -o shell")
        .ok();
    sandbox.run("merge service shell -o f").fails("--key-type");
    sandbox.run("merge shell service -o f").fails("--key-type");
    sandbox.run("merge service shell -o f --key-type int").ok();
    assert_eq!(sandbox.pipe("42\n43\n44\n", "query f").ok(), "42\n43\n");
}
