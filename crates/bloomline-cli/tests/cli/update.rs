//! `add` and `remove`, and what they leave on disk.

use std::thread;

use crate::sandbox::{KINDS_THAT_TAKE_KEYS, Sandbox, urls};

#[test]
fn adding_equals_building_at_once() {
    let sandbox = Sandbox::new();
    for kind in KINDS_THAT_TAKE_KEYS {
        let build = |name| format!("build -n 2000 --kind {kind} -o {name}");
        sandbox.pipe(urls(0..2000), &build("whole")).ok();
        sandbox.pipe(urls(0..1000), &build("halves")).ok();
        sandbox.pipe(urls(1000..2000), "add halves").ok();
        assert!(sandbox.read("halves") == sandbox.read("whole"), "{kind}");
    }
}

#[test]
fn simultaneous_adds_lose_no_keys() {
    let sandbox = &Sandbox::new();
    sandbox.run("build -n 100k -o f").ok();
    thread::scope(|scope| {
        for writer in 0..8 {
            scope.spawn(move || {
                for start in (writer * 2000..).step_by(500).take(4) {
                    sandbox.pipe(urls(start..start + 500), "add f").ok();
                }
            });
        }
    });
    assert_eq!(sandbox.pipe(urls(0..16_000), "query -c f").ok(), "16000\n");
    assert_eq!(sandbox.file_names(), ["f"]);
}

#[test]
fn a_counting_filter_removes_and_a_blocked_one_does_not() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("a\nb\n", "build -n 100 --kind counting -o f")
        .ok();
    sandbox.pipe("a\n", "remove f").ok();
    sandbox.pipe("x\n", "remove f").warns("skipped 1 ");
    assert_eq!(sandbox.pipe("a\nb\n", "query f").ok(), "b\n");

    sandbox.pipe("a\n", "build -n 100 -o f").ok();
    sandbox.pipe("a\n", "remove f").fails("'counting'");
}

#[test]
fn a_cuckoo_filter_counts_every_line_and_stays_whole_when_one_does_not_fit() {
    let sandbox = Sandbox::new();
    sandbox.pipe("a\nb\nb\n", "build --kind cuckoo -o f").ok();
    sandbox.pipe("a\nb\n", "remove f").ok();
    assert_eq!(sandbox.pipe("a\nb\n", "query --mmap f").ok(), "b\n");

    let before = sandbox.read("f");
    sandbox.pipe(urls(0..100), "add f").fails("is full");
    sandbox.pipe("b\n".repeat(8), "add f").fails("'counting'");
    sandbox
        .pipe(urls(0..100), "remove f")
        .fails("remove only keys that were added");
    for command in ["dedup --state f", "dedup --kind cuckoo -n 100"] {
        assert_eq!(
            sandbox.pipe("c\n", command).fails("cannot de-duplicate"),
            ""
        );
    }
    assert_eq!(sandbox.read("f"), before);
}

#[test]
fn a_list_that_was_never_added_is_not_removed() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe(urls(0..1000), "build --kind counting -o f")
        .ok();
    let before = sandbox.read("f");
    let strangers = sandbox.pipe(urls(1000..2000), "query -v f").ok();
    for list in [urls(1000..21_000), strangers] {
        (sandbox.pipe(list, "remove f")).fails("remove only keys that were added");
    }
    assert_eq!(sandbox.read("f"), before);
}

#[test]
fn a_failure_leaves_the_filter_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("1\n", "build -n 100 --kind counting --key-type int -o f")
        .ok();
    let before = sandbox.read("f");
    for command in ["add f", "remove f", "build -n 9 --key-type int -o f"] {
        sandbox
            .pipe("1\n2\nthree\n", command)
            .fails("(standard input):3:");
        assert_eq!(sandbox.read("f"), before, "{command}");
        assert_eq!(sandbox.file_names(), ["f"]);
    }
}

#[test]
fn keys_are_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "a\n");
    sandbox
        .run("build keys -o ./keys")
        .fails("two different files");
    sandbox.pipe("b\n", "add keys").fails("keys: ");
    sandbox.pipe("b\n", "dedup --state keys").fails("keys: ");
    assert_eq!(sandbox.read("keys"), b"a\n");
}

#[cfg(unix)]
#[test]
fn an_update_keeps_links_and_permissions() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new();
    sandbox.run("build -n 100 -o f").ok();
    fs::set_permissions(sandbox.path("f"), Permissions::from_mode(0o640)).unwrap();
    symlink("f", sandbox.path("link")).unwrap();
    sandbox.pipe("a\n", "add link").ok();
    assert_eq!(sandbox.pipe("a\n", "query f").ok(), "a\n");
    assert_eq!(
        sandbox.path("f").metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
}
