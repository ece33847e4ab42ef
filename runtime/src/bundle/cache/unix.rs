//! Owners and modes. If a file has a POSIX access control list, the group's bits cover all that it grants to others.

use std::ffi::CString;
use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use super::trust::{Role, refusal};

const ROOT: u32 = 0;
const OTHERS_WRITE: u32 = 0o022;
/// In such a folder, only an entry's owner can rename or remove it.
const STICKY: u32 = 0o1000;

pub(super) fn check(path: &Path, found: &Metadata, role: Role) -> io::Result<()> {
    // SAFETY: it may be called at any time.
    check_for(unsafe { libc::geteuid() }, path, found, role)
}

pub(super) fn check_for(user: u32, path: &Path, found: &Metadata, role: Role) -> io::Result<()> {
    if ![ROOT, user].contains(&found.uid()) {
        return Err(refusal(path, "belongs to another user"));
    }
    // A link's mode means nothing.
    let is_guarded = role == Role::OnTheWay && (found.is_symlink() || found.mode() & STICKY != 0);
    if found.mode() & OTHERS_WRITE != 0 && !is_guarded {
        return Err(refusal(path, "can be written by its group or by all users"));
    }
    Ok(())
}

/// Opens a plain file that nobody else can write.
pub(super) fn open(path: &Path) -> io::Result<File> {
    // A link may lead out of the folder, and a pipe would wait for a writer.
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(path)?;
    let found = file.metadata()?;
    if !found.is_file() {
        return Err(refusal(path, "is not a plain file"));
    }
    check(path, &found, Role::Contents).map(|()| file)
}

/// `DirBuilder` would bring its recursion into every program, which takes 3 kB.
pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the path ends in a zero.
    match unsafe { libc::mkdir(path.as_ptr(), 0o700) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Whatever the umask, nobody else can write it. Who can read it is left to the folder.
pub(super) fn new_file() -> OpenOptions {
    File::options().mode(0o644).clone()
}
