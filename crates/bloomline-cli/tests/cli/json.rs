//! `--json-field`

use crate::sandbox::Sandbox;

#[test]
fn a_field_gives_the_same_filter_as_a_plain_list() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("Zoë \"🦀\"\n123456789012345678901234\n", "build -o plain")
        .ok();
    for (record, name) in [
        (r#"{"id":KEY}"#, "id"),
        (
            r#" { "x": {"id": [1, "}"]}, "\u0069d" : KEY , "y": null } "#,
            "id",
        ),
        (r#"{"a/b":KEY}"#, "a/b"),
        (r#"{"user":{"a/b~":[0,KEY,2]},"z":1}"#, "/user/a~1b~0/1"),
    ] {
        let keys = [r#""Zo\u00eb \"\ud83e\udd80\"""#, "123456789012345678901234"];
        let list = keys.map(|key| record.replace("KEY", key)).join("\r\n\n");
        sandbox
            .pipe(list, &format!("build --json-field {name} -o f"))
            .ok();
        assert_eq!(sandbox.read("f"), sandbox.read("plain"), "{record}");
    }
}

#[test]
fn whole_records_are_printed_unchanged() {
    let sandbox = Sandbox::new();
    let (first, again) = ("{ \"id\": 7, \"n\": 1.50 }\n", "{\"id\":\"7\"}\n");
    let list = format!("{first}{again}");
    assert_eq!(
        sandbox.pipe(&list, "dedup -n 999 --json-field id").ok(),
        first
    );
    sandbox.pipe("7\n", "build --key-type int -o f").ok();
    assert_eq!(sandbox.pipe(&list, "query f --json-field id").ok(), list);
}

#[test]
fn records_without_a_key_are_counted() {
    let list = "{\"a\":{\"b\":1}}\n{\"a\":{\"b\":null}}\n{\"a\":{\"b\":\"\"}}\n{\"a\":5}\n{}\n";
    let printed = Sandbox::new().pipe(list, "dedup -n 999 --json-field /a/b");
    assert_eq!(printed.warns(":2: skipped 4 rows"), "{\"a\":{\"b\":1}}\n");
}

#[test]
fn what_is_not_json_lines_is_refused() {
    for (list, message) in [
        (
            "{\"id\":1}\n{\"id\":2\n",
            ":2: \"{\\\"id\\\":2\" is not valid JSON",
        ),
        ("{\"id\":1}{\"id\":2}\n", "whole on one line"),
        ("{\"id\":1,\"x\":None}\n", "expected value at byte 13\n"),
        ("{\n  \"id\": 1\n}\n", "jq -c"),
        ("[{\"id\":1}]\n", "no record has the field \"id\""),
        ("{\"ID\":1}\n", "no record has the field \"id\""),
        ("{\"id\":[1]}\n", "not one key"),
    ] {
        Sandbox::new()
            .pipe(list, "build --json-field id -o f")
            .fails(message);
    }
}

#[test]
fn numbers_that_only_python_writes_are_no_keys_and_no_errors() {
    let first = r#"{"x":[NaN,-Infinity],"y":"\\","id":"\"NaN","z":Infinity}"#;
    let list = format!("{first}\n{}\n{}\n", r#"{"id":"\"NaN"}"#, r#"{"id":NaN}"#);
    let printed = Sandbox::new().pipe(list, "dedup -n 999 --json-field id");
    assert_eq!(printed.warns(":3: skipped 1 row"), format!("{first}\n"));
}

#[test]
fn a_record_may_have_megabytes() {
    let list = format!("{{\"page\":\"{}\",\"id\":1}}\n", "x".repeat(4_500_000));
    assert!(
        Sandbox::new()
            .pipe(list.repeat(2), "dedup -n 999 --json-field id")
            .ok()
            == list
    );
}
