//! What a save and the writers' lock do to links, and to other users of a file.
//!
//! Acting as another user takes root. Without it those tests say that they were skipped.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use bloomline::plumbing::{Lock, replace_file};
use bloomline::{BlockedFilter, DynFilter};
use rustix::fs::{Gid, Uid, XattrFlags, getxattr, setxattr};
use rustix::thread::{set_thread_gid, set_thread_groups, set_thread_uid};
use tempfile::TempDir;

const OWNER: u32 = 2001;
const COLLEAGUE: u32 = 2002;
const TEAM: u32 = 3000;
const ACL: &str = "system.posix_acl_access";

macro_rules! skip_unless {
    ($condition:expr, $need:literal) => {
        if !$condition {
            // The test harness would swallow `eprintln!`.
            let test = thread::current();
            let test = test.name().unwrap_or_default();
            return writeln!(io::stderr(), "SKIPPED {test}: it needs {}", $need).unwrap();
        }
    };
}

/// Runs `work` on a thread of its own, since Linux keeps a user for each thread.
fn try_as<T: Send>(user: u32, groups: &[u32], work: impl FnOnce() -> T + Send) -> io::Result<T> {
    let switch_and_work = || {
        set_thread_groups(&Vec::from_iter(groups.iter().map(|&id| Gid::from_raw(id))))?;
        set_thread_gid(Gid::from_raw(user))?;
        set_thread_uid(Uid::from_raw(user))?;
        Ok(work())
    };
    thread::scope(|scope| scope.spawn(switch_and_work).join().unwrap())
}

fn is_root() -> bool {
    try_as(OWNER, &[], || ()).is_ok()
}

fn save(path: &Path) -> io::Result<()> {
    replace_file(path, |file| file.write_all(b"new"))
}

fn save_as(user: u32, groups: &[u32], path: &Path) -> io::Result<()> {
    try_as(user, groups, || save(path)).unwrap()
}

fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// A file of `OWNER` and `TEAM`, in a folder that anyone may write.
fn team_file(mode: u32) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    set_mode(&folder, 0o777);
    let path = folder.path().join("seen.bloom");
    fs::write(&path, "old").unwrap();
    chown(&path, Some(OWNER), Some(TEAM)).unwrap();
    set_mode(&path, mode);
    (folder, path)
}

fn access(path: &Path) -> (u32, u32, u32) {
    let found = fs::metadata(path).unwrap();
    (found.uid(), found.gid(), found.mode() & 0o7777)
}

fn assert_untouched(path: &Path) {
    assert_eq!(fs::read(path).unwrap(), b"old");
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

/// Lets the owner write and `COLLEAGUE` read, in the form that the kernel stores.
fn colleague_may_read() -> Vec<u8> {
    let (owner, user, group, mask, others) = (1u16, 2, 4, 16, 32);
    let mut list = 2u32.to_le_bytes().to_vec();
    for (tag, rights) in [(owner, 6u16), (user, 4), (group, 0), (mask, 4), (others, 0)] {
        let id = if tag == user { COLLEAGUE } else { u32::MAX };
        list.extend([tag, rights].map(u16::to_le_bytes).as_flattened());
        list.extend(id.to_le_bytes());
    }
    list
}

#[test]
fn a_save_keeps_the_group_and_mode_and_by_root_the_owner() {
    skip_unless!(is_root(), "root");
    let (_folder, path) = team_file(0o660);
    save(&path).unwrap();
    assert_eq!(access(&path), (OWNER, TEAM, 0o660));
    save_as(COLLEAGUE, &[TEAM], &path).unwrap();
    assert_eq!(access(&path), (COLLEAGUE, TEAM, 0o660));
    save_as(OWNER, &[TEAM], &path).unwrap();
    assert_eq!(access(&path), (OWNER, TEAM, 0o660));
}

#[test]
fn a_group_that_cannot_be_kept_stops_a_save_if_it_has_rights_of_its_own() {
    skip_unless!(is_root(), "root");
    let (_folder, path) = team_file(0o640);
    let error = save_as(OWNER, &[], &path).unwrap_err();
    assert!(error.to_string().contains("group (3000)"), "{error}");
    assert_untouched(&path);

    set_mode(&path, 0o644);
    save_as(OWNER, &[], &path).unwrap();
    assert_eq!(access(&path), (OWNER, OWNER, 0o644));
}

#[test]
fn write_protection_stops_a_save_and_its_lock() {
    skip_unless!(is_root(), "root");
    for (mode, user) in [(0o444, OWNER), (0o644, COLLEAGUE)] {
        let (_folder, path) = team_file(mode);
        let locked = try_as(user, &[TEAM], || Lock::acquire(&path, || ()).map(drop));
        for refused in [locked.unwrap(), save_as(user, &[TEAM], &path)] {
            assert_eq!(refused.unwrap_err().kind(), ErrorKind::PermissionDenied);
        }
        assert_untouched(&path);
    }
}

#[test]
fn a_save_keeps_an_acl() {
    skip_unless!(is_root(), "root");
    let (_folder, path) = team_file(0o600);
    let list = colleague_may_read();
    let set = setxattr(&path, ACL, &list, XattrFlags::empty());
    skip_unless!(set.is_ok(), "a file system with ACLs");
    save_as(OWNER, &[TEAM], &path).unwrap();

    let read_as = |user, groups| try_as(user, groups, || fs::read(&path).ok()).unwrap();
    assert_eq!(read_as(COLLEAGUE, &[]).unwrap(), b"new");
    assert_eq!(read_as(2003, &[TEAM]), None);
}

#[test]
fn a_save_takes_no_acl_from_the_folder() {
    skip_unless!(is_root(), "root");
    let (folder, path) = team_file(0o640);
    let (default, list) = ("system.posix_acl_default", colleague_may_read());
    let set = setxattr(folder.path(), default, &list, XattrFlags::empty());
    skip_unless!(set.is_ok(), "a file system with ACLs");
    save_as(OWNER, &[TEAM], &path).unwrap();
    assert!(getxattr(&path, ACL, &mut [0u8; 256]).is_err());
    assert_eq!(access(&path), (OWNER, TEAM, 0o640));
}

#[test]
fn a_save_succeeds_in_a_folder_that_cannot_be_listed() {
    skip_unless!(is_root(), "root");
    let (folder, path) = team_file(0o660);
    set_mode(&folder, 0o733);
    for path in [path, folder.path().join("first.bloom")] {
        save_as(OWNER, &[TEAM], &path).unwrap();
        assert_eq!(fs::read(path).unwrap(), b"new");
    }
}

#[test]
fn a_save_follows_links_that_dangle_and_refuses_a_circle() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("links")).unwrap();
    symlink("links/inner", at("outer")).unwrap();
    symlink("../seen.bloom", at("links/inner")).unwrap();
    save(&at("outer")).unwrap();
    assert_eq!(fs::read(at("seen.bloom")).unwrap(), b"new");
    assert!(at("outer").is_symlink() && at("links/inner").is_symlink());

    symlink("circle", at("circle")).unwrap();
    symlink("nowhere/seen.bloom", at("astray")).unwrap();
    for link in ["circle", "astray"] {
        assert!(save(&at(link)).is_err() && at(link).is_symlink());
    }
}

#[test]
fn every_link_to_a_filter_waits_for_one_lock() {
    let folder = tempfile::tempdir().unwrap();
    let [path, link] = ["seen.bloom", "link"].map(|name| folder.path().join(name));
    symlink("seen.bloom", &link).unwrap();
    for _dangling_then_not in 0..2 {
        let take = || Lock::acquire(&path, || panic!("nobody holds it")).unwrap();
        let mut first = Some(thread::scope(|scope| scope.spawn(take).join().unwrap()));
        let second = Lock::acquire(&link, || first = None).unwrap();
        assert!(first.is_none());
        save(&link).unwrap();
        drop(second);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn an_update_inside_another_of_the_same_file_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let [path, link, other] = ["seen", "link", "other"].map(|name| folder.path().join(name));
    symlink("seen", &link).unwrap();
    for path in [&path, &other] {
        BlockedFilter::new(100, 0.01).unwrap().save(path).unwrap();
    }
    let add = |path: &Path, key| DynFilter::update(path, |filter| filter.try_insert(key));

    let outer = DynFilter::update(&path, |filter| {
        let inner = add(&link, "inner").unwrap_err();
        assert!(inner.to_string().contains("updating the file already"));
        add(&other, "inner")?;
        filter.try_insert("outer")
    });
    outer.unwrap();
    add(&link, "later").unwrap();
    let saved = DynFilter::load(&path).unwrap();
    assert!(saved.contains("outer") && saved.contains("later") && !saved.contains("inner"));
}

#[test]
fn a_new_file_with_a_seed_is_private_and_an_old_one_keeps_its_mode() {
    let folder = tempfile::tempdir().unwrap();
    let [secret, plain, usual] = ["secret", "plain", "usual"].map(|name| folder.path().join(name));
    let with_seed = |seed| BlockedFilter::builder(100).seed(seed).build().unwrap();
    with_seed(7).save(&secret).unwrap();
    assert_eq!(access(&secret).2, 0o600);

    with_seed(0).save(&plain).unwrap();
    File::create(&usual).unwrap();
    assert_eq!(access(&plain), access(&usual));

    set_mode(&secret, 0o640);
    with_seed(7).save(&secret).unwrap();
    assert_eq!(access(&secret).2, 0o640);
}

#[test]
fn the_lock_is_the_one_that_the_first_release_takes() {
    let folder = tempfile::tempdir().unwrap();
    let _lock = Lock::acquire(&folder.path().join("seen.bloom"), || ()).unwrap();
    let theirs = File::open(folder.path().join(".seen.bloom.lock")).unwrap();
    assert!(matches!(
        theirs.try_lock(),
        Err(fs::TryLockError::WouldBlock)
    ));
}

#[test]
fn writers_that_take_the_lock_lose_no_update() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("count");
    fs::write(&path, "").unwrap();
    let (sender, counts) = mpsc::channel();
    let count_up = || {
        for _ in 0..25 {
            let _lock = Lock::acquire(&path, || ()).unwrap();
            let count = fs::read(&path).unwrap().len() + 1;
            replace_file(&path, |file| file.set_len(count as u64)).unwrap();
            sender.send(count).unwrap();
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(count_up))));
    assert!(counts.try_iter().eq(1..=100));
}

#[test]
fn a_lock_file_left_by_a_private_user_shuts_nobody_out() {
    skip_unless!(is_root(), "root");
    let (folder, path) = team_file(0o660);
    let lock_file = folder.path().join(".seen.bloom.lock");
    let leave_lock_file = || {
        // SAFETY: only the folder and umask are unshared, and no file descriptor.
        #[allow(unsafe_code)]
        unsafe { rustix::thread::unshare_unsafe(rustix::thread::UnshareFlags::FS) }?;
        rustix::process::umask(0o077.into());
        let lock = Lock::acquire(&path, || ())?;
        // A second name outlives the lock, as the first does when its process is killed.
        fs::hard_link(&lock_file, path.with_extension("left"))?;
        drop(lock);
        fs::rename(path.with_extension("left"), &lock_file)
    };
    let left = try_as(OWNER, &[TEAM], leave_lock_file).unwrap();
    left.unwrap();
    // NFS locks only a file that one may write.
    assert_eq!(access(&lock_file).2, 0o666);
    let lock = || try_as(COLLEAGUE, &[TEAM], || Lock::acquire(&path, || ()).map(drop)).unwrap();
    lock().unwrap();

    // One that cannot be opened may still be held, so the user decides.
    fs::write(&lock_file, "").unwrap();
    set_mode(&lock_file, 0o600);
    let error = lock().unwrap_err().to_string();
    assert!(error.contains(".seen.bloom.lock") && error.contains("delete"));
}

#[test]
fn a_save_shows_no_file_that_a_signal_could_leave() {
    let folder = tempfile::tempdir().unwrap();
    let nameless = rustix::fs::OFlags::TMPFILE | rustix::fs::OFlags::WRONLY;
    let probe = rustix::fs::open(folder.path(), nameless, 0o600.into());
    skip_unless!(probe.is_ok(), "O_TMPFILE");
    let path = folder.path().join("seen.bloom");
    for earlier_saves in 0..2 {
        let write = |file: &mut File| {
            assert_eq!(fs::read_dir(&folder)?.count(), earlier_saves);
            file.write_all(b"new")
        };
        replace_file(&path, write).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
    }
}
