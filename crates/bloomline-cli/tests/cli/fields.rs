//! `--field` and `--delimiter`

use crate::sandbox::Sandbox;

#[test]
fn a_field_gives_the_same_filter_as_a_plain_list() {
    let sandbox = Sandbox::new();
    sandbox.pipe("ann\nbob\n", "build -o plain").ok();
    for (rows, flags) in [
        ("ann:1024\r\nbob:7\r\n", "--delimiter : --field 1"),
        ("1,ann\n\n,\n2,bob,more", "--field 2"),
        ("\"1,5\"; ann \r\"2\n\";\"bob\"\r", "--field 2"),
        ("\"a;b\",ann\n1,bob\n", "--field 2"),
        ("ann,\"a;b\"\nbob,c\n", "--field 1"),
        ("sep=;\nann;1,5\nbob;2\n", "--field 1"),
        ("1,5\tann\n\tbob\n", "--field 2 --delimiter tab"),
        (
            "# Hosts\n0.0.0.0  ann # adverts\n 0.0.0.0\tbob\n",
            "--field 2 --delimiter space --comment #",
        ),
    ] {
        sandbox.pipe(rows, &format!("build {flags} -o f")).ok();
        assert_eq!(sandbox.read("f"), sandbox.read("plain"), "{rows:?}");
    }
}

#[test]
fn whole_rows_are_printed() {
    let printed = Sandbox::new().pipe(
        "a: 1 \na:2\nb:\"3\"\n",
        "dedup -n 999 --delimiter : --field 1",
    );
    assert_eq!(printed.ok(), "a: 1 \nb:\"3\"\n");
}

#[test]
fn doubtful_rows_name_the_flag_that_helps() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("5BAA61E4:1024\n", "dedup -n 999 --field 1")
        .warns("--delimiter");
    sandbox
        .pipe("1,5;a\n", "dedup -n 999 --field 2")
        .fails("name one with --delimiter");
    sandbox
        .pipe("1,a\r\n\r\nTotal\n", "dedup -n 999 --field 2")
        .fails(":3: \"Total\" has no field 2");
    for field in ["0", "3-2", "2-x", "name"] {
        sandbox
            .run(&format!("dedup -n 999 --field {field}"))
            .fails("from 1 up");
    }
    sandbox.run("dedup -n 999 --delimiter :").fails("--field");
    sandbox
        .run("dedup -n 999 --field 1 --column a")
        .fails("cannot be used with");
    sandbox
        .run("dedup -n 999 --field 1 --delimiter ; --comment ;")
        .fails("the same character");
}

#[test]
fn a_range_takes_several_keys_from_a_row() {
    let sandbox = Sandbox::new();
    sandbox.pipe("a\nb\nc\n", "build -p 1e-6 -o plain").ok();
    let hosts = "--delimiter space --field 2- --comment #";
    for (rows, flags) in [
        ("0.0.0.0 a\tb # x\n::1  c#y\n", hosts),
        ("1,a,b,x\n2,,c\n", "--field 2-3"),
    ] {
        sandbox
            .pipe(rows, &format!("build {flags} -p 1e-6 -o f"))
            .ok();
        assert!(sandbox.read("f") == sandbox.read("plain"), "{flags}");
    }
    for (command, printed) in [
        ("query f", "1 a b\n2 x a\n4 b\n"),
        ("query -c f", "3\n"),
        ("query -v f", "3 y z\n"),
        ("query -vc f", "1\n"),
        ("dedup -n 999", "1 a b\n2 x a\n3 y z\n"),
    ] {
        let outcome = sandbox.pipe("1 a b\n2 x a\n3 y z\n4 b\n", &format!("{command} {hosts}"));
        assert_eq!(outcome.ok(), printed, "{command}");
    }
}

#[test]
fn a_checksum_of_a_name_with_a_backslash_is_found() {
    let sandbox = Sandbox::new();
    let (sums, flags) = ("\\c0ffee  a\\\\b\n0b0e  c\n", "--delimiter space --field 1");
    let build = format!("build {flags} --key-type hex -o f");
    sandbox.pipe(sums, &build).ok();
    assert_eq!(sandbox.pipe("c0ffee\n0b0e\n", "query -c f").ok(), "2\n");
    assert_eq!(sandbox.pipe(sums, &format!("query f {flags}")).ok(), sums);
}
