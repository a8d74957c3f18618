//! Signals to `dedup --state`.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use crate::sandbox::{Outcome, Sandbox, urls};

fn send(signal: &str, child: &Child) {
    let kill = format!("kill -s {signal} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn a_signal_saves_the_state() {
    let sandbox = Sandbox::new();
    let mut dedup = sandbox.converse("dedup --state s -n 1k");
    assert_eq!(dedup.ask("a\n"), "a");
    let _still_open = dedup.child.stdin.take();
    send("TERM", &dedup.child);
    assert_eq!(dedup.child.wait().unwrap().signal(), Some(15));
    assert_eq!(sandbox.pipe("a\nb\n", "dedup --state s").ok(), "b\n");
}

#[test]
fn a_line_that_a_signal_cut_short_is_dropped() {
    let sandbox = Sandbox::new();
    let mut dedup = sandbox.converse("dedup --state s -n 1k");
    assert_eq!(dedup.ask("a\nhalf"), "a");
    send("TERM", &dedup.child);
    // Waiting closes the pipe, as the death of its writer would.
    assert_eq!(dedup.child.wait().unwrap().signal(), Some(15));
    assert_eq!(sandbox.pipe("a\nhalf", "dedup --state s").ok(), "half\n");
}

#[test]
fn a_second_signal_ends_it_while_its_reader_is_stalled() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", urls(0..100_000));
    let mut dedup = sandbox.command("dedup --state s keys").spawn().unwrap();
    // Once output has begun it is within a batch, which is larger than the pipe.
    dedup
        .stdout
        .as_mut()
        .unwrap()
        .read_exact(&mut [0; 1000])
        .unwrap();
    let status = (0..100).find_map(|_| {
        send("TERM", &dedup);
        thread::sleep(Duration::from_millis(200));
        dedup.try_wait().unwrap()
    });
    let _ = dedup.kill();
    dedup.wait().unwrap();
    assert_eq!(status.and_then(|status| status.signal()), Some(15));
    assert!(!sandbox.path("s").exists());
}

#[test]
fn a_signal_that_the_shell_ignores_is_ignored() {
    let sandbox = Sandbox::new();
    let script = "trap '' INT; exec \"$0\" dedup --state s";
    let mut dedup = Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_bloomline")])
        .current_dir(sandbox.path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut printed = BufReader::new(dedup.stdout.take().unwrap()).lines();
    for line in ["a", "b", "c"] {
        writeln!(dedup.stdin.as_mut().unwrap(), "{line}").unwrap();
        assert_eq!(printed.next().unwrap().unwrap(), line);
        send("INT", &dedup);
    }
    Outcome::of(dedup).ok();
}
