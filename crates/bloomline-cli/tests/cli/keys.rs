//! Key settings, between the command and a service that embeds the library.

use std::net::IpAddr;

use bloomline::{BlockedFilter, KeySettings, KeyType};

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
            "build -n 100 --key-type int --trim -o f",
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
fn a_loose_spelling_is_found_as_its_value_and_as_that_text() {
    let sandbox = Sandbox::new();
    let uuid = "67e5504410b1426f9247bb680e5fe0c8";
    for (key_type, loose, plain) in [
        ("int", "1001.0", "1001"),
        ("int", "1.001E+03", "1001"),
        ("int", "1001 ", "1001"),
        ("ip", "10.0.0.1 ", "10.0.0.1"),
        ("uuid", &format!("\t{uuid}"), uuid),
        ("hex", "c0 ", "c0"),
    ] {
        let line = format!("{loose}\n");
        let finds = |name: &str| {
            let filter = bloomline::DynFilter::load(sandbox.path(name)).unwrap();
            std::fs::remove_file(sandbox.path(name)).unwrap();
            [loose, plain].map(|key| filter.contains(key))
        };
        for kind in ["blocked", "static"] {
            let build = format!("build -p 1e-4 --kind {kind} --key-type {key_type} -o f");
            sandbox.pipe(&line, &build).ok();
            assert_eq!(finds("f"), [true; 2], "{loose:?}");
        }

        let dedup = format!("dedup -n 99 --key-type {key_type}");
        let printed = sandbox.pipe(format!("{plain}\n{line}"), &dedup).ok();
        assert_eq!(printed, format!("{plain}\n"));
        let printed = sandbox.pipe(line.repeat(2) + plain, &format!("{dedup} --state s"));
        assert_eq!((printed.ok(), finds("s")), (line.clone(), [true; 2]));

        let build = format!("build -n 99 --kind counting --key-type {key_type} -o c");
        sandbox.run(&build).ok();
        sandbox.pipe(&line, "add c").ok();
        sandbox.pipe(&line, "remove c").ok();
        assert_eq!(finds("c"), [false; 2]);
    }
    sandbox
        .pipe(" 42\n", "build -n 99 --key-type int --trim -o f")
        .ok();
    let filter = BlockedFilter::load(sandbox.path("f")).unwrap();
    assert!(filter.contains(" 42") && filter.contains(&42));
}

#[test]
fn loose_spellings_are_found_whether_saved_as_values_or_as_text() {
    let sandbox = Sandbox::new();
    let mut settings = KeySettings::default();
    settings.key_type = KeyType::Integer;
    let builder = BlockedFilter::builder(1000).key_settings(settings);
    let mut filter = builder.build().unwrap();
    filter.insert_many(&[1001, 42]);
    filter.insert_many(&["1002.0", " 43"]);
    filter.save(sandbox.path("f")).unwrap();
    let present = "1001.0\n1.001E+03\n1001,00\n 42\n1002.0\n 43\n";
    let lines = format!("1003.0\n{present} 44\n");
    assert_eq!(sandbox.pipe(&lines, "query f").ok(), present);
    assert_eq!(sandbox.pipe(&lines, "query -v f").ok(), "1003.0\n 44\n");
    assert_eq!(sandbox.pipe(&lines, "query -vc f").ok(), "2\n");

    let mut untyped = BlockedFilter::new(1000, 0.01).unwrap();
    untyped.insert(&1001);
    untyped.save(sandbox.path("g")).unwrap();
    let found = sandbox.pipe("7.0\n1001.0\n 8\n", "query g --key-type int");
    assert_eq!(found.ok(), "1001.0\n");
    sandbox
        .run("query g --key-type hex")
        .fails("without the key type hex");
}

#[test]
fn integers_that_may_have_lost_digits_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.pipe("1\n", "build -n 99 --key-type int -o f").ok();
    for command in [
        "add f",
        "query f",
        "build --format guava --funnel long -o g",
    ] {
        for line in ["1.23457E+15", "9007199254740992.0"] {
            sandbox
                .pipe(line, command)
                .fails("may have lost its last digits");
        }
        sandbox.pipe("1.000", command).fails("is not an integer");
    }
}

#[test]
fn digests_in_either_case_are_the_bytes_that_a_service_asks_with() {
    let sandbox = Sandbox::new();
    let digest = |n: u32| [n.wrapping_mul(0x9e37_79b9).to_be_bytes(); 5].concat();
    let hex = |n| -> String { digest(n).iter().map(|byte| format!("{byte:02x}")).collect() };
    let line = |n| [hex(n), hex(n).to_uppercase()][n as usize % 2].clone() + ":3\r\n";
    // Several batches, so that either thread may hash some.
    let list: String = (0..30_000).map(line).collect();
    let fields = "--delimiter : --field 1";
    sandbox.write("list", &list);
    for source in ["list", "-"] {
        let build = format!("build {source} {fields} --key-type HEX -p 1e-4 -o f");
        sandbox.pipe(&list, &build).ok();
        let filter = BlockedFilter::load(sandbox.path("f")).unwrap();
        assert!((0..30_000).all(|n| filter.contains(&digest(n))), "{source}");
        assert!(filter.contains(&hex(1)) && !filter.contains(&digest(30_000)));
    }
    assert_eq!(sandbox.pipe(hex(1), "query -c f").ok(), "1\n");
    assert_eq!(sandbox.json("info f")["key_type"], "hex");
    for command in ["add f", "query f"] {
        for text in ["c0f", "c0fg", "0xc0"] {
            sandbox
                .pipe(text, command)
                .fails("not an even number of hexadecimal digits");
        }
        sandbox.pipe(line(1), command).fails("--field N");
    }
}

#[test]
fn addresses_and_uuids_match_by_value() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("2001:DB8::1\n10.0.0.1\n", "build -n 99 --key-type ip -o f")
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

#[test]
fn a_filter_of_a_column_is_asked_as_it_was_filled() {
    fn save(sandbox: &Sandbox, key: impl bloomline::Key) {
        let mut filter = bloomline::DynFilter::builder(1000).build().unwrap();
        filter.record(key.sorts().of_column()).unwrap();
        filter.try_insert(&key).unwrap();
        filter.save(sandbox.path("f")).unwrap();
    }
    let sandbox = Sandbox::new();
    let lines = "ada\n7\n42\n10.0.0.1\n";

    save(&sandbox, 42);
    assert_eq!(sandbox.pipe(lines, "query f").ok(), "42\n");
    (sandbox.pipe(lines, "query f --key-type text")).fails("holds numbers");
    sandbox.pipe("ada\n", "add f").ok();
    let widened = bloomline::DynFilter::load(sandbox.path("f")).unwrap();
    assert!(widened.check(bloomline::KeySorts::TEXT).is_ok() && widened.contains("ada"));

    save(&sandbox, "42");
    sandbox.pipe("7\n", "add f").ok();
    assert_eq!(sandbox.pipe(lines, "query f").ok(), "7\n42\n");
    (sandbox.pipe("42\n", "query f --key-type int")).fails("holds text");

    let mut widened = bloomline::DynFilter::load(sandbox.path("f")).unwrap();
    let address = std::net::IpAddr::from([10, 0, 0, 1]);
    widened.try_insert(&address).unwrap();
    widened.save(sandbox.path("f")).unwrap();
    let found = sandbox.pipe(lines, "query f");
    assert_eq!(found.warns("both ways"), "7\n42\n10.0.0.1\n");

    save(&sandbox, "0.00001".parse::<bloomline::Decimal>().unwrap());
    assert_eq!(sandbox.pipe("1e-05\n2e-05\n", "query f").ok(), "1e-05\n");

    save(&sandbox, true);
    assert_eq!(sandbox.pipe("false\nTrue\n", "query f").ok(), "True\n");

    save(&sandbox, (42, "ada"));
    sandbox.pipe(lines, "query f").fails("several columns");
}
