//! Signals to a command that has something to save.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use crate::sandbox::{Outcome, Sandbox, urls};
use crate::server::wait_until;

pub fn send(signal: &str, child: &Child) {
    send_to(signal, child.id());
}

fn send_to(signal: &str, process: u32) {
    let kill = format!("kill -s {signal} {process}");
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
    for (name, number) in [("TERM", 15), ("HUP", 1)] {
        let sandbox = Sandbox::new();
        let mut dedup = sandbox.converse("dedup --state s -n 1k");
        assert_eq!(dedup.ask("a\n"), "a");
        let _still_open = dedup.child.stdin.take();
        send(name, &dedup.child);
        assert_eq!(dedup.child.wait().unwrap().signal(), Some(number));
        assert_eq!(sandbox.pipe("a\nb\n", "dedup --state s").ok(), "b\n");
    }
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
fn a_stalled_reader_does_not_hold_up_a_signal_and_gets_whole_lines() {
    let sandbox = Sandbox::new();
    // It waits for one line to be read, and for room in the pipe among many.
    for (lines, read) in [(1, 1), (200_000, 2_000_000)] {
        let keys = urls(0..lines);
        sandbox.write("keys", &keys);
        let command = "dedup --state s -n 1M -p 1e-7 keys";
        let mut dedup = sandbox.command(command).spawn().unwrap();
        let (mut stalled, mut printed) = (dedup.stdout.take().unwrap(), vec![0; read]);
        stalled.read_exact(&mut printed).unwrap();
        // Time to fill the pipe.
        thread::sleep(Duration::from_millis(200));
        send("TERM", &dedup);
        wait_until("the command to end", || dedup.try_wait().unwrap().is_some());
        assert_eq!(dedup.wait().unwrap().signal(), Some(15));
        assert!(!sandbox.path("s").exists());
        stalled.read_to_end(&mut printed).unwrap();
        assert!(printed.ends_with(b"\n") && keys.as_bytes().starts_with(&printed));
    }
}

#[test]
fn a_signal_waits_for_the_end_of_a_line_that_overfills_the_pipe() {
    let (sandbox, line) = (Sandbox::new(), "x".repeat(1 << 20) + "\n");
    sandbox.write("keys", &line);
    let mut dedup = sandbox.command("dedup --state s keys").spawn().unwrap();
    (dedup.stdout.as_mut().unwrap().read_exact(&mut [0])).unwrap();
    send("TERM", &dedup);
    // Longer than a stalled reader may hold up a signal between two lines.
    thread::sleep(Duration::from_millis(1500));
    let Outcome(output) = Outcome::of(dedup);
    assert_eq!(output.status.signal(), Some(15));
    assert!(output.stdout == line.as_bytes()[1..]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_ends_a_containers_first_process() {
    let in_container = |arguments: &[&str]| {
        let mut command = Command::new("unshare");
        command
            .args(["--map-root-user", "--pid", "--fork"])
            .args(arguments);
        command
    };
    if !in_container(&["true"])
        .status()
        .is_ok_and(|status| status.success())
    {
        return writeln!(std::io::stderr(), "SKIPPED: process 1 needs unshare").unwrap();
    }
    let sandbox = Sandbox::new();
    for command in ["dedup --state s", "query s"] {
        let mut container = in_container(&[env!("CARGO_BIN_EXE_bloomline")])
            .args(command.split(' '))
            .current_dir(sandbox.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut still_open = container.stdin.take().unwrap();
        writeln!(still_open, "a").unwrap();
        container
            .stdout
            .as_mut()
            .unwrap()
            .read_exact(&mut [0; 2])
            .unwrap();
        let children = format!("/proc/{0}/task/{0}/children", container.id());
        send_to(
            "TERM",
            std::fs::read_to_string(children)
                .unwrap()
                .trim()
                .parse()
                .unwrap(),
        );
        wait_until("the command to end", || {
            container.try_wait().unwrap().is_some()
        });
        assert_eq!(container.wait().unwrap().code(), Some(143), "{command}");
    }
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

#[cfg(target_os = "linux")]
#[test]
fn a_signal_during_a_save_leaves_only_the_filter() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "a\n");
    let mut build = sandbox.command("build keys -n 20M -o f").spawn().unwrap();
    let open_files = format!("/proc/{}/fd", build.id());
    let folder = sandbox.path("").canonicalize().unwrap();
    let is_known = |path: &std::path::Path| path.ends_with("keys") || path.ends_with(".f.lock");
    let is_saving = || {
        let files = std::fs::read_dir(&open_files)
            .into_iter()
            .flatten()
            .flatten();
        let mut paths = files.filter_map(|file| file.path().read_link().ok());
        paths.any(|path| path.parent() == Some(&folder) && !is_known(&path))
    };
    while !is_saving() && build.try_wait().unwrap().is_none() {}
    if build.try_wait().unwrap().is_none() {
        send("TERM", &build);
    }
    build.wait().unwrap();
    assert_eq!(sandbox.file_names(), ["f", "keys"]);
    assert_eq!(sandbox.run("query f keys").ok(), "a\n");
}
