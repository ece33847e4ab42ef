//! [`Programs`]: how many of a device's programs were loaded, and how many compiled.

use std::fmt;

use crate::Error;

/// Where a device's programs came from, as [`Device::programs`](crate::Device::programs) found it. `Display` says it all in a line.
///
/// ```
/// let programs = vitric::Device::new()?.programs();
/// assert_eq!(programs.loaded() + programs.compiled(), 0);
/// println!("{programs}");
/// # Ok::<(), vitric::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Programs {
    pub(crate) loaded: usize,
    pub(crate) compiled: usize,
    pub(crate) refused: usize,
    pub(crate) has_binary_format: bool,
    pub(crate) cache_error: Option<Error>,
}

impl Programs {
    /// How many came from binaries, in a bundle or the cache folder.
    pub fn loaded(&self) -> usize {
        self.loaded
    }

    /// How many went through the driver's GLSL compiler.
    pub fn compiled(&self) -> usize {
        self.compiled
    }

    /// How many binaries the driver did not take, though they were made under its name. A driver may change and keep that.
    pub fn refused(&self) -> usize {
        self.refused
    }

    /// Whether programs can be saved and loaded at all. They cannot on WebGL2, on Mesa with its own shader cache off, and
    /// on [`Backend::Cpu`](crate::Backend::Cpu), which has none.
    pub fn has_binary_format(&self) -> bool {
        self.has_binary_format
    }

    /// Why the cache folder is not used, or the first failure to write to it.
    pub fn cache_error(&self) -> Option<&Error> {
        self.cache_error.as_ref()
    }
}

impl fmt::Display for Programs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "programs: {} loaded, {} compiled",
            self.loaded, self.compiled
        )?;
        if self.refused > 0 {
            write!(f, ", {} refused by the driver", self.refused)?;
        }
        if !self.has_binary_format {
            f.write_str("; this device has no binary format")?;
        }
        self.cache_error
            .iter()
            .try_for_each(|error| write!(f, "; {error}"))
    }
}
