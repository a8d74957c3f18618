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

#[test]
fn utf_16_of_the_wrong_kind_points_to_the_flag() {
    let little_endian = &utf16("ada\nbob\n", u16::to_le_bytes)[2..];
    for list in [little_endian, b"ada\nbob\n"] {
        build_warns(list, "--encoding utf-16be", "check --encoding");
    }
}

#[test]
fn a_key_that_is_probably_several_is_quoted() {
    build_warns("ada\nbob\rcy\n", "", r#"keys:2: "bob\rcy" has a CR"#);
    build_warns("ada\nbob\n", "-z", "leave out -z");
    build_warns("\u{feff}ada\u{feff}bob\n", "", "byte-order mark");
    let stray_quotes = "ada:1\n\"bob:2\ncy\":3\n";
    build_warns(stray_quotes, "--field 1 --delimiter :", "quotes span lines");
}

#[test]
fn quotes_do_not_hide_a_table() {
    build_warns("\"ada\"\n\"bob\"\n", "", "--column NAME");
    build_warns("1,\"a,b\"\n2,c\n3,\"d,e,f\"\n", "", "--column NAME");
    let unquoted = Sandbox::new().pipe("\"ada\"\n\"bob\"\nada\n", "dedup --field 1");
    assert_eq!(unquoted.ok(), "\"ada\"\n\"bob\"\n");
}

#[test]
fn a_separator_or_header_that_one_row_suggests_is_in_doubt() {
    build_warns("a:1\nb,c:2\nd:3\n", "--field 1", "--delimiter");
    build_warns("1,ada\n2,name\n3,bob\n", "--column name", "--field N");
    let joined = Sandbox::new().pipe("id,name\n1,ada\nname,id\nbob,2\n", "dedup --column name");
    joined.fails("another order");
}

#[test]
fn spaces_and_loose_accents_are_pointed_out_in_later_lists_too() {
    let sandbox = Sandbox::new();
    sandbox.pipe("ada\n", "build -n 99 -o f").ok();
    for command in [
        "add f",
        "query f",
        "build --format guava --funnel string -o g",
    ] {
        sandbox.pipe("ada \n", command).warns("--trim");
        sandbox.pipe("ada\u{a0}\n", command).warns("--trim");
        sandbox.pipe("e\u{301}\n", command).warns("--normalize");
    }
    sandbox.pipe("ada \ne\u{301}\n", "dedup").ok();
    sandbox.run("build f -o g").fails("not a list but a filter");
}
