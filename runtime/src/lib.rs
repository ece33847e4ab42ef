//! Ordinary Rust functions as GPU kernels, compiled to GLSL while `cargo build` runs.
//!
//! Mark a function with [`#[kernel]`](macro@kernel), open a [`Device`], put data in [`Buffer`]s and call the function.
//! On every [`Backend`] it computes what the Rust computes on the CPU, or gives an [`Error`].
//!
//! ```
//! let gpu = vitric::Device::new()?;
//! let mut squares = gpu.upload(&[0, 1, 4, 0])?;
//! squares.set(3, 9)?;
//! assert_eq!(squares.slice(2..)?.to_vec()?, [4, 9]);
//! # Ok::<(), vitric::Error>(())
//! ```
//!
//! # Cargo features
//!
//! | Feature | Default | What it adds |
//! |---|---|---|
//! | `compute` | yes | Each kernel's compute shaders, without which [`Backend::Gl43`] and [`Backend::Es31`] do not open |
//! | `fragment` | yes | Its fragment shaders, likewise for [`Backend::Gl33`] and [`Backend::Es30`], which is WebGL2 too |
//! | `ndarray` | no | `from_array`, `to_array` and `assign` on a [`Field`](grid::Field), for the arrays of `ndarray` 0.17 |
//!
//! Any combination builds. With neither kind of shader, kernels are still checked, and run on [`Backend::Cpu`].

// `#[device]` names this crate as its users do.
extern crate self as vitric;

// `docs/architecture.md` gives the order in which these import each other, and `tests/layout.rs` holds them to it.
mod backend;
mod buffer;
mod bundle;
#[doc(hidden)]
mod confirm;
mod device;
mod error;
mod info;
mod interop;
mod kernel;
mod launch;
mod library;
mod padding;
mod pending;
mod profile;
#[doc(hidden)]
mod tables;

#[cfg(not(target_family = "wasm"))]
pub use glow;
/// Makes an item visible to kernels, in any module or crate. It stays ordinary Rust for the host.
///
/// It marks a `fn`, `struct`, `enum`, `const`, `type` or `trait`, or an inline `mod` with all that is in it. A
/// kernel sees an `impl` only in such a `mod`, from which it names something: usually the type or the trait.
///
/// `#[device(pod)]` also makes a struct `repr(C)`, `Copy` and [`Pod`](bytemuck::Pod), so that a [`Buffer`] can hold it.
///
/// ```
/// use vitric::{device, glam::Vec3, kernel};
///
/// #[device(pod)]
/// struct Star { at: Vec3, mass: f32 }
///
/// #[device]
/// fn moment(star: Star) -> Vec3 { star.at * star.mass }
///
/// #[kernel]
/// fn total_moment(stars: &[Star]) -> Vec3 {
///     stars.iter().map(|star| moment(*star)).sum()
/// }
///
/// let gpu = vitric::Device::new()?;
/// let stars = gpu.upload(&[Star { at: Vec3::X, mass: 2.0 }, Star { at: Vec3::Y, mass: 3.0 }])?;
/// assert_eq!(total_moment(&gpu, &stars)?, Vec3::new(2.0, 3.0, 0.0));
/// # Ok::<(), vitric::Error>(())
/// ```
pub use vitric_macros::device;
/// Compiles a function for the GPU. Its outermost `for` loops run in parallel.
///
/// `fn k(..) -> R` becomes `fn k(&Device, ..) -> Result<R, Error>`, which takes a [`Buffer`] or a [`View`] for each
/// slice. With a result it waits, and `k::start` returns a [`Pending`] instead. Without one it only queues the work,
/// except in the cases that [`Pending`] lists.
/// `k::cpu` is the function as written, and `k::KERNEL` the [`Kernel`] that was made of it. `k` thus names a type
/// too, so a `mod k` cannot stand beside it.
///
/// A loop whose iterations could see each other's writes is a compile error. `#[serial]` on it runs it in order, and
/// `#[independent]` vouches that they do not. `#[groups]` gives each iteration a group of invocations, which share its
/// variables, and the loops marked `#[threads]` inside it.
///
/// `#[kernel(precise)]` keeps the driver from fusing or regrouping float operations. A generic kernel names its
/// instances: `#[kernel(instances(f32, u32))]`, or `instances((f32, 3), (u8, 4))` for several parameters. Generic code
/// that launches it needs the bound [`Instance`].
/// `#[kernel(require(fragment))]` makes it a compile error if the kernel cannot run on `Gl33` and `Es30`.
///
/// ```
/// #[vitric::kernel]
/// fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
///     for i in 0..y.len() {
///         y[i] += a * x[i];
///     }
/// }
///
/// let gpu = vitric::Device::new()?;
/// let (x, mut y) = (gpu.upload(&[1.0, 2.0])?, gpu.upload(&[10.0, 20.0])?);
/// saxpy(&gpu, 3.0, &x, &mut y)?;
/// assert_eq!(y.to_vec()?, [13.0, 26.0]);
/// # Ok::<(), vitric::Error>(())
/// ```
pub use vitric_macros::kernel;
pub use {bytemuck, glam};

pub use crate::buffer::{Buffer, View};
pub use crate::bundle::{Bundle, Programs};
pub use crate::device::{Device, DeviceOptions};
pub use crate::error::Error;
pub use crate::info::{Adapter, Backend, Limits};
#[cfg(not(target_family = "wasm"))]
pub use crate::interop::GlBuffer;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use crate::interop::LentContext;
pub use crate::kernel::{Instance, Kernel};
#[doc(inline)]
pub use crate::launch::{Element, OnDevice, Value};
#[doc(inline)]
pub use crate::library::atomics::{exchange, fetch_add};
pub use crate::library::{grid, linalg, random, slices};
pub use crate::pending::Pending;
pub use crate::profile::{Profile, Timing};
#[doc(inline)]
pub use crate::tables::{Access, Binding, Task};

/// What generated code calls. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use vitric_macros::compile;

    pub use crate::__vitric_root as root;
    pub use crate::__vitric_unmarked as unmarked;
    pub use crate::buffer::Argument;
    pub use crate::confirm::{
        Constant, Constants, Defines, Unit, any, constant_keys, has_type, is_dense, is_function,
        is_glam, is_pod, same_text, type_name,
    };
    pub use crate::kernel::{Drawn, Instance, instances, kernel};
    pub use crate::launch::{
        Closed, Compiled, Element, Group, Halt, Held, Lanes, Launch, Open, Pack, Packer, Settle,
        Twin, Unpacker, Value, shown,
    };
    pub use crate::padding::check_no_padding;
    pub use crate::tables::drawing::{Combine, Drawing, Number, Operation, Role, Section, Target};
    pub use crate::tables::{
        BindingTable, Factor, GROUP_SIZE, KernelId, KernelTable, Load, PANIC_WORDS, Resumable,
        Site, Source, TaskTable, Term, binding, task,
    };
}
