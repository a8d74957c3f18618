//! When `dedup --state` saves, and that it saves no line that was not read.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};

use bloomline::DynFilter;

use crate::sandbox::{Outcome, Sandbox, urls};
use crate::server::wait_until;

fn is_saved(sandbox: &Sandbox, line: &str) -> bool {
    DynFilter::load(sandbox.path("s")).is_ok_and(|state| state.contains(line))
}

/// Starts it on the file `keys`, once for a pipe and once for a socket, and returns their other ends.
fn on_each_queue(mut check: impl FnMut(&Sandbox, Child, Box<dyn Read>)) {
    let (reader, writer) = std::io::pipe().unwrap();
    #[allow(unused_mut)]
    let mut queues: Vec<(Box<dyn Read>, Stdio)> = vec![(Box::new(reader), writer.into())];
    #[cfg(target_os = "linux")]
    {
        let (reader, writer) = std::os::unix::net::UnixStream::pair().unwrap();
        queues.push((Box::new(reader), std::os::fd::OwnedFd::from(writer).into()));
    }
    for (reader, writer) in queues {
        let sandbox = Sandbox::new();
        sandbox.write("keys", urls(0..10));
        let dedup = sandbox
            .command("dedup --state s keys")
            .stdout(writer)
            .spawn();
        check(&sandbox, dedup.unwrap(), reader);
    }
}

fn wait_for_notice(dedup: &mut Child) {
    let mut notice = String::new();
    (BufReader::new(dedup.stderr.as_mut().unwrap()).read_line(&mut notice)).unwrap();
    assert!(notice.contains("waiting for standard output"), "{notice}");
}

#[test]
fn lines_that_nobody_read_are_printed_again() {
    on_each_queue(|sandbox, mut dedup, reader| {
        wait_for_notice(&mut dedup);
        drop(reader);
        Outcome::of(dedup).ok();
        assert_eq!(sandbox.run("dedup --state s keys").ok(), urls(0..10));
    });
}

#[test]
fn it_waits_for_a_late_reader_and_then_saves() {
    on_each_queue(|sandbox, mut dedup, mut reader| {
        wait_for_notice(&mut dedup);
        assert!(!sandbox.path("s").exists());
        let mut printed = String::new();
        reader.read_to_string(&mut printed).unwrap();
        assert_eq!(printed, urls(0..10));
        Outcome::of(dedup).ok();
        assert_eq!(sandbox.run("dedup --state s keys").ok(), "");
    });
}

#[test]
fn a_killed_run_keeps_its_checkpoint_even_on_a_silent_pipe() {
    let sandbox = Sandbox::new();
    let mut dedup = sandbox.converse("dedup --state s -n 1k --checkpoint 1s");
    assert_eq!(dedup.ask("a\n"), "a");
    wait_until("a checkpoint", || is_saved(&sandbox, "a"));
    drop(dedup);
    assert_eq!(sandbox.pipe("a\nb\n", "dedup --state s").ok(), "b\n");
}

#[test]
fn a_checkpoint_within_a_batch_holds_only_what_a_slow_reader_took() {
    let sandbox = Sandbox::new();
    let keys = urls(1000..5000);
    sandbox.write("keys", &keys);
    let command = "dedup keys --state s -n 10k -p 1e-9 --kind classic --checkpoint 0s";
    let mut dedup = sandbox.command(command).spawn().unwrap();
    let mut reader = dedup.stdout.take().unwrap();
    let mut read = 0;
    let mut line = urls(1000..1001).into_bytes();
    // Sixteen lines come first, and no more until they are read.
    while read < 20 {
        reader.read_exact(&mut line).unwrap();
        read += 1;
    }
    dedup.kill().unwrap();
    dedup.wait().unwrap();
    let saved = keys
        .lines()
        .take(100)
        .filter(|line| is_saved(&sandbox, line));
    assert!((1..=read).contains(&saved.count()));
    assert!(sandbox.run(command).ok().ends_with(&urls(1020..5000)));
}

#[test]
fn a_record_of_several_keys_is_printed_once_however_the_batch_is_cut() {
    let sandbox = Sandbox::new();
    let rows: String = (0..100).map(|n| format!("{n},a{n},b{n},c{n}\n")).collect();
    assert_eq!(sandbox.pipe(&rows, "dedup --state s --field 2-").ok(), rows);
}

#[test]
fn it_saves_before_it_stops_at_a_bad_record() {
    let sandbox = Sandbox::new();
    let dedup = "dedup --state s --json-field id";
    let (a, b) = ("{\"id\":\"a\"}\n", "{\"id\":\"b\"}\n");
    assert_eq!(
        sandbox.pipe(format!("{a}{{\"id\":\"b"), dedup).fails(":2:"),
        a
    );
    assert_eq!(sandbox.pipe(format!("{a}{b}"), dedup).ok(), b);
}

#[cfg(target_os = "linux")]
#[test]
fn lines_that_could_not_be_written_are_not_saved() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "a\n");
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    let dedup = sandbox.command("dedup keys --state s").stdout(full).spawn();
    Outcome::of(dedup.unwrap()).fails("cannot write to standard output");
    assert_eq!(sandbox.file_names(), ["keys"]);
}
