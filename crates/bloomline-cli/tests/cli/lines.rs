//! How bytes become lines.

use crate::sandbox::{Sandbox, urls};

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(to_bytes)
        .collect()
}

#[test]
fn the_way_a_list_is_saved_changes_nothing() {
    let sandbox = Sandbox::new();
    let clean = "ann\nZoë 🦀\n";
    sandbox.write("keys", clean);
    sandbox.run("build keys -o clean").ok();
    for saved in [
        "ann\r\nZoë 🦀\r\n".into(),
        "\u{feff}ann\nZoë 🦀".into(),
        "\n\r\nann\n\nZoë 🦀\r\n\r\n".into(),
        utf16("ann\r\nZoë 🦀\r\n", u16::to_le_bytes),
        utf16("ann\nZoë 🦀", u16::to_be_bytes),
    ] {
        sandbox.write("keys", &saved);
        sandbox.run("build keys -o f").ok();
        assert_eq!(sandbox.read("f"), sandbox.read("clean"), "{saved:?}");
        assert_eq!(sandbox.pipe(&saved, "query clean").ok(), clean);
    }
}

#[test]
fn other_bytes_are_kept() {
    let sandbox = Sandbox::new();
    let lines = b"caf\xe9\ncaf\xe8\n a\na \na\nA\n \na\0b\na\rb\n";
    for mark in [&b""[..], b"\xef\xbb\xbf"] {
        assert_eq!(
            sandbox.pipe([mark, lines].concat(), "dedup").0.stdout,
            lines
        );
    }
    sandbox
        .pipe("a\nb \n", "build -n 9 -o f")
        .warns("(standard input):2: the spaces");
}

#[test]
fn nul_separates_with_z() {
    let printed = Sandbox::new().pipe("a\nb\0a\r\0\0a\nb\0a", "dedup -z").ok();
    assert_eq!(printed, "a\nb\0a\r\0a\0");
}

#[test]
fn keys_that_end_in_nul_may_start_like_a_mark() {
    for keys in [
        &b"\xfe\xffa\0b\0"[..],
        b"\xff\xfea\0b\0",
        b"\xef\xbb\xbfa\0a\0",
    ] {
        assert_eq!(Sandbox::new().pipe(keys, "dedup -z").0.stdout, keys);
    }
}

#[test]
fn files_joined_by_cat_each_lose_their_mark() {
    let sandbox = Sandbox::new();
    let joined = [
        utf16("a\r\n", u16::to_le_bytes),
        utf16("b\r\n", u16::to_le_bytes),
    ]
    .concat();
    for list in ["\u{feff}a\n\u{feff}\u{feff}b\n".as_bytes(), &joined] {
        assert_eq!(sandbox.pipe(list, "dedup").ok(), "a\nb\n");
    }
    for (list, flags, records) in [
        ("~1\n~2\n", "--key-type int", "1\n2\n"),
        ("~a,1\n~a,2\n", "--field 1", "a,1\n"),
        ("~k,n\na,1\n~k,n\nb,2\n", "--column k", "k,n\na,1\nb,2\n"),
        ("~[1]\n~[2]\n", "--json-field /0", "[1]\n[2]\n"),
    ] {
        let printed = sandbox.pipe(list.replace('~', "\u{feff}"), &format!("dedup {flags}"));
        assert_eq!(printed.ok(), records);
    }
}

#[test]
fn a_named_encoding_is_decoded() {
    let sandbox = Sandbox::new();
    let (little, big) = (
        utf16("Zoë\n", u16::to_le_bytes),
        utf16("Zoë\n", u16::to_be_bytes),
    );
    for (label, list) in [
        ("latin1", &b"Zo\xeb\n"[..]),
        ("UTF-16LE", &little[2..]),
        ("utf-16be", &big[2..]),
        ("utf-16", &big),
        ("windows-1252", "\u{feff}Zoë\n".as_bytes()),
        ("utf-8", "Zoë\n".as_bytes()),
    ] {
        assert_eq!(
            sandbox
                .pipe(list, &format!("dedup --encoding {label}"))
                .ok(),
            "Zoë\n"
        );
    }
    sandbox
        .run("dedup --encoding klingon")
        .fails("windows-1252");
    sandbox
        .pipe(b"a\n\x81 \n", "dedup --encoding shift_jis")
        .warns("is not valid Shift_JIS");
}

#[test]
fn comments_are_left_out_of_keys_but_printed() {
    let sandbox = Sandbox::new();
    let list = "# Hosts\nads.example # adverts\n  # more\nspy.example#spies\r\nbad.example\n";
    sandbox.pipe(list, "build --comment # -o f").ok();
    sandbox
        .pipe("ads.example\nspy.example\nbad.example\n", "build -o clean")
        .ok();
    assert_eq!(sandbox.read("f"), sandbox.read("clean"));
    assert_eq!(
        sandbox.pipe(list, "query f --comment #").ok(),
        "ads.example # adverts\nspy.example#spies\nbad.example\n"
    );
}

#[test]
fn a_last_line_does_not_run_into_the_next_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "one");
    sandbox.write("b", "\u{feff}three");
    assert_eq!(sandbox.pipe("two", "dedup a - b").ok(), "one\ntwo\nthree\n");
}

#[test]
fn lines_end_at_the_limit() {
    let sandbox = Sandbox::new();
    let longest = "x".repeat(4 << 20);
    sandbox.write("keys", format!("a\n{longest}\r\nb\n"));
    assert!(sandbox.run("dedup -n 9 keys").ok() == format!("a\n{longest}\nb\n"));

    sandbox.write("keys", format!("a\n\n{longest}x\nb\n"));
    let printed = sandbox
        .run("dedup -n 9 keys")
        .fails("keys:3: the line is longer than the limit");
    assert_eq!(printed, "a\n");
    #[cfg(unix)]
    sandbox
        .run("dedup /dev/zero")
        .fails("/dev/zero:1: the line is longer");
}

#[test]
fn a_bad_line_is_named_far_into_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("first", "1\n2\n");
    sandbox.write("second", "1234567\n\n".repeat(100_000) + &urls(0..1));
    sandbox
        .run("build first second --key-type int -o f")
        .fails("second:200001: \"https:");
}

#[test]
fn old_mac_line_ends_are_not_taken_for_one_key() {
    Sandbox::new()
        .pipe("a\rb\rc\r", "build -n 9 -o f")
        .fails("CR alone");
}
