//! Filters that a service saved, with what the command itself never makes: no key type.

use std::net::IpAddr;

use bloomline::{BlockedFilter, CountingFilter, Prehashed};
use uuid::Uuid;

use crate::sandbox::Sandbox;

const UUID: &str = "67e55044-10b1-426f-9247-bb680e5fe0c8";

fn address(text: &str) -> IpAddr {
    text.parse().unwrap()
}

/// Saves a filter as a service does that never thought about key settings.
fn save_untyped(sandbox: &Sandbox, name: &str) {
    let mut filter = BlockedFilter::new(100, 1e-4).unwrap();
    filter.insert(&42_u64);
    filter.insert("7");
    filter.insert(&address("10.0.0.1"));
    filter.insert("10.0.0.2");
    filter.insert(&Uuid::parse_str(UUID).unwrap());
    filter.save(sandbox.path(name)).unwrap();
}

#[test]
fn a_query_of_an_untyped_filter_tries_both_ways() {
    let sandbox = Sandbox::new();
    save_untyped(&sandbox, "f");
    let present = format!(
        "42\n7\n::ffff:10.0.0.1\n10.0.0.2\n{}\n",
        UUID.to_uppercase()
    );
    sandbox.write("keys", format!("8\n10.0.0.3\n{present}"));
    for query in ["query f keys keys", "query f keys keys --mmap"] {
        let twice = sandbox.run(query);
        assert_eq!(twice.stderr().lines().count(), 1);
        assert_eq!(twice.warns("both ways"), present.repeat(2));
    }
    assert_eq!(
        sandbox.run("query f keys --key-type text").ok(),
        "7\n10.0.0.2\n"
    );
    assert_eq!(
        sandbox.pipe("42\n7\n", "query f --key-type int").ok(),
        "42\n"
    );
    assert_eq!(
        sandbox
            .pipe("10.0.0.1\n10.0.0.2\n", "query f --key-type ip")
            .ok(),
        "10.0.0.1\n"
    );
    sandbox.pipe(UUID, "query f --key-type uuid").ok();
    sandbox.pipe("word\n", "query f").ends(1, "");
}

#[test]
fn decimals_are_found_and_dates_are_refused() {
    let sandbox = Sandbox::new();
    let mut filter = BlockedFilter::new(100, 1e-6).unwrap();
    filter.insert(&bloomline::Decimal::try_from(1.5).unwrap());
    filter.save(sandbox.path("f")).unwrap();
    let found = sandbox.pipe("1.50\n2.5\n", "query f").warns("both ways");
    assert_eq!(found, "1.50\n");

    let mut settings = filter.key_settings();
    settings.timestamps = bloomline::TimestampSorts::LOCAL;
    filter.set_key_settings(settings);
    filter.save(sandbox.path("f")).unwrap();
    for command in ["query -v f", "add f"] {
        sandbox.pipe("2024-01-02\n", command).fails("holds dates");
    }
}

#[test]
fn addresses_and_uuids_go_into_an_untyped_filter_both_ways() {
    let sandbox = Sandbox::new();
    let uuid = Uuid::from_u128(7);
    let new = format!("10.0.0.9\n{uuid}\n");
    for (command, printed) in [("add f", ""), ("dedup --state f", &new)] {
        save_untyped(&sandbox, "f");
        let lines = format!("10.0.0.1\n10.0.0.2\n{UUID}\n{new}{new}");
        assert_eq!(sandbox.pipe(lines, command).warns("both ways"), printed);
        let filter = BlockedFilter::load(sandbox.path("f")).unwrap();
        assert!(filter.contains("10.0.0.9") && filter.contains(&address("10.0.0.9")));
        assert!(filter.contains(&uuid) && filter.contains(&uuid.to_string()));
    }
}

#[test]
fn removing_an_address_from_an_untyped_filter_needs_the_key_type() {
    let sandbox = Sandbox::new();
    let mut filter = CountingFilter::new(100, 0.01).unwrap();
    filter.insert(&address("10.0.0.1"));
    filter.save(sandbox.path("f")).unwrap();
    sandbox.pipe("10.0.0.1\n", "remove f").fails("--key-type");
    sandbox.pipe("10.0.0.1\n", "remove f --key-type ip").ok();
    assert!(
        !CountingFilter::load(sandbox.path("f"))
            .unwrap()
            .contains(&address("10.0.0.1"))
    );
}

#[test]
fn writing_numbers_to_an_untyped_filter_needs_the_key_type() {
    let sandbox = Sandbox::new();
    save_untyped(&sandbox, "f");
    sandbox.pipe("word\n", "add f").ok();
    sandbox
        .pipe("word\n43\n", "add f")
        .fails(":2: \"43\" could be text or an integer");
    sandbox.pipe("43\n", "dedup --state f").fails("--key-type");
    sandbox.pipe("43\n", "add f --key-type int").ok();
    assert!(
        BlockedFilter::load(sandbox.path("f"))
            .unwrap()
            .contains(&43_u32)
    );
}

#[test]
fn a_key_type_hides_no_key_of_another() {
    let sandbox = Sandbox::new();
    for key_type in ["text", "int"] {
        for command in ["add f", "dedup --state f", "merge f f -o f"] {
            save_untyped(&sandbox, "f");
            sandbox
                .pipe("43\n", &format!("{command} --key-type {key_type}"))
                .ok();
            let filter = BlockedFilter::load(sandbox.path("f")).unwrap();
            assert!(
                filter.contains(&42_u64) && filter.contains("7"),
                "{command}"
            );
            assert!(filter.contains(&address("10.0.0.1")), "{command}");
        }
    }
}

#[test]
fn merging_untyped_with_typed_needs_the_key_type_and_warns() {
    let sandbox = Sandbox::new();
    save_untyped(&sandbox, "service");
    sandbox
        .pipe("43\n", "build -n 100 -p 1e-4 --key-type int -o shell")
        .ok();
    for merge in ["merge service shell -o f", "merge shell service -o f"] {
        sandbox.run(merge).fails("--key-type");
        sandbox
            .run(&format!("{merge} --key-type int"))
            .warns("as another type");
        assert_eq!(sandbox.pipe("42\n43\n44\n", "query f").ok(), "42\n43\n");
    }
}

#[test]
fn info_shows_keys_that_crowd_into_few_blocks() {
    let sandbox = Sandbox::new();
    let mut filter = BlockedFilter::new(100_000, 0.01).unwrap();
    filter.extend(0..10_000);
    filter.save(sandbox.path("f")).unwrap();
    assert_eq!(sandbox.json("info f")["uneven"], false);

    filter.clear();
    filter.extend((0..100_000).map(|n| Prehashed(n * 40_503)));
    filter.save(sandbox.path("f")).unwrap();
    assert_eq!(sandbox.json("info f")["uneven"], true);
}
