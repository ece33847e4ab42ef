//! Platforms on which Vitric cannot tell who may write to a folder, so that it uses none.
//!
//! That includes macOS, where a mode does not show what an access control list grants. Apple's OpenGL has no binary
//! format, so there is nothing to keep.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::path::Path;

use super::trust::{Role, refusal};

fn unknown(path: &Path) -> io::Error {
    refusal(path, "has writers that Vitric cannot list on this platform")
}

pub(super) fn check(path: &Path, _: &Metadata, _: Role) -> io::Result<()> {
    Err(unknown(path))
}

pub(super) fn open(path: &Path) -> io::Result<File> {
    Err(unknown(path))
}

pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    Err(unknown(path))
}

pub(super) fn new_file() -> OpenOptions {
    File::options()
}
