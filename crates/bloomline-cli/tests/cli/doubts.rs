//! Warnings of lists that are probably read in the wrong way.

use crate::lines::utf16;
use crate::sandbox::{Sandbox, urls};

/// Checks that `build` gives one warning, with `message`, though it reads each file twice.
#[track_caller]
fn build_warns(list: impl AsRef<[u8]>, flags: &str, message: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("keys", list);
    let outcome = sandbox.run(&format!("build keys keys {flags} -o f"));
    assert_eq!(outcome.stderr().lines().count(), 1, "{}", outcome.stderr());
    outcome.warns(message);
}

#[test]
fn another_encoding_points_to_the_flag() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        build_warns(&utf16("ada\nbob\n", order)[2..], "", "--encoding utf-16le");
    }
    let late = [urls(0..20_000).as_bytes(), b"caf\xe9\n"].concat();
    build_warns(late, "", "keys:20001: \"caf\u{fffd}\" is not UTF-8");
    build_warns(b"id,key\r1,a\r2,caf\xe9\r", "--column key", "keys:3: ");

    let sandbox = Sandbox::new();
    for (list, flags) in [
        ("1\n", "--key-type int"),
        ("a,b\n1,2\n", "--column b"),
        ("{}\n", "--json-field a"),
    ] {
        let unmarked = &utf16(list, u16::to_le_bytes)[2..];
        sandbox
            .pipe(unmarked, &format!("dedup {flags}"))
            .fails("--encoding");
    }
    // Only the keys matter.
    sandbox
        .pipe(b"name,id\ncaf\xe9,1\n", "dedup --column id")
        .ok();
}

#[test]
fn records_read_as_lines_point_to_their_flag() {
    build_warns("id,email\n1,ann@x\n", "", "--column NAME");
    build_warns(
        "Users\n\nid;name\n1;\"a;b\"\n2;c\n3;d\n",
        "",
        "--column NAME",
    );
    build_warns("1\ta\n".repeat(200), "", "--field N");
    build_warns(
        "{\"id\":1,\"n\":2}\n{\"id\":2,\"n\":3}\n",
        "",
        "--json-field",
    );
    build_warns("ads.example # adverts\n", "", "--comment '#'");

    let sandbox = Sandbox::new();
    sandbox.pipe("a,b\nc\nd/#e\nf\n", "build -n 99 -o f").ok();
    for command in ["add f", "query f"] {
        sandbox
            .pipe("id,email\n1,ann@x\n", command)
            .warns("--column");
    }
    // Whole rows are what one most often de-duplicates.
    sandbox.pipe("id,email\n1,ann@x\n", "dedup").ok();
}

#[test]
fn text_that_a_spreadsheet_rewrote_is_quoted() {
    build_warns("7\n1001.0\n", "", "keys:2: \"1001.0\" looks like a number");
    let late = format!("id\n{}1.23457E+15\n", "7\n".repeat(5000));
    build_warns(late, "--column id", "keys:5002: \"1.23457E+15\"");
}

#[test]
fn rows_without_a_key_are_counted() {
    build_warns(
        "id,email\n1,a\n2,\n,\n3,\"\"\n",
        "--column email",
        "keys:3: skipped 4 rows",
    );
    build_warns("1,a\n2, \n", "--field 2", "keys:2: skipped 2 rows");
}
