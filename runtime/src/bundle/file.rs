//! Reading a bundle's file, and replacing it in one step.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use super::Bundle;
use super::format::{self, Flaw};
use crate::Error;

/// Where a file's bytes must be before it takes its name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Durability {
    OnDisk,
    /// A power cut may leave it damaged, which its checksum then shows.
    WithTheSystem,
}

pub(super) fn read(path: &Path) -> Result<Bundle, Error> {
    let failed = |error| Error::io("read", path, &error);
    let flawed = |flaw: Flaw| flaw.into_error(Some(path));
    let file = File::open(path).map_err(failed)?;
    let mut bytes = Vec::new();
    // The header comes first, so that a file of another kind is refused whatever its size.
    (&file)
        .take(format::HEADER_BYTES as u64)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    let rest = format::stated_len(&bytes).map_err(flawed)? - bytes.len();
    (&file)
        .take(rest as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    format::decode(&bytes).map_err(flawed)
}

pub(super) fn replace(path: &Path, bundle: &Bundle, durability: Durability) -> Result<(), Error> {
    let bytes = format::encode(bundle);
    format::stated_len(&bytes).map_err(|flaw| flaw.into_error(Some(path)))?;
    let written = destination(path).and_then(|path| write_and_rename(&path, &bytes, durability));
    written.map_err(|error| Error::io("write", path, &error))
}

pub(super) fn add(path: &Path, bundle: &Bundle) -> Result<(), Error> {
    // The file itself cannot be the lock, since each writer puts another in its place.
    let lock = destination(path).and_then(|path| {
        let lock = File::options()
            .append(true)
            .create(true)
            .open(with_suffix(&path, ".lock"))?;
        lock.lock().map(|()| lock)
    });
    let _lock = lock.map_err(|error| Error::io("lock", path, &error))?;
    let mut all = match read(path) {
        Err(Error::Io {
            kind: ErrorKind::NotFound,
            ..
        }) => Bundle::new(),
        found => found?,
    };
    all.merge(bundle.clone());
    replace(path, &all, Durability::OnDisk)
}

/// The file that `path` leads to. A rename would take the place of a link, or of a device such as `/dev/null`.
fn destination(path: &Path) -> io::Result<PathBuf> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => fs::canonicalize(path),
        Ok(_) => Err(io::Error::new(
            ErrorKind::InvalidInput,
            "it is not a plain file",
        )),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(path.to_owned()),
        Err(error) => Err(error),
    }
}

fn write_and_rename(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<()> {
    let (draft, mut file) = create_draft(path)?;
    let mut fill = || {
        if let Ok(old) = fs::metadata(path) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        if durability == Durability::OnDisk {
            file.sync_all()
        } else {
            Ok(())
        }
    };
    fill()
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

/// A new file beside `path`. Whoever makes it has it alone, be the other writers threads, processes or machines.
fn create_draft(path: &Path) -> io::Result<(PathBuf, File)> {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    loop {
        let draft = with_suffix(
            path,
            &format!(".{}.tmp", NEXT.fetch_add(1, Ordering::Relaxed)),
        );
        match File::create_new(&draft) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return Ok((draft, created?)),
        }
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}
