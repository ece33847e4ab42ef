//! Getting a device's programs ahead of their use: by warming, from a bundle or from a cache folder.

use std::path::PathBuf;

use super::{Device, DeviceOptions};
use crate::backend::engine::{Engine, KernelForm};
use crate::bundle::Cache;
use crate::tables::KernelTable;
use crate::{Bundle, Error, Kernel, Programs};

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
        let mut engine = self.enter()?;
        let mut loaded = Vec::new();
        for kernel in kernels {
            let table = &self.variant_of(kernel)?.table;
            engine.load(table)?;
            loaded.push(table);
        }
        warm(&mut *engine, loaded)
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
        let mut engine = self.enter()?;
        if engine.programs().has_binary_format && !self.0.options.settings.supply.is_strict {
            let launched = engine.loaded_kernels();
            warm(&mut *engine, launched)?;
        }
        engine.bundle()
    }

    /// The form of `kernel` that this device runs.
    #[inline]
    pub(crate) fn variant_of(&self, kernel: &'static Kernel) -> Result<&'static Kernel, Error> {
        let checked = kernel.checked.filter(|_| self.0.options.check_independence);
        let kernel = checked.unwrap_or(kernel);
        match self.description().form {
            KernelForm::FragmentShaders => kernel.fragment(),
            KernelForm::ComputeShaders | KernelForm::Function => Ok(kernel),
        }
    }

    /// Where the programs that this device has linked so far came from.
    pub fn programs(&self) -> Programs {
        self.engine().programs()
    }
}

fn warm(engine: &mut impl Engine, mut loaded: Vec<&'static KernelTable>) -> Result<(), Error> {
    loaded.sort_unstable_by_key(|kernel| kernel.id());
    loaded.dedup_by_key(|kernel| kernel.id());
    engine.warm(&loaded)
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
        self.settings.supply.bundle.merge(bundle);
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
        self.settings.supply.cache = Some(Cache::new(folder.into()));
        self
    }

    /// Keeps the programs in the cache folder within so many bytes, in place of 128 MiB. Each time that one is added,
    /// those that were used least recently are removed until the rest fit. Other files are neither counted nor removed.
    pub fn cache_bytes(mut self, most: u64) -> Self {
        self.settings.supply.cache_bytes = most;
        self
    }

    /// Never calls the driver's GLSL compiler. A program that neither the bundle nor the cache folder has is an
    /// [`Error::NotBundled`] from the call that needs it, which for a launch may come after its first tasks have run.
    /// [`Device::warm`] finds out beforehand.
    ///
    /// The environment variable `VITRIC_STRICT=1` turns it on too.
    pub fn strict(mut self, strict: bool) -> Self {
        self.settings.supply.is_strict = strict;
        self
    }
}
