//! Getting a device's programs ahead of their use: by warming, from a bundle or from a cache folder.

use std::fmt;
use std::path::PathBuf;

use super::{Device, DeviceOptions};
use crate::bundle::Cache;
use crate::{Bundle, Error, Kernel};

impl Device {
    /// Links now all programs that launches of these kernels can need on this device, so that none waits for the
    /// GLSL compiler. They come from the bundle or the cache folder, or else are compiled, side by side if the driver can.
    /// It waits for the device. On `Gl33` and `Es30` a driver may still leave work to a program's first draw.
    ///
    /// The exception is a launch whose view reaches over several [storage blocks](crate::Limits::block_bytes), since its
    /// program depends on where the buffers are cut. On [`Backend::Cpu`](crate::Backend::Cpu) there is nothing to do.
    ///
    /// ```
    /// #[vitric::kernel]
    /// fn total(x: &[u32]) -> u32 { x.iter().sum() }
    ///
    /// let gpu = vitric::Device::new()?;
    /// gpu.warm(&[total::KERNEL])?;
    /// let before = gpu.programs();
    /// assert_eq!(total(&gpu, &gpu.upload(&[1, 2, 3])?)?, 6);
    /// assert_eq!(gpu.programs(), before);
    /// # Ok::<(), vitric::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// What a launch would meet: [`Error::MissingFeature`], [`Error::ShaderRejected`], or [`Error::NotBundled`] on a
    /// [strict](DeviceOptions::strict) device. None of the programs is linked then.
    pub fn warm(&self, kernels: &[&'static Kernel]) -> Result<(), Error> {
        let Some(mut gpu) = self.gpu()? else {
            return Ok(());
        };
        let loaded = kernels
            .iter()
            .map(|kernel| gpu.load(self.options_used().variant_of(kernel)));
        let loaded = loaded.collect::<Result<Vec<_>, _>>()?;
        gpu.warm(&loaded)
    }

    /// The binaries of all programs that this device has linked, to be saved for other runs.
    ///
    /// Unless the device is strict, it first [warms](Self::warm) every kernel that has been launched on it. A trial run
    /// thus bundles kernels that the program cannot name, and the tasks that its arguments did not lead to.
    ///
    /// ```no_run
    /// let gpu = vitric::Device::new()?;
    /// // ... the trial run ...
    /// gpu.bundle()?.save("kernels.bundle")?;
    /// # Ok::<(), vitric::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoBinaryFormat`], which [`Backend::Cpu`](crate::Backend::Cpu) gives too, and those of `warm`.
    pub fn bundle(&self) -> Result<Bundle, Error> {
        let Some(mut gpu) = self.gpu()? else {
            return Err(Error::NoBinaryFormat {
                driver: "there is none, as the back end is Cpu".to_owned(),
            });
        };
        gpu.gl().check_binary_format()?;
        if !self.options_used().supply.is_strict {
            let launched = gpu.loaded_kernels();
            gpu.warm(&launched)?;
        }
        gpu.gl().bundle()
    }

    /// Where the programs that this device has linked so far came from.
    pub fn programs(&self) -> Programs {
        let none = Programs {
            loaded: 0,
            compiled: 0,
            refused: 0,
            has_binary_format: false,
            cache_error: None,
        };
        self.0.gpu.as_ref().map_or(none, |(gl, _)| gl.programs())
    }
}

impl DeviceOptions {
    /// Takes programs from `bundle` where it has them for the device's driver, and does not compile those. Each call adds
    /// to the bundles before.
    ///
    /// # Safety
    ///
    /// A bundle holds code that the driver runs unchecked, so trust it as you would a shared library. Its checksum and
    /// keys make accidents harmless: it may be out of date, from another machine, cut off or damaged. But it must have
    /// come from [`Device::bundle`] or a cache folder, and nobody may have forged one and given it a right checksum.
    pub unsafe fn bundle(mut self, bundle: Bundle) -> Self {
        self.supply.bundle.merge(bundle);
        self
    }

    /// Keeps each program that is compiled in `folder`, where later runs find it. The folder is made when it is needed,
    /// may be shared by processes and drivers, and may be emptied at any time.
    ///
    /// It is used only if no other user can write to it, or put another folder in its place. If one can, or the folder
    /// cannot be written, kernels are compiled as without it, and [`Programs::cache_error`] says why.
    ///
    /// The environment variable `VITRIC_CACHE=folder` sets it too, on the word of whoever starts the program.
    ///
    /// # Safety
    ///
    /// The files in it are bundles, and need [the same trust](Self::bundle). Vitric sees to it that other users cannot
    /// put any there. The program itself must not, unless they come from a device.
    pub unsafe fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.supply.cache = Some(Cache::new(folder.into()));
        self
    }

    /// Keeps the programs in the cache folder within so many bytes, in place of 128 MiB. Each time that one is added,
    /// those that were used least recently are removed until the rest fit. Other files are neither counted nor removed.
    pub fn cache_bytes(mut self, most: u64) -> Self {
        self.supply.cache_bytes = most;
        self
    }

    /// Never calls the driver's GLSL compiler. A program that neither the bundle nor the cache folder has is an
    /// [`Error::NotBundled`] from the call that needs it, which for a launch may come after its first tasks have run.
    /// [`Device::warm`] finds out beforehand.
    ///
    /// The environment variable `VITRIC_STRICT=1` turns it on too.
    pub fn strict(mut self, strict: bool) -> Self {
        self.supply.is_strict = strict;
        self
    }

    /// The form of `kernel` that a device with these options runs.
    #[inline]
    pub(crate) fn variant_of(&self, kernel: &'static Kernel) -> &'static Kernel {
        kernel
            .table
            .checked
            .filter(|_| self.check_independence)
            .unwrap_or(kernel)
    }
}

/// Where a device's programs came from, as [`Device::programs`] found it. `Display` says it all in a line.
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
