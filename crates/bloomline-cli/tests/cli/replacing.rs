//! Files that a command must not replace.

use crate::sandbox::Sandbox;

const FORMATS: [&str; 2] = ["", "--format guava --funnel string"];

#[test]
fn a_list_without_keys_replaces_no_filter() {
    let sandbox = Sandbox::new();
    sandbox.write("empty", "");
    sandbox.write("blank.csv", "id,email\n1,\n2,\n");
    for format in FORMATS {
        sandbox.pipe("a\n", &format!("build {format} -o f")).ok();
        let before = sandbox.read("f");
        for list in [
            "",
            "-n 1000",
            "empty",
            "empty -n 9",
            "blank.csv --column email",
        ] {
            sandbox
                .run(&format!("build {list} {format} -o f"))
                .fails("no keys");
            assert_eq!(sandbox.read("f"), before, "{list} {format}");
        }
    }
    sandbox.run("build -n 9 -o empty").ok();
}

#[test]
fn a_merge_without_keys_replaces_no_filter() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let run = |command| sandbox.pipe("", &format!("{command} {format}"));
        sandbox
            .pipe("a\n", &format!("build -n 99 {format} -o f"))
            .ok();
        run("build -n 99 -o empty").ok();
        let before = sandbox.read("f");
        run("merge empty empty -o f").fails("no keys");
        if format.is_empty() {
            run("merge --intersect f empty -o f").fails("no keys");
        }
        assert_eq!(sandbox.read("f"), before);
        run("merge empty empty -o new").ok();
    }
}

#[test]
fn only_a_filter_or_an_empty_file_is_replaced() {
    let sandbox = Sandbox::new();
    for format in FORMATS {
        sandbox.pipe("a\n", &format!("build {format} -o f")).ok();
        for command in ["build", "merge f f"] {
            let command = format!("{command} {format} -o out");
            for notes in ["x", &"some notes\n".repeat(100)] {
                sandbox.write("out", notes);
                sandbox
                    .pipe("a\n", &command)
                    .fails("not a bloomline filter");
                assert_eq!(sandbox.read("out"), notes.as_bytes());
            }
            sandbox.write("out", "");
            sandbox.pipe("a\n", &command).ok();
        }
    }

    sandbox.pipe("a\n", "build -o f").ok();
    let filter = sandbox.read("f");
    sandbox.run("plan -n 9 --plot f").fails(".svg");
    assert_eq!(sandbox.read("f"), filter);
    sandbox.write("f", &filter[..20]);
    sandbox.pipe("a\n", "build -o f").ok();
    assert_eq!(sandbox.file_names(), ["f", "out"]);
}

#[cfg(target_os = "linux")]
#[test]
fn without_file_locks_only_a_new_file_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "a\n");
    let run = |arguments| {
        let mut command = sandbox.command(arguments);
        take_flock_from(&mut command);
        crate::sandbox::Outcome::of(command.spawn().unwrap())
    };
    run("build keys -n 9 -o f").ok();
    run("add f keys").fails("file locking does not work");
    assert_eq!(run("query f keys").ok(), "a\n");
    assert_eq!(sandbox.file_names(), ["f", "keys"]);
}

/// Has `flock` fail in that command, as it does on a file system that lacks it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn take_flock_from(command: &mut std::process::Command) {
    use libc::*;

    let step = |code: u32, k: u32, jf| sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, SYS_flock as u32, 1),
        step(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS as u32, 0),
        step(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0),
    ];
    let install = move || {
        let program = sock_fprog {
            len: steps.len() as u16,
            filter: steps.as_mut_ptr(),
        };
        let (on, none, mode): (c_ulong, c_ulong, c_ulong) = (1, 0, SECCOMP_MODE_FILTER.into());
        // SAFETY: the program outlives the call, which copies it.
        let failed = unsafe {
            prctl(PR_SET_NO_NEW_PRIVS, on, none, none, none) != 0
                || prctl(PR_SET_SECCOMP, mode, &raw const program) != 0
        };
        if failed {
            Err(std::io::Error::last_os_error())
        } else {
            Ok(())
        }
    };
    // SAFETY: between fork and exec it makes only system calls.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, install) };
}
