//! The ways that a filter's file is opened.

use crate::sandbox::{KINDS_THAT_TAKE_KEYS, Sandbox, urls};

#[test]
fn a_mapped_filter_answers_as_a_loaded_one() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", urls(0..3000));
    for kind in KINDS_THAT_TAKE_KEYS {
        sandbox
            .pipe(
                urls(0..1000).to_uppercase(),
                &format!("build -i --kind {kind} -o f"),
            )
            .ok();
        let mapped = sandbox.run("query f keys --mmap").ok();
        assert!(mapped.starts_with(&urls(0..1000)), "{kind}");
        assert!(mapped == sandbox.run("query f keys").ok(), "{kind}");
    }
}

#[test]
fn mapping_checks_the_length_but_not_the_bits() {
    let sandbox = Sandbox::new();
    sandbox.pipe("a\n", "build -n 1000 -o f").ok();
    let mut bytes = sandbox.read("f");
    bytes[1000] = 0xff;
    sandbox.write("f", &bytes);
    sandbox.pipe("a\n", "query f").fails("checksum");
    sandbox.pipe("a\n", "query f --mmap").ok();
    sandbox.write("f", &bytes[..1000]);
    sandbox.run("query f --mmap").fails("truncated");
    sandbox
        .run("query f --mmap --format guava --funnel long")
        .fails("cannot be used with");
}

#[cfg(unix)]
#[test]
fn a_filter_may_come_from_a_pipe() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "a\n");
    sandbox.run("build keys -n 100 -o f").ok();
    let filter = sandbox.read("f");
    for query in ["query /dev/stdin keys", "query /dev/stdin keys --mmap"] {
        assert_eq!(sandbox.pipe(&filter, query).ok(), "a\n");
    }
    assert!(
        sandbox
            .pipe(&filter, "info /dev/stdin")
            .ok()
            .contains("blocked")
    );
    sandbox.pipe(&filter, "merge f /dev/stdin -o g").ok();
    assert_eq!(sandbox.read("g"), filter);
    sandbox
        .pipe(&filter[..200], "info /dev/stdin")
        .fails("truncated");
    sandbox
        .pipe(&filter, "add /dev/stdin keys")
        .fails("regular file");
}

#[test]
fn an_error_names_the_file_once() {
    let sandbox = Sandbox::new();
    sandbox.write("no-filter", "a\n");
    std::fs::create_dir(sandbox.path("folder")).unwrap();
    for name in ["missing", "no-filter", "folder"] {
        for command in [
            "query",
            "query --mmap",
            "add",
            "remove",
            "info",
            "info --format guava",
            "add --format guava --funnel long",
        ] {
            let outcome = sandbox.run(&format!("{command} {name}"));
            assert_eq!(
                outcome.stderr().matches(name).count(),
                1,
                "{}",
                outcome.stderr()
            );
            outcome.fails(name);
        }
    }
}

#[cfg(unix)]
#[test]
fn the_lock_of_a_killed_command_keeps_nobody_out() {
    use std::os::unix::fs::PermissionsExt;
    use std::process::{Command, Stdio};

    let sandbox = Sandbox::new();
    sandbox.run("build -n 100 -o f").ok();
    let mut add = Command::new("sh")
        .args([
            "-c",
            "umask 077; exec \"$0\" add f",
            env!("CARGO_BIN_EXE_bloomline"),
        ])
        .current_dir(sandbox.path(""))
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    crate::server::wait_until("a lock that any user can open", || {
        (sandbox.path(".f.lock").metadata())
            .is_ok_and(|lock| lock.permissions().mode() & 0o044 == 0o044)
    });
    add.kill().unwrap();
    add.wait().unwrap();

    sandbox.pipe("a\n", "add f").ok();
    assert_eq!(sandbox.file_names(), ["f"]);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_lock_that_cannot_be_taken_is_left_to_its_holder() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "a\n");
    sandbox.run("build keys -o old").ok();
    // NFS gives this error to a user who can only read the lock file.
    let mock = "#include <errno.h>\nint flock(int file, int how) { errno = EBADF; return -1; }";
    sandbox.write("mock.c", mock);
    sandbox.shell("cc -shared -fPIC mock.c -o mock.so").ok();
    let build = |name| {
        sandbox.shell(&format!(
            "export LD_PRELOAD=./mock.so; bloomline build keys -o {name}"
        ))
    };
    for name in ["old", "new"] {
        let lock = format!(".{name}.lock");
        sandbox.write(&lock, "");
        build(name).fails(&lock);
        std::fs::remove_file(sandbox.path(&lock)).unwrap();
    }
    // With no other writer, it is a file system without locks.
    build("old").fails("locking does not work here");
    build("new").ok();
    let left = ["keys", "mock.c", "mock.so", "new", "old"];
    assert_eq!(sandbox.file_names(), left);
}
