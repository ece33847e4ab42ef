//! [`Bundle`]: the programs that drivers have compiled, kept for another run. Nothing in this folder calls OpenGL.

mod cache;
mod file;
mod format;
mod programs;
mod supply;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;
use std::{fmt, mem};

use hmac_sha256::Hash;

pub(crate) use self::cache::Cache;
pub use self::programs::Programs;
pub(crate) use self::supply::Supply;
use crate::Error;

/// Programs as drivers have compiled them, with which a later run needs no GLSL compiler.
///
/// [`Device::bundle`](crate::Device::bundle) makes one, and [`DeviceOptions::bundle`](crate::DeviceOptions::bundle)
/// uses it. A program is found by its shader text and its driver, so one that is out of date or from another machine is
/// passed over. A bundle can hold the programs of many drivers, and clones share their bytes.
///
/// ```no_run
/// use vitric::{Bundle, Device};
///
/// #[vitric::kernel]
/// fn clear(x: &mut [f32]) { x.fill(0.0) }
///
/// // Once, on a machine like the user's.
/// let gpu = Device::new()?;
/// gpu.warm(&[clear::KERNEL])?;
/// gpu.bundle()?.save("kernels.bundle")?;
///
/// // In the product.
/// let bundle = Bundle::load("kernels.bundle")?;
/// // SAFETY: the file is installed with this program, and is as hard to change.
/// let gpu = unsafe { Device::options().bundle(bundle) }.strict(true).open()?;
/// clear(&gpu, &mut gpu.zeros(1000)?)?;
/// # Ok::<(), vitric::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Bundle {
    /// Each driver has at least one program.
    drivers: Table<Driver, Table<Key, Binary>>,
}

/// Its keys rise strictly, as they do in a file.
type Table<K, V> = Vec<(K, V)>;

fn look_up<'a, K: Ord, V>(table: &'a Table<K, V>, key: &K) -> Option<&'a V> {
    table
        .binary_search_by(|(known, _)| known.cmp(key))
        .ok()
        .map(|position| &table[position].1)
}

/// Makes a table of any entries. `join` gets the values of one key: the one that stays, and a later one.
fn tidy<K: Ord, V>(entries: &mut Table<K, V>, join: fn(&mut V, &mut V)) {
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.dedup_by(|later, kept| {
        (later.0 == kept.0)
            .then(|| join(&mut kept.1, &mut later.1))
            .is_some()
    });
}

/// What a driver calls itself. It is given only the binaries that were made under the very same names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Driver {
    pub(crate) api: String,
    pub(crate) vendor: String,
    pub(crate) renderer: String,
    pub(crate) version: String,
}

/// The SHA-256 of all that the compiler is given for a program. Variants differ there too, in their `#define`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key([u8; 32]);

/// What `glGetProgramBinary` gave.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Binary {
    pub(crate) format: u32,
    pub(crate) bytes: Arc<[u8]>,
}

impl Bundle {
    /// A bundle with no programs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a bundle from memory, such as that of `include_bytes!`, at any alignment.
    ///
    /// ```
    /// use vitric::Bundle;
    ///
    /// let bytes = Bundle::new().to_bytes();
    /// assert!(Bundle::from_bytes(&bytes)?.is_empty());
    /// assert!(Bundle::from_bytes(&bytes[..30]).unwrap_err().to_string().contains("cut off"));
    /// # Ok::<(), vitric::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::InvalidBundle`] if the bytes are not a bundle, or are one that is cut off, damaged, over 1 GiB or in a
    /// later version of the format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        format::decode(bytes).map_err(|flaw| flaw.into_error(None))
    }

    /// The contents of its file. Equal bundles give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        format::encode(self)
    }

    /// Reads a bundle from a file.
    ///
    /// # Errors
    ///
    /// [`Error::Io`], and those of [`from_bytes`](Self::from_bytes).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        file::read(path.as_ref())
    }

    /// Writes it to a file, in place of what that held. Readers find the old file or the new one whole, whatever other
    /// processes write and even if this one dies.
    ///
    /// # Errors
    ///
    /// [`Error::Io`], and [`Error::InvalidBundle`] if it is over 1 GiB. The file is then as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        file::replace(path.as_ref(), self)
    }

    /// Adds its programs to those in a file, which is made if there is none. Processes that add to one file take turns,
    /// so that no program is lost. Their lock is an empty file that stays beside it, with `.lock` added to the name.
    ///
    /// # Errors
    ///
    /// Those of [`load`](Self::load) and [`save`](Self::save). The file is then as it was.
    pub fn add_to(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        file::add(path.as_ref(), self)
    }

    /// Takes in the programs of `other`. Where both have one for the same shader and driver, that of `other` stays.
    pub fn merge(&mut self, other: Self) {
        self.drivers.extend(other.drivers);
        tidy(&mut self.drivers, |programs, more| {
            programs.append(more);
            tidy(programs, mem::swap);
        });
    }

    /// The number of programs, for all drivers together.
    pub fn len(&self) -> usize {
        self.drivers
            .iter()
            .map(|(_, programs)| programs.len())
            .sum()
    }

    /// Whether it has no programs.
    pub fn is_empty(&self) -> bool {
        self.drivers.is_empty()
    }

    pub(crate) fn of(driver: &Driver, mut programs: Vec<(Key, Binary)>) -> Self {
        tidy(&mut programs, mem::swap);
        Self {
            drivers: if programs.is_empty() {
                Vec::new()
            } else {
                vec![(driver.clone(), programs)]
            },
        }
    }

    /// Every program can write to a cache, and is not to carry a sort for that.
    fn of_one(driver: &Driver, key: Key, binary: Binary) -> Self {
        Self {
            drivers: vec![(driver.clone(), vec![(key, binary)])],
        }
    }

    pub(crate) fn get(&self, driver: &Driver, key: Key) -> Option<Binary> {
        look_up(look_up(&self.drivers, driver)?, &key).cloned()
    }
}

/// Names each driver, with the number of its programs.
impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Bundle ")?;
        f.debug_map()
            .entries(
                self.drivers
                    .iter()
                    .map(|(driver, programs)| (driver.to_string(), programs.len())),
            )
            .finish()
    }
}

impl Driver {
    fn names(&self) -> [&str; 4] {
        [&self.api, &self.vendor, &self.renderer, &self.version]
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} by {} ({}: {})",
            self.renderer, self.vendor, self.api, self.version
        )
    }
}

impl Key {
    /// For shaders, each with GL's number for its stage.
    pub(crate) fn of(stages: &[(u32, String)]) -> Self {
        let mut hash = Hash::new();
        for (stage, source) in stages {
            hash.update(stage.to_le_bytes());
            hash.update((source.len() as u64).to_le_bytes());
            hash.update(source);
        }
        Self(hash.finalize())
    }
}

#[cfg(all(test, target_os = "linux", target_pointer_width = "64"))]
impl Bundle {
    /// A copy in which `change` has had each program.
    pub(crate) fn forged(&self, change: impl Fn(&mut Driver, &mut Binary)) -> Self {
        let mut forged = Self::new();
        for (driver, programs) in &self.drivers {
            for (key, mut binary) in programs.clone() {
                let mut driver = driver.clone();
                change(&mut driver, &mut binary);
                forged.merge(Self::of(&driver, vec![(key, binary)]));
            }
        }
        forged
    }
}
