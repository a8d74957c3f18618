//! The stream that `benches/src/keys/list.rs` reads.

#[test]
fn each_key_of_a_column_follows_its_length() {
    let list = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&list, "\u{feff}row;Name\r\n1;ada\r\n\r\n2;\"a;b c\"\r\n").unwrap();
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_list-keys"))
        .arg("--column=name")
        .arg(list.path())
        .output()
        .unwrap();
    assert_eq!(output.stdout, b"\x03\0\0\0ada\x05\0\0\0a;b c");
}
