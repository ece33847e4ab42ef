//! Reading a bundle's file, and replacing it in one step.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use super::Bundle;
use super::format::{self, Flaw};
use crate::Error;

pub(super) fn read(path: &Path) -> Result<Bundle, Error> {
    File::open(path)
        .and_then(|file| decode(&file))
        .map_err(|error| Error::io("read", path, &error))?
        .map_err(|flaw| flaw.into_error(Some(path)))
}

pub(super) fn decode(file: &File) -> io::Result<Result<Bundle, Flaw>> {
    let mut bytes = Vec::new();
    // The header comes first, so that a file of another kind is refused whatever its size.
    file.take(format::HEADER_BYTES as u64)
        .read_to_end(&mut bytes)?;
    if let Ok(len) = format::stated_len(&bytes) {
        file.take((len - bytes.len()) as u64 + 1)
            .read_to_end(&mut bytes)?;
    }
    Ok(format::decode(&bytes))
}

pub(super) fn replace(path: &Path, bundle: &Bundle) -> Result<(), Error> {
    let bytes = format::encode(bundle);
    format::stated_len(&bytes).map_err(|flaw| flaw.into_error(Some(path)))?;
    let fill = |mut draft: &File| {
        if let Ok(old) = fs::metadata(path) {
            draft.set_permissions(old.permissions())?;
        }
        draft.write_all(&bytes)?;
        draft.sync_all()
    };
    let written =
        destination(path).and_then(|path| write_and_rename(&path, File::options(), &fill));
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
    replace(path, &all)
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

/// Makes a draft with these options, has `fill` write it, and puts it in the place of whatever has the name `path`.
pub(super) fn write_and_rename(
    path: &Path,
    options: OpenOptions,
    fill: &dyn Fn(&File) -> io::Result<()>,
) -> io::Result<()> {
    let (draft, file) = create_draft(path, options)?;
    fill(&file)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

/// A new file beside `path`. Whoever makes it has it alone, be the other writers threads, processes or machines.
fn create_draft(path: &Path, mut options: OpenOptions) -> io::Result<(PathBuf, File)> {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    options.write(true).create_new(true);
    loop {
        let draft = with_suffix(
            path,
            &format!(".{}.tmp", NEXT.fetch_add(1, Ordering::Relaxed)),
        );
        match options.open(&draft) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return Ok((draft, created?)),
        }
    }
}

/// Whether a draft adds this to the name of its file.
pub(super) fn is_draft_suffix(suffix: &str) -> bool {
    suffix
        .strip_prefix('.')
        .and_then(|rest| rest.strip_suffix(".tmp"))
        .is_some_and(|number| number.parse::<u32>().is_ok())
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}
