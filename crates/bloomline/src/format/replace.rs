//! Replacing a file so that a crash leaves the old one or the new one.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Lets `write` fill a new file beside `path`, syncs it, and renames it into place.
///
/// A file that we may not write is refused, and on Unix so is one whose group, mode or ACL cannot
/// be kept. On an error the new file is removed. Where it needs a name while it is written, a
/// process that is killed leaves it, as `.bloomline-*.tmp`.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    replace(path, false, write)
}

/// As [`replace_file`]. On Unix, a first save of something `secret` is for its owner alone.
pub(super) fn replace<E: From<io::Error>>(
    path: &Path,
    secret: bool,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    let path = destination(path)?;
    let folder = path
        .parent()
        .ok_or(io::Error::from(ErrorKind::InvalidInput))?;
    let old = open_if_writable(&path)?;
    let private = secret || old.is_some();
    let mut names = tempfile::Builder::new();
    names.prefix(".bloomline-").suffix(".tmp");
    let (mut new, new_path) = match nameless::create(folder, private) {
        Some(new) => (new, None),
        None => {
            let create = |path: &Path| options(private).create_new(true).open(path);
            let (new, path) = names.make_in(folder, create)?.into_parts();
            (new, Some(path))
        }
    };
    #[cfg(unix)]
    if let Some(old) = &old {
        super::access::copy_access(old, &new)?;
    }
    drop(old);

    write(&mut new)?;
    sync(&new)?;
    let mut new_path = match new_path {
        Some(path) => path,
        None => (names.make_in(folder, |path| nameless::link(&new, path))?).into_temp_path(),
    };
    // Unlike tempfile's `persist`, this replaces a file that readers have open on Windows.
    fs::rename(&new_path, &path)?;
    new_path.disable_cleanup(true);
    sync_rename(folder, &new).map_err(|error| {
        let message = std::format!("the file is saved, but may not survive a power cut: {error}");
        io::Error::new(error.kind(), message).into()
    })
}

/// Where a save to `path` goes: the end of its symbolic links, whether or not a file is there yet.
/// Renaming onto a link would replace the link and leave its target stale.
pub(super) fn destination(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    // This ends, as `metadata` reports a circle of links with an error of its own.
    loop {
        match fs::metadata(&path) {
            Ok(found) if found.is_file() => return fs::canonicalize(path),
            Ok(_) => {
                let message = "a filter is saved to a regular file";
                return Err(io::Error::new(ErrorKind::InvalidInput, message));
            }
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) => match fs::read_link(&path) {
                Ok(target) => path.set_file_name(target),
                Err(_) => return Ok(path),
            },
        }
    }
}

/// The file at `path`, if there is one. A rename asks only for the right to write the folder, so
/// this is what makes write protection count.
pub(super) fn open_if_writable(path: &Path) -> io::Result<Option<File>> {
    match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

/// A replacement is private until it has the old file's mode, since whoever opened it before then
/// could go on reading it.
#[cfg_attr(not(unix), expect(unused_variables))]
fn options(private: bool) -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    if private {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    options.write(true);
    options
}

/// A file that has no name until it is whole, so that nothing is left of it if the process dies.
#[cfg(target_os = "linux")]
mod nameless {
    use std::os::{fd::AsRawFd, unix::fs::OpenOptionsExt};
    use std::{format, fs::File, io, path::Path};

    use rustix::fs::{AtFlags, CWD, linkat};

    /// Some file systems have no such files, and naming one takes `/proc`.
    pub(super) fn create(folder: &Path, private: bool) -> Option<File> {
        let mut options = super::options(private);
        let file = options.custom_flags(libc::O_TMPFILE).open(folder).ok();
        file.filter(|_| Path::new("/proc/thread-self/fd").exists())
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        let source = format!("/proc/thread-self/fd/{}", file.as_raw_fd());
        Ok(linkat(CWD, source, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::{fs::File, io, path::Path};

    pub(super) fn create(_: &Path, _: bool) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// A rename is durable only once its folder is synced. Where that cannot be done (Windows, a folder
/// that we may not list, some network drives), syncing the file again is the nearest thing.
fn sync_rename(folder: &Path, renamed: &File) -> io::Result<()> {
    use ErrorKind::{InvalidInput, Unsupported};

    match File::open(folder).map(|folder| sync(&folder)) {
        Ok(Err(error)) if matches!(error.kind(), InvalidInput | Unsupported) => sync(renamed),
        Ok(synced) => synced,
        Err(_) => sync(renamed),
    }
}

#[cfg(not(target_os = "macos"))]
fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// `sync_all` asks for `F_FULLFSYNC`, which SMB, WebDAV and others lack. They do have `fsync`.
#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
fn sync(file: &File) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    let lacking = [libc::ENOTSUP, libc::ENOTTY, libc::EINVAL].map(Some);
    match file.sync_all() {
        Err(error) if lacking.contains(&error.raw_os_error()) => {}
        synced => return synced,
    }
    // SAFETY: the descriptor is open for the whole call.
    match unsafe { libc::fsync(file.as_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
