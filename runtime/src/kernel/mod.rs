//! [`Kernel`]: what `#[kernel]` embeds in a program.

mod listing;

use std::hash::{Hash, Hasher};

use crate::launch::{Halt, Launch};
use crate::tables::{KernelTable, Source};
use crate::{Backend, Error, Task, backend};

/// What the compiler made of a `#[kernel]` function `k`, which is at `k::KERNEL`.
///
/// `Display` prints it all: what it needs of a device, and each task's source lines, notes, bindings and GLSL.
///
/// ```
/// use vitric::Access;
///
/// #[vitric::kernel]
/// fn clear(x: &mut [f32]) { x.fill(0.0) }
///
/// let [task] = clear::KERNEL.tasks() else { unreachable!() };
/// let [x] = task.bindings() else { unreachable!() };
/// assert!(task.is_parallel());
/// assert_eq!((x.name(), x.element(), x.access()), ("x", "f32", Access::Write));
/// ```
pub struct Kernel {
    /// All that a back end gets to see of it.
    pub(crate) table: KernelTable,
    /// Evaluates what depends on arguments alone, drives outer control flow and dispatches the tasks.
    pub(crate) host: HostFunction,
    /// If a loop is marked `#[independent]`, the variant that checks it.
    pub(crate) checked: Option<&'static Kernel>,
    drawn: Drawn,
}

pub(crate) type HostFunction = fn(&mut Launch<'_>) -> Result<(), Halt>;

/// Whether a kernel has fragment shaders.
#[doc(hidden)]
#[derive(Debug)]
pub enum Drawn {
    /// Its own tasks are those.
    Itself,
    Other(&'static Kernel),
    /// This line needs something that they lack.
    Refused(Source, &'static str),
    /// The build leaves them out.
    Absent,
}

/// Puts a kernel together, for a `static`.
pub const fn kernel(
    table: KernelTable,
    host: HostFunction,
    checked: Option<&'static Kernel>,
    drawn: Drawn,
) -> Kernel {
    Kernel {
        table,
        host,
        checked,
        drawn,
    }
}

impl Kernel {
    /// The function's name.
    pub fn name(&self) -> &'static str {
        self.table.name
    }

    /// The Rust file that holds the function.
    pub fn file(&self) -> &'static str {
        self.table.source.file
    }

    /// The function's line in that file.
    pub fn line(&self) -> u32 {
        self.table.source.line
    }

    /// The shaders that it was cut into. One call may dispatch a task many times, or never.
    pub fn tasks(&self) -> &'static [Task] {
        self.table.tasks
    }

    /// The most storage blocks that any of its tasks binds. On a device with fewer
    /// ([`Limits::storage_blocks`](crate::Limits::storage_blocks)), each call copies its buffers into one and back.
    pub fn storage_blocks(&self) -> u32 {
        self.table.storage_blocks()
    }

    /// Whether a task computes with `f64`, which not every device can ([`Limits::has_f64`](crate::Limits::has_f64)).
    pub fn needs_f64(&self) -> bool {
        self.tasks().iter().any(|task| task.table.needs_f64)
    }

    /// The same kernel as [`Backend::Gl33`] and [`Backend::Es30`] run it, with the tasks, notes and GLSL of its fragment
    /// shaders.
    ///
    /// ```
    /// #[vitric::kernel]
    /// fn double(x: &mut [f64]) { x.iter_mut().for_each(|x| *x *= 2.0) }
    ///
    /// assert!(double::KERNEL.fragment().unwrap_err().to_string().contains("needs f64"));
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::MissingFeature`], which a launch there gives too, if it uses an atomic's old value, has explicit groups
    /// or computes with `f64`. [`Error::Unavailable`] if the program was built without the feature `fragment`.
    pub fn fragment(&'static self) -> Result<&'static Kernel, Error> {
        match self.drawn {
            Drawn::Itself => Ok(self),
            Drawn::Other(drawn) => Ok(drawn),
            Drawn::Refused(at, feature) => Err(Error::MissingFeature {
                kernel: self.name(),
                file: at.file.to_owned(),
                line: at.line,
                feature,
            }),
            Drawn::Absent => {
                let reason = backend::check_built(Backend::Gl33)
                    .err()
                    .unwrap_or_default();
                Err(Error::Unavailable {
                    backend: Backend::Gl33,
                    reason,
                })
            }
        }
    }
}

/// A kernel equals itself alone.
impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// Holds for `k<T>` if `T` is among the `instances` of the generic kernel `k`. Only `#[kernel]` may implement it.
///
/// Generic code that launches `k` needs this bound, and [`Element`](crate::Element) or [`Value`](crate::Value) for what
/// it passes.
///
/// ```
/// use std::iter::Sum;
/// use vitric::{Device, Element, Error, Instance};
///
/// #[vitric::kernel(instances(f32, u32))]
/// fn sum<T: Copy + Sum>(x: &[T]) -> T { x.iter().copied().sum() }
///
/// fn upload_and_sum<T: Element + Sum>(gpu: &Device, x: &[T]) -> Result<T, Error>
/// where
///     sum<T>: Instance,
/// {
///     sum(gpu, &gpu.upload(x)?)
/// }
///
/// assert_eq!(upload_and_sum(&Device::new()?, &[1u32, 2])?, 3);
/// # Ok::<(), vitric::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not among the instances of this kernel",
    note = "shaders are made at build time; add these arguments to its #[kernel(instances(..))]"
)]
pub trait Instance {
    #[doc(hidden)]
    const KERNEL: &'static Kernel;
}

/// A kernel with an error has one stand-in for all its instances.
pub const fn instances<const FOUND: usize, const N: usize>(
    found: [&'static Kernel; FOUND],
) -> [&'static Kernel; N] {
    match found.first_chunk() {
        Some(all) => *all,
        None => [found[0]; N],
    }
}

impl Task {
    /// The complete shader for `backend`, or `None` if there is none for it. A device adds `#define`s for its own
    /// features and quirks after the `#version` line.
    ///
    /// Fragment shaders belong to the tasks of [`Kernel::fragment`]. The `#define`s of such a shader choose one of the
    /// task's passes.
    pub fn glsl(&self, backend: Backend) -> Option<String> {
        backend::glsl(backend, self)
    }
}
