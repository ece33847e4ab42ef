//! [`Cache`]: a folder with a bundle for each program.
//!
//! No file is shared by two programs, so writers need no lock and lose nothing, and damage costs one compilation.

use std::fs;
use std::path::PathBuf;

use hmac_sha256::Hash;

use super::file::{self, Durability};
use super::{Binary, Bundle, Driver, Key};
use crate::Error;

#[derive(Clone, Debug)]
pub(crate) struct Cache(pub(crate) PathBuf);

impl Cache {
    /// An error means that there is a file for this program, but that it cannot be read.
    pub(crate) fn get(&self, driver: &Driver, key: Key) -> Result<Option<Binary>, Error> {
        let path = self.path(driver, key);
        // Opening a pipe would wait for a writer.
        if path.is_file() {
            Ok(file::read(&path)?.get(driver, key))
        } else {
            Ok(None)
        }
    }

    pub(crate) fn put(&self, driver: &Driver, key: Key, binary: Binary) -> Result<(), Error> {
        let bundle = Bundle::of(driver, vec![(key, binary)]);
        fs::create_dir_all(&self.0)
            .map_err(|error| Error::io("make the folder", &self.0, &error))?;
        file::replace(&self.path(driver, key), &bundle, Durability::WithTheSystem)
    }

    /// The name only spreads programs over files. What a file holds is told by the driver and the key within it.
    fn path(&self, driver: &Driver, Key(key): Key) -> PathBuf {
        let hash = Hash::hash(&[driver.names().join("\0").as_bytes(), &key].concat());
        let name = hash[..16]
            .iter()
            .fold(0, |name, &byte| name << 8 | u128::from(byte));
        self.0.join(format!("{name:032x}.bundle"))
    }
}
