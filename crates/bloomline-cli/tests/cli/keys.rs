//! Key settings, between the command and a service that embeds the library.

use std::net::IpAddr;

use bloomline::BlockedFilter;

use crate::sandbox::Sandbox;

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
fn integers_that_a_spreadsheet_rewrote_are_restored() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("1001.0\n1.002E+03\n", "build -n 99 --key-type int -o f")
        .ok();
    assert_eq!(
        sandbox.pipe("1001\n1002,00\n1003.0\n", "query f").ok(),
        "1001\n1002,00\n"
    );
    sandbox
        .pipe("1.23457E+15\n", "add f")
        .warns("\"1.23457E+15\" is read as 1234570000000000");
    sandbox
        .pipe("1.000\n", "add f")
        .fails("\"1.000\" is not an integer");
}

#[test]
fn addresses_and_uuids_match_by_value() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe(
            "2001:DB8::1\n 10.0.0.1 \n",
            "build -n 99 --key-type ip -o f",
        )
        .ok();
    let filter = BlockedFilter::load(sandbox.path("f")).unwrap();
    for address in ["2001:db8::1", "10.0.0.1"] {
        assert!(filter.contains(&address.parse::<IpAddr>().unwrap()));
    }
    let spellings = "2001:db8:0:0:0:0:0:1\n::ffff:10.0.0.1\n";
    assert_eq!(sandbox.pipe(spellings, "query f").ok(), spellings);
    sandbox
        .pipe("10.0.0.0/8\n", "add f")
        .fails(":1: \"10.0.0.0/8\" is not an IP address");
    assert_eq!(sandbox.json("info f")["key_type"], "ip");

    sandbox
        .pipe(
            "{67E55044-10B1-426F-9247-BB680E5FE0C8}\n",
            "build -n 99 --key-type uuid -o f",
        )
        .ok();
    let bytes = 0x67e55044_10b1_426f_9247_bb680e5fe0c8_u128.to_be_bytes();
    assert!(
        BlockedFilter::load(sandbox.path("f"))
            .unwrap()
            .contains(&bytes)
    );
    assert_eq!(
        sandbox
            .pipe("67e5504410b1426f9247bb680e5fe0c8\n", "query -c f")
            .ok(),
        "1\n"
    );
    sandbox.pipe("67e55044\n", "query f").fails("is not a UUID");
}

#[test]
fn accents_match_with_normalize_and_build_points_to_it() {
    let sandbox = Sandbox::new();
    let list = "\u{e9}t\u{e9}\n".repeat(2000) + "cafe\u{301}\n";
    sandbox.write("keys", list);
    for (flags, warning) in [
        ("-i", "keys:2001: "),
        ("", "--normalize"),
        ("--normalize", ""),
    ] {
        sandbox
            .run(&format!("build keys {flags} -o f"))
            .warns(warning);
    }
    assert_eq!(sandbox.pipe("caf\u{e9}\n", "query f").ok(), "caf\u{e9}\n");
    assert_eq!(sandbox.json("info f")["normalize"], true);
}

#[test]
fn quick_integers_are_saved_and_honoured() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("1\n", "build -n 99 --quick-integers -o f")
        .ok();
    sandbox.pipe("2\n", "add f").ok();
    assert_eq!(sandbox.pipe("1\n2\n3\n", "query f").ok(), "1\n2\n");
    assert_eq!(sandbox.json("info f")["quick_integers"], true);
    let filter = BlockedFilter::load(sandbox.path("f")).unwrap();
    assert!(filter.key_settings().quick_integers && filter.contains(&2_u64));

    sandbox.run("build -n 99 --key-type int -o g").ok();
    sandbox.run("merge f g -o g").fails("key settings");
    sandbox
        .run("query g --quick-integers")
        .fails("without --quick-integers");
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
