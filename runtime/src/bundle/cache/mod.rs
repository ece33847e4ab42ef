//! [`Cache`]: a folder with a bundle for each program.
//!
//! No file is shared by two programs, so processes need no lock, and damage or a lost race costs one compilation.

mod eviction;
#[cfg_attr(all(unix, not(target_vendor = "apple")), path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(
    not(any(all(unix, not(target_vendor = "apple")), windows)),
    path = "unsupported.rs"
)]
mod platform;
#[cfg(all(test, any(all(unix, not(target_vendor = "apple")), windows)))]
mod tests;
mod trust;

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use hmac_sha256::Hash;

use self::trust::IfMissing;
use super::{Binary, Bundle, Driver, Key, file, format};
use crate::Error;

#[derive(Clone, Debug)]
pub(crate) struct Cache {
    pub(super) folder: PathBuf,
    /// Whether the program's user has named it, who cannot ask the device what went wrong.
    is_from_environment: bool,
}

impl Cache {
    pub(crate) const DEFAULT_BYTES: u64 = 128 << 20;

    pub(crate) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            is_from_environment: false,
        }
    }

    pub(crate) fn from_environment() -> Option<Self> {
        let folder = std::env::var_os("VITRIC_CACHE").filter(|folder| !folder.is_empty())?;
        Some(Self {
            folder: folder.into(),
            is_from_environment: true,
        })
    }

    /// An error means that the folder, or the file for this program, cannot be read or trusted.
    pub(crate) fn get(&self, driver: &Driver, key: Key) -> Result<Option<Binary>, Error> {
        let opened = trust::resolve(&self.folder, IfMissing::Fail).and_then(|folder| {
            let path = folder.join(file_name(driver, key));
            let contents = file::decode(&platform::open(&path)?)?;
            Ok((path, contents))
        });
        let (path, contents) = match opened {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened.map_err(|error| self.failure(&error))?,
        };
        let bundle = contents.map_err(|flaw| flaw.into_error(Some(&path)))?;
        // Many file systems keep no time of the last read. A folder that cannot be written serves all the same.
        let _ = File::options()
            .write(true)
            .open(path)
            .and_then(|file| file.set_modified(SystemTime::now()));
        Ok(bundle.get(driver, key))
    }

    /// Adds a program, and evicts others until the files take no more than `most_bytes`.
    pub(crate) fn put(
        &self,
        driver: &Driver,
        key: Key,
        binary: Binary,
        most_bytes: u64,
    ) -> Result<(), Error> {
        let bytes = format::encode(&Bundle::of_one(driver, key, binary));
        let outcome = trust::resolve(&self.folder, IfMissing::Create).and_then(|folder| {
            let name = file_name(driver, key);
            if eviction::space_for(bytes.len() as u64) <= most_bytes {
                // A power cut may leave it damaged, which its checksum then shows.
                let fill = |mut draft: &File| draft.write_all(&bytes);
                match file::write_and_rename(&folder.join(&name), platform::new_file(), &fill) {
                    // Another process has emptied the folder, or evicted the draft.
                    Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
                    written => written?,
                }
            }
            eviction::trim(&folder, most_bytes, &name)
        });
        outcome
            .map_err(|error| self.failure(&error))
            .inspect_err(|error| self.warn(error))
    }

    fn failure(&self, error: &io::Error) -> Error {
        Error::io("use the cache folder", &self.folder, error)
    }

    fn warn(&self, error: &Error) {
        static HAS_WARNED: AtomicBool = AtomicBool::new(false);
        if self.is_from_environment && !HAS_WARNED.swap(true, Ordering::Relaxed) {
            let _ = writeln!(io::stderr(), "vitric: VITRIC_CACHE: {error}");
        }
    }
}

/// The name only spreads programs over files. What a file holds is told by the driver and the key within it.
fn file_name(driver: &Driver, Key(key): Key) -> String {
    let hash = Hash::hash(&[driver.names().join("\0").as_bytes(), &key].concat());
    let name = hash[..16]
        .iter()
        .fold(0, |name, &byte| name << 8 | u128::from(byte));
    format!("{name:032x}.bundle")
}
