//! Changing a file that others change too.

use std::io::ErrorKind;

use bloomline::{BlockedFilter, DynFilter, Error, FileInfo};

use crate::kinds::{assert_refused, has_all};

#[test]
fn racing_updates_lose_no_key() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("ids.bloom");
    BlockedFilter::new(1000, 1e-6).unwrap().save(path).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            (0..20).for_each(|id| DynFilter::update(path, |ids| ids.try_insert(&id)).unwrap())
        });
        (20..40).for_each(|id| BlockedFilter::update(path, |ids| ids.try_insert(&id)).unwrap());
    });
    assert!(has_all(&DynFilter::load(path).unwrap(), 0..40));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_failed_update_leaves_the_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let empty = BlockedFilter::new(1000, 0.01).unwrap();
    empty.save(&file).unwrap();
    let outcome = DynFilter::update(&file, |filter| {
        filter.try_insert("ada").and_then(|()| filter.remove("ada"))
    });
    assert_refused(outcome, "cannot remove");
    assert_eq!(std::fs::read(&file).unwrap(), empty.to_bytes());
}

#[test]
fn an_io_error_names_its_path_and_keeps_its_kind() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("missing").join("ids.bloom");
    for outcome in [
        DynFilter::load(&path).map(drop),
        FileInfo::read(&path).map(drop),
        BlockedFilter::new(1, 0.1).unwrap().save(&path),
        DynFilter::update(&path, |_| Ok(())),
    ] {
        assert!(matches!(&outcome, Err(Error::Io(error)) if error.kind() == ErrorKind::NotFound));
        assert_refused(outcome, "ids.bloom: ");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_loads_by_its_path() {
    use std::os::fd::AsRawFd;
    let load = |bytes: &[u8]| {
        let (reader, mut writer) = std::io::pipe().unwrap();
        std::io::Write::write_all(&mut writer, bytes).unwrap();
        drop(writer);
        DynFilter::load(format!("/dev/fd/{}", reader.as_raw_fd()))
    };
    let file = BlockedFilter::from_keys(["ada"], 0.01).unwrap().to_bytes();
    assert!(load(&file).unwrap().contains("ada"));
    crate::kinds::assert_refused(load(&file.repeat(2)), "stray bytes");
}
