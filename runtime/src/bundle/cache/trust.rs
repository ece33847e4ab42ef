//! Finding the cache folder, by a way that no other user can change. A driver runs what the files hold.
//!
//! The path is followed from its root, one name at a time. Each folder and link on it has to belong to this user or to
//! the system, and nobody else may be able to rename what such a folder holds. So what has been checked stays so while
//! the rest is, and until it is used. Only a trusted user could remove a folder and free its name for another. That is
//! why each use checks again, and a file is checked once it is open.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Component, Path, PathBuf};

use super::platform;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfMissing {
    Fail,
    Create,
}

/// What an entry of the file system is to the cache.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A folder or a link on the way to it. Others may add names to such a folder, as they do to `/tmp`.
    OnTheWay,
    /// The folder itself, or one of its files.
    Contents,
}

/// The path of `folder` without links, if only this user and the system can write to it or put another in its place.
pub(super) fn resolve(folder: &Path, if_missing: IfMissing) -> io::Result<PathBuf> {
    let mut path = path::absolute(folder)?;
    for _ in 0..=MOST_LINKS {
        match follow(&path, if_missing)? {
            Reached::Link(target) => path = target,
            Reached::End(folder) => {
                platform::check(&folder, &fs::symlink_metadata(&folder)?, Role::Contents)?;
                return Ok(folder);
            }
        }
    }
    Err(io::Error::other("its path has too many links"))
}

enum Reached {
    End(PathBuf),
    /// With the whole path that the link leads to.
    Link(PathBuf),
}

/// Checks each entry of an absolute path, up to its first link.
fn follow(path: &Path, if_missing: IfMissing) -> io::Result<Reached> {
    let mut reached = PathBuf::new();
    let mut rest = path.components();
    while let Some(component) = rest.next() {
        if component == Component::ParentDir {
            reached.pop();
            continue;
        }
        reached.push(component);
        if matches!(component, Component::Prefix(_)) {
            continue;
        }
        let found = match fs::symlink_metadata(&reached) {
            Err(error)
                if error.kind() == ErrorKind::NotFound && if_missing == IfMissing::Create =>
            {
                // Somebody else may be faster, so what is there afterwards is checked like any other.
                let created = platform::create_folder(&reached);
                fs::symlink_metadata(&reached).map_err(|error| created.err().unwrap_or(error))
            }
            found => found,
        }?;
        if !found.is_dir() && !found.is_symlink() {
            let message = format!("{} is not a folder", reached.display());
            return Err(io::Error::new(ErrorKind::NotADirectory, message));
        }
        platform::check(&reached, &found, Role::OnTheWay)?;
        if found.is_symlink() {
            let target = fs::read_link(&reached)?;
            reached.pop();
            return Ok(Reached::Link(reached.join(target).join(rest)));
        }
    }
    Ok(Reached::End(reached))
}

/// The error for an entry that cannot be trusted.
pub(super) fn refusal(path: &Path, flaw: &str) -> io::Error {
    let message = format!(
        "{} {flaw}, and a driver runs what the cache holds; choose a folder that only you can change",
        path.display()
    );
    io::Error::new(ErrorKind::PermissionDenied, message)
}
