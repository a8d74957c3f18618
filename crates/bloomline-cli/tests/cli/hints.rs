//! Hints on lists that may be read in the wrong way.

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
    let late = [urls(0..20_000).as_bytes(), b"caf\xe9\n"].concat();
    build_warns(late, "", "keys:20001: \"caf\u{fffd}\" is not UTF-8");
    build_warns(b"id,key\r1,a\r2,caf\xe9\r", "--column key", "keys:3: ");

    // Only the keys matter.
    Sandbox::new()
        .pipe(b"name,id\ncaf\xe9,1\n", "dedup -n 999 --column id")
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
    sandbox.pipe("id,email\n1,ann@x\n", "dedup -n 999").ok();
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
fn a_mark_inside_a_key_is_quoted() {
    build_warns("\u{feff}ada\u{feff}bob\n", "", "byte-order mark");
}

#[test]
fn digests_and_addresses_with_more_after_them_are_rows() {
    let digest = "5BAA61E4C9B93F3F0682250B6CF8331B7EE68FD8";
    let sandbox = Sandbox::new();
    sandbox.run("build -n 999 -o f").ok();
    for list in [
        format!("{digest}:10434004\r\n"),
        format!("{digest}  setup.exe\n").repeat(200),
        "0 ads.example\n0 spies.example\n".into(),
        "127.0.0.1\tlocalhost\n::1 localhost\n0.0.0.0 a.example b.example\n".into(),
    ] {
        build_warns(&list, "", "--field N");
        sandbox.pipe(&list, "add f").warns("--delimiter C");
    }
    for keys in [digest, "2001:db8::1", "10.0.0.1:80", "user:7", "Ada Lee"] {
        sandbox.pipe(format!("{keys}\n").repeat(9), "add f").ok();
    }
}

#[test]
fn quotes_do_not_hide_a_table() {
    build_warns("\"ada\"\n\"bob\"\n", "", "--column NAME");
    build_warns("1,\"a,b\"\n2,c\n3,\"d,e,f\"\n", "", "--column NAME");
    let unquoted = Sandbox::new().pipe("\"ada\"\n\"bob\"\nada\n", "dedup -n 999 --field 1");
    assert_eq!(unquoted.ok(), "\"ada\"\n\"bob\"\n");
}

#[test]
fn a_separator_or_header_that_one_row_suggests_is_in_doubt() {
    build_warns("a:1\nb,c:2\nd:3\n", "--field 1", "--delimiter");
    let joined = Sandbox::new().pipe(
        "id,name\n1,ada\nname,id\nbob,2\n",
        "dedup -n 999 --column name",
    );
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
    sandbox.pipe("ada \ne\u{301}\n", "dedup -n 999").ok();
    sandbox.run("build f -o h").fails("not a list but a filter");
}
