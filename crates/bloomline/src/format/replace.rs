//! Replacing a file so that a crash leaves the old one or the new one.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Lets `write` fill a new file beside `path`, syncs it, and renames it into place.
///
/// On an error the new file is removed. A process that is killed leaves it, as `.bloomline-*.tmp`.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let path = destination(path)?;
    let old = fs::metadata(&path).ok();
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;

    // Opened by hand, a new file gets the usual permissions and not tempfile's private ones.
    let mut new = tempfile::Builder::new()
        .prefix(".bloomline-")
        .suffix(".tmp")
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and only then would its owner be locked out.
            let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    write(new.as_file_mut())?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    // The rename is durable only once its folder is.
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(())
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
