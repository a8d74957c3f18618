//! Giving a new file the users of the one that it replaces, on Unix.

use std::format;
use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};

/// Gives `new` the group, mode and ACL of `old`, or fails. The owner follows where it can.
pub(super) fn copy_access(old: &File, new: &File) -> io::Result<()> {
    let (wanted, made) = (old.metadata()?, new.metadata()?);
    // The group comes first, so that its rights never go to another, even for a moment.
    if made.gid() != wanted.gid()
        && let Err(error) = fchown(new, None, Some(wanted.gid()))
    {
        let group_is_as_others = wanted.mode() >> 3 & 7 == wanted.mode() & 7;
        if !group_is_as_others || acl::shares_mode_bits(old)? {
            return Err(not_kept(&format!("group ({})", wanted.gid()), error));
        }
    }
    acl::copy(old, new).map_err(|error| not_kept("access control list", error))?;
    // File systems with one mode for all files may refuse even to set that one.
    if new.metadata()?.mode() != wanted.mode() {
        (new.set_permissions(wanted.permissions())).map_err(|error| not_kept("mode", error))?;
    }
    // Only root may give a file away. Anyone else who may write it becomes its owner.
    let _ = fchown(new, Some(wanted.uid()), None);
    Ok(())
}

fn not_kept(what: &str, error: io::Error) -> io::Error {
    let message = format!("the file is left as it was, since its {what} cannot be kept: {error}");
    io::Error::new(error.kind(), message)
}

#[cfg(target_os = "linux")]
mod acl {
    use std::fs::File;
    use std::vec::Vec;
    use std::{io, vec};

    use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr};
    use rustix::io::Errno;

    const POSIX: &str = "system.posix_acl_access";
    const NFS: &str = "system.nfs4_acl";
    const LONGEST_ATTRIBUTE: usize = 1 << 16;

    /// Whether the mode's group bits are an ACL's mask, and so do not tell what the group may do.
    pub(super) fn shares_mode_bits(file: &File) -> io::Result<bool> {
        Ok(read(file, POSIX)?.is_some())
    }

    pub(super) fn copy(old: &File, new: &File) -> io::Result<()> {
        for name in [POSIX, NFS] {
            match read(old, name)? {
                wanted if wanted == read(new, name)? => {}
                Some(list) => fsetxattr(new, name, &list, XattrFlags::empty())?,
                // The new file took one from its folder.
                None => fremovexattr(new, name)?,
            }
        }
        Ok(())
    }

    fn read(file: &File, name: &str) -> io::Result<Option<Vec<u8>>> {
        let mut list = vec![0; LONGEST_ATTRIBUTE];
        match fgetxattr(file, name, &mut list[..]) {
            Ok(length) => Ok(Some(list[..length].to_vec())),
            Err(Errno::NODATA | Errno::NOTSUP) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod acl {
    use std::fs::File;
    use std::io;

    pub(super) fn shares_mode_bits(_: &File) -> io::Result<bool> {
        Ok(false)
    }

    #[cfg(target_os = "macos")]
    #[allow(unsafe_code)]
    pub(super) fn copy(old: &File, new: &File) -> io::Result<()> {
        use std::os::fd::AsRawFd;

        let (from, to, no_state) = (old.as_raw_fd(), new.as_raw_fd(), std::ptr::null_mut());
        // SAFETY: both descriptors are open for the whole call, and a null state is allowed.
        if unsafe { libc::fcopyfile(from, to, no_state, libc::COPYFILE_ACL) } == 0 {
            return Ok(());
        }
        match io::Error::last_os_error() {
            error if error.raw_os_error() == Some(libc::ENOTSUP) => Ok(()),
            error => Err(error),
        }
    }

    #[cfg(not(target_os = "macos"))]
    pub(super) fn copy(_: &File, _: &File) -> io::Result<()> {
        Ok(())
    }
}
