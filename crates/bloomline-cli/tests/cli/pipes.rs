//! Pipes that are slow or closed, and output that cannot be written.

use std::fs::File;
use std::thread;
use std::time::Duration;

use crate::sandbox::{Outcome, Sandbox, urls};

#[test]
fn a_trickling_pipe_is_answered_line_by_line() {
    let sandbox = Sandbox::new();
    sandbox.pipe("a\nbc\n", "build -n 100 -o f").ok();
    for command in ["query f", "dedup"] {
        let mut pipe = sandbox.converse(command);
        assert_eq!(pipe.ask("a\n"), "a");
        assert_eq!(pipe.ask("bc\r\nhalf a li"), "bc");
    }

    let mut table = sandbox.converse("dedup --column key");
    assert_eq!(table.ask("id,key\n1,a\n2,\"b\n"), "id,key");
    assert_eq!(table.ask(""), "1,a");
    assert_eq!(table.ask("c\"\n"), "2,\"b");
}

#[test]
fn a_stalled_output_changes_no_answer() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", urls(0..100_000));
    sandbox.run("build keys -i -o f").ok();
    for command in ["query f keys", "dedup -n 1M keys keys"] {
        let child = sandbox.command(command).spawn().unwrap();
        // The reading thread runs ahead meanwhile, and starts to hash keys itself.
        thread::sleep(Duration::from_millis(500));
        assert!(Outcome::of(child).ok() == urls(0..100_000), "{command}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_saves_no_state() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", urls(0..10_000));
    sandbox.run("build keys -o f").ok();
    for command in [
        "query f keys",
        "dedup keys --state s",
        "info f",
        "completions zsh",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Outcome::of(sandbox.command(command).stdout(writer).spawn().unwrap()).ok();
    }
    assert_eq!(sandbox.file_names(), ["f", "keys"]);
}

#[cfg(unix)]
#[test]
fn an_output_that_is_not_open_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "a\n");
    sandbox.shell("bloomline build keys -o f >&-").ok();
    for command in [
        "dedup keys --state s",
        "dedup keys",
        "query f keys",
        "info f",
    ] {
        for output in [">&-", "1</dev/null"] {
            let refused = sandbox.shell(&format!("bloomline {command} {output}"));
            refused.fails("not open for writing");
        }
    }
    assert_eq!(sandbox.file_names(), ["f", "keys"]);
    sandbox.shell("bloomline dedup keys 1<>/dev/null").ok();
}

#[test]
fn printing_onto_the_input_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "a\n");
    sandbox.run("build keys -o f").ok();
    let keys = File::options()
        .append(true)
        .open(sandbox.path("keys"))
        .unwrap();
    let query = sandbox
        .command("query f keys")
        .stdout(keys)
        .spawn()
        .unwrap();
    Outcome::of(query).fails("both the input and the output");
    assert_eq!(sandbox.read("keys"), b"a\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "a\n");
    let full = File::options().write(true).open("/dev/full").unwrap();
    let dedup = sandbox.command("dedup keys").stdout(full).spawn().unwrap();
    Outcome::of(dedup).fails("cannot write to standard output");
}
