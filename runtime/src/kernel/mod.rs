//! [`Kernel`], [`Task`] and [`Binding`]: the public face of the tables that `#[kernel]` embeds.

mod listing;

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::backend::gl::compute::version_line;
use crate::backend::gl::context::{Api, Shaders};
use crate::backend::gl::driver::Gl;
use crate::backend::gl::fragment::task_source;
use crate::drawing::{Drawing, Drawn};
use crate::tables::{BindingTable, KernelTable, TaskTable};
use crate::{Backend, Error};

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
    pub(crate) table: KernelTable,
    id: OnceLock<u32>,
}

/// Wraps a kernel's table, for a `static`.
pub const fn kernel(table: KernelTable) -> Kernel {
    Kernel {
        table,
        id: OnceLock::new(),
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
        self.tasks()
            .iter()
            .map(Task::storage_blocks)
            .max()
            .unwrap_or(0)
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
        match self.table.fragment {
            Drawn::Itself => Ok(self),
            Drawn::Other(drawn) => Ok(drawn),
            Drawn::Refused(at, feature) => Err(Error::MissingFeature {
                kernel: self.name(),
                file: at.file.to_owned(),
                line: at.line,
                feature,
            }),
            Drawn::Absent => {
                let reason = Shaders::Fragment.check_built().err().unwrap_or_default();
                Err(Error::Unavailable {
                    backend: Backend::Gl33,
                    reason,
                })
            }
        }
    }

    /// What all its tasks together do with a buffer, if any binds it.
    pub(crate) fn access(&self, buffer: usize) -> Option<Access> {
        let bindings = self
            .tasks()
            .iter()
            .flat_map(Task::bindings)
            .filter(|binding| binding.table.buffer == buffer);
        bindings
            .map(Binding::access)
            .reduce(|all, next| if all == next { all } else { Access::ReadWrite })
    }

    /// A small number that no other kernel of the process has, by which devices find their programs.
    #[inline]
    pub(crate) fn id(&self) -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        *self.id.get_or_init(|| NEXT.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn print(&self, gl: &Gl, site: usize, words: &[u32]) {
        let site = &self.table.sites[site];
        // Another thread may hold the stream's lock across its calls.
        gl.without_driver_lock(|| match (site.to_stderr, (site.message)(words)) {
            (true, text) => eprint!("{text}"),
            (false, text) => print!("{text}"),
        });
    }

    /// The error for a panic at `site`.
    pub(crate) fn panic(&self, site: usize, words: &[u32]) -> Error {
        let site = &self.table.sites[site];
        match words.first_chunk().filter(|_| site.is_full) {
            Some(counts) => Error::full(self.name(), *counts, site.source.file, site.source.line),
            None => Error::panic(self.name(), (site.message)(words), site.source),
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

/// One shader of a [`Kernel`]: a parallel loop, or serial code between such loops.
pub struct Task {
    pub(crate) table: TaskTable,
}

/// Wraps a task's table.
pub const fn task(table: TaskTable) -> Task {
    Task { table }
}

impl Task {
    /// Whether it is a loop whose iterations run side by side.
    pub fn is_parallel(&self) -> bool {
        self.table.parallel
    }

    /// The Rust file that holds its code.
    pub fn file(&self) -> &'static str {
        self.table.source.file
    }

    /// The lines of its code in that file.
    pub fn lines(&self) -> RangeInclusive<u32> {
        self.table.source.line..=self.table.last_line
    }

    /// What the compiler did and why, each with its line. The wording is for people, and may change.
    pub fn notes(&self) -> &'static [(u32, &'static str)] {
        self.table.notes
    }

    /// The kernel's buffers that it uses, in the order of their binding points.
    pub fn bindings(&self) -> &'static [Binding] {
        self.table.bindings
    }

    /// The complete shader for `backend`, or `None` if there is none for it. A device adds `#define`s for its own
    /// features and quirks after the `#version` line.
    ///
    /// Fragment shaders belong to the tasks of [`Kernel::fragment`]. The `#define`s of such a shader choose one of the
    /// task's passes.
    pub fn glsl(&self, backend: Backend) -> Option<String> {
        let (api, shaders) = backend
            .context()
            .filter(|(_, shaders)| shaders.check_built().is_ok())?;
        match (shaders, self.table.drawing) {
            (Shaders::Fragment, Some(_)) => Some(task_source(api, self)),
            (Shaders::Compute, None) if api == Api::Desktop || !self.table.needs_f64 => {
                Some([version_line(api), self.table.glsl].concat())
            }
            _ => None,
        }
    }

    pub(crate) fn drawing(&self) -> &'static Drawing {
        self.table.drawing.expect("only fragment tasks are drawn")
    }

    /// The error for a shader that the driver did not take.
    pub(crate) fn rejected(&self, kernel: &Kernel, log: &str) -> Error {
        let (file, line) = (self.file().to_owned(), self.table.source.line);
        Error::ShaderRejected {
            kernel: kernel.name(),
            file,
            line,
            log: log.trim_end().to_owned(),
        }
    }

    pub(crate) fn storage_blocks(&self) -> u32 {
        if self.table.drawing.is_some() {
            0
        } else {
            self.bindings().len() as u32 + u32::from(self.table.uses_state)
        }
    }
}

/// A buffer as one [`Task`] sees it.
pub struct Binding {
    pub(crate) table: BindingTable,
}

/// Wraps a binding's table.
pub const fn binding(table: BindingTable) -> Binding {
    Binding { table }
}

impl Binding {
    /// The name of the kernel's parameter.
    pub fn name(&self) -> &'static str {
        self.table.name
    }

    /// What the task does with the buffer.
    pub fn access(&self) -> Access {
        self.table.access
    }

    /// The Rust type of an element.
    pub fn element(&self) -> &'static str {
        self.table.element
    }

    /// The bytes from one element to the next, which is an element's size on the host.
    pub fn stride(&self) -> u32 {
        self.table.stride
    }

    /// The name, Rust type and byte offset of each field of an element.
    pub fn fields(&self) -> &'static [(&'static str, &'static str, u32)] {
        self.table.fields
    }
}

/// What a [`Task`] does with a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// It only loads.
    Read,
    /// It only stores.
    Write,
    /// It loads and stores, or updates atomically.
    ReadWrite,
}
