//! Saving in a process that is killed or runs out of disk.
//!
//! Each test runs itself again as the child, with the file's path in the environment.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use bloomline::{BlockedFilter, Error};

use crate::kinds::filled;

const PATH_VARIABLE: &str = "BLOOMLINE_CHILD_SAVES_TO";

fn path_if_child() -> Option<PathBuf> {
    env::var_os(PATH_VARIABLE).map(PathBuf::from)
}

/// Runs the current test in a shell, after `setup`.
fn spawn_child(setup: &str, path: &Path) -> Child {
    Command::new("sh")
        .args(["-c", &format!(r#"{setup} exec "$0" --exact "$1""#)])
        .arg(env::current_exe().unwrap())
        .arg(thread::current().name().unwrap())
        .env(PATH_VARIABLE, path)
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
}

fn old_and_new() -> [BlockedFilter; 2] {
    [100, 3_000_000].map(|capacity| filled::<kind!(blocked)>(capacity, 100))
}

#[test]
fn a_killed_save_leaves_a_whole_file() {
    let [old, new] = old_and_new();
    if let Some(path) = path_if_child() {
        // Bounded, in case the parent dies first.
        return (0..1000).for_each(|_| new.save(&path).unwrap());
    }
    for delay in [0, 1, 3, 10, 30, 100] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("seen.bloom");
        old.save(&path).unwrap();
        let mut child = spawn_child("", &path);
        let untouched = || {
            fs::read_dir(&folder).unwrap().count() == 1
                && BlockedFilter::load(&path).unwrap() == old
        };
        while untouched() {
            assert_eq!(child.try_wait().unwrap(), None);
            thread::sleep(Duration::from_micros(200));
        }
        thread::sleep(Duration::from_millis(delay));
        child.kill().unwrap();
        child.wait().unwrap();
        let left = BlockedFilter::load(&path).unwrap();
        assert!(left == old || left == new);
    }
}

#[test]
fn a_full_disk_leaves_the_old_file_and_no_other() {
    let [old, new] = old_and_new();
    if let Some(path) = path_if_child() {
        let Err(Error::Io(error)) = new.save(path) else {
            panic!("the save should not fit");
        };
        return assert_eq!(error.kind(), std::io::ErrorKind::FileTooLarge);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("seen.bloom");
    old.save(&path).unwrap();
    assert!(
        spawn_child("trap '' XFSZ; ulimit -f 1000;", &path)
            .wait()
            .unwrap()
            .success()
    );
    assert_eq!(BlockedFilter::load(&path).unwrap(), old);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
