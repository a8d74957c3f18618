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
            sandbox
                .pipe([mark, lines].concat(), "dedup -n 999")
                .0
                .stdout,
            lines
        );
    }
    sandbox
        .pipe("a\nb \n", "build -n 9 -o f")
        .warns("(standard input):2: the spaces");
}

#[test]
fn nul_separates_with_z() {
    let printed = Sandbox::new()
        .pipe("a\nb\0a\r\0\0a\nb\0a", "dedup -n 999 -z")
        .ok();
    assert_eq!(printed, "a\nb\0a\r\0a\0");
}

#[test]
fn keys_that_end_in_nul_may_start_like_a_mark() {
    for keys in [
        &b"\xfe\xffa\0b\0"[..],
        b"\xff\xfea\0b\0",
        b"\xef\xbb\xbfa\0a\0",
    ] {
        assert_eq!(Sandbox::new().pipe(keys, "dedup -n 999 -z").0.stdout, keys);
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
        assert_eq!(sandbox.pipe(list, "dedup -n 999").ok(), "a\nb\n");
    }
    for (list, flags, records) in [
        ("~1\n~2\n", "--key-type int", "1\n2\n"),
        ("~a,1\n~a,2\n", "--field 1", "a,1\n"),
        ("~k,n\na,1\n~k,n\nb,2\n", "--column k", "k,n\na,1\nb,2\n"),
        ("~[1]\n~[2]\n", "--json-field /0", "[1]\n[2]\n"),
    ] {
        let printed = sandbox.pipe(
            list.replace('~', "\u{feff}"),
            &format!("dedup -n 999 {flags}"),
        );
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
                .pipe(list, &format!("dedup -n 999 --encoding {label}"))
                .ok(),
            "Zoë\n"
        );
    }
    sandbox
        .run("dedup -n 999 --encoding klingon")
        .fails("windows-1252");
}

#[test]
fn bytes_that_do_not_decode_are_refused() {
    let lines = urls(0..20_000);
    let wide = utf16(&lines, u16::to_le_bytes);
    for (start, end, flags) in [
        (lines.as_bytes(), &b"\x81 \nb\n"[..], "--encoding shift_jis"),
        (lines.as_bytes(), b"caf\xe9\n", "--encoding utf-8"),
        (lines.as_bytes(), b"caf\xc3", "--encoding utf-8"),
        (&wide, b"\0\xd8\n\0", ""),
        (&wide, b"a", ""),
    ] {
        let outcome = Sandbox::new().pipe(
            [start, end].concat(),
            &format!("dedup -n 99k -p 1e-7 {flags}"),
        );
        assert!(outcome.fails(":20001: this line is not valid") == lines);
    }
    let meant = Sandbox::new().pipe(utf16("\u{fffd}\n", u16::to_be_bytes), "dedup -n 999");
    assert_eq!(meant.ok(), "\u{fffd}\n");
}

#[test]
fn decoding_holds_no_line_back() {
    let sandbox = Sandbox::new();
    let mut dedup = sandbox.converse("dedup -n 999 --encoding latin1");
    assert_eq!([dedup.ask("a\n"), dedup.ask("b\n")], ["a", "b"]);
}

#[test]
fn utf_16_that_is_not_decoded_is_refused_wherever_it_starts() {
    let sandbox = Sandbox::new();
    for (line, flags) in [
        ("1\n", ""),
        ("1\n", "--key-type int"),
        ("1,b\r\n", "--field 1"),
        ("a,b\r\n", "--column b"),
        ("[1]\n", "--json-field /0"),
    ] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let (wide, command) = (utf16(line, order), format!("dedup -n 9 {flags}"));
            sandbox
                .pipe(&wide[2..], &command)
                .fails(":1: the key starts or ends with a NUL");
            let late = [line.repeat(2000).as_bytes(), &wide].concat();
            sandbox
                .pipe(late, &command)
                .fails(":2001: the key starts or ends with a NUL");
        }
    }
    let printed = sandbox
        .pipe(utf16("a\n", u16::to_be_bytes), "dedup -n 999")
        .ok();
    let late = [printed.as_bytes(), b"\0b\0\n"].concat();
    assert_eq!(sandbox.pipe(late, "dedup -n 999").fails("utf-16be"), "a\n");
}

#[test]
fn text_in_any_script_may_end_a_list() {
    let list = "a\n東京ਪੰਜਾਬ";
    for saved in [list.into(), utf16(list, u16::to_le_bytes)] {
        let printed = Sandbox::new().pipe(saved, "dedup -n 999").ok();
        assert_eq!(printed, format!("{list}\n"));
    }
}

#[test]
fn lines_may_end_anywhere_in_a_vector() {
    let sandbox = Sandbox::new();
    let list: String = (1..200).map(|length| "x".repeat(length) + "\n").collect();
    assert_eq!(sandbox.pipe(&list, "dedup -n 9999").ok(), list);
    for length in [62, 63, 64, 127, 128] {
        let line = "x".repeat(length) + "\0";
        assert_eq!(sandbox.pipe(&line, "dedup -n 999 -z").ok(), line);
    }
}

#[test]
fn flags_that_find_no_line_end_are_named() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("ada\0bob\0", "dedup -n 999")
        .fails("-z if keys end");
    sandbox
        .pipe("ada\nbob\n", "dedup -n 999 -z")
        .fails("leave out -z");
    for list in [&utf16("ada\nbob\n", u16::to_le_bytes)[2..], b"ada\nbob\n"] {
        sandbox
            .pipe(list, "dedup -n 999 --encoding utf-16be")
            .warns("the right --encoding");
    }
}

#[test]
fn a_comment_starts_a_line_or_follows_white_space() {
    let sandbox = Sandbox::new();
    let keys = "ads.example\nhttp://a.example/#/one\nc#\n";
    sandbox.pipe(keys, "build -o clean").ok();
    let rows = "ads.example # adverts\nhttp://a.example/#/one\t#spies\nc#\n";
    for (list, flags) in [
        (format!("# Hosts\n  # more\n{rows}"), ""),
        (
            rows.lines().map(|row| format!("1;{row}\n")).collect(),
            "--field 2 --delimiter ;",
        ),
        (format!("url\n{rows}"), "--column url"),
    ] {
        sandbox
            .pipe(&list, &format!("build --comment # {flags} -o f"))
            .ok();
        assert!(sandbox.read("f") == sandbox.read("clean"), "{flags}");
    }
    assert_eq!(sandbox.pipe(rows, "query f --comment #").ok(), rows);
    let colours = "1,#fff\n2,#000\n";
    assert_eq!(
        sandbox
            .pipe(colours, "dedup -n 999 --field 2 --comment #")
            .ok(),
        colours
    );
}

#[test]
fn a_last_line_does_not_run_into_the_next_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "one");
    sandbox.write("b", "\u{feff}three");
    assert_eq!(
        sandbox.pipe("two", "dedup -n 999 a - b").ok(),
        "one\ntwo\nthree\n"
    );
}

#[test]
fn lines_end_at_the_limit() {
    let sandbox = Sandbox::new();
    // Most of it is a comment, which takes a test build no time to hash.
    let longest = "x #".to_owned() + &"x".repeat((64 << 20) - 3);
    sandbox.write("keys", format!("a\n{longest}\r\n\n{longest}x\nb\n"));
    let printed = sandbox
        .run("dedup -n 9 --comment # keys")
        .fails("keys:4: the line is longer than the limit of 64 MiB");
    assert!(printed == format!("a\n{longest}\n"));
    #[cfg(unix)]
    sandbox.run("dedup -n 999 /dev/zero").fails("/dev/zero:1: ");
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
fn lines_that_end_in_cr_are_refused_wherever_they_start() {
    let sandbox = Sandbox::new();
    for (line, command) in [
        ("1", "build -n 9 -o f"),
        ("1", "build -n 9 -o f --key-type int"),
        ("1", "build -n 9 -o f --comment #"),
        ("1", "dedup -n 999"),
        ("1", "dedup -n 999 --key-type int"),
        ("[1]", "dedup -n 999 --json-field /0"),
    ] {
        let old_mac = format!("{line}\r").repeat(3);
        sandbox
            .pipe(&old_mac, command)
            .fails(":1: the line ends with CR alone");
        let late = format!("{line}\r\n").repeat(2000) + &old_mac;
        sandbox
            .pipe(late, command)
            .fails(":2001: the line ends with CR alone");
    }
    sandbox
        .pipe("a\nb\rc\nd\n", "build -o f")
        .fails(":2: the line ends with CR alone");
}
